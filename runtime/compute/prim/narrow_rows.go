package prim

import (
	"math"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/compute/simd"
)

// A task of a narrow product quantizes its own rows of A, in place of reading them into the cache. So that takes no
// pass of its own through memory, and each row gets a scale that no other row has a part in.

const (
	// maxCrest bounds the spread of a row over its mean size. Beyond it, most elements would round to zero or nearly so.
	maxCrest = 512
	// byteSteps leaves room for moving the zero point to a whole number.
	byteSteps = math.MaxUint8 - 1
	// quantizedTogether elements are measured and then quantized while they are in the first cache.
	quantizedTogether = 4 << 10
)

// narrowSpace is the memory of one thread for narrow products.
type narrowSpace struct {
	// rows are the words of a block's part of A.
	rows Matrix[float32]
	// undoing has the factors that turn each row's sums back into floats.
	undoing []simd.RowFactor

	// left is where the rows start for a matrix unit, which leaves its results in sums.
	left    uintptr
	squares simd.Squares
	sums    []byte

	words   []float32
	ranges  []simd.Range
	factors []simd.RowFactor
}

// factorsFor returns how count floats with a range become the left factor, and how their sums become floats again. It
// reports false if the type cannot hold them.
func (n *Narrow) factorsFor(r simd.Range, count int) (quantizing, undoing simd.RowFactor, ok bool) {
	if n.isExact {
		return simd.RowFactor{Scale: 1, Offset: n.leftOffset + n.exactZero()}, undoing, true
	}
	spread, steps := r.Greatest-r.Least, float32(byteSteps)
	if n.Tiles.Left == simd.Int16 {
		spread, steps = max(r.Greatest, -r.Least), maxInt16Left
	}
	step := spread / steps
	if r.Total == 0 {
		return quantizing, undoing, true
	}
	if !(r.Total <= math.MaxFloat32 && step >= minStep && step <= 1/minStep && spread*float32(count) <= maxCrest*r.Total) {
		return quantizing, undoing, false
	}
	quantizing.Scale = 1 / step
	if n.Tiles.Left != simd.Int16 {
		const justBelowOne = 0.999
		quantizing.Offset = float32(int32(justBelowOne - r.Least*quantizing.Scale))
	}
	if n.Tiles.Left == simd.Int8 {
		quantizing.Offset += math.MinInt8
	}
	return quantizing, simd.RowFactor{Scale: step, Offset: -quantizing.Offset}, true
}

// needsRanges reports whether the left factor is scaled to fit.
func (n *Narrow) needsRanges() bool { return n.Scales != nil }

func (m *multiplier[T]) quantizesRows() bool { return m.Narrow != nil && m.patches.image == nil }

// startNarrowBlock gets ready the words and the factors of a block's rows. Channel is the first of its group.
func (m *multiplier[T]) startNarrowBlock(w *workspace[T], b *block, channel int) {
	if starts := m.Narrow.starts; starts != nil {
		repeated := Matrix[T]{slicex.As[T](starts[channel+b.col:]), b.rows, b.cols, 0, 1}
		gatherRows(m.C.Data[b.inC+b.row*m.C.RowStride+b.col:], m.C.RowStride, repeated)
		w.tiles.Resumes = true
	}
	space := &w.narrow
	w.tiles.Exact, space.undoing = m.Narrow.isExact, slicex.Resized(space.undoing, b.rows)
	if !m.quantizesRows() {
		pixels := m.C.Rows / len(m.imageFactors)
		for done := 0; done < b.rows; {
			image := (b.row + done) / pixels
			end := min((image+1)*pixels-b.row, b.rows)
			fillWith(space.undoing[done:end], m.imageFactors[image])
			done = end
		}
		return
	}
	stride := m.segmentDepth
	if stride*bytesOf[T]()%(cacheWayBytes/4) == 0 || m.Narrow.Tiles.MultiplySquares != nil {
		stride = spread[float32](stride)
	}
	space.rows = Matrix[float32]{aligned(&space.words, inSquares(b.rows)*stride), b.rows, m.segmentDepth, stride, 1}
	together := max(quantizedTogether/m.Narrow.depth, 1)
	for done := 0; done < b.rows; done += together {
		m.quantizeRows(space, b, done, min(together, b.rows-done))
	}
}

// eachPart visits some rows of A, or of each of its parts.
func (m *multiplier[T]) eachPart(b *block, row, rows int, visit func(part Matrix[float32], column int)) {
	if m.parts.Data == nil {
		item := m.A
		item.Data = item.Data[b.inA:]
		visit(matrixAs[float32](item.Block(row, 0, rows, item.Cols)), 0)
	}
	column := 0
	for i, width := range m.parts.Widths {
		visit(matrixAs[float32](MatrixOf(m.parts.Data[i][row*width:], rows, width)), column)
		column += width
	}
}

// quantizeRows does count rows of the block, after those that are done.
func (m *multiplier[T]) quantizeRows(space *narrowSpace, b *block, done, count int) {
	n, first := m.Narrow, b.row+done
	space.ranges, space.factors = slicex.Resized(space.ranges, 2*count), slicex.Resized(space.factors, count)
	ranges, further := space.ranges[:count], space.ranges[count:]
	if n.needsRanges() {
		m.eachPart(b, first, count, func(part Matrix[float32], column int) {
			if column == 0 {
				simd.MeasureRows(ranges, part.Data, part.RowStride, part.Cols)
				return
			}
			simd.MeasureRows(further, part.Data, part.RowStride, part.Cols)
			for i, r := range further {
				ranges[i] = ranges[i].Join(r)
			}
		})
	}
	for i := 0; i < count && n.Tiles.Left != simd.BFloat16; i++ {
		var fits bool
		space.factors[i], space.undoing[done+i], fits = n.factorsFor(ranges[i], n.depth)
		if !fits {
			m.Decline(b.item*m.C.Rows + first + i)
		}
	}
	m.eachPart(b, first, count, func(part Matrix[float32], column int) {
		words := space.rows.Data[done*space.rows.RowStride+n.Tiles.Left.Words(column):]
		n.Tiles.Left.Quantize(words, part.Data, space.rows.RowStride, part.RowStride, part.Cols, space.factors)
	})
}

// dequantizeFrom has the tiles turn their sums into floats, from a channel on.
func (n *Narrow) dequantizeFrom(t *simd.Tiles, space *narrowSpace, channel int) {
	if n.needsRanges() {
		t.RowFactors, t.ColumnSums = simd.Address(space.undoing), addressIn(n.sums, channel)
	}
}
