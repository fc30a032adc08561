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
	total   *total
	// computing are the nodes after the cuts, and perRow says which of them give a value for each row.
	computing []*graph.Node
	perRow    []bool
	// ports has what each port reads, and portInputs the input in which that lies.
	ports      []graph.Output
	portInputs []int
}

// boundChain is how a chain runs on inputs of given shapes.
type boundChain struct {
	layout *loop.Layout
	result tensor.Shape
	// offsets has the bytes from the start of each port's input to its first element.
	offsets []int
	// reusable are the inputs whose memory can take the result.
	reusable []int
	// A chain with a total has partial sums of a shape. Each element of its result has as many terms as the divisor.
	partial tensor.Shape
	divisor int
}

// newChainKernel takes a group of the cuts that a chain reads, and then its nodes.
func newChainKernel(f *fuser, c *chain, group []*graph.Node) *chainKernel {
	code, ports := c.compile()
	k := &chainKernel{program: loop.Bind(code), folded: c.folded, total: c.total}
	k.perRow = slicex.Map(c.nodes, func(n *graph.Node) bool { return c.perRow[n] })
	var inputs []graph.Output
	for _, p := range ports {
		input := p.Output
		if slices.Contains(group, input.Node) {
			input = input.Node.Inputs[input.Node.Instance.Cut().Input]
		}
		if !slices.Contains(inputs, input) {
			inputs = append(inputs, input)
		}
		k.ports, k.portInputs = append(k.ports, p.Output), append(k.portInputs, slices.Index(inputs, input))
	}
	plain := f.unfused(group, inputs)
	k.bindings = sharedBindings(f, plain, k.layOut, code, k.portInputs, k.folded, k.perRow, k.total != nil)
	k.computing = k.nodes[slices.Index(group, c.nodes[0]):][:len(c.nodes)]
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
	for port, i := range k.portInputs {
		addresses = append(addresses, unsafe.Add(c.In(i).Pointer(), b.offsets[port]))
	}
	if k.total != nil {
		k.total.run(c, b, addresses)
		return
	}
	b.layout.Run(c.Team(), append(addresses, c.OutReusing(0, b.reusable...).Pointer()))
}

// layOut returns nil unless the actual shapes relate as those did from which the chain was made.
func (k *chainKernel) layOut(shapes actualShapes) *boundChain {
	shapeOf := shapes.of
	b := &boundChain{result: shapeOf(k.result())}
	whole := shapeOf(k.computing[len(k.computing)-1].Out(0))
	if i := slices.IndexFunc(k.computing, folds); i >= 0 {
		whole = shapeOf(k.computing[i].Inputs[0])
	}
	ofRows := slices.Clone(whole)
	for _, axis := range k.folded {
		ofRows[axis] = 1
	}
	if count := whole.Count(); count == 0 || k.folded != nil && !isFoldableWidth(count/ofRows.Count()) {
		return nil
	}
	for i, n := range k.computing {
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
	if k.total != nil {
		k.total.layOut(b, k.program, whole, k.locatePorts(b, shapes))
		return b
	}
	stored := whole
	if k.perRow[len(k.perRow)-1] {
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
	b.layout = k.program.Broadcasting(whole, k.folded, append(k.locatePorts(b, shapes), loop.Whole(stored)))
	return b
}

// locatePorts returns the view of each port and fills in its offset. The result must not overwrite a cut input.
func (k *chainKernel) locatePorts(b *boundChain, shapes actualShapes) []loop.View {
	views := make([]loop.View, len(k.ports))
	b.offsets = make([]int, len(k.ports))
	for port, read := range k.ports {
		views[port] = loop.Whole(shapes.of(read))
		if input := k.portInputs[port]; read != k.inputs[input] {
			part := read.Node.Instance.Locate(shapes.ofInputs(read.Node), read.Index)
			views[port].Strides, b.offsets[port] = part.Strides, part.Offset*read.DType().Size()
			b.reusable = slices.DeleteFunc(b.reusable, func(i int) bool { return i == input })
		}
	}
	return views
}

// isFoldableWidth allows for longer rows than planning does, since running the ops one by one costs more than it did.
func isFoldableWidth(width int) bool { return width > 1 && width <= 4*loop.MaxRow }

func broadcastsTo(shape, whole tensor.Shape) bool {
	both := make(tensor.Shape, len(whole))
	return len(shape) <= len(whole) && op.BroadcastInto(both, shape, whole) && both.Equal(whole)
}
