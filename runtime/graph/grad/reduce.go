package grad

import "strings"

func init() {
	define("Sum", func(s *step) value { return s.spread(s.dy) })
	define("Mean", func(s *step) value {
		count := s.op("FloorDiv", s.op("Size", s.x), s.op("Maximum", s.op("Size", s.y), 1))
		return s.spread(s.op("Div", s.dy, s.cast(count, typeOf(s.dy))))
	})
	// Equal extremes share the gradient.
	define("Max Min", func(s *step) value {
		chosen := s.cast(s.op("Equal", s.x, s.kept(s.y)), typeOf(s.dy))
		return s.times(chosen, s.kept(s.op("Div", s.dy, s.sibling("Sum", chosen, s.in[1]))))
	})
	define("Prod", func(s *step) value { return s.times(s.kept(s.dy), s.conj(productOfOthers(s))) })
	define("EuclideanNorm", func(s *step) value { return s.times(s.x, s.kept(s.op("DivNoNan", s.dy, s.y))) })
	define("L2Loss", func(s *step) value { return s.times(s.x, s.dy) })
	define("Cumsum", func(s *step) value { return s.scanBack(s.dy) })
	define("Cumprod", cumulativeProduct)
}

// isReduced returns, for each axis of a reduction's input, whether it is reduced.
func (s *step) isReduced() value {
	listed := s.op("Reshape", s.normalised(s.in[1], s.x), []int{-1, 1})
	return s.op("Any", s.op("Equal", listed, s.axes(s.x)), 0)
}

// kept reshapes v, which has the shape of a reduction's output, to the shape that keep_dims would give.
func (s *step) kept(v value) value {
	if s.flag("keep_dims") {
		return v
	}
	return s.op("Reshape", v, s.op("SelectV2", s.isReduced(), 1, s.shape(s.x)))
}

func (s *step) spread(v value) value { return s.op("BroadcastTo", s.kept(v), s.shape(s.x)) }

// productOfOthers multiplies what precedes each element by what follows it. Dividing by it would fail at a zero.
func productOfOthers(s *step) value {
	isReduced := s.isReduced()
	list := func(mask value) value { return s.int32(s.op("Reshape", s.op("Where", mask), []int{-1})) }
	reduced := list(isReduced)
	order := s.join(reduced, list(s.op("LogicalNot", isReduced)))
	moved := s.op("Transpose", s.x, order)
	matrix := s.op("Reshape", moved, s.vector(s.product(s.op("GatherV2", s.shape(s.x), reduced, 0)), s.op("Size", s.y)))
	before := s.op("Cumprod", matrix, 0, attrs{"exclusive": true})
	after := s.op("Cumprod", matrix, 0, attrs{"exclusive": true, "reverse": true})
	return s.op("Transpose", s.reshapeLike(s.times(before, after), moved), s.op("InvertPermutation", order))
}

func (s *step) scanBack(v value) value {
	return s.sibling("Cumsum", v, s.in[1], attrs{"reverse": !s.flag("reverse")})
}

// cumulativeProduct gives the gradient of Cumprod by dividing each element out of the products. That fails at zeros.
// Only the first zero has a gradient, which is found by putting 1 in its place.
func cumulativeProduct(s *step) value {
	isZero := s.op("Equal", s.x, 0.0)
	zerosSoFar := s.sibling("Cumsum", s.int32(isZero), s.in[1], attrs{"exclusive": false})
	isFirstZero := s.op("LogicalAnd", isZero, s.op("Equal", zerosSoFar, 1))
	without := s.sibling("Cumprod", s.op("SelectV2", isFirstZero, 1.0, s.x), s.in[1])
	return s.op("SelectV2", isFirstZero,
		s.scanBack(s.times(s.dy, s.conj(without))),
		s.op("DivNoNan", s.scanBack(s.times(s.dy, s.conj(s.y))), s.conj(s.x)))
}

// Segments.
func init() {
	define("SegmentSum UnsortedSegmentSum", func(s *step) value { return s.bySegment(s.dy) })
	define("SegmentMean", func(s *step) value { return s.sharedInSegment(s.op("OnesLike", s.x)) })
	define("SegmentMax SegmentMin UnsortedSegmentMax UnsortedSegmentMin", func(s *step) value {
		return s.sharedInSegment(s.cast(s.op("Equal", s.x, s.bySegment(s.y)), typeOf(s.x)))
	})
	for _, name := range []string{"SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN"} {
		define(name+" "+name+"WithNumSegments", func(s *step) value {
			return s.op(name+"Grad", s.dy, s.in[1], s.in[2], s.dim(s.x, 0))
		})
	}
}

// bySegment gives each row of the input the row of v for its segment. Rows of a negative segment are dropped, and get
// zeros.
func (s *step) bySegment(v value) value {
	segments := s.in[1]
	if !s.isUnsorted() {
		return s.op("GatherV2", v, segments, 0)
	}
	zeroRow := s.op("Fill", s.join(s.vector(1), s.span(s.shape(v), 1, s.rank(v))), s.scalar(typeOf(v), 0))
	return s.op("GatherV2", s.join(zeroRow, v), s.op("Maximum", s.plus(segments, 1.0), 0.0), 0)
}

func (s *step) isUnsorted() bool { return strings.HasPrefix(s.node.Op(), "Unsorted") }

// sharedInSegment divides the gradient of each segment among the elements where chosen is 1.
func (s *step) sharedInSegment(chosen value) value {
	counts := s.op("UnsortedSegmentSum", chosen, s.in[1], s.dim(s.y, 0))
	return s.times(chosen, s.bySegment(s.op("Div", s.dy, s.op("Maximum", counts, 1.0))))
}
