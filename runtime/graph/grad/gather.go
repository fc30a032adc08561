package grad

import "libtfgo/runtime/base/tensor"

func init() {
	define("Gather", func(s *step) value { return s.scatterRows(s.shape(s.x)) })
	define("GatherV2", func(s *step) value {
		if axis, known := knownInt(s.in[2]); known && axis == 0 && s.number("batch_dims") == 0 {
			return s.scatterRows(s.shape(s.x))
		}
		return s.scatterAlong(s.shape(s.x), s.in[1], s.batchDims(), s.normalised(s.in[2], s.x))
	})
	define("ResourceGather", func(s *step) value {
		shape := s.op("VariableShape", s.x)
		if s.number("batch_dims") == 0 {
			return s.scatterRows(shape)
		}
		return s.scatterAlong(shape, s.in[1], s.batchDims(), s.batchDims())
	})
	define("TopK TopKV2", func(s *step) value {
		last := s.minus(s.rank(s.x), 1)
		return s.scatterAlong(s.shape(s.x), s.out[1], last, last)
	})
	define("GatherNd", func(s *step) value { return s.scatterPoints(s.shape(s.x)) })
	define("ResourceGatherNd", func(s *step) value { return s.scatterPoints(s.op("VariableShape", s.x)) })
}

func (s *step) batchDims() value {
	count := s.number("batch_dims")
	if count < 0 {
		return s.plus(s.rank(s.in[1]), count)
	}
	return s.tensor(count)
}

// indexes returns v in a dtype that every op takes for indexes.
func (b *builder) indexes(v value) value {
	if typeOf(v).Is(tensor.Indexes) {
		return v
	}
	return b.int32(v)
}

func (s *step) scatterRows(shape value) value {
	return s.op("Reshape", s.op("UnsortedSegmentSum", s.dy, s.indexes(s.in[1]), s.op("GatherV2", shape, 0, 0)), shape)
}

// scatterAlong undoes a gather from a tensor of the given shape, seen as [batches, outer, size of the axis, inner].
func (s *step) scatterAlong(shape, indexes, batchDims, axis value) value {
	batches, outer := s.product(s.span(shape, 0, batchDims)), s.product(s.span(shape, batchDims, axis))
	size, inner := s.op("GatherV2", shape, axis, 0), s.product(s.span(shape, s.plus(axis, 1), s.op("Size", shape)))
	picked := s.product(s.span(s.shape(indexes), batchDims, s.rank(indexes)))
	firstRows := s.op("ExpandDims", s.times(s.op("Range", 0, batches, 1), size), 1)
	rows := s.plus(s.op("Reshape", s.int32(indexes), s.vector(batches, picked)), firstRows)
	swapped := func(v value, dims ...any) value {
		return s.op("Transpose", s.op("Reshape", v, s.vector(dims...)), []int{0, 2, 1, 3})
	}
	sums := s.op("UnsortedSegmentSum", swapped(s.dy, batches, outer, picked, inner), rows, s.times(batches, size))
	return s.op("Reshape", swapped(sums, batches, size, outer, inner), shape)
}

// scatterPoints adds an axis, since ScatterNd does not take a lone point.
func (s *step) scatterPoints(shape value) value {
	points := s.op("ExpandDims", s.indexes(s.in[1]), 0)
	return s.sibling("ScatterNd", points, s.op("ExpandDims", s.dy, 0), s.cast(shape, typeOf(points)))
}

func init() {
	define("ScatterNd", nil, func(s *step) value { return s.sibling("GatherNd", s.dy, s.x) })
	gathered := func(s *step) value { return s.sibling("GatherNd", s.dy, s.in[1]) }
	define("TensorScatterAdd ScatterNdNonAliasingAdd", unchanged, nil, gathered)
	define("TensorScatterSub", unchanged, nil, func(s *step) value { return s.neg(gathered(s)) })
	define("TensorScatterUpdate", func(s *step) value {
		return s.sibling("TensorScatterUpdate", s.dy, s.in[1], s.op("ZerosLike", s.in[2]))
	}, nil, gathered)

	defineAll("DynamicPartition", func(s *step) []value {
		places := s.reshapeLike(s.op("Range", 0, s.op("Size", s.in[1]), 1), s.in[1])
		return []value{s.reshapeLike(s.op("DynamicStitch", s.siblings("DynamicPartition", places, s.in[1]), s.dense()), s.x)}
	})
	defineAll("DynamicStitch ParallelDynamicStitch", func(s *step) []value {
		count, gradients := len(s.in)/2, make([]value, len(s.in))
		for i, places := range s.in[:count] {
			gradients[count+i] = s.op("GatherV2", s.dy, places, 0)
		}
		return gradients
	})
}
