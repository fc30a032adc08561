package lower

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/program"
)

// Every collective is one exchange, in which each replica copies pieces of its peers' arrays, and then local work.

// route is what one replica does in an exchange.
type route struct {
	// The replica waits for members replicas in all, which have the same leader.
	leader, members int
	// piece is which piece of each source's array it copies. A source of -1 gives zeros.
	piece   int
	sources []int
}

func lowerReplicaID(b *builder, _ *hlo.Instruction, _ []Value) Value { return b.replicaID() }

func lowerPartitionID(b *builder, _ *hlo.Instruction, _ []Value) Value {
	return b.integer(tensor.Uint32, 0)
}

func (b *builder) replicaID() Value {
	if b.replicas == 1 {
		return b.integer(tensor.Uint32, 0)
	}
	return b.add(&Node{Kernel: program.Replica, DType: tensor.Uint32})
}

// exchange takes the pieces along the first axis of x, and returns those of the sources along the first axis.
func (b *builder) exchange(x Value, routes []route) Value {
	var params []int
	for _, r := range routes {
		params = append(append(params, r.leader, r.members, r.piece), r.sources...)
	}
	n := &Node{Kernel: program.Exchange, DType: x.DType, Inputs: []Value{b.dense(x)}, Params: params}
	return b.add(n, append([]int{len(routes[0].sources)}, x.Dims[1:]...)...)
}

// exchangeIn has each replica copy from all of its group: the only piece, or the piece of its own place in the group.
func (b *builder) exchangeIn(groups [][]int, x Value) Value {
	routes, most := make([]route, b.replicas), len(slices.MaxFunc(groups, func(a, b []int) int { return len(a) - len(b) }))
	if most == 1 {
		return x
	}
	for _, group := range groups {
		sources := slices.Concat(group, slices.Repeat([]int{-1}, most-len(group)))
		for place, replica := range group {
			routes[replica] = route{group[0], len(group), place % x.Dims[0], sources}
		}
	}
	return b.exchange(x, routes)
}

func (b *builder) onePiece(x Value) Value { return b.reshape(x, append([]int{1}, x.Dims...)...) }

// pieces cuts an axis into equal parts, and lays them along a new first axis.
func (b *builder) pieces(x Value, axis, count int) Value {
	if x.Dims[axis]%count != 0 {
		status.Refusef("dimension %d of %v cannot be split among %d replicas", axis, x.Dims, count)
	}
	dims := slices.Insert(slices.Clone(x.Dims), axis, count)
	dims[axis+1] /= count
	return b.reshape(x, dims...).transposed(append([]int{axis}, hlo.OtherAxes(len(dims), []int{axis})...))
}

// joinPieces undoes pieces.
func (b *builder) joinPieces(x Value, axis int) Value {
	dims := slices.Clone(x.Dims[1:])
	dims[axis] *= x.Dims[0]
	return b.reshape(x.untransposed(append([]int{axis}, hlo.OtherAxes(len(x.Dims), []int{axis})...)), dims...)
}

func (b *builder) equalGroups(in *hlo.Instruction) (groups [][]int, size int) {
	groups = in.ReplicaGroups(b.replicas)
	if slices.ContainsFunc(groups, func(group []int) bool { return len(group) != len(groups[0]) }) {
		status.Refusef("its replica groups %v differ in size", groups)
	}
	return groups, len(groups[0])
}

// matching throws unless the results have the declared dimensions, which depend on the size of the groups.
func matching(in *hlo.Instruction, size int, results []Value) []Value {
	for i, leaf := range in.Shape.Leaves() {
		if !leaf.Dims.Equal(results[i].Dims) {
			status.Refusef("its shape is %v, but groups of %d replicas give the dimensions %v", in.Shape, size, results[i].Dims)
		}
	}
	return results
}

func (b *builder) combinePieces(in *hlo.Instruction, x Value) Value {
	if x.Count() == 0 {
		return x.at(0, 0)
	}
	c := b.combinerOf(in.Called[0])
	return b.cast(b.reduceInPairs(c, b.accumulating(c, []Value{x}))[0], x.DType)
}

func lowerAllReduce(b *builder, in *hlo.Instruction, operands []Value) []Value {
	groups := in.ReplicaGroups(b.replicas)
	return each(operands, func(x Value) Value {
		all := b.exchangeIn(groups, b.onePiece(x))
		total := b.combinePieces(in, all)
		for _, group := range groups {
			for i := 0; i < len(group) && len(group) < all.Dims[0]; i++ {
				isMember := b.with(prim.OpEqual, b.replicaID(), int64(group[i]))
				total = b.choose(isMember, b.combinePieces(in, all.sliced(0, 0, len(group), 1)), total)
			}
		}
		return total
	})
}

func lowerReduceScatter(b *builder, in *hlo.Instruction, operands []Value) []Value {
	groups, size := b.equalGroups(in)
	return matching(in, size, each(operands, func(x Value) Value {
		return b.combinePieces(in, b.exchangeIn(groups, b.pieces(x, in.Axes()[0], size)))
	}))
}

func lowerAllGather(b *builder, in *hlo.Instruction, operands []Value) []Value {
	groups, size := b.equalGroups(in)
	return matching(in, size, each(operands, func(x Value) Value {
		return b.joinPieces(b.exchangeIn(groups, b.onePiece(x)), in.Axes()[0])
	}))
}

// requireReplicas refuses the collectives in which a channel makes the numbers those of partitions.
func (b *builder) requireReplicas(in *hlo.Instruction) {
	if in.ChannelId > 0 && b.replicas > 1 {
		status.Throw(status.Unimplementedf("with a channel_id it runs across partitions, which are not implemented"))
	}
}

func lowerAllToAll(b *builder, in *hlo.Instruction, operands []Value) []Value {
	b.requireReplicas(in)
	groups, size := b.equalGroups(in)
	if axes := in.Axes(); len(axes) > 0 {
		return []Value{b.joinPieces(b.exchangeIn(groups, b.pieces(operands[0], axes[0], size)), axes[0])}
	}
	if len(operands) != size {
		status.Refusef("it has %d operands for groups of %d replicas", len(operands), size)
	}
	return b.exchangeIn(groups, b.stack(0, operands...)).unstacked(0)
}

func lowerPermute(b *builder, in *hlo.Instruction, x []Value) Value {
	b.requireReplicas(in)
	routes, sends := make([]route, b.replicas), make([]bool, b.replicas)
	for i := range routes {
		routes[i] = route{members: b.replicas, sources: []int{-1}}
	}
	for _, pair := range in.SourceTargetPairs {
		source, target := int(pair.Source), int(pair.Target)
		if min(source, target) < 0 || max(source, target) >= b.replicas || sends[source] || routes[target].sources[0] >= 0 {
			status.Refusef("the pair {%d,%d} repeats a source or a target, or is not among %d replicas",
				source, target, b.replicas)
		}
		sends[source], routes[target].sources[0] = true, source
	}
	return b.exchange(b.onePiece(x[0]), routes).at(0, 0)
}
