package partition

import (
	"slices"

	"libtfgo/internal/limits"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// inliner replaces calls by the nodes of their functions. Unlike the optimiser's it keeps every control edge, since no
// order of nodes holds across tasks.
type inliner struct {
	library *graph.Library
	stack   []string
	nodes   int
}

// finish turns the inputs of the stand-ins that control edges lead to into control edges too.
func finish(e *graph.Expansion) {
	for _, n := range e.Nodes() {
		if n.Signature == standIn {
			for _, input := range n.Inputs {
				n.Controls = append(n.Controls, input.Node)
			}
			n.Inputs = nil
		}
		n.Controls = slices.DeleteFunc(n.Controls, func(control *graph.Node) bool { return control.Role == graph.Arg })
	}
}

// expand returns the nodes of a function, without calls. It throws.
func (in *inliner) expand(function op.FuncRef) *graph.Expansion {
	e := status.Must(in.library.Expand(function))
	nodes := e.Nodes()
	in.nodes += len(nodes)
	in.stack = append(in.stack, function.Name)
	defer func() { in.stack = in.stack[:len(in.stack)-1] }()
	for _, n := range nodes {
		ref, isCall := n.Callee()
		if isCall && len(in.stack) < limits.InlineDepth && in.nodes < limits.InlineNodes && !slices.Contains(in.stack, ref.Name) {
			splice(n, in.expand(ref))
		}
	}
	for i := range e.Results {
		e.Results[i] = throughCalls(e.Results[i])
	}
	for _, n := range e.Nodes() {
		for i := range n.Inputs {
			n.Inputs[i] = throughCalls(n.Inputs[i])
		}
	}
	return e
}

// standIn is the signature of what is left of a call or an argument: its outputs are its inputs, and it ends when its
// controls have. Only control edges still lead to one after expand.
var standIn = &op.Signature{OpDef: &tfpb.OpDef{Name: "NoOp"}}

func throughCalls(o graph.Output) graph.Output {
	for steps := 0; o.Node.Signature == standIn; steps++ {
		if steps > limits.InlineNodes {
			status.Refusef("%s is part of a cycle", o.Node.Name)
		}
		o = o.Node.Inputs[o.Index]
	}
	return o
}

func typesOf(outputs []graph.Output) []tensor.DType {
	types := make([]tensor.DType, len(outputs))
	for i, output := range outputs {
		types[i] = output.DType().Base()
	}
	return types
}

// splice puts callee in the place of call, unless their dtypes differ, which the run will report.
func splice(call *graph.Node, callee *graph.Expansion) {
	args := make([]graph.Output, len(callee.Args))
	for i, arg := range callee.Args {
		args[i] = arg.Out(0)
	}
	nodes := callee.Nodes()
	if !slices.Equal(typesOf(args), typesOf(call.Inputs)) || !slices.Equal(typesOf(callee.Results), call.Types) ||
		slices.ContainsFunc(nodes, func(n *graph.Node) bool { return n.Role >= graph.Switch }) {
		return
	}
	isArg := func(o graph.Output) bool { return o.Node.Role == graph.Arg }
	start := &graph.Node{Name: call.Name + "/start", Signature: standIn, Role: graph.NoOp, Device: call.Device, Controls: call.Controls}
	for _, n := range nodes {
		if n.Role == graph.Arg {
			continue
		}
		if len(call.Controls) > 0 && !slices.ContainsFunc(n.Inputs, func(o graph.Output) bool { return !isArg(o) }) {
			n.Controls = append(n.Controls, start)
		}
		n.Name, n.Device = call.Name+"/"+n.Name, merged(n.Device, call.Device)
	}
	for i, arg := range callee.Args {
		arg.Name, arg.Signature, arg.Role, arg.Inputs = call.Name+"/"+arg.Name, standIn, graph.NoOp, slices.Clone(call.Inputs[i:i+1])
	}
	call.Signature, call.Role, call.Attrs, call.Inputs = standIn, graph.NoOp, nil, slices.Clone(callee.Results)
	call.Controls = append(slices.Clone(call.Controls), callee.Effects...)
}

// merged returns the request of a node, with what it leaves open taken from that of its caller.
func merged(inner, outer string) string {
	if inner == "" || outer == "" {
		return inner + outer
	}
	return status.Must(device.ParseName(inner)).Over(status.Must(device.ParseName(outer))).String()
}
