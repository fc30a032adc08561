package grad

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

func init() { defineAll("PartitionedCall StatefulPartitionedCall", callGradient) }

// callGradient calls the gradient function that the library names. Without one it differentiates a copy of the body,
// since a call does not show its intermediate values.
func callGradient(s *step) []value {
	callee, _ := s.node.Callee()
	if name := s.graph.Library.Gradient(callee.Name); name != "" {
		return callGiven(s, name, callee.Attrs)
	}
	args := make([]value, len(s.in))
	var xs []value
	for i, input := range s.in {
		args[i] = s.op("Identity", input)
		if s.wants(i) {
			xs = append(xs, args[i])
		}
	}
	results := s.inline(s.node, args, nil)
	return newPass(results, xs).run(s.builder, results, s.dys, args)
}

func callGiven(s *step, name string, values op.Values) []value {
	signature := status.Must(s.graph.Library.Signature(name))
	gradients := s.copyOp(signature, values, slices.Concat(s.in, s.dense()))
	if len(gradients) != len(s.in) {
		status.Refusef("the gradient function %q gives %d tensors for %d inputs", name, len(gradients), len(s.in))
	}
	return gradients
}

// copyOp adds a node, given its inputs as one list.
func (b *builder) copyOp(signature *op.Signature, values op.Values, inputs []value) []value {
	if want := len(status.Must(op.ArgTypes(signature.InputArg, values))); want != len(inputs) {
		status.Refusef("%s takes %d tensors, but there are %d", signature.Name, want, len(inputs))
	}
	for i, input := range inputs {
		inputs[i] = b.local(input)
	}
	var args [][]value
	for _, arg := range signature.InputArg {
		count := status.Must(op.ArgLength(arg, values))
		args, inputs = append(args, inputs[:count]), inputs[count:]
	}
	return outputsOf(b.add(signature.Name, values, args...))
}

// repeatable lists the stateful ops that give the same result when run again, as long as no variable is assigned.
var repeatable = map[string]bool{
	"ReadVariableOp": true, "ResourceGather": true, "ResourceGatherNd": true, "VariableShape": true, "VarHandleOp": true,
	"LookupTableFindV2": true, "LookupTableSizeV2": true,
}

// inline adds a copy of the function that call runs, and returns its results.
func (b *builder) inline(call *graph.Node, args []value, callers []string) []value {
	callee, _ := call.Callee()
	if slices.Contains(callers, callee.Name) {
		status.Refusef("the function %q calls itself", callee.Name)
	}
	body := status.Must(b.graph.Library.Instantiate(callee))
	if len(body.Args) != len(args) || len(body.Results) != len(call.Types) {
		status.Refusef("the function %q takes %d tensors and gives %d, but %v has %d and %d",
			callee.Name, len(body.Args), len(body.Results), call, len(args), len(call.Types))
	}
	copies := map[*graph.Node][]value{}
	for i, arg := range body.Args {
		copies[arg] = args[i : i+1]
	}
	copied := func(originals []value) (values []value) {
		for _, v := range originals {
			values = append(values, copies[v.Node][v.Index])
		}
		return values
	}
	for _, n := range body.Nodes {
		inner, isCall := n.Callee()
		mutates := op.TraitsOf(n.Op())&op.Mutates != 0
		switch {
		case n.Role == graph.Arg || len(n.Types) == 0 && !mutates && !isCall:
		case isCall && b.graph.Library.Gradient(inner.Name) == "":
			copies[n] = b.inline(n, copied(n.Inputs), append(callers, callee.Name))
		case n.Guarded || mutates || n.Signature.IsStateful && !repeatable[n.Op()] && !isCall:
			status.Throw(status.Unimplementedf("the function %q would have to run again, and its %v cannot", callee.Name, n))
		default:
			copies[n] = b.copyOp(n.Signature, n.Attrs, copied(n.Inputs))
		}
	}
	return copied(body.Results)
}
