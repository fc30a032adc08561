package graph

import (
	"cmp"
	"slices"

	"libtfgo/internal/limits"
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// Inline replaces calls by the nodes of their functions, with the control edges that keep their effects in order.
// It does not change the bodies that instantiate returns. A call that cannot be inlined stays, with its errors.
func (b *Body) Inline(instantiate func(op.FuncRef) (*Body, error)) {
	(&inliner{instantiate: instantiate}).inline(b)
	b.markGuarded()
	b.Prune()
}

type inliner struct {
	instantiate func(op.FuncRef) (*Body, error)
	// stack has the names of the functions that are being inlined, and added counts the nodes so far.
	stack []string
	added int
}

func (in *inliner) inline(body *Body) {
	body.Rewrite(func(call *Node, emit func(*Node)) *Replacement {
		call.noteGuards() // An earlier call may have brought in an op that waits.
		callee, name := in.callee(call)
		if callee == nil {
			emit(call)
			return nil
		}
		in.added += len(callee.Nodes)
		in.stack = append(in.stack, name)
		in.inline(callee)
		in.stack = in.stack[:len(in.stack)-1]
		return Splice(call, callee, emit)
	})
}

// callee returns a copy of the body that can take the place of a node, or nil.
func (in *inliner) callee(call *Node) (body *Body, name string) {
	ref, isCall := call.Callee()
	if !isCall || len(in.stack) >= limits.InlineDepth || in.added >= limits.InlineNodes ||
		slices.Contains(in.stack, ref.Name) {
		return nil, ""
	}
	body, err := in.instantiate(ref)
	if err != nil || !body.CanReplace(call) {
		return nil, ""
	}
	return body.Copy(), ref.Name
}

// Takes reports whether the arguments have the dtypes of the given outputs.
func (b *Body) Takes(inputs []Output) bool {
	return slices.EqualFunc(b.Args, inputs, func(arg *Node, input Output) bool { return arg.Types[0] == input.DType() })
}

// Gives reports whether the results have the given dtypes.
func (b *Body) Gives(types []tensor.DType) bool {
	return slices.Equal(slicex.Map(b.Results, Output.DType), types)
}

// CanReplace reports whether Splice can put the body in the place of a call.
func (b *Body) CanReplace(call *Node) bool {
	if slices.ContainsFunc(b.Nodes, (*Node).Routes) || !b.Takes(call.Inputs) || !b.Gives(call.Types) {
		return false
	}
	// On a branch that is not taken all results must be dead, and an argument that is passed through might not be.
	return !call.Guarded || !slices.ContainsFunc(b.Results, func(result Output) bool { return result.Node.Role == Arg })
}

// Splice takes over the nodes of callee, and emits them between two NoOps. The first waits for whatever the call waited
// for, and the second for the nodes of callee that have state.
func Splice(call *Node, callee *Body, emit func(*Node)) *Replacement {
	start := newNoOp(call, "start", call.Controls)
	for _, input := range call.Inputs {
		if input.Node.Guarded {
			start.WaitFor(Gate(input, emit))
		}
	}
	emit(start)
	arguments := map[*Node]*Replacement{}
	for i, arg := range callee.Args {
		arguments[arg] = &Replacement{Outputs: call.Inputs[i : i+1], Instead: []*Node{start, call.Inputs[i].Node}}
	}
	for _, n := range callee.Nodes {
		if n.Role != Arg && !slices.ContainsFunc(n.Inputs, func(o Output) bool { return o.Node.Role != Arg }) {
			n.Controls = append(n.Controls, start)
		}
	}
	awaited := []*Node{start}
	callee.Rewrite(func(n *Node, _ func(*Node)) *Replacement {
		if n.Role == Arg {
			return arguments[n]
		}
		n.Name, n.Device, n.Frame = call.Name+"/"+n.Name, mergedDevice(n.Device, call.Device), call.Frame
		n.noteGuards()
		if n.Role == Kernel && (n.Kept || n.Signature.IsStateful) {
			awaited = append(awaited, n)
		}
		emit(n)
		return nil
	})
	for _, result := range callee.Results {
		if call.Kept && result.Node.Role == Kernel {
			result.Node.Kept = true
			awaited = append(awaited, result.Node)
		}
	}
	done := newNoOp(call, "done", awaited)
	emit(done)
	replacement := &Replacement{Outputs: callee.Results, Instead: []*Node{done}}
	if slices.ContainsFunc(callee.Nodes, (*Node).Blocks) { // The order of the list does not hold around an op that waits.
		replacement.After = replacement.Instead
	}
	return replacement
}

func newNoOp(call *Node, name string, controls []*Node) *Node {
	n := &Node{Name: call.Name + "/" + name, Signature: op.Lookup("NoOp"), Role: NoOp, Device: call.Device}
	n.Frame = call.Frame
	n.WaitFor(controls...)
	return n
}

// mergedDevice returns the request of a node, with what it leaves open taken from that of its caller.
func mergedDevice(inner, outer string) string {
	if inner == "" || outer == "" {
		return cmp.Or(inner, outer)
	}
	own, innerErr := device.ParseName(inner)
	inherited, outerErr := device.ParseName(outer)
	switch {
	case innerErr != nil: // A malformed name is reported when the node is placed.
		return inner
	case outerErr != nil:
		return outer
	}
	return own.Over(inherited).String()
}
