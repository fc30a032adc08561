package compile

import (
	"unsafe"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/tensor"
)

// emitter turns regions into steps, and notes when each storage is in use. Its clock runs once through the body of a
// loop; what the body takes from outside is read again as the loop ends, and so stays in use throughout.
type emitter struct {
	region *region
	steps  []step
	clock  int
	arena  []*storage
	// placeConstant is asked once for each constant that a step reads.
	placeConstant func(data []byte) *storage
	constants     map[*node]*storage
}

func (e *emitter) tick() int {
	e.clock++
	return e.clock
}

func (e *emitter) allocate(bytes int) *storage {
	now := e.tick()
	e.arena = append(e.arena, &storage{space: spaceArena, bytes: bytes, region: e.region, first: now, last: now, written: now})
	return e.arena[len(e.arena)-1]
}

func (n *node) bytes() int { return n.count * n.dtype.Size() }

func (e *emitter) operand(v value) operand {
	n := v.node
	if n.kernel != kernelConstant {
		return operand{view: v.view, storage: n.storage}
	}
	if e.constants[n] == nil {
		e.constants[n] = e.placeConstant(n.data)
	}
	return operand{view: v.view, storage: e.constants[n]}
}

func (e *emitter) operands(values []value) []operand { return slicex.Map(values, e.operand) }

// keep notes that the operands are in use until now.
func (e *emitter) keep(operands ...operand) {
	now := e.tick()
	for _, o := range operands {
		s := o.storage.final()
		s.last, s.read = now, now
	}
}

func (e *emitter) push(s step) {
	e.steps = append(e.steps, s)
	e.keep(s.operands...)
}

func (e *emitter) copy(to, from operand) {
	if from.Count() > 0 {
		e.push(step{kernel: kernelCopy, operands: []operand{to, from}})
	}
}

func denseIn(s *storage, like view) operand {
	return operand{view: denseView(like.dtype, like.Dims...), storage: s}
}

// copied returns new storage that holds the operand in row-major order.
func (e *emitter) copied(from operand) operand {
	to := denseIn(e.allocate(from.bytes()), from.view)
	e.copy(to, from)
	return to
}

// block returns the steps of a region, which leave its results in the targets, in row-major order.
func (e *emitter) block(r *region, given, targets []*storage) []step {
	outerRegion, outerSteps := e.region, e.steps
	e.region, e.steps = r, nil
	for i, n := range r.given {
		n.storage = given[i]
	}
	for _, g := range schedule(r) {
		e.group(g)
	}
	e.deliver(r.results, targets)
	steps := e.steps
	e.region, e.steps = outerRegion, outerSteps
	return steps
}

// deliver has a result computed straight into its target, where nothing reads the target's old value after that.
// Other results are copied, by way of new storage if they lie in a target themselves.
func (e *emitter) deliver(results []value, targets []*storage) {
	sources, isTarget := e.operands(results), map[*storage]bool{}
	e.keep(sources...)
	var pending []int
	for i, v := range results {
		switch from, to := sources[i].storage, targets[i]; {
		case v.isWhole() && from == to:
		case v.isWhole() && from.region == e.region && from.movedTo == nil && to.read <= from.written:
			from.movedTo = to
		default:
			pending, isTarget[to] = append(pending, i), true
		}
	}
	for _, i := range pending {
		if isTarget[sources[i].storage] {
			sources[i] = e.copied(sources[i])
		}
	}
	for _, i := range pending {
		e.copy(denseIn(targets[i], sources[i].view), sources[i])
	}
}

// writable returns storage that holds v in row-major order, and that g may change: v's own, if g is its last reader.
func (e *emitter) writable(v value, g *group) *storage {
	if n := v.node; v.isWhole() && n.region == e.region && !n.readOnly && n.diesIn(g) {
		return n.storage
	}
	return e.copied(e.operand(v)).storage
}

func (e *emitter) group(g *group) {
	n := g.nodes[0]
	switch n.kernel {
	case kernelPart:
	case kernelMap, kernelFold:
		e.fusion(g)
	case kernelWhile:
		e.while(n)
	case kernelBranch:
		e.branch(n)
	case kernelSort:
		e.sort(n)
	case kernelCopy:
		n.storage = e.allocate(n.bytes())
		for i, piece := range n.inputs {
			if piece.Count() > 0 {
				e.copy(operand{view: n.places[i], storage: n.storage}, e.operand(piece))
			}
		}
	case kernelScatter:
		n.storage = e.writable(n.inputs[0], g)
		window := operand{view: n.places[0], storage: n.storage}
		e.push(step{kernel: n.kernel, operands: append([]operand{window}, e.operands(n.inputs[1:])...), params: n.params})
	default:
		n.storage = e.allocate(n.bytes())
		operands := e.operands(append([]value{n.whole(n.count)}, n.inputs...))
		e.push(step{kernel: n.kernel, operands: operands, params: n.params, epilogue: n.epilogue})
	}
}

func (e *emitter) scalar(dtype tensor.DType) operand {
	return operand{view: denseView(dtype), storage: e.allocate(dtype.Size())}
}

// finishOwner pushes the step of a node that has blocks.
func (e *emitter) finishOwner(n *node, s step) {
	s.kernel, s.params = n.kernel, n.params
	e.push(s)
	e.keep(e.operands(n.inputs)...)
	for _, part := range n.parts {
		e.keep(operand{storage: part.storage})
	}
}

func (e *emitter) while(n *node) {
	test, body := n.blocks[0], n.blocks[1]
	state := make([]*storage, len(n.parts))
	for i, initial := range n.inputs[:len(state)] {
		if body.given[i].readOnly && initial.isWhole() {
			state[i] = e.operand(initial).storage
		} else {
			state[i] = e.writable(initial, n.group)
		}
		n.parts[i].storage = state[i]
	}
	verdict := e.scalar(tensor.Bool)
	blocks := [][]step{e.block(test, state, []*storage{verdict.storage}), e.block(body, state, state)}
	e.finishOwner(n, step{operands: []operand{verdict}, blocks: blocks})
}

func (e *emitter) branch(n *node) {
	s, targets := step{operands: e.operands(n.inputs[:1])}, make([]*storage, len(n.parts))
	for i, part := range n.parts {
		part.storage = e.allocate(part.bytes())
		targets[i] = part.storage
	}
	for _, block := range n.blocks {
		s.blocks = append(s.blocks, e.block(block, nil, targets))
		for _, target := range targets {
			target.read = 0 // The next branch does not see what this one did.
		}
	}
	e.finishOwner(n, s)
}

func (e *emitter) sort(n *node) {
	n.storage = e.allocate(n.bytes())
	left, right, verdict := e.scalar(tensor.Int64), e.scalar(tensor.Int64), e.scalar(tensor.Bool)
	compare := e.block(n.blocks[0], []*storage{left.storage, right.storage}, []*storage{verdict.storage})
	e.finishOwner(n, step{operands: []operand{e.operand(n.whole(n.count)), left, right, verdict}, blocks: [][]step{compare}})
}

// emit returns the steps of an outermost region, and the size of their arena.
func emit(r *region, given, targets []*storage, placeConstant func([]byte) *storage) (steps []step, arenaBytes int) {
	e := emitter{placeConstant: placeConstant, constants: map[*node]*storage{}}
	steps = e.block(r, given, targets)
	arenaBytes = layOut(e.arena)
	resolve(steps)
	return steps, arenaBytes
}

// evaluate runs a node whose inputs are constants.
func evaluate(n *node) []byte {
	result := alignedBytes(n.bytes())
	n.region = &region{nodes: []*node{n}, results: []value{n.whole(n.count)}}
	f := frame{spaces: make([]unsafe.Pointer, firstArgumentSpace)}
	place := func(data []byte) *storage {
		f.spaces = append(f.spaces, unsafe.Pointer(unsafe.SliceData(data)))
		return &storage{space: len(f.spaces) - 1}
	}
	steps, arenaBytes := emit(n.region, nil, []*storage{place(result)}, place)
	arena := buffer.NewScratch[byte](arenaBytes)
	defer arena.Free()
	f.spaces[spaceArena] = arena.Pointer()
	new(binder).bind(steps)(&f) // No operand is in spaceConstants, so nothing is packed.
	return result
}
