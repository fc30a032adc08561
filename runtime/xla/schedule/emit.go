package schedule

import (
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/lower"
	"libtfgo/runtime/xla/program"
)

// emitter turns regions into steps, and notes when each storage is in use. Its clock runs once through the body of a
// loop; what the body takes from outside is read again as the loop ends, and so stays in use throughout.
type emitter struct {
	notes
	region *lower.Region
	steps  []program.Step
	clock  int
	arena  []*storage
	// named has the storage of each operand. Until memory is laid out, an operand's space is an index into it.
	named         []*storage
	placeConstant Placer
}

// Placer says where a constant lies.
type Placer func(constant *lower.Node) (space, offset int)

// access is a view of a storage. It becomes an operand.
type access struct {
	program.View
	storage *storage
}

// Emit returns the steps of an outermost region, and the size of their temporaries. What the region is given lies in
// the spaces of the arguments, and its results go to the spaces after those. Emit calls placeConstant once for each
// constant that a step reads. It may be called only once for a region, which it changes.
func Emit(r *lower.Region, placeConstant Placer) (steps []program.Step, arenaBytes int) {
	e := emitter{notes: notes{}, placeConstant: placeConstant}
	leaves := make([]*storage, len(r.Given)+len(r.Results))
	for i := range leaves {
		leaves[i] = &storage{space: program.FirstArgumentSpace + i}
	}
	steps = e.block(r, leaves[:len(r.Given)], leaves[len(r.Given):])
	arenaBytes = layOut(e.arena)
	resolve(steps, e.named)
	return steps, arenaBytes
}

func (e *emitter) tick() int {
	e.clock++
	return e.clock
}

func (e *emitter) allocate(bytes int) *storage {
	now := e.tick()
	s := &storage{space: program.SpaceArena, bytes: bytes, region: e.region, first: now, last: now, written: now}
	e.arena = append(e.arena, s)
	return s
}

func (e *emitter) access(v lower.Value) access {
	n := e.of(v.Node)
	if v.Node.Kernel == lower.Constant && n.storage == nil {
		space, offset := e.placeConstant(v.Node)
		n.storage = &storage{space: space, offset: offset}
	}
	return access{v.View, n.storage}
}

func (e *emitter) accesses(values []lower.Value) []access { return slicex.Map(values, e.access) }

// keep notes that the operands are in use until now.
func (e *emitter) keep(operands ...access) {
	now := e.tick()
	for _, o := range operands {
		s := o.storage.final()
		s.last, s.read = now, now
	}
}

// append adds a step with the operands.
func (e *emitter) append(s program.Step, operands []access) {
	for _, o := range operands {
		s.Operands = append(s.Operands, program.Operand{View: o.View, Space: len(e.named)})
		e.named = append(e.named, o.storage)
	}
	e.steps = append(e.steps, s)
}

// push is append for a step that uses all its operands until it ends.
func (e *emitter) push(s program.Step, operands ...access) {
	e.append(s, operands)
	e.keep(operands...)
}

func (e *emitter) copy(to, from access) {
	if from.Count() > 0 {
		e.push(program.Step{Kernel: program.Copy}, to, from)
	}
}

func denseIn(s *storage, like program.View) access {
	return access{View: program.DenseView(like.DType, like.Dims...), storage: s}
}

// copied returns new storage that holds the access in row-major order.
func (e *emitter) copied(from access) access {
	to := denseIn(e.allocate(from.Bytes()), from.View)
	e.copy(to, from)
	return to
}

// block returns the steps of a region, which leave its results in the targets, in row-major order.
func (e *emitter) block(r *lower.Region, given, targets []*storage) []program.Step {
	outerRegion, outerSteps := e.region, e.steps
	e.region, e.steps = r, nil
	for i, n := range r.Given {
		e.of(n).storage = given[i]
	}
	for _, g := range e.groups(r) {
		e.group(g)
	}
	e.deliver(r.Results, targets)
	steps := e.steps
	e.region, e.steps = outerRegion, outerSteps
	return steps
}

// deliver has a result computed straight into its target, where nothing reads the target's old value after that.
// Other results are copied, by way of new storage if they lie in a target themselves.
func (e *emitter) deliver(results []lower.Value, targets []*storage) {
	sources, isTarget := e.accesses(results), map[*storage]bool{}
	e.keep(sources...)
	var pending []int
	for i, v := range results {
		switch from, to := sources[i].storage, targets[i]; {
		case v.IsWhole() && from == to:
		case v.IsWhole() && from.region == e.region && from.movedTo == nil && to.read <= from.written:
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
		e.copy(denseIn(targets[i], sources[i].View), sources[i])
	}
}

// writable returns storage that holds v in row-major order, and that g may change: v's own, if g is its last reader.
func (e *emitter) writable(v lower.Value, g *group) *storage {
	if n := v.Node; v.IsWhole() && n.Region == e.region && !n.ReadOnly && e.diesIn(n, g) {
		return e.of(n).storage
	}
	return e.copied(e.access(v)).storage
}

func (e *emitter) group(g *group) {
	n := g.nodes[0]
	switch n.Kernel {
	case lower.Part:
	case program.Map, lower.Fold:
		e.fusion(g)
	case program.While:
		e.while(n)
	case program.Branch:
		e.branch(n)
	case program.Sort:
		e.sort(n)
	case program.Lapack:
		e.withParts(n)
	case program.Fourier:
		e.of(n).storage = e.allocate(n.Bytes())
		result := e.access(n.Whole(n.Places[0].Dims...))
		e.push(program.Step{Kernel: n.Kernel, Params: n.Params}, result, e.access(n.Inputs[0]))
	case program.Copy:
		e.of(n).storage = e.allocate(n.Bytes())
		for i, piece := range n.Inputs {
			if piece.Count() > 0 {
				e.copy(access{View: n.Places[i], storage: e.of(n).storage}, e.access(piece))
			}
		}
	case program.Scatter:
		e.of(n).storage = e.writable(n.Inputs[0], g)
		window := access{View: n.Places[0], storage: e.of(n).storage}
		e.push(program.Step{Kernel: n.Kernel, Params: n.Params}, append([]access{window}, e.accesses(n.Inputs[1:])...)...)
	default:
		e.of(n).storage = e.allocate(n.Bytes())
		operands := e.accesses(append([]lower.Value{n.Whole(n.Count)}, n.Inputs...))
		e.push(program.Step{Kernel: n.Kernel, Params: n.Params, Epilogue: n.Epilogue}, operands...)
	}
}

// withParts pushes the step of a node that has several results.
func (e *emitter) withParts(n *lower.Node) {
	var results []access
	for _, part := range n.Parts {
		e.of(part).storage = e.allocate(part.Bytes())
		results = append(results, e.access(part.Whole(part.Count)))
	}
	e.push(program.Step{Kernel: n.Kernel, Params: n.Params}, append(results, e.accesses(n.Inputs)...)...)
}

func (e *emitter) scalar(dtype tensor.DType) access {
	return access{View: program.DenseView(dtype), storage: e.allocate(dtype.Size())}
}

// finishOwner pushes the step of a node that has blocks, and keeps its inputs and results in use until then.
func (e *emitter) finishOwner(n *lower.Node, blocks [][]program.Step, operands ...access) {
	e.push(program.Step{Kernel: n.Kernel, Params: n.Params, Blocks: blocks}, operands...)
	e.keep(e.accesses(n.Inputs)...)
	for _, part := range n.Parts {
		e.keep(access{storage: e.of(part).storage})
	}
}

func (e *emitter) while(n *lower.Node) {
	test, body := n.Blocks[0], n.Blocks[1]
	state := make([]*storage, len(n.Parts))
	for i, initial := range n.Inputs[:len(state)] {
		if body.Given[i].ReadOnly && initial.IsWhole() {
			state[i] = e.access(initial).storage
		} else {
			state[i] = e.writable(initial, e.of(n).group)
		}
		e.of(n.Parts[i]).storage = state[i]
	}
	verdict := e.scalar(tensor.Bool)
	blocks := [][]program.Step{e.block(test, state, []*storage{verdict.storage}), e.block(body, state, state)}
	e.finishOwner(n, blocks, verdict)
}

func (e *emitter) branch(n *lower.Node) {
	var blocks [][]program.Step
	choice, targets := e.access(n.Inputs[0]), make([]*storage, len(n.Parts))
	for i, part := range n.Parts {
		e.of(part).storage = e.allocate(part.Bytes())
		targets[i] = e.of(part).storage
	}
	for _, block := range n.Blocks {
		blocks = append(blocks, e.block(block, nil, targets))
		for _, target := range targets {
			target.read = 0 // The next branch does not see what this one did.
		}
	}
	e.finishOwner(n, blocks, choice)
}

func (e *emitter) sort(n *lower.Node) {
	e.of(n).storage = e.allocate(n.Bytes())
	left, right, verdict := e.scalar(tensor.Int64), e.scalar(tensor.Int64), e.scalar(tensor.Bool)
	compare := e.block(n.Blocks[0], []*storage{left.storage, right.storage}, []*storage{verdict.storage})
	e.finishOwner(n, [][]program.Step{compare}, e.access(n.Whole(n.Count)), left, right, verdict)
}
