package optimize

import (
	"maps"
	"slices"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/messages"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/weights"
	"libtfgo/runtime/op"
)

// fixedValues knows the outputs that are the same in every run. A small one is a Const at once. A large one is
// computed only when the passes are done, and only if a step reads it, since a layer needs just its packed form.
type fixedValues struct {
	lease  *weights.Lease
	values map[graph.Output]*weights.Value
	// refused is set if a shape rule has refused its inputs. The runs will fail, so nothing large is kept for them.
	refused bool
}

func isLarge(shape tensor.Shape) bool { return shape.Count() > graph.MaxInferredElements }

// has reports whether an output is fixed.
func (f *fixedValues) has(o graph.Output) bool { return constant(o) != nil || f.values[o] != nil }

// valueOf returns the value of an output, or nil if it is not fixed.
func (f *fixedValues) valueOf(o graph.Output) *weights.Value {
	if t := constant(o); t != nil && f.values[o] == nil {
		var origin any
		if isLarge(t.Shape()) || !t.DType().Is(tensor.Plain) {
			origin = o.Node.Attrs["value"].GetTensor()
		}
		f.values[o] = weights.Constant(t, origin)
	}
	return f.values[o]
}

// isDeferred reports whether n is an op whose outputs are fixed, and have not been computed.
func (f *fixedValues) isDeferred(n *graph.Node) bool {
	return n.Role == graph.Kernel && f.values[n.Out(0)] != nil
}

// tensorOf returns the tensor of a value, or nil if an op fails. That is left for the run to report.
func (f *fixedValues) tensorOf(value *weights.Value) (t *tensor.Tensor) {
	status.Tolerate(func() { t = f.lease.Tensor(value) })
	return t
}

// floats returns the elements of a fixed float32 output, or nil. It computes them if need be.
func (f *fixedValues) floats(o graph.Output) []float32 {
	value := f.valueOf(o)
	if value == nil || value.DType != tensor.Float32 || value.Shape.Count() == 0 {
		return nil
	}
	if t := f.tensorOf(value); t != nil {
		return tensor.Data[float32](t)
	}
	return nil
}

// constant returns a Const for a value. That of a large one gets its tensor in settle.
func (f *fixedValues) constant(name string, value *weights.Value) *graph.Node {
	n := graph.NewUnfilledConst(name, value.DType, value.Shape)
	f.values[n.Out(0)] = value
	if !isLarge(value.Shape) {
		f.fill(n)
	}
	return n
}

func (f *fixedValues) fill(n *graph.Node) {
	n.Value = f.lease.Tensor(f.values[n.Out(0)])
	n.Static = []op.Static{{Shape: n.Static[0].Shape, Value: n.Value}}
}

// supply gives a large Const its tensor, or else makes it an op that gets the tensor for one run.
func (f *fixedValues) supply(n *graph.Node) {
	if !f.refused {
		f.fill(n)
		return
	}
	value := f.values[n.Out(0)]
	n.Role = graph.Kernel
	n.Instance = op.NewFused("_Weights", n.Name, nil, n.Types, op.Kernel{Shape: op.ShapesUnknown, Run: func(c *op.Call) {
		c.SetOut(0, c.Own(value.Compute(c.Env)))
	}})
	n.Signature = n.Instance.Signature
}

// describe returns bytes that are equal for equal ops with equal attributes.
func describe(n *graph.Node) []byte {
	attrs := maps.Clone(n.Attrs)
	delete(attrs, "_output_shapes")
	return status.Must(messages.Marshal(&tfpb.NameAttrList{Name: n.Op(), Attr: attrs}))
}

// derive notes that the outputs of a pure node are fixed, given the values of its inputs and its known shapes.
func (f *fixedValues) derive(n *graph.Node, inputs []*weights.Value) {
	shapes := make([]tensor.Shape, len(n.Static))
	for o, static := range n.Static {
		shapes[o] = static.Shape.Dims
	}
	for o, value := range weights.Derive(n.Instance, describe(n), inputs, shapes) {
		f.values[n.Out(o)] = value
	}
}

// computed returns a Const for each output of a deferred node. If an op fails it returns nil, and n is no longer fixed.
func (f *fixedValues) computed(n *graph.Node) []*graph.Node {
	constants := make([]*graph.Node, len(n.Types))
	for o := range constants {
		value := f.values[n.Out(o)]
		t := f.tensorOf(value)
		if t == nil {
			for o := range constants {
				delete(f.values, n.Out(o))
			}
			return nil
		}
		constants[o] = graph.NewConst(n.Name, t)
		f.values[constants[o].Out(0)] = value
	}
	return constants
}

// settle gives a tensor to each fixed output that a step reads or that is a result.
func (f *fixedValues) settle(body *graph.Body) {
	needed := make([]bool, len(body.Nodes))
	for _, result := range body.Results {
		needed[result.Node.ID] = true
	}
	replacements := map[*graph.Node][]*graph.Node{}
	for _, n := range slices.Backward(body.Nodes) {
		if f.isDeferred(n) && !needed[n.ID] && !n.Kept {
			continue
		}
		if f.isDeferred(n) && !f.refused {
			replacements[n] = f.computed(n)
		}
		if n.Role == graph.Const && n.Value == nil && needed[n.ID] {
			f.supply(n)
		}
		for _, input := range n.Inputs {
			needed[input.Node.ID] = needed[input.Node.ID] || replacements[n] == nil
		}
	}
	body.Rewrite(func(n *graph.Node, emit func(*graph.Node)) *graph.Replacement {
		return emitInstead(n, replacements[n], emit)
	})
}

// emitInstead emits the constants that replace n, which wait for what n does. If there are none, it emits n.
func emitInstead(n *graph.Node, constants []*graph.Node, emit func(*graph.Node)) *graph.Replacement {
	if constants == nil {
		emit(n)
		return nil
	}
	replacement := &graph.Replacement{Instead: n.Controls}
	for _, constant := range constants {
		emitWaiting(constant, n.Frame, n.Controls, emit)
		replacement.Outputs = append(replacement.Outputs, constant.Out(0))
	}
	return replacement
}

// emitWaiting emits a Const with control edges. If any is guarded, the Const runs in the given loop.
func emitWaiting(constant *graph.Node, frame *graph.Frame, controls []*graph.Node, emit func(*graph.Node)) {
	constant.WaitFor(controls...)
	if constant.Guarded {
		constant.Frame = frame
	}
	emit(constant)
}
