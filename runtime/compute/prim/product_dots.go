package prim

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/simd"
)

const (
	// minDotDepth is the least depth that is worth the cost of adding up the lanes of each dot product.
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
	totals := aligned(&w.panel, vectors.Rows*matrix.Rows+dotRows)
	sums, totals := totals[:dotRows], totals[dotRows:]
	clear(totals)
	limit := maxDotBytes / bytesOf[T]()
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
			lines := &matrix.Data[first*matrix.RowStride+k]
			for v := range part.Rows {
				m.dense.Dots(&sums[0], &part.Data[v*part.RowStride], lines, matrix.RowStride, rows, part.Cols)
				running := totals[v*matrix.Rows+first:][:rows]
				for i := range running {
					running[i] += sums[i]
				}
			}
		}
	}
	for v := range vectors.Rows {
		for line, total := range totals[v*matrix.Rows:][:matrix.Rows] {
			row, col := b.row+line, b.col+v
			if alongB {
				row, col = b.row+v, b.col+line
			}
			at := b.inC + row*m.C.RowStride + col
			m.C.Data[at] = m.finished(total, at, col)
		}
	}
}

// suitsPairedRows reports whether each item of a batch is one dot product of vectors that lie together.
func (p *Product[T]) suitsPairedRows() bool {
	return len(p.Batch.Shape) == 1 && p.C.Rows*p.C.Cols == 1 && p.A.Cols > 0 && p.A.Cols <= maxDotBytes/bytesOf[T]() &&
		p.A.ColStride == 1 && p.B.RowStride == 1 && p.isBare()
}

func (p Product[T]) runPairedRows(team parallel.Team) {
	const itemCost = 32
	items, depth, dots := p.Batch.count(), p.A.Cols, simd.DenseFor[T]().Dots
	if items == 0 {
		return
	}
	p.checkBounds(items, 1)
	team.For(items, parallel.Grain(itemCost+depth), func(start, end int) {
		for item := start; item < end; item++ {
			dots(&p.C.Data[item*p.Batch.C[0]], &p.A.Data[item*p.Batch.A[0]], &p.B.Data[item*p.Batch.B[0]], 0, 1, depth)
		}
	})
}
