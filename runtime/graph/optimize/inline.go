package optimize

import (
	"cmp"
	"slices"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// Inline replaces calls by the nodes of their functions. Instantiate returns a body that Inline does not change.
func Inline(body *graph.Body, instantiate func(op.FuncRef) (*graph.Body, error)) {
	(&inliner{instantiate: instantiate}).inline(body)
}

type inliner struct {
	instantiate func(op.FuncRef) (*graph.Body, error)
	stack       []string
	added       int
}

func (in *inliner) inline(body *graph.Body) {
	body.Rewrite(func(call *graph.Node, emit func(*graph.Node)) []graph.Output {
		callee, name := in.callee(call)
		if callee == nil {
			emit(call)
			return nil
		}
		in.added += len(callee.Nodes)
		in.stack = append(in.stack, name)
		in.inline(callee)
		in.stack = in.stack[:len(in.stack)-1]
		arguments := map[*graph.Node][]graph.Output{}
		for i, arg := range callee.Args {
			arguments[arg] = call.Inputs[i : i+1]
		}
		callee.Rewrite(func(n *graph.Node, _ func(*graph.Node)) []graph.Output {
			if n.Role != graph.Arg {
				n.Name, n.Device = call.Name+"/"+n.Name, cmp.Or(n.Device, call.Device)
				emit(n)
			}
			return arguments[n]
		})
		return callee.Results
	})
}

// callee returns a copy of the body that can take the place of a node, or nil. Errors are left for the run to report.
func (in *inliner) callee(call *graph.Node) (body *graph.Body, name string) {
	ref, isCall := call.Callee()
	if !isCall || call.Guarded || len(in.stack) >= limits.InlineDepth || in.added >= limits.InlineNodes || slices.Contains(in.stack, ref.Name) {
		return nil, ""
	}
	body, err := in.instantiate(ref)
	if err != nil || slices.ContainsFunc(body.Nodes, func(n *graph.Node) bool { return n.Guarded }) ||
		!slices.EqualFunc(body.Args, call.Inputs, func(arg *graph.Node, input graph.Output) bool { return arg.Types[0] == input.DType() }) ||
		!slices.EqualFunc(body.Results, call.Types, func(result graph.Output, dtype tensor.DType) bool { return result.DType() == dtype }) {
		return nil, ""
	}
	return body.Copy(), ref.Name
}
