package prim

import "libtfgo/runtime/compute/simd"

const (
	// Fewer than minSquareRows do not repay setting up a matrix unit.
	minSquareRows = 7
	// maxSquareRows have their sums in the first cache when the tiles come to them.
	maxSquareRows = 6 * simd.SquareSide
)

// takesSquares reports whether a matrix unit does most of a slice.
func (m *multiplier[T]) takesSquares(b *block, s depthSlice) bool {
	return m.Narrow != nil && m.Narrow.Tiles.MultiplySquares != nil && b.rows >= minSquareRows &&
		s.count*s.depth >= simd.SquareSide
}

// inSquares returns how many rows or words fill the squares that hold count of them.
func inSquares(count int) int { return evenPart(count, 1, simd.SquareSide) }

// locateSquares points the matrix unit at the rows of a table, which it copies unless they lie evenly apart. The tiles
// and the table are left with the words that make no whole square.
func (m *multiplier[T]) locateSquares(w *workspace[T], table []uintptr, b *block, s depthSlice) {
	space, depth := &w.narrow, s.count*s.depth
	first, stride := table[0], space.rows.RowStride
	if !m.quantizesRows() {
		stride = spread[float32](depth)
		words := aligned(&space.words, inSquares(b.rows)*stride)
		for segment := range s.count {
			for row, run := range table[segment*b.rows:][:b.rows] {
				copy(words[row*stride+segment*s.depth:], simd.WordsAt(run, s.depth))
			}
		}
		first = simd.Address(words)
	}
	space.left, space.squares.AStride = first, uintptr(stride*bytesOf[T]())
	space.squares.Deep = depth / simd.SquareSide
	w.tiles.Segments, w.tiles.Depth = 1, depth%simd.SquareSide
	fillAddresses(table[:b.rows], first+uintptr((depth-w.tiles.Depth)*bytesOf[T]()), stride*bytesOf[T]())
}

// multiplySquares is multiplyRows after locateSquares.
func (m *multiplier[T]) multiplySquares(w *workspace[T], rows int) {
	t, space, s := &w.tiles, &w.narrow, &w.narrow.squares
	s.B, s.BStride, s.Across = t.B, t.BStride, DivideUp(t.Columns, m.dense.Lanes)
	s.Ahead, s.AheadEnd, t.AheadEnd = t.Ahead, t.AheadEnd, 0
	s.Sums = simd.Address(aligned(&space.sums, maxSquareRows*simd.SumsStride))
	t.B += uintptr(s.Deep*simd.SquareSide) * t.BStride
	together := evenPartUpTo(rows, maxSquareRows, simd.SquareSide)
	for done := 0; done < rows; done += together {
		count := min(together, rows-done)
		s.A, s.Down, t.Sums = space.left+uintptr(done)*s.AStride, DivideUp(count, simd.SquareSide), s.Sums
		m.Narrow.Tiles.MultiplySquares(s)
		multiplyRows(m.dense, t, count)
	}
	t.Sums = 0
}
