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

// suitsOneStrip reports whether a few rows times a packed B take one row of tiles, and are not worth sharing.
func (p *Product[T]) suitsOneStrip() bool {
	return p.Packed != nil && p.Narrow == nil && p.Start == nil && len(p.Batch.Shape) == 0 && p.A.byRows() &&
		p.C.Rows <= simd.TileRows && p.A.Cols*bytesOf[T]() <= maxSliceBytes && p.A.span() > 0 && p.C.Cols > 0 &&
		simd.TileRows*p.A.Cols*p.C.Cols < 2*taskProducts
}

// runOneStrip spares a recurrent cell or a small head the planning of blocks, which takes as long as its product.
func (p *Product[T]) runOneStrip() {
	p.checkBounds(1, p.C.Cols)
	w, size, width := borrowWorkspace[T](), bytesOf[T](), p.Packed.panelWidth
	t, table := &w.tiles, aligned(&w.table, p.C.Rows)
	fillAddresses(table, simd.Address(p.A.Data), p.A.RowStride*size)
	*t = simd.Tiles{
		Count: p.C.Cols / width, Rows: p.C.Rows, Columns: width, NextB: uintptr(width * p.A.Cols * size),
		Segments: 1, Depth: p.A.Cols, Table: simd.Address(table),
		C: simd.Address(p.C.Data), CStride: uintptr(p.C.RowStride * size),
		Addend: simd.Address(p.Residual), AddendStride: uintptr(p.C.RowStride * size),
		Scaled: p.scales(), Scale: p.Scale, Clamped: p.Clamp, Min: p.Min, Max: p.Max,
	}
	t.Shifts, t.Scales, t.Bias = p.channelsFrom(0)
	rest := p.C.Cols - t.Count*width
	if t.Count > 0 {
		t.B, t.BStride = p.Packed.locate(0, 0, 0)
		p.Packed.dense.Multiply(t)
	}
	if rest > 0 {
		t.Count, t.Columns, t.NextB = 1, rest, 0
		t.B, t.BStride = p.Packed.locate(0, 0, p.C.Cols-rest)
		p.Packed.dense.Multiply(t)
	}
	w.recycle()
	p.announce(p.C, 0)
}
