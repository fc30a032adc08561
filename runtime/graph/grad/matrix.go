package grad

func init() {
	define("MatMul",
		func(s *step) value {
			ta, tb, b := s.flag("transpose_a"), s.flag("transpose_b"), s.conj(s.in[1])
			if ta {
				return s.matMul(b, tb, s.dy, true)
			}
			return s.matMul(s.dy, false, b, !tb)
		},
		func(s *step) value {
			ta, tb, a := s.flag("transpose_a"), s.flag("transpose_b"), s.conj(s.x)
			if tb {
				return s.matMul(s.dy, true, a, ta)
			}
			return s.matMul(a, !ta, s.dy, false)
		})
	broadcasting("BatchMatMul BatchMatMulV2 BatchMatMulV3", batchProductByLeft, batchProductByRight)
	define("SparseTensorDenseMatMul", nil, sparseProductByValues, nil, func(s *step) value {
		gradient := s.op("SparseTensorDenseMatMul", s.x, s.in[1], s.in[2], s.dy, attrs{"adjoint_a": !s.flag("adjoint_a")})
		return s.adjointIf(s.flag("adjoint_b"), gradient)
	})
}

func (b *builder) matMul(x value, transposeX bool, y value, transposeY bool) value {
	return b.op("MatMul", x, y, attrs{"transpose_a": transposeX, "transpose_b": transposeY})
}

func (b *builder) batchMatMul(x value, adjointX bool, y value, adjointY bool) value {
	return b.op("BatchMatMulV2", x, y, attrs{"adj_x": adjointX, "adj_y": adjointY})
}

func (b *builder) adjointIf(condition bool, matrix value) value {
	if !condition {
		return matrix
	}
	return b.op("ConjugateTranspose", matrix, []int{1, 0})
}

func batchProductByLeft(s *step) value {
	right := s.cast(s.in[1], typeOf(s.dy))
	if s.flag("adj_x") {
		return s.cast(s.batchMatMul(right, s.flag("adj_y"), s.dy, true), typeOf(s.x))
	}
	return s.cast(s.batchMatMul(s.dy, false, right, !s.flag("adj_y")), typeOf(s.x))
}

func batchProductByRight(s *step) value {
	left, dy := s.cast(s.x, typeOf(s.dy)), s.dy
	// One matrix of weights for a whole batch gets one product, not a sum of as many as there are examples.
	if len(s.in[1].Static().Shape.Dims) == 2 && !s.flag("adj_x") {
		left, dy = s.asRows(left), s.asRows(dy)
	}
	if s.flag("adj_y") {
		return s.cast(s.batchMatMul(dy, true, left, s.flag("adj_x")), typeOf(s.in[1]))
	}
	return s.cast(s.batchMatMul(left, !s.flag("adj_x"), dy, false), typeOf(s.in[1]))
}

// asRows merges all axes but the last.
func (b *builder) asRows(x value) value {
	return b.op("Reshape", x, b.vector(b.product(b.span(b.shape(x), 0, -1)), b.dim(x, -1)))
}

func sparseProductByValues(s *step) value {
	point := s.ops("Unpack", s.x, attrs{"num": 2, "axis": 1})
	rows, columns := point[0], point[1]
	if s.flag("adjoint_a") {
		rows, columns = columns, rows
	}
	dense := s.conj(s.adjointIf(s.flag("adjoint_b"), s.in[3]))
	gradient := s.op("Sum", s.times(s.op("GatherV2", s.dy, rows, 0), s.op("GatherV2", dense, columns, 0)), 1)
	if s.flag("adjoint_a") {
		return s.conj(gradient)
	}
	return gradient
}

// Linear systems.
func init() {
	define("MatrixInverse", func(s *step) value {
		adjoint := s.flag("adjoint")
		return s.neg(s.batchMatMul(s.y, !adjoint, s.batchMatMul(s.dy, adjoint, s.y, !adjoint), false))
	})
	define("MatrixDeterminant", func(s *step) value { return s.scaledInverse(s.times(s.dy, s.conj(s.y))) })
	defineAll("MatrixSolve MatrixTriangularSolve", func(s *step) []value {
		byRight := s.sibling(s.node.Op(), s.x, s.dy, attrs{"adjoint": !s.flag("adjoint")})
		first, second := byRight, s.y
		if s.flag("adjoint") {
			first, second = second, first
		}
		byMatrix := s.neg(s.batchMatMul(first, false, second, true))
		if s.flag("lower") {
			byMatrix = s.op("MatrixBandPart", byMatrix, -1, 0)
		} else if s.node.Op() == "MatrixTriangularSolve" {
			byMatrix = s.op("MatrixBandPart", byMatrix, 0, -1)
		}
		return []value{s.unbroadcast(byMatrix, s.x), s.unbroadcast(byRight, s.in[1])}
	})
}

// scaledInverse multiplies the inverse of the adjoint of each matrix by a number.
func (s *step) scaledInverse(scales value) value {
	return s.times(s.op("ExpandDims", s.op("ExpandDims", scales, -1), -1),
		s.op("MatrixInverse", s.x, attrs{"adjoint": true}))
}
