package prim

import "libtfgo/runtime/base/status"

const (
	// maxAddedVectors is the most rows of C, and minAddedCols the fewest columns, for which adding rows beats tiles.
	maxAddedVectors = 2
	minAddedCols    = 64
	// maxSumsBytes keeps the sums of a vector in the first cache, and addedRows the part of B that they share in the
	// second.
	maxSumsBytes = 8 << 10
	addedRows    = 16
)

// suitsAddingRows reports whether the product is a vector or two times a matrix with long rows. Memory then sets the
// pace, and rows are read fastest from end to end.
func (m *multiplier[T]) suitsAddingRows() bool {
	return m.C.Rows <= maxAddedVectors && m.C.Cols >= minAddedCols && m.A.byRows()
}

// addRowsBlock computes each row of a block as a weighted sum of the rows of B.
func (m *multiplier[T]) addRowsBlock(w *workspace[T], b *block) {
	limit := maxSumsBytes / bytesOf[T]()
	for col := b.col; col < b.col+b.cols; col += limit {
		cols := min(limit, b.col+b.cols-col)
		sums := aligned(&w.panel, b.rows*cols)
		clear(sums)
		for k := 0; k < m.A.Cols; k += addedRows {
			status.Check(m.team.Cancel.Err())
			for row := range b.rows {
				factors := &m.A.Data[b.inA+(b.row+row)*m.A.RowStride+k]
				m.dense.AddRows(&sums[row*cols], factors, &m.B.Data[b.inB+k*m.B.RowStride+col],
					m.B.RowStride, min(addedRows, m.A.Cols-k), cols)
			}
		}
		for row := range b.rows {
			at := b.inC + (b.row+row)*m.C.RowStride + col
			if m.isPlain() {
				copy(m.C.Data[at:], sums[row*cols:][:cols])
				continue
			}
			for j, sum := range sums[row*cols:][:cols] {
				m.C.Data[at+j] = m.finished(sum, at+j, col+j)
			}
		}
	}
}
