package prim

import "libtfgo/runtime/status"

const (
	// minDotDepth repays adding up the lanes of each dot product.
	minDotDepth = 32
	// dotRows and maxDotBytes, for a row, bound the part of the matrix that meets each vector while it is in cache.
	dotRows     = 16
	maxDotBytes = 16 << 10
)

// suitsDots reports whether the product is a few vectors times a matrix that has the depth along its lines. Tiles
// would have to transpose that matrix, or leave most of their lanes idle.
func (m *multiplier[T]) suitsDots() bool {
	return m.A.Cols >= minDotDepth && (m.dotsAlongB() || m.C.Cols <= maxDotVectors && m.A.byRows())
}

func (m *multiplier[T]) dotsAlongB() bool {
	return m.C.Rows <= maxDotVectors && m.B.RowStride == 1 && m.C.Cols >= m.C.Rows
}

// dotBlock computes a block as dot products of vectors, which are the rows of one factor, with the rows of the other.
func (m *multiplier[T]) dotBlock(w *workspace[T], b *block) {
	depth, matrix, vectors := m.A.Cols, m.A, m.B.T()
	matrix.Data, vectors.Data = matrix.Data[b.inA:], vectors.Data[b.inB:]
	matrix, vectors = matrix.Block(b.row, 0, b.rows, depth), vectors.Block(b.col, 0, b.cols, depth)
	alongB := m.dotsAlongB()
	if alongB {
		matrix, vectors = vectors, matrix
	}
	sums, limit := aligned(&w.panel, dotRows), maxDotBytes/bytesOf[T]()
	for k := 0; k < depth; k += limit {
		part := vectors.Block(0, k, vectors.Rows, min(limit, depth-k))
		if !part.byRows() {
			copies := aligned(&w.copies, part.Rows*part.Cols)
			gatherRows(copies, part.Cols, part)
			part = MatrixOf(copies, part.Rows, part.Cols)
		}
		for first := 0; first < matrix.Rows; first += dotRows {
			status.Check(m.team.Cancel.Err())
			rows := min(dotRows, matrix.Rows-first)
			for v := range part.Rows {
				m.dense.Dots(&sums[0], &part.Data[v*part.RowStride], &matrix.Data[first*matrix.RowStride+k], matrix.RowStride, rows, part.Cols)
				for i, sum := range sums[:rows] {
					row, col := first+i, v
					if alongB {
						row, col = col, row
					}
					col += b.col
					m.settle(m.C.Data, b.inC+(b.row+row)*m.C.RowStride+col, col, sum, k == 0, k+limit >= depth)
				}
			}
		}
	}
}

// settle adds one slice's sum to an element of the result, with the steps that belong to the first and last slice.
func (e *Epilogue[T]) settle(result []T, at, col int, sum T, first, last bool) {
	if e.Scale != 0 {
		sum *= T(e.Scale)
	}
	if e.Scales != nil {
		sum *= e.Scales[col]
	}
	if first && e.Bias != nil {
		sum += e.Bias[col]
	}
	if !first {
		sum += result[at]
	} else if e.Residual != nil {
		sum += e.Residual[at]
	}
	if last && e.Clamp {
		sum = min(max(sum, T(e.Min)), T(e.Max))
	}
	result[at] = sum
}
