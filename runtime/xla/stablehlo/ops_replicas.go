package stablehlo

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/proto/xlapb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/hlo"
)

// rows returns those of an attribute that is a matrix.
func (a attribute) rows() [][]int {
	shape, _ := a.tensor()
	if shape.Rank() != 2 {
		status.Refusef("the attribute %s is %v, and must be a matrix", a.name, shape)
	}
	return slices.Collect(slices.Chunk(a.ints(), max(shape.Dims[1], 1)))
}

// collective returns the message of an op on groups of replicas, and the size of the first group. Shorter groups are
// filled up with -1.
func (s *site) collective(axes ...int64) (_ *hlo.Message, size int) {
	message := s.message()
	message.Dimensions, message.ChannelId = axes, s.get("channel_id").integer()
	groups := s.get("replica_groups").rows()
	for _, group := range groups {
		members := slices.DeleteFunc(hlo.Int64s(group), func(replica int64) bool { return replica == -1 })
		message.ReplicaGroups = append(message.ReplicaGroups, &xlapb.ReplicaGroup{ReplicaIds: members})
	}
	if len(groups) == 0 {
		return message, 1
	}
	return message, len(groups[0])
}

// resized returns the shape of x with another size along an axis.
func resized(x value, axis int64, resize func(int) int) hlo.Shape {
	if axis < 0 || axis >= int64(x.Shape.Rank()) {
		status.Refusef("%v has no dimension %d", x.Shape, axis)
	}
	dims := slices.Clone(x.Shape.Dims)
	dims[axis] = resize(dims[axis])
	return hlo.Array(x.Shape.DType, dims...)
}

func allReduce(s *site) []value {
	message, _ := s.collective()
	combiner := s.region(0)
	return slicex.Map(s.x, func(x value) value { return s.Add(message, x.Shape, one(x), combiner) })
}

func reduceScatter(s *site) []value {
	axis := s.get("scatter_dimension").integer()
	message, size := s.collective(axis)
	return one(s.Add(message, resized(s.x[0], axis, func(whole int) int { return whole / size }), s.x, s.region(0)))
}

func allGather(s *site) []value {
	axis := s.get("all_gather_dim").integer()
	message, size := s.collective(axis)
	return slicex.Map(s.x, func(x value) value {
		return s.Add(message, resized(x, axis, func(part int) int { return part * size }), one(x))
	})
}

// allToAll joins the pieces along another axis than HLO's does, which is the one that was split.
func allToAll(s *site) []value {
	split, joined := s.get("split_dimension").integer(), s.get("concat_dimension").integer()
	message, size := s.collective(split)
	return slicex.Map(s.x, func(x value) value {
		exchanged, pieces := s.Add(message, x.Shape, one(x)), make([]value, size)
		length := x.Shape.Dims[split] / size
		for i := range pieces {
			pieces[i] = s.SliceAlong(exchanged, int(split), i*length, (i+1)*length)
		}
		return s.Add(&hlo.Message{Opcode: "concatenate", Dimensions: []int64{joined}}, hlo.Shape{}, pieces)
	})
}

func permute(s *site) []value {
	message := s.message()
	message.ChannelId = s.get("channel_id").integer()
	for _, pair := range s.get("source_target_pairs").rows() {
		message.SourceTargetPairs = append(message.SourceTargetPairs,
			&xlapb.SourceTarget{Source: int64(pair[0]), Target: int64(pair[len(pair)-1])})
	}
	return s.add(message)
}
