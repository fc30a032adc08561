package prim

import (
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/simd"
)

// workspace is the memory of one thread. The limits on slices and blocks keep it small.
type workspace[T simd.Factor] struct {
	tiles   simd.Tiles
	windows simd.Windows
	mix     simd.Mix
	// table and starts say where A is. See simd.Tiles.
	table, starts []uintptr
	// panel holds a packed part of B, and copies holds the runs of A that do not lie together.
	panel, copies []T
	narrow        narrowSpace
	// shift is an operand of a vector routine.
	shift [1]uint64
}

func borrowWorkspace[T simd.Factor]() *workspace[T] {
	if w, ok := workspaces[poolOf[T]()].Get().(*workspace[T]); ok {
		return w
	}
	return new(workspace[T])
}

func (w *workspace[T]) recycle() { workspaces[poolOf[T]()].Put(w) }

// shiftAddresses sets dst to the addresses that lie so many bytes after those of src.
func (w *workspace[T]) shiftAddresses(dst, src []uintptr, bytes int) {
	w.shift[0] = uint64(bytes)
	simd.Slices().AddUint64(slicex.As[uint64](dst), slicex.As[uint64](src), w.shift[:])
}

// aligned returns count elements of *room that start a cache line, and grows it if need be.
func aligned[T any](room *[]T, count int) []T {
	if spare := buffer.Alignment / bytesOf[T](); len(*room) < count+spare {
		*room = make([]T, max(count+spare, len(*room)*5/4))
	}
	return (*room)[int(-simd.Address(*room)%buffer.Alignment)/bytesOf[T]():][:count]
}

// block is the part of C that one task computes.
type block struct {
	item          int
	inA, inB, inC int // Where the item's matrices start.
	row, rows     int
	col, cols     int
	// followsGroup is set if the table still has the patches of the same rows in the group before.
	followsGroup bool
}

// depthSlice is a part of the depth: from each of count segments, depth elements from offset on.
type depthSlice struct {
	segment, count int
	offset, depth  int
}

func (m *multiplier[T]) tasks(start, end int) {
	w := borrowWorkspace[T]()
	defer w.recycle()
	for task := start; task < end; task++ {
		b := m.blockOf(task)
		b.followsGroup = m.groupsFirst && task > start && b.item > 0
		switch m.method {
		case byTiles:
			m.tileBlock(w, &b)
		case byDots:
			m.dotBlock(w, &b)
		case byAddingRows:
			m.addRowsBlock(w, &b)
		}
		m.announce(Matrix[T]{m.C.Data, b.rows, b.cols, m.C.RowStride, 1}, b.inC+b.row*m.C.RowStride+b.col)
	}
}

// sliceAt returns the slice that starts at a segment and an offset into it. Past the end, its count is zero.
func (m *multiplier[T]) sliceAt(segment, offset int) depthSlice {
	return depthSlice{
		segment: segment, count: max(min(m.sliceSegments, m.segments-segment), 0),
		offset: offset, depth: min(m.sliceDepth, m.segmentDepth-offset),
	}
}

func (m *multiplier[T]) sliceAfter(s depthSlice) depthSlice {
	if s.offset+s.depth < m.segmentDepth {
		return m.sliceAt(s.segment, s.offset+s.depth)
	}
	return m.sliceAt(s.segment+s.count, 0)
}

// tileBlock adds up the slices of the depth in C, and applies the epilogue with the last.
func (m *multiplier[T]) tileBlock(w *workspace[T], b *block) {
	t, size, end := &w.tiles, bytesOf[T](), b.col+b.cols
	*t = simd.Tiles{
		TableStride: uintptr(b.rows * bytesOf[uintptr]()), CStride: uintptr(m.C.RowStride * size),
		Scale: m.Scale, Min: m.Min, Max: m.Max, Resumes: m.Start != nil,
	}
	start, channel := b.inC+b.row*m.C.RowStride, 0
	if m.Start != nil && simd.Address(m.Start) != simd.Address(m.C.Data) {
		gatherRows(m.C.Data[start+b.col:], m.C.RowStride, Matrix[T]{m.Start[start+b.col:], b.rows, b.cols, m.C.RowStride, 1})
	}
	if m.patches.image != nil {
		channel = b.inC
	}
	if m.Narrow != nil {
		m.startNarrowBlock(w, b, channel)
	}
	s := m.sliceAt(0, 0)
	residual := Matrix[T]{Rows: b.rows, Cols: b.cols, RowStride: m.C.RowStride, ColStride: 1}
	if m.Residual != nil {
		residual.Data = m.Residual[start+b.col:]
	}
	if m.sliceAfter(s).count > 0 && simd.Address(m.Residual) == simd.Address(m.C.Data) {
		saved := buffer.NewScratch[T](b.rows * b.cols) // The first slice is about to overwrite the residual.
		defer saved.Free()
		gatherRows(saved.Data, b.cols, residual)
		residual = MatrixOf(saved.Data, b.rows, b.cols)
	}
	t.AddendStride = uintptr(residual.RowStride * size)
	for s.count > 0 {
		next := m.sliceAfter(s)
		isLast := next.count == 0
		table := m.locateRows(w, b, s)
		t.Segments, t.Depth = s.count, s.depth
		bySquares := m.takesSquares(b, s)
		if bySquares {
			m.locateSquares(w, table, b, s)
		}
		t.Scaled, t.Clamped = isLast && m.scales(), isLast && m.Clamp
		for col := b.col; col < end; col += m.panelWidth {
			status.Check(m.team.Cancel.Err())
			t.Table, t.Columns = simd.Address(table), min(m.panelWidth, end-col)
			t.C = addressIn(m.C.Data, start+col)
			if isLast {
				t.Shifts, t.Scales, t.Bias = m.channelsFrom(channel + col)
				t.Addend = addressIn(residual.Data, col-b.col)
			}
			if isLast && m.Narrow != nil {
				m.Narrow.dequantizeFrom(t, &w.narrow, channel+col)
			}
			m.locatePanel(w, b, s, col)
			if panels := m.sideways(t, b.rows, end-col); panels > 0 {
				col += (panels - 1) * m.panelWidth
				continue
			}
			if col+m.panelWidth < end {
				m.lookAhead(t, b, s, col+m.panelWidth)
			} else {
				m.lookAhead(t, b, next, b.col)
			}
			if bySquares {
				m.multiplySquares(w, b.rows)
			} else {
				multiplyRows(m.dense, t, b.rows)
			}
		}
		s, t.Resumes = next, true
	}
}

// sideways does many panels in one call if the rows make a single tile and B needs no packing. It returns how many.
func (m *multiplier[T]) sideways(t *simd.Tiles, rows, cols int) (panels int) {
	const maxPanels = 1024 // Between polls for cancellation.
	if rows > simd.TileRows || cols < 2*m.panelWidth || t.Depth == 0 || m.Packed == nil && !m.inPlace {
		return 0
	}
	t.NextB = uintptr(m.panelWidth * bytesOf[T]())
	if m.Packed != nil {
		t.NextB *= uintptr(m.Packed.depth)
	}
	panels = min(cols/m.panelWidth, maxPanels)
	t.Count, t.Rows, t.AheadEnd = panels, rows, 0
	m.dense.Multiply(t)
	t.NextB = 0
	return panels
}

// multiplyRows spreads the rows evenly over a column of tiles, because a tile with few rows is slow.
func multiplyRows[T simd.Factor](dense *simd.Dense[T], t *simd.Tiles, rows int) {
	tiles, short, taller := 1, rows, 0
	if rows > simd.TileRows {
		tiles = DivideUp(rows, simd.TileRows)
		short, taller = rows/tiles, rows%tiles
	}
	t.Count, t.Rows = taller, short+1
	if taller > 0 {
		dense.Multiply(t)
	}
	t.Count, t.Rows = tiles-taller, short
	dense.Multiply(t)
}

// addressIn returns the address of an element, which need not exist, or zero if data is nil.
func addressIn[T any](data []T, index int) uintptr {
	if data == nil {
		return 0
	}
	return simd.Address(data) + uintptr(index*bytesOf[T]())
}

// locateRows returns a table with the address of each segment of each row of A, or what locateSteps returns.
func (m *multiplier[T]) locateRows(w *workspace[T], b *block, s depthSlice) []uintptr {
	if m.stepped {
		return m.locateSteps(w, b, s)
	}
	table := aligned(&w.table, s.count*b.rows)
	switch {
	case s.depth == 0:
		fillAddresses(table, simd.Address(zeroRun[:]), 0)
	case b.followsGroup:
		w.shiftAddresses(table, table, s.depth*bytesOf[T]())
	case m.patches.image != nil:
		m.patches.locate(w, table, b, s)
	case m.Narrow != nil:
		fillAddresses(table, addressIn(w.narrow.rows.Data, s.offset), w.narrow.rows.RowStride*bytesOf[T]())
	case m.parts.Data != nil:
		m.parts.locate(table, b, s)
	case m.A.byRows():
		fillAddresses(table, addressIn(m.A.Data, b.inA+b.row*m.A.RowStride+s.offset), m.A.RowStride*bytesOf[T]())
	default:
		part, stride := m.A, s.depth+buffer.Alignment/bytesOf[T]() // The gap spreads the rows over the cache.
		part.Data = part.Data[b.inA:]
		copies := aligned(&w.copies, b.rows*stride)
		gatherRows(copies, stride, part.Block(b.row, s.offset, b.rows, s.depth))
		fillAddresses(table, simd.Address(copies), stride*bytesOf[T]())
	}
	return table
}

// locateSteps points the tiles at the segments of a stepped A, and returns a table with the offset of each row.
func (m *multiplier[T]) locateSteps(w *workspace[T], b *block, s depthSlice) []uintptr {
	table, starts, step := aligned(&w.table, b.rows), aligned(&w.starts, s.count), m.A.ColStride
	if m.taps.image != nil {
		step = m.taps.locate(table, starts, b, s)
	} else {
		fillAddresses(table, 0, m.A.RowStride*bytesOf[T]())
		starts[0] = addressIn(m.A.Data, b.inA+b.row*m.A.RowStride+s.offset*step)
	}
	w.tiles.Starts, w.tiles.Step = simd.Address(starts), uintptr(step*bytesOf[T]())
	return table
}

// zeroRun stands for a run of padding, of any element type.
var zeroRun [maxSliceBytes / 8]uint64

func fillAddresses(table []uintptr, address uintptr, step int) {
	next := uintptr(step)
	for ; len(table) >= 4; table = table[4:] { // Where the depth is small, this is a large part of the work.
		table[0], table[1], table[2], table[3] = address, address+next, address+2*next, address+3*next
		address += 4 * next
	}
	for i := range table {
		table[i] = address
		address += next
	}
}

// locatePanel points the tiles at their part of B, which it packs if need be.
func (m *multiplier[T]) locatePanel(w *workspace[T], b *block, s depthSlice, col int) {
	t, row, rows := &w.tiles, s.segment*m.segmentDepth+s.offset, s.count*s.depth
	stride := wholeVectors(m.dense, t.Columns)
	switch {
	case rows == 0:
	case m.Packed != nil:
		t.B, _ = m.Packed.locate(b.item, row, col)
	case m.inPlace && stride == t.Columns:
		t.B, stride = addressIn(m.B.Data, b.inB+row*m.B.RowStride+col), m.B.RowStride
	default:
		panel, part := aligned(&w.panel, rows*stride), m.B
		part.Data = part.Data[b.inB:]
		packPanel(m.dense, panel, part.Block(row, col, rows, t.Columns))
		t.B = simd.Address(panel)
	}
	t.BStride = uintptr(stride * bytesOf[T]())
}

// lookAhead has the tiles fetch the panel of B that comes next. Weights often come from main memory, and the wait
// for them would otherwise add to the time for the arithmetic.
func (m *multiplier[T]) lookAhead(t *simd.Tiles, b *block, s depthSlice, col int) {
	row, rows := s.segment*m.segmentDepth+s.offset, s.count*s.depth
	switch {
	case m.Packed != nil:
		m.Packed.lookAhead(t, b.item, row, col, rows)
	case m.B.byRows():
		t.Ahead, t.AheadStride = addressIn(m.B.Data, b.inB+row*m.B.RowStride+col), uintptr(m.B.RowStride*bytesOf[T]())
		t.AheadEnd = t.Ahead + uintptr(rows)*t.AheadStride
	}
}
