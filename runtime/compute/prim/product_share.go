package prim

import "libtfgo/runtime/compute/simd"

// This file cuts C into the blocks that are the tasks of a product.
//
// Neighbouring ops give the same rows to the same core. A thread that computes whole rows thus finds its part of A in
// its own cache, and has only to read all of B. Threads that share rows must pass A and C between their cores.

const (
	// weightCost is the time to read an element of B, and exchangeCost to get one from another core, in multiplications.
	weightCost, exchangeCost = 20, 24
	// TaskProducts is the multiplications that repay handing a task to another thread.
	TaskProducts = 128 << 10
	// tasksPerThread lets a fast thread take over from a slow one.
	tasksPerThread = 2
	// With itemsPerThread of a batch, it matters little that some threads get one more.
	itemsPerThread = 8

	// maxBlockRows and maxBlockBytes, for a row of C, bound a task so that its parts of A and C stay in the second cache.
	maxBlockRows, maxBlockBytes = 48 * simd.TileRows, 2048
	// packedBlockRows are enough where a task packs nothing. Its part of A then stays in cache even if the rows lie
	// a power of two apart, and its rows of C may be twice as long.
	packedBlockRows = 16 * simd.TileRows
	// tallness is the factor by which blocks get taller and narrower when each packs its own panels of a large B. Each
	// panel is then packed less often.
	tallness = 4
	// quantizedWidening is the factor by which blocks get wider when each quantizes its rows of A.
	quantizedWidening = 4
)

// grid counts the ranges of the rows and of the columns.
type grid struct{ down, across int }

func (g grid) count() int { return g.down * g.across }

// chooseBlocks gives each thread a share of C, in a whole number of blocks that suit the cache.
func (m *multiplier[T]) chooseBlocks(items, threads int) {
	rows, cols := m.C.Rows, m.C.Cols
	wanted := min(threads, DivideUp(itemsPerThread*threads, items))
	if items%threads == 0 {
		wanted = 1
	}
	worthwhile := max(m.costOf(rows, cols)/TaskProducts, 1)
	shares, blocks := m.shareOut(min(wanted, worthwhile)), m.cacheBlocks()
	// A thread's tasks are neighbours in this order.
	m.rowsFirst = shares.down > 1 || shares.across == 1 && rows >= cols
	blocks = grid{evenPart(blocks.down, 1, shares.down), evenPart(blocks.across, 1, shares.across)}
	hasOneEach := threads > 1 && items*blocks.count() < tasksPerThread*threads
	// With a single tile of rows, memory sets the pace, and long rows of B are read fastest.
	if hasOneEach && rows > simd.TileRows && worthwhile >= tasksPerThread*blocks.count() {
		preparesRows := m.quantizesRows() || m.patches.image != nil
		if !preparesRows && cols >= tasksPerThread*blocks.across*m.panelWidth {
			blocks.across *= tasksPerThread
		} else if rows >= tasksPerThread*blocks.down*4*simd.TileRows {
			blocks.down *= tasksPerThread
		}
	}
	m.blocks = grid{min(blocks.down, DivideUp(rows, simd.TileRows)), min(blocks.across, DivideUp(cols, m.panelWidth))}
}

// cacheBlocks returns the fewest blocks that suit the cache.
func (m *multiplier[T]) cacheBlocks() grid {
	rows, cols, depth := m.C.Rows, m.C.Cols, m.segments*m.segmentDepth
	down, across := DivideUp(rows, maxBlockRows), DivideUp(cols, maxBlockBytes/bytesOf[T]())
	switch deep := depth*bytesOf[T]() >= maxSliceBytes/4; {
	case rows <= simd.TileRows:
		return grid{1, 1}
	case m.quantizesRows():
		return grid{DivideUp(rows, packedBlockRows), DivideUp(across, quantizedWidening)}
	case m.patches.image != nil && depth*cols*maxBlockRows < 2*TaskProducts:
		return grid{DivideUp(down, 2), across} // Finding the patches of a block has a cost of its own.
	case deep && m.Packed != nil:
		return grid{DivideUp(rows, packedBlockRows), DivideUp(across, 2)}
	case deep && down > 1 && m.hasMatrixA() && m.A.byRows() && m.method == byTiles && !m.inPlace:
		return grid{DivideUp(down, tallness), across * tallness}
	}
	return grid{down, across}
}

// shareOut returns the shares with which so many threads end soonest.
func (m *multiplier[T]) shareOut(threads int) (best grid) {
	if threads == 1 {
		return grid{1, 1}
	}
	depth := m.segments * m.segmentDepth
	fetched := max(depth, m.A.Cols) // The elements that each row of A adds to those before it.
	if m.patches.image != nil {
		fetched = min(depth, 2*m.patches.Channels)
	}
	least := 0
	for across := 1; across <= min(threads, DivideUp(m.C.Cols, m.panelWidth)); across++ {
		shares := grid{min(threads/across, DivideUp(m.C.Rows, simd.TileRows)), across}
		rows, cols := m.largestOf(shares)
		perWeight := rows + 2*weightCost
		if m.Packed != nil { // Enough rows hide the wait for a panel, since it is fetched meanwhile.
			perWeight = max(rows, rows/2+weightCost)
		}
		cost := perWeight * cols * depth
		if across > 1 {
			cost += exchangeCost * rows * (fetched + cols)
		}
		if across == 1 || cost < least {
			best, least = shares, cost
		}
	}
	return best
}

// largestOf returns the most rows and columns that a part of C has.
func (m *multiplier[T]) largestOf(parts grid) (rows, cols int) {
	rows, cols = evenPart(m.C.Rows, parts.down, simd.TileRows), evenPart(m.C.Cols, parts.across, m.panelWidth)
	return min(rows, m.C.Rows), min(cols, m.C.Cols)
}

// costOf counts a tile as whole, since its loads take the time where it has few rows or columns.
func (m *multiplier[T]) costOf(rows, cols int) int {
	const overhead = 8 // In steps along the depth, for starting and storing a tile.
	return evenPart(rows, 1, simd.TileRows) * evenPart(cols, 1, m.panelWidth) * (m.segments*m.segmentDepth + overhead)
}

func (m *multiplier[T]) blockOf(task int) (b block) {
	if m.groupsFirst {
		b.item, task = task%m.Batch.count(), task/m.Batch.count()
	} else {
		b.item, task = task/m.blocks.count(), task%m.blocks.count()
	}
	b.inA, b.inB, b.inC = m.Batch.offsets(b.item)
	down, across := task%m.blocks.down, task/m.blocks.down
	if m.rowsFirst {
		down, across = task/m.blocks.across, task%m.blocks.across
	}
	b.row, b.rows = nthPart(down, m.C.Rows, m.blocks.down, simd.TileRows)
	b.col, b.cols = nthPart(across, m.C.Cols, m.blocks.across, m.panelWidth)
	return b
}
