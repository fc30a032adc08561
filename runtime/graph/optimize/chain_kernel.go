package optimize

import (
	"slices"
	"unsafe"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// chainKernel runs a chain.
type chainKernel struct {
	*bindings[boundChain]
	program *loop.Program
	folded  []int
	// perRow says which of the nodes give a value for each row.
	perRow []bool
	// portInputs has the input that each port reads.
	portInputs []int
}

// boundChain is how a chain runs on inputs of given shapes.
type boundChain struct {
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
	k.bindings = newBindings(f.unfused(c.nodes, inputs), k.layOut)
	return k
}

func (k *chainKernel) run(c *op.Call) {
	b := k.find(c)
	if b == nil {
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

// layOut returns nil unless the actual shapes relate as those did from which the chain was made.
func (k *chainKernel) layOut(shapes actualShapes) *boundChain {
	shapeOf := shapes.of
	b := &boundChain{result: shapeOf(k.result())}
	whole := b.result
	if i := slices.IndexFunc(k.nodes, folds); i >= 0 {
		whole = shapeOf(k.nodes[i].Inputs[0])
	}
	ofRows := slices.Clone(whole)
	for _, axis := range k.folded {
		ofRows[axis] = 1
	}
	if count := whole.Count(); count == 0 || k.folded != nil && !isFoldableWidth(count/ofRows.Count()) {
		return nil
	}
	for i, n := range k.nodes {
		own, wanted := shapeOf(n.Out(0)), whole
		if k.perRow[i] {
			wanted = ofRows
		}
		exceeds := func(o graph.Output) bool { return !broadcastsTo(shapeOf(o), own) }
		if folds(n) && !shapeOf(n.Inputs[0]).Equal(whole) ||
			!folds(n) && (slices.ContainsFunc(operands(n), exceeds) || !broadcastsTo(own, wanted)) {
			return nil
		}
	}
	stored := whole
	if k.perRow[len(k.nodes)-1] {
		stored = ofRows
	}
	if stored.Count() != b.result.Count() {
		return nil
	}
	for i, input := range k.inputs {
		if shapeOf(input).Equal(stored) {
			b.reusable = append(b.reusable, i)
		}
	}
	ports := slicex.Map(k.portInputs, func(i int) tensor.Shape { return shapeOf(k.inputs[i]) })
	b.layout = k.program.Broadcasting(whole, k.folded, append(ports, stored))
	return b
}

// isFoldableWidth allows for longer rows than planning does, since running the ops one by one costs more than it did.
func isFoldableWidth(width int) bool { return width > 1 && width <= 4*loop.MaxRow }

func broadcastsTo(shape, whole tensor.Shape) bool {
	both := make(tensor.Shape, len(whole))
	return len(shape) <= len(whole) && op.BroadcastInto(both, shape, whole) && both.Equal(whole)
}
