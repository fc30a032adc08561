package prim

import (
	"math"
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/simd"
)

// Narrow is a constant right factor, or a convolution's filter, packed for narrow tiles. Any number of products may use
// it at once, and its owner must Free it.
type Narrow struct {
	Tiles *simd.Narrow
	// Scales is nil, or holds what the sums of each column must still be multiplied by.
	Scales []float32

	words *Packed[float32]
	// depth counts the elements of a column.
	depth int
	// sums has the sum of each column's integers, if the left factor has a zero point.
	sums []float32
	// isExact is set for whole numbers. The left factor is then rounded after adding leftOffset, and C holds int32.
	isExact    bool
	leftOffset float32
	// starts is nil, or has what each column's sums start from, to make up for an exactZero that is not zero.
	starts []int32
}

// MaxNarrowDepth bounds the memory that a task needs for its quantized rows.
const MaxNarrowDepth = 1 << 16

const (
	// maxInt16Left is the size of the largest element of a left factor. It leaves the right one as many bits.
	maxInt16Left = 4095
	// maxSliceInt16s are summed in one int32. maxSliceTotal is what their weights may add up to before they are rounded.
	maxSliceInt16s = maxSliceBytes / 2
	maxSliceTotal  = math.MaxInt32/maxInt16Left - maxSliceInt16s
	// maxCoarseness bounds the step between weights, over their mean size. It amounts to an error of about 6%.
	maxCoarseness = 0.25
	// minStep keeps a step and its inverse far from the ends of float32.
	minStep = 1e-18
)

// PackNarrow rounds b for the tiles, with a scale for each column. The equal ranges of the columns are the groups of a
// convolution. It returns nil if the type cannot hold b, because that is not finite or has far outliers.
func PackNarrow(team parallel.Team, tiles *simd.Narrow, b Matrix[float32], groups int) *Narrow {
	n := newNarrow(tiles, b, groups)
	if tiles.Right == simd.BFloat16 {
		n.fill(team, b, func(int, []float32) simd.RowFactor { return simd.RowFactor{} })
		return n
	}
	n.Scales = make([]float32, b.Cols)
	if tiles.Right == simd.Int8 {
		n.sums = make([]float32, b.Cols, b.Cols+tiles.Lanes)
	}
	coarseness := make([]float32, b.Cols)
	n.fill(team, b, func(col int, column []float32) simd.RowFactor {
		n.Scales[col], coarseness[col] = n.stepFor(column)
		if n.Scales[col] == 0 {
			return simd.RowFactor{}
		}
		return simd.RowFactor{Scale: 1 / n.Scales[col]}
	})
	if !(simd.PlainTotal(coarseness) <= maxCoarseness*float32(b.Cols)) {
		n.Free()
		return nil
	}
	return n
}

// PackIntegers packs whole numbers plus an offset, for exact products with other whole numbers. Both must fit
// the right type of the tiles, whose pairs must not saturate.
// Such a product has no epilogue, and stores int32 in the memory of C.
func PackIntegers(team parallel.Team, tiles *simd.Narrow, b Matrix[float32], offset float32) *Narrow {
	n := newNarrow(tiles, b, 1)
	n.isExact = true
	if tiles.Left == simd.Uint8 {
		n.sums = make([]float32, b.Cols)
	}
	n.fill(team, b, func(int, []float32) simd.RowFactor { return simd.RowFactor{Scale: 1, Offset: offset} })
	for _, sum := range n.sums {
		n.starts = append(n.starts, int32(n.exactZero())*-int32(sum))
	}
	return n
}

// exactZero returns what stands for zero among the whole numbers of the left factor.
func (n *Narrow) exactZero() float32 {
	if n.Tiles.Left == simd.Uint8 {
		return -math.MinInt8
	}
	return 0
}

// WithLeftOffset returns packed integers for products whose left factor gets an offset. They share the memory of n.
func (n Narrow) WithLeftOffset(offset float32) *Narrow {
	n.leftOffset = offset
	return &n
}

func newNarrow(tiles *simd.Narrow, b Matrix[float32], groups int) *Narrow {
	if b.span() == 0 || b.Rows > MaxNarrowDepth {
		status.Refusef("a matrix of %dx%d cannot be narrowed", b.Rows, b.Cols)
	}
	words := newPackedFor(&tiles.Dense, tiles.Right.Words(b.Rows), b.Cols/groups, groups)
	return &Narrow{Tiles: tiles, words: words, depth: b.Rows}
}

// Size returns the rows and columns of one group.
func (n *Narrow) Size() (depth, cols int) { return n.depth, n.words.cols }

// Free releases the memory.
func (n *Narrow) Free() { n.words.Free() }

// fill quantizes b a panel at a time. FactorFor is called once for each column.
func (n *Narrow) fill(team parallel.Team, b Matrix[float32], factorFor func(col int, column []float32) simd.RowFactor) {
	p, operand := n.words, n.Tiles.Right
	panels := DivideUp(p.cols, p.panelWidth)
	p.fill(team, p.groups*panels, p.panelWidth*n.depth, func(start, end int) {
		scratch := buffer.NewScratch[float32](p.panelWidth * (n.depth + p.depth))
		defer scratch.Free()
		columns, words := scratch.Data[:p.panelWidth*n.depth], scratch.Data[p.panelWidth*n.depth:]
		for panel := start; panel < end; panel++ {
			group, col := panel/panels, panel%panels*p.panelWidth
			first, count := group*p.cols+col, min(p.panelWidth, p.cols-col)
			gatherRows(columns, n.depth, b.Block(0, first, n.depth, count).T())
			factors := make([]simd.RowFactor, count)
			for i := range factors {
				factors[i] = factorFor(first+i, columns[i*n.depth:][:n.depth])
			}
			operand.Quantize(words, columns, p.depth, n.depth, n.depth, factors)
			for i := range factors {
				n.finishColumn(first+i, words[i*p.depth:][:p.depth], columns[i*n.depth:][:n.depth])
			}
			packPanel(p.dense, p.memory.Data[p.index(group, 0, col):], MatrixOf(words, count, p.depth).T())
		}
	})
}

// finishColumn zeroes the rest of the last word, notes the sum, and gives coarse tiles their signs.
func (n *Narrow) finishColumn(col int, words, column []float32) {
	bytes := slicex.As[int8](words)
	clear(bytes[n.depth*bytesOf[float32]()/n.Tiles.Right.PerWord():])
	if n.sums != nil {
		sum := 0
		for _, weight := range bytes {
			sum += int(weight)
		}
		if !n.isExact && n.Scales[col] > 0 {
			sum = keepSum(bytes, column, 1/n.Scales[col], sum)
		}
		n.sums[col] = float32(sum)
	}
	for i := 2; n.Tiles.Coarse && i < len(bytes); i += 4 {
		bytes[i], bytes[i+1] = -bytes[i], -bytes[i+1]
	}
}

// stepFor returns the finest step between a column's weights with which no sum overflows. Its coarseness is NaN if the
// weights cannot be quantized.
func (n *Narrow) stepFor(column []float32) (step, coarseness float32) {
	r := simd.Measure(column, 0, 1, len(column))
	largest := max(r.Greatest, -r.Least)
	switch {
	case r.Total == 0:
		return 0, 0
	case !(r.Total <= math.MaxFloat32):
		return 0, float32(math.NaN())
	case n.Tiles.Right == simd.Int16:
		step = max(largest/math.MaxInt16, largestSliceTotal(column, r.Total)/maxSliceTotal)
	case n.Tiles.PairsSaturate:
		step = max(largest, largestPair(column)) / math.MaxInt8
	default:
		step = largest / math.MaxInt8
	}
	step = max(step, minStep)
	return step, min(step*float32(len(column))/r.Total, 1/maxCoarseness)
}

func largestPair(column []float32) float32 {
	var largest uint32 // The bits of sizes are in the order of their values, and cheaper to compare.
	for pair := range slices.Chunk(column[:len(column)&^1], 2) {
		largest = max(largest, math.Float32bits(pair[0]+pair[1])&math.MaxInt32)
	}
	return math.Float32frombits(largest)
}

// largestSliceTotal bounds the sum of the sizes in any slice of the depth, given that of all.
func largestSliceTotal(column []float32, total float32) float32 {
	const chunk = maxSliceInt16s / 8
	if len(column) <= maxSliceInt16s {
		return total
	}
	chunks := make([]simd.Range, DivideUp(len(column), chunk))
	for i := range chunks {
		simd.MeasureRows(chunks[i:i+1], column[i*chunk:], 0, min(chunk, len(column)-i*chunk))
	}
	var largest float32
	for i := range chunks {
		var covered simd.Range
		for _, r := range chunks[i:min(i+maxSliceInt16s/chunk+1, len(chunks))] {
			covered = covered.Join(r)
		}
		largest = max(largest, covered.Total)
	}
	return largest
}

// keepSum rounds some weights the other way, of those that lay nearly halfway, until the errors of a column add up to
// zero. The mean of an input, which is large after a ReLU, then causes no error. It returns the new sum.
func keepSum(rounded []int8, column []float32, scale float32, sum int) int {
	want := int(math.Round(float64(simd.Floats[float32]().Sum(column) * scale)))
	way := 1 - 2*OneIf(want < sum)
	leastError := 0.5 - 2*float32(way*(want-sum)+1)/float32(len(column)) // Twice as many pass as are needed.
	for i := 0; i < len(column) && sum != want; i++ {
		if (column[i]*scale-float32(rounded[i]))*float32(way) <= leastError {
			continue
		}
		if weight, pair := way*int(rounded[i]), way*(int(rounded[i])+int(rounded[i^1])); max(weight, pair) < math.MaxInt8 {
			rounded[i] += int8(way)
			sum += way
		}
	}
	return sum
}
