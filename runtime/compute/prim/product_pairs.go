package prim

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// Tiles of bfloat16 read words, which hold two neighbours along the depth. A matrix of such words is cut and packed as
// one of float32 is.

// minPairedSize is the fewest rows, columns and steps along the depth that repay pairing the elements of a factor.
const minPairedSize = 16

// BatchMatMulPairs is BatchMatMul for factors of bfloat16, on tiles for that type. The Data of a factor is a whole
// tensor, and its strides are along the axes of that. It does nothing and reports false if the product does not suit.
func BatchMatMulPairs(
	team parallel.Team, tiles *simd.Narrow, batch Batch, c Matrix[float32], a, b Matrix[uint16],
) bool {
	if !c.byRows() {
		c, a, b, batch.A, batch.B = c.T(), b.T(), a.T(), batch.B, batch.A
	}
	if min(c.Rows, c.Cols, a.Cols) < minPairedSize || !canPair(a, batch.A) || !canPair(b.T(), batch.B) {
		return false
	}
	var left, right pairedFactor
	defer left.free()
	defer right.free()
	left.pairUp(team, a, batch.A)
	right.pairUp(team, b.T(), batch.B)
	batch.A, batch.B = left.batch, right.batch
	product := Product[float32]{C: c, A: left.words, B: right.words.T(), Batch: batch}
	product.stackRows()
	m := newMultiplier(product)
	defer m.recycle()
	m.dense, m.holdsPairs = &tiles.Dense, true
	m.run(team)
	return true
}

// canPair reports whether each axis lies either inside a step along the columns of m, or outside a pair of steps.
func canPair(m Matrix[uint16], batch []int) bool {
	step := m.ColStride
	splitsPairs := func(stride int) bool { return stride >= step && stride%(2*step) != 0 }
	return m.Cols%2 == 0 && step > 0 && len(m.Data)%(2*step) == 0 && !splitsPairs(m.RowStride) &&
		!slices.ContainsFunc(batch, splitsPairs)
}

// pairedFactor has half the columns of the matrix that it was made from.
type pairedFactor struct {
	words Matrix[float32]
	batch []int
	// memory is empty if the pairs lay together already.
	memory buffer.Scratch[float32]
}

func (f *pairedFactor) free() { f.memory.Free() }

func (f *pairedFactor) pairUp(team parallel.Team, m Matrix[uint16], batch []int) {
	step := m.ColStride
	inWords := func(stride int) int {
		if stride < step {
			return stride
		}
		return stride / 2
	}
	f.words = Matrix[float32]{slicex.As[float32](m.Data), m.Rows, m.Cols / 2, inWords(m.RowStride), step}
	f.batch = slicex.Map(batch, inWords)
	if step == 1 {
		return
	}
	f.memory = buffer.NewScratch[float32](len(m.Data) / 2)
	f.words.Data = f.memory.Data
	words := slicex.As[uint32](f.memory.Data)
	team.For(len(words)/step, parallel.Grain(step*CostScalar), func(start, end int) {
		for pair := start; pair < end; pair++ {
			interleave(words[pair*step:][:step], m.Data[2*pair*step:], m.Data[(2*pair+1)*step:])
		}
	})
}

func interleave(words []uint32, low, high []uint16) {
	low, high = low[:len(words)], high[:len(words)]
	for i := range words {
		words[i] = uint32(low[i]) | uint32(high[i])<<16
	}
}
