package prim

import (
	"fmt"
	"sync"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// Product is a matrix product with every option: C = Epilogue(A*B), for each index of Batch. The elements of C's rows
// must lie together, and apart from A and B.
type Product[T simd.Factor] struct {
	C, A, B Matrix[T]
	// Packed, if not nil, takes the place of B for the whole batch.
	Packed *Packed[T]
	// Narrow, if not nil, takes the place of B in a product of float32. The elements of A's rows must lie together.
	// Decline gets each row of A that the narrow type cannot hold, counted through the batch, perhaps many times and from
	// many threads at once. Such a row of C is left undefined.
	Narrow  *Narrow
	Decline func(row int)
	// Start, if not nil, holds what the sums start from, laid out like C. It needs Packed, and may be C's own memory.
	Start []T
	Batch Batch
	Epilogue[T]
}

// Run computes the product.
func (p Product[T]) Run(team parallel.Team) {
	p.describeB()
	if p.A.Rows != p.C.Rows || p.A.Cols != p.B.Rows || p.B.Cols != p.C.Cols || !p.C.byRows() {
		panic(fmt.Sprintf("%dx%d is not the row-major product of %dx%d and %dx%d",
			p.C.Rows, p.C.Cols, p.A.Rows, p.A.Cols, p.B.Rows, p.B.Cols))
	}
	p.stackRows()
	switch {
	case p.suitsOnePass(team):
		p.runOnePass()
	case p.suitsPairedRows():
		p.runPairedRows(team)
	case p.suitsSmall():
		p.runSmall(team)
	case p.suitsDepthParts():
		p.runDepthParts(team)
	default:
		m := newMultiplier(p)
		defer m.recycle()
		m.run(team)
	}
}

// describeB gives B the size of what takes its place.
func (p *Product[T]) describeB() {
	switch {
	case p.Narrow != nil:
		p.B = Matrix[T]{Rows: p.Narrow.depth, Cols: p.Narrow.words.cols}
	case p.Packed != nil:
		p.B = Matrix[T]{Rows: p.Packed.depth, Cols: p.Packed.cols}
	}
}

// stackRows makes one tall product of the items along the last axes of the batch, if they share B and the rows of each
// follow those of the one before.
func (p *Product[T]) stackRows() {
	for b := &p.Batch; len(b.Shape) > 0; {
		last := len(b.Shape) - 1
		if count := b.Shape[last]; count != 1 {
			if count == 0 || p.Packed == nil && b.B[last] != 0 ||
				b.A[last] != p.A.Rows*p.A.RowStride || b.C[last] != p.C.Rows*p.C.RowStride {
				return
			}
			p.A.Rows, p.C.Rows = count*p.A.Rows, count*p.C.Rows
		}
		b.Shape = b.Shape[:last]
	}
}

// multiplier runs one product. A task is a block of C in one item of the batch. It goes through the depth in slices,
// and for each through B in panels as wide as a tile. A is read where it lies, through a table of addresses. Unless
// all of B is packed beforehand, a panel is packed just before the task uses it, so threads never wait for each other.
//
// It lives on the heap, so that the slices whose addresses it passes to the vector routines cannot move with a stack.
type multiplier[T simd.Factor] struct {
	Product[T]
	// patches, if it has an image, takes the place of A. The items of the batch are then the groups of channels.
	patches patches[T]
	// taps, if it has an image, takes the place of A in the gradient of a filter.
	taps tapRows[T]
	// parts, if there are any, take the place of A.
	parts Parts[T]
	// imageFactors has what each image was quantized with, if patches reads words.
	imageFactors []simd.RowFactor

	// holdsPairs is set if A and B are words for narrow tiles. Nothing but those can multiply them.
	holdsPairs bool

	dense *simd.Dense[T]
	team  parallel.Team
	// A row of A is segments runs of segmentDepth elements. A slice of the depth takes sliceSegments whole segments,
	// or sliceDepth elements of one.
	segments, segmentDepth    int
	sliceSegments, sliceDepth int
	panelWidth                int
	method                    method
	// inPlace is set if B needs no packing, and stepped if A is read where it lies though its rows do not lie together.
	inPlace, stepped bool
	// The tasks go through the blocks of an item row by row if rowsFirst is set, and otherwise column by column.
	blocks    grid
	rowsFirst bool
	// groupsFirst puts the same block of all groups in neighbouring tasks, which then share a table of patches.
	groupsFirst bool

	runTasks func(start, end int) // m.tasks, bound once.
}

// method is how a block of C is computed.
type method uint8

const (
	byTiles method = iota
	byDots
	byAddingRows
)

// Pools are indexed by poolOf.
var multipliers, workspaces [4]sync.Pool

func poolOf[T simd.Factor]() int {
	index := bytesOf[T]() / 8
	if isInteger[T]() {
		index += 2
	}
	return index
}

func newMultiplier[T simd.Factor](p Product[T]) *multiplier[T] {
	m, _ := multipliers[poolOf[T]()].Get().(*multiplier[T])
	if m == nil {
		m = new(multiplier[T])
		m.runTasks = m.tasks
	}
	m.Product, m.dense, m.segments, m.segmentDepth = p, simd.DenseFor[T](), 1, p.A.Cols
	if p.Narrow != nil {
		m.Packed, m.segmentDepth = any(p.Narrow.words).(*Packed[T]), p.Narrow.words.depth
	}
	if m.Packed != nil {
		m.dense = m.Packed.dense
	}
	return m
}

func (m *multiplier[T]) recycle() {
	*m = multiplier[T]{runTasks: m.runTasks}
	multipliers[poolOf[T]()].Put(m)
}

// maxSliceBytes bounds a row of A in one slice of the depth, and with it a panel, which must stay in cache.
const maxSliceBytes = 4096

var (
	// steppedDepth bounds a slice of a stepped A, in which each element of a row may take a line of the cache.
	steppedDepth = 256
	// maxSliceSegments bounds the table of addresses.
	maxSliceSegments = 32
	// streamedRows of B are read side by side when it is used only once: few enough for the CPU to follow each.
	streamedRows = 16
	// maxInPlaceBytes is the most of B that is used in place however often, as it stays in the first cache.
	maxInPlaceBytes = 32 << 10
	// maxPackedBytes is the most of B that is packed all at once. A larger copy costs more in cache misses than packing
	// each panel again for each block.
	maxPackedBytes = 128 << 10
	// maxSteppedPanels is the most panels for which a transposed A is not copied.
	maxSteppedPanels = 4
	// maxDotVectors is the most rows or columns of C for which dot products beat tiles.
	maxDotVectors = 4
)

const cacheWayBytes = 4096

// DivideUp returns how many parts of size b hold a.
func DivideUp(a, b int) int { return (a + b - 1) / b }

// evenPart returns the size of the parts, a multiple of unit, when total is split evenly into that many.
func evenPart(total, parts, unit int) int { return DivideUp(DivideUp(total, unit), parts) * unit }

// nthPart returns where a part starts and its size, when the units of total are dealt out so that no part has two more
// than another. The first part is among the larger, since the caller starts on it before any worker can.
func nthPart(n, total, parts, unit int) (start, size int) {
	units := DivideUp(total, unit)
	start = DivideUp(n*units, parts) * unit
	return start, min(DivideUp((n+1)*units, parts)*unit, total) - start
}

// evenPartUpTo is evenPart for the fewest parts that are no larger than limit, which is a multiple of unit.
func evenPartUpTo(total, limit, unit int) int { return evenPart(total, DivideUp(total, limit), unit) }

func panelWidth[T simd.Factor](dense *simd.Dense[T], cols int) int {
	return evenPartUpTo(cols, dense.Vectors*dense.Lanes, dense.Lanes)
}

func (m *multiplier[T]) run(team parallel.Team) {
	items := m.Batch.count()
	if items == 0 || m.C.span() == 0 {
		return
	}
	channels := m.C.Cols
	if m.patches.image != nil {
		channels *= items
	}
	m.checkBounds(items, channels)
	m.team, m.panelWidth = team, panelWidth(m.dense, m.C.Cols)
	m.chooseSlices()
	if m.packsWholeB(items) {
		m.Packed = PackMatrix(team, m.B)
		defer m.Packed.Free()
	}
	m.chooseBlocks(items, team.Size())
	m.groupsFirst = items > 1 && m.sharesPatches()
	team.For(items*m.blocks.count(), max(TaskProducts/m.costOf(m.largestOf(m.blocks)), 1), m.runTasks)
}

// packsWholeB reports whether B is better packed once than by each of the blocks or items that share it.
func (m *multiplier[T]) packsWholeB(items int) bool {
	if m.Packed != nil || m.method != byTiles || m.inPlace && m.C.Cols%m.dense.Lanes == 0 {
		return false
	}
	_, lastB, _ := m.Batch.offsets(items - 1)
	return lastB == 0 && (items > 1 || m.C.Rows > maxBlockRows) && m.B.Rows*m.B.Cols*bytesOf[T]() <= maxPackedBytes
}

// checkBounds panics unless the slices hold their matrices, since the routines check nothing.
func (p *Product[T]) checkBounds(items, channels int) {
	inA, inB, inC := p.Batch.offsets(items - 1)
	holds := func(data []T, offset, span int) bool { return data == nil || span == 0 || offset+span <= len(data) }
	p.checkChannels(channels)
	if !holds(p.A.Data, inA, p.A.span()) || !holds(p.B.Data, inB, p.B.span()) || inC+p.C.span() > len(p.C.Data) ||
		!holds(p.Residual, inC, p.C.span()) || !holds(p.Start, inC, p.C.span()) {
		panic("a matrix reaches beyond its slice")
	}
}

// hasMatrixA reports whether A is one matrix, and not made of several or of the pixels of an image.
func (m *multiplier[T]) hasMatrixA() bool {
	return m.patches.image == nil && m.taps.image == nil && m.parts.Data == nil
}

// suitsStepping reports whether A is transposed, and too few panels would share the cost of copying it by rows.
func (m *multiplier[T]) suitsStepping() bool {
	return !m.A.byRows() && m.A.Cols > 0 && DivideUp(m.C.Cols, m.panelWidth) <= maxSteppedPanels
}

// streamingRows is the most rows of C that do not repay packing a large B. The narrow panels of AVX2 cost the most.
func streamingRows() int { return simd.TileRows * (1 + OneIf(simd.Active() == simd.AVX2)) }

// streamedDepth returns how many rows of a large B are read side by side where they lie.
func (m *multiplier[T]) streamedDepth() int {
	depth := streamedRows
	if simd.Active() == simd.AVX2 {
		depth *= 4 // A short depth would not repay starting so narrow a tile.
	}
	if m.B.RowStride*bytesOf[T]()%cacheWayBytes == 0 {
		depth /= 2 // The rows compete for one set of the cache.
	}
	return depth
}

func (m *multiplier[T]) chooseSlices() {
	size, limit := bytesOf[T](), maxSliceBytes/bytesOf[T]()
	hasNumbers := m.hasMatrixA() && !m.holdsPairs
	switch {
	case m.Packed != nil:
	case hasNumbers && m.suitsDots():
		m.method = byDots
	case !m.B.byRows():
	case m.B.RowStride <= m.panelWidth || m.B.span()*size <= maxInPlaceBytes:
		m.inPlace = true
	case hasNumbers && m.suitsAddingRows():
		m.method = byAddingRows
	case m.C.Rows <= streamingRows():
		m.inPlace, limit = true, m.streamedDepth()
	}
	m.stepped = m.taps.image != nil || hasNumbers && m.suitsStepping()
	if m.stepped {
		limit = min(limit, steppedDepth)
	}
	depth := max(m.segmentDepth, 1)
	m.sliceDepth = evenPartUpTo(depth, limit, 4)
	m.sliceSegments = evenPartUpTo(max(m.segments, 1), min(max(limit/depth, 1), maxSliceSegments), 1)
}
