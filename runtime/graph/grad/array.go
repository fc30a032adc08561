package grad

import "libtfgo/runtime/base/status"

// Ops that keep the elements in their order.
func init() {
	define("Identity RefIdentity Snapshot EnsureShape PlaceholderWithDefault ReadVariableOp", unchanged)
	defineAll("IdentityN", func(s *step) []value { return s.dys })
	define("CheckNumerics CheckNumericsV2", func(s *step) value {
		return s.op(s.node.Op(), s.dy, attrs{"message": "the gradient of " + s.node.Name})
	})
	define("PreventGradient", func(s *step) value {
		status.Throw(status.Errorf(status.NotFound, "the graph forbids this gradient: %q", s.node.Attrs["message"].GetS()))
		return none
	})
	define("Reshape ExpandDims Squeeze", func(s *step) value { return s.reshapeLike(s.dy, s.x) })
}

// Ops that repeat, join and split.
func init() {
	define("Fill", nil, func(s *step) value { return s.reshapeLike(s.total(s.dy), s.in[1]) })
	broadcasting("BroadcastTo", unchanged)
	define("Tile", func(s *step) value {
		interleaved := s.op("Reshape", s.op("Pack", []value{s.int32(s.in[1]), s.shape(s.x)}, attrs{"axis": 1}), []int{-1})
		return s.reshapeLike(s.op("Sum", s.op("Reshape", s.dy, interleaved), s.times(s.axes(s.x), 2)), s.x)
	})
	defineAll("Pack", func(s *step) []value { return s.siblings("Unpack", s.dy, attrs{"num": len(s.in)}) })
	defineAll("Unpack", func(s *step) []value { return s.siblings("Pack", s.dense()) })
	defineAll("ConcatV2", func(s *step) []value { return s.splitLike(s.in[:len(s.in)-1], s.in[len(s.in)-1]) })
	defineAll("Concat", func(s *step) []value { return append([]value{none}, s.splitLike(s.in[1:], s.x)...) })
	defineAll("Split", func(s *step) []value { return []value{none, s.joined(s.x)} })
	defineAll("SplitV", func(s *step) []value { return []value{s.joined(s.in[2])} })
}

func (s *step) splitLike(parts []value, axis value) []value {
	axis = s.op("Reshape", s.normalised(axis, s.y), []int{})
	sizes := s.op("GatherV2", s.op("Pack", s.ops("ShapeN", parts)), axis, 1)
	return s.ops("SplitV", s.dy, sizes, axis, attrs{"num_split": len(parts)})
}

func (s *step) joined(axis value) value {
	if len(s.dys) == 1 {
		return s.dy
	}
	return s.op("ConcatV2", s.dense(), axis)
}

// Ops that cut and pad.
func init() {
	define("Slice", func(s *step) value {
		before := s.int32(s.in[1])
		after := s.minus(s.minus(s.shape(s.x), s.shape(s.dy)), before)
		return s.op("Pad", s.dy, s.op("Pack", []value{before, after}, attrs{"axis": 1}))
	})
	define("StridedSlice", func(s *step) value {
		shape := s.cast(s.shape(s.x), typeOf(s.in[1]))
		return s.sibling("StridedSliceGrad", shape, s.in[1], s.in[2], s.in[3], s.dy)
	})
	sliced := func(s *step) value { return s.sibling("StridedSlice", s.dy, s.in[1], s.in[2], s.in[3]) }
	define("StridedSliceGrad", nil, nil, nil, nil, sliced)
	define("TensorStridedSliceUpdate", func(s *step) value {
		return s.sibling("TensorStridedSliceUpdate", s.dy, s.in[1], s.in[2], s.in[3], s.op("ZerosLike", s.in[4]))
	}, nil, nil, nil, func(s *step) value { return s.unbroadcast(sliced(s), s.in[4]) })
	define("Pad", unpadded)
	define("PadV2", unpadded, nil, func(s *step) value {
		return s.total(s.times(s.dy, s.op("PadV2", s.op("ZerosLike", s.x), s.in[1], s.scalar(typeOf(s.x), 1))))
	})
}

func unpadded(s *step) value {
	return s.op("Slice", s.dy, s.op("GatherV2", s.int32(s.in[1]), 0, 1), s.shape(s.x))
}

// Ops that move elements, and are undone by an op with the same further inputs.
func init() {
	for name, adjoint := range map[string]string{
		"ReverseV2": "ReverseV2", "ReverseSequence": "ReverseSequence", "MatrixBandPart": "MatrixBandPart",
		"MirrorPad": "MirrorPadGrad", "Diag": "DiagPart", "SpaceToDepth": "DepthToSpace",
		"SpaceToBatch": "BatchToSpace", "SpaceToBatchND": "BatchToSpaceND",
	} {
		define(name, undoneBy(adjoint))
		define(adjoint, undoneBy(name))
	}
	define("Transpose ConjugateTranspose", func(s *step) value {
		return s.op(s.node.Op(), s.dy, s.op("InvertPermutation", s.normalised(s.in[1], s.x)))
	})
	define("Roll", func(s *step) value { return s.op("Roll", s.dy, s.neg(s.in[1]), s.in[2]) })
}

func undoneBy(name string) partial {
	return func(s *step) value {
		args := []any{s.dy}
		for _, input := range s.in[1:] {
			args = append(args, input)
		}
		return s.sibling(name, args...)
	}
}

// Diagonals of matrices.
func init() {
	diagonal := func(s *step) value { return s.op("MatrixDiagPart", s.dy) }
	define("MatrixDiag", diagonal)
	define("MatrixDiagPart", func(s *step) value { return s.op("MatrixSetDiag", s.op("ZerosLike", s.x), s.dy) })
	define("MatrixSetDiag", func(s *step) value {
		return s.op("MatrixSetDiag", s.dy, s.op("ZerosLike", s.in[1]))
	}, diagonal)

	band := func(s *step, k value) value { return s.sibling("MatrixDiagPartV3", s.dy, k, s.scalar(typeOf(s.dy), 0)) }
	define("MatrixDiagV3", func(s *step) value { return band(s, s.in[1]) })
	define("MatrixDiagPartV3", func(s *step) value {
		return s.sibling("MatrixSetDiagV3", s.op("ZerosLike", s.x), s.dy, s.in[1])
	})
	define("MatrixSetDiagV3",
		func(s *step) value { return s.sibling("MatrixSetDiagV3", s.dy, s.op("ZerosLike", s.in[1]), s.in[2]) },
		func(s *step) value { return band(s, s.in[2]) })
}
