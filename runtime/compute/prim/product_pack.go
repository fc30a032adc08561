package prim

import (
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/simd"
)

// Packed is a constant right factor, or a convolution's filter, in the order in which tiles read it. It does not
// refer to its source. Any number of products may use it at once, and its owner must Free it.
type Packed[T simd.Factor] struct {
	dense *simd.Dense[T]
	// Each group is a matrix of depth by cols elements, and takes groupSize in memory, panel after panel.
	depth, cols, groups, groupSize int
	memory                         buffer.Scratch[T]
	panelWidth                     int
}

// PackMatrix packs b for Product.Packed.
func PackMatrix[T simd.Factor](team parallel.Team, b Matrix[T]) *Packed[T] {
	return packGroups(team, b, 1)
}

func newPacked[T simd.Factor](depth, cols, groups int) *Packed[T] {
	return newPackedFor(simd.DenseFor[T](), depth, cols, groups)
}

func newPackedFor[T simd.Factor](dense *simd.Dense[T], depth, cols, groups int) *Packed[T] {
	p := &Packed[T]{dense: dense, depth: depth, cols: cols, groups: groups}
	if depth > 0 && cols > 0 {
		p.groupSize, p.panelWidth = depth*wholeVectors(p.dense, cols), panelWidth(p.dense, cols)
		p.memory = buffer.NewScratch[T](groups * p.groupSize)
	}
	return p
}

// fill runs body over count items in parallel, in ranges of the smallest worthwhile size, because one item may take
// long. It frees p if that throws.
func (p *Packed[T]) fill(team parallel.Team, count, cost int, body func(start, end int)) {
	grain := parallel.Grain(cost)
	task := func(_, i int) { body(i*grain, min((i+1)*grain, count)) }
	if err := status.Try(func() { team.Tasks(DivideUp(count, grain), task) }); err != nil {
		p.Free()
		status.Throw(err)
	}
}

// stripRows is how many rows are packed together. Reading each from end to end is faster than going down a wide
// matrix one cache line at a time.
const stripRows = 32

// packGroups packs each of the equal ranges of b's columns as a matrix of its own.
func packGroups[T simd.Factor](team parallel.Team, b Matrix[T], groups int) *Packed[T] {
	p := newPacked[T](b.Rows, b.Cols/groups, groups)
	if b.span() == 0 {
		return p
	}
	p.fill(team, DivideUp(p.depth, stripRows), stripRows*b.Cols, func(start, end int) {
		p.eachStrip(b, start*stripRows, min(end*stripRows, p.depth), func(panel, part Matrix[T]) {
			packPanel(p.dense, panel.Data, part)
		})
	})
	return p
}

// Unpack fills b, whose rows or columns must lie together, with the matrix that p was packed from.
func (p *Packed[T]) Unpack(team parallel.Team, b Matrix[T]) {
	team.For(p.depth, parallel.Grain(b.Cols), func(start, end int) {
		p.eachStrip(b, start, end, func(panel, part Matrix[T]) {
			if !part.byRows() {
				gatherRows(part.Data, part.ColStride, panel.T())
				return
			}
			for row := range part.Rows {
				copy(part.Data[row*part.RowStride:][:part.Cols], panel.Data[row*panel.RowStride:])
			}
		})
	})
}

// UnpackColumns fills each row of into with one column of the matrix that p was packed from.
func (p *Packed[T]) UnpackColumns(team parallel.Team, into []T, columns []int) {
	team.For(len(columns), parallel.Grain(p.depth*CostScalar), func(start, end int) {
		for i := start; i < end; i++ {
			first := columns[i] / p.panelWidth * p.panelWidth
			from, stride := p.memory.Data[p.index(0, 0, first)+columns[i]-first:], p.stride(first)
			to := into[i*p.depth:][:p.depth]
			for row := range to {
				to[row] = from[row*stride]
			}
		}
	})
}

// eachStrip pairs the parts of some rows of b with their places in the panels.
func (p *Packed[T]) eachStrip(b Matrix[T], start, end int, visit func(panel, part Matrix[T])) {
	for row := start; row < end; row += stripRows {
		for group := range p.groups {
			for col := 0; col < p.cols; col += p.panelWidth {
				part := b.Block(row, group*p.cols+col, min(stripRows, end-row), min(p.panelWidth, p.cols-col))
				visit(Matrix[T]{p.memory.Data[p.index(group, row, col):], part.Rows, part.Cols, p.stride(col), 1}, part)
			}
		}
	}
}

// Size returns the rows and columns of one group.
func (p *Packed[T]) Size() (depth, cols int) { return p.depth, p.cols }

// Splits reports whether a matrix can be cut into Columns of that width.
func (p *Packed[T]) Splits(width int) bool {
	return width == p.cols || width%p.panelWidth == 0 && panelWidth(p.dense, width) == p.panelWidth
}

// Columns returns the nth part of a width by which p Splits. That borrows the memory, and must not be freed.
func (p *Packed[T]) Columns(nth, width int) *Packed[T] {
	part := *p
	part.cols, part.groupSize = width, p.depth*wholeVectors(p.dense, width)
	part.memory = buffer.Scratch[T]{Data: p.memory.Data[p.index(0, 0, nth*width):][:part.groupSize]}
	return &part
}

// ColumnSquares returns the sum of the squares in each column of a matrix.
func ColumnSquares(p *Packed[float32]) []float32 {
	sums, mulAdd := make([]float32, wholeVectors(p.dense, p.cols)), simd.Floats[float32]().MulAdd
	for col := 0; col < p.cols; col += p.panelWidth {
		ofPanel := sums[col:][:p.stride(col)]
		for row := range slices.Chunk(p.memory.Data[p.index(0, 0, col):][:p.depth*len(ofPanel)], len(ofPanel)) {
			mulAdd(ofPanel, row, row, ofPanel)
		}
	}
	return sums[:p.cols]
}

// Free releases the memory.
func (p *Packed[T]) Free() {
	p.memory.Free()
	p.memory = buffer.Scratch[T]{}
}

// stride returns the elements in a row of the panel that begins at col.
func (p *Packed[T]) stride(col int) int {
	return wholeVectors(p.dense, min(p.panelWidth, p.cols-col))
}

// wholeVectors rounds count up to a multiple of the lanes.
func wholeVectors[T simd.Factor](dense *simd.Dense[T], count int) int {
	return (count + dense.Lanes - 1) & -dense.Lanes
}

// index returns where a row starts in the panel that begins at col.
func (p *Packed[T]) index(group, row, col int) int {
	if p.groups == 1 { // It serves every item of a batch.
		group = 0
	}
	return group*p.groupSize + col*p.depth + row*p.stride(col)
}

// locate returns the address that index gives, and the bytes in a row.
func (p *Packed[T]) locate(group, row, col int) (address, stride uintptr) {
	return addressIn(p.memory.Data, p.index(group, row, col)), uintptr(p.stride(col) * bytesOf[T]())
}

// lookAhead has the tiles fetch some rows of a panel.
func (p *Packed[T]) lookAhead(t *simd.Tiles, group, row, col, rows int) {
	t.Ahead, t.AheadStride = p.locate(group, row, col)
	t.AheadEnd = t.Ahead + uintptr(rows)*t.AheadStride
}

// packPanel copies the rows of part to panel, each filled up with zeros to a whole number of vectors.
func packPanel[T simd.Factor](dense *simd.Dense[T], panel []T, part Matrix[T]) {
	stride := wholeVectors(dense, part.Cols)
	panel, part.Data = panel[:part.Rows*stride], part.Data[:part.span()]
	if part.byRows() {
		dense.Pack(&panel[0], &part.Data[0], part.RowStride, part.Rows, part.Cols)
		return
	}
	if stride != part.Cols {
		clear(panel) // Stale values in the spare lanes could be subnormal, and slow.
	}
	gatherRows(panel, stride, part)
}
