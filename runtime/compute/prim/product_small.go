package prim

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// maxSmallSide bounds the rows and the depth of a product that takes less time than cutting it into blocks would.
const maxSmallSide = 24

// suitsSmall reports whether a batch has many small products, which cannot be stacked into one since B varies.
func (p *Product[T]) suitsSmall() bool {
	last, dense := len(p.Batch.Shape)-1, simd.DenseFor[T]()
	isBare := p.Packed == nil && p.Shifts == nil && p.Scales == nil && p.Bias == nil && !p.Clamp && p.Then == nil
	return isBare && last >= 0 && p.Batch.Shape[last] > 1 && p.Batch.B[last] != 0 && p.A.Cols > 0 && p.C.span() > 0 &&
		max(p.C.Rows, p.A.Cols) <= maxSmallSide && p.C.Cols <= dense.Vectors*dense.Lanes
}

// runSmall gives each item to the tiles as it lies.
func (p Product[T]) runSmall(team parallel.Team) {
	const itemCost, productsPerCost = 64, 8
	items, cost := p.Batch.count(), itemCost+p.C.Rows*p.C.Cols*p.A.Cols/productsPerCost
	if items == 0 {
		return
	}
	p.checkBounds(items, p.C.Cols)
	team.For(items, parallel.Grain(cost), p.smallItems)
}

func (p *Product[T]) smallItems(item, end int) {
	w, dense, size := borrowWorkspace[T](), simd.DenseFor[T](), bytesOf[T]()
	defer w.recycle()
	t, table, starts := &w.tiles, aligned(&w.table, p.C.Rows), aligned(&w.starts, 1)
	fillAddresses(table, 0, p.A.RowStride*size)
	*t = simd.Tiles{
		Columns: p.C.Cols, Segments: 1, Depth: p.A.Cols, CStride: uintptr(p.C.RowStride * size),
		Starts: simd.Address(starts), Step: uintptr(p.A.ColStride * size),
		Scaled: p.scales(), Scale: p.Scale, AddendStride: uintptr(p.C.RowStride * size),
	}
	width, last := wholeVectors(dense, p.C.Cols), len(p.Batch.Shape)-1
	panel, line := aligned(&w.panel, p.B.Rows*width), p.Batch.Shape[last]
	// The tiles read whole vectors, so B is packed if that would go beyond its end.
	lastInPlace := len(p.B.Data) - (p.B.Rows-1)*p.B.RowStride - width
	if !p.B.byRows() {
		lastInPlace = -1
	}
	for item < end {
		inA, inB, inC := p.Batch.offsets(item)
		for stop := min(end, (item/line+1)*line); item < stop; item++ {
			starts[0], t.Table, t.C = addressIn(p.A.Data, inA), simd.Address(table), addressIn(p.C.Data, inC)
			t.B, t.BStride, t.Addend = addressIn(p.B.Data, inB), uintptr(p.B.RowStride*size), addressIn(p.Residual, inC)
			if inB > lastInPlace {
				packPanel(dense, panel, Matrix[T]{p.B.Data[inB:], p.B.Rows, p.B.Cols, p.B.RowStride, p.B.ColStride})
				t.B, t.BStride = simd.Address(panel), uintptr(width*size)
			}
			multiplyRows(dense, t, p.C.Rows)
			inA, inB, inC = inA+p.Batch.A[last], inB+p.Batch.B[last], inC+p.Batch.C[last]
		}
	}
}

// suitsOnePass reports whether a product is not worth sharing, and the tiles can take all of B as it lies.
func (p *Product[T]) suitsOnePass(team parallel.Team) bool {
	size := bytesOf[T]()
	if p.Narrow != nil || p.Start != nil || len(p.Batch.Shape) > 0 || !p.A.byRows() || p.A.span() == 0 ||
		p.A.Cols*size > maxSliceBytes || p.C.Cols == 0 || p.C.Rows > maxBlockRows {
		return false
	}
	isLight := max(p.C.Rows, simd.TileRows)*p.A.Cols*p.C.Cols < 2*TaskProducts
	if p.Packed != nil {
		return isLight && p.C.Rows <= simd.TileRows
	}
	return (isLight || team.Size() == 1) && p.B.byRows() && p.B.span()*size <= maxInPlaceBytes &&
		p.C.Cols > maxDotVectors && p.C.Cols%simd.DenseFor[T]().Lanes == 0
}

// runOnePass spares a recurrent cell, or a step of a factorisation, the planning of blocks. That takes as long as such
// a product.
func (p *Product[T]) runOnePass() {
	p.checkBounds(1, p.C.Cols)
	w, size, dense := borrowWorkspace[T](), bytesOf[T](), simd.DenseFor[T]()
	t, table := &w.tiles, aligned(&w.table, p.C.Rows)
	fillAddresses(table, simd.Address(p.A.Data), p.A.RowStride*size)
	*t = simd.Tiles{
		Segments: 1, Depth: p.A.Cols, BStride: uintptr(p.B.RowStride * size),
		CStride: uintptr(p.C.RowStride * size), AddendStride: uintptr(p.C.RowStride * size),
		Scaled: p.scales(), Scale: p.Scale, Clamped: p.Clamp, Min: p.Min, Max: p.Max,
	}
	width, panelStep := dense.Vectors*dense.Lanes, 1
	if p.Packed != nil {
		dense, width, panelStep = p.Packed.dense, p.Packed.panelWidth, p.A.Cols
	}
	for col := 0; col < p.C.Cols; col += width {
		t.Table, t.Columns, t.NextB = simd.Address(table), min(width, p.C.Cols-col), 0
		t.B, t.C, t.Addend = addressIn(p.B.Data, col), addressIn(p.C.Data, col), addressIn(p.Residual, col)
		t.Shifts, t.Scales, t.Bias = p.channelsFrom(col)
		if p.Packed != nil {
			t.B, t.BStride = p.Packed.locate(0, 0, col)
		}
		if p.C.Rows > simd.TileRows || t.Columns < width {
			multiplyRows(dense, t, p.C.Rows)
			continue
		}
		t.Count, t.Rows, t.NextB = p.C.Cols/width, p.C.Rows, uintptr(width*panelStep*size)
		col += (t.Count - 1) * width
		dense.Multiply(t)
	}
	w.recycle()
	p.announce(p.C, 0)
}
