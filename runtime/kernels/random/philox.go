// Package random holds the ops that draw random numbers. They use the Philox generator and consume its words in
// TensorFlow's order, so that a seed gives TensorFlow's numbers on any number of threads.
package random

import (
	"math"
	"math/bits"

	"libtfgo/runtime/compute/simd"
)

// block is one result of the generator.
type block = [4]uint32

// philox is the state of simd.Philox: a key, and a counter of 128 bits.
type philox struct{ key, low, high uint64 }

// blocksPerSample is the number of blocks set aside for a sample that may need any number of words. A generator with
// state also advances by that much for each element that it draws.
const blocksPerSample = 256

// skip returns the generator as it is after that many blocks.
func (g philox) skip(blocks uint64) philox {
	low, carry := bits.Add64(g.low, blocks, 0)
	return philox{g.key, low, g.high + carry}
}

// fill stores the next blocks.
func (g philox) fill(blocks []block) { simd.Philox(blocks, g.key, g.low, g.high) }

func (g *philox) next() block {
	var blocks [1]block
	g.fill(blocks[:])
	*g = g.skip(1)
	return blocks[0]
}

func join(low, high uint32) uint64 { return uint64(low) | uint64(high)<<32 }

// fromSeed scrambles the two numbers of a stateless op's seed, so that similar seeds give unrelated streams.
func fromSeed(first, second uint64) philox {
	mixed := (&philox{0x02461e29_3ec8f720, first, second}).next()
	return philox{key: join(mixed[0], mixed[1]), high: join(mixed[2], mixed[3])}
}

// unitFloat makes a number in [0, 1) of the low 23 bits.
func unitFloat(word uint32) float32 { return math.Float32frombits(127<<23|word&(1<<23-1)) - 1 }

// unitDouble makes a number in [0, 1) of the low 52 bits, of which the first word holds the upper ones.
func unitDouble(first, second uint32) float64 {
	return math.Float64frombits(1023<<52|join(second, first)&(1<<52-1)) - 1
}

func unitDoubles(words block) [2]float64 {
	return [2]float64{unitDouble(words[0], words[1]), unitDouble(words[2], words[3])}
}
