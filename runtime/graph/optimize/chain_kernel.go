package optimize

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// chainKernel runs a chain. The first call with given shapes checks them by the rules of the ops, and lays out the loop.
type chainKernel struct {
	*unfused
	program *loop.Program
	folded  []int
	// perRow says which of the nodes give a value for each row.
	perRow []bool
	// portInputs has the input that each port reads.
	portInputs []int
	// bindings are those of recent calls, the latest first.
	bindings atomic.Pointer[[]*binding]
}

// maxBindings covers a server's usual sizes. Making a binding again takes about a microsecond for each op.
const maxBindings = 32

// binding is how a chain runs on inputs of given shapes.
type binding struct {
	inputs []tensor.Shape
	// layout is nil if the ops have to run one by one.
	layout *loop.Layout
	result tensor.Shape
	// reusable are the inputs whose memory can take the result.
	reusable []int
}

func newChainKernel(f *fuser, c *chain) *chainKernel {
	code, ports := c.compile()
	k := &chainKernel{program: loop.Bind(code), folded: c.folded}
	k.perRow = slicex.Map(c.nodes, func(n *graph.Node) bool { return c.perRow[n] })
	var inputs []graph.Output
	for _, p := range ports {
		if !slices.Contains(inputs, p.Output) {
			inputs = append(inputs, p.Output)
		}
		k.portInputs = append(k.portInputs, slices.Index(inputs, p.Output))
	}
	k.unfused = f.unfused(c.nodes, inputs)
	k.bindings.Store(new([]*binding))
	return k
}

func (k *chainKernel) run(c *op.Call) {
	b := k.bindingFor(c)
	if b.layout == nil {
		k.unfused.run(c)
		return
	}
	c.Set(0, b.result...)
	var room [12]unsafe.Pointer
	addresses := room[:0]
	for _, i := range k.portInputs {
		addresses = append(addresses, c.In(i).Pointer())
	}
	b.layout.Run(c.Team(), append(addresses, c.OutReusing(0, b.reusable...).Pointer()))
}

func (k *chainKernel) bindingFor(c *op.Call) *binding {
	known := *k.bindings.Load()
	for _, b := range known {
		if slices.EqualFunc(b.inputs, c.Inputs(), func(s tensor.Shape, t *tensor.Tensor) bool { return s.Equal(t.Shape()) }) {
			return b
		}
	}
	b := &binding{inputs: slicex.Map(c.Inputs(), func(t *tensor.Tensor) tensor.Shape { return slices.Clone(t.Shape()) })}
	status.Tolerate(func() { k.layOut(b, k.shapes(c)) })
	k.bindings.Store(new(slices.Concat([]*binding{b}, known[:min(len(known), maxBindings-1)])))
	return b
}

// layOut gives b a layout if the actual shapes relate as those did from which the chain was made.
func (k *chainKernel) layOut(b *binding, shapes map[graph.Output]op.Static) {
	shapeOf := func(o graph.Output) tensor.Shape { return shapes[o].Shape.Dims }
	b.result = shapeOf(k.result())
	whole := b.result
	if i := slices.IndexFunc(k.nodes, folds); i >= 0 {
		whole = shapeOf(k.nodes[i].Inputs[0])
	}
	ofRows := slices.Clone(whole)
	for _, axis := range k.folded {
		ofRows[axis] = 1
	}
	if count := whole.Count(); count == 0 || k.folded != nil && !isFoldableWidth(count/ofRows.Count()) {
		return
	}
	for i, n := range k.nodes {
		own, wanted := shapeOf(n.Out(0)), whole
		if k.perRow[i] {
			wanted = ofRows
		}
		exceeds := func(o graph.Output) bool { return !broadcastsTo(shapeOf(o), own) }
		if folds(n) && !shapeOf(n.Inputs[0]).Equal(whole) ||
			!folds(n) && (slices.ContainsFunc(n.Inputs, exceeds) || !broadcastsTo(own, wanted)) {
			return
		}
	}
	stored := whole
	if k.perRow[len(k.nodes)-1] {
		stored = ofRows
	}
	if stored.Count() != b.result.Count() {
		return
	}
	for i, shape := range b.inputs {
		if shape.Equal(stored) {
			b.reusable = append(b.reusable, i)
		}
	}
	ports := slicex.Map(k.portInputs, func(i int) tensor.Shape { return b.inputs[i] })
	b.layout = k.program.Broadcasting(whole, k.folded, append(ports, stored))
}

// isFoldableWidth allows for longer rows than planning does, since running the ops one by one costs more than it did.
func isFoldableWidth(width int) bool { return width > 1 && width <= 4*loop.MaxRow }

func broadcastsTo(shape, whole tensor.Shape) bool {
	both := make(tensor.Shape, len(whole))
	return len(shape) <= len(whole) && op.BroadcastInto(both, shape, whole) && both.Equal(whole)
}
