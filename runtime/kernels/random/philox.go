// Package random holds the ops that draw random numbers. They use the Philox generator and consume its words in
// TensorFlow's order, so that a seed gives TensorFlow's numbers on any number of threads.
package random

import (
	"math"
	"math/bits"
)

// block is one result of the generator.
type block = [4]uint32

// philox is the state of Philox-4x32-10 (Salmon and others, 2011): a key, and a counter of 128 bits.
type philox struct{ key, low, high uint64 }

// blocksPerSample is the number of blocks set aside for a sample that may need any number of words. A generator with
// state also advances by that much for each element that it draws.
const blocksPerSample = 256

// skip returns the generator as it is after that many blocks.
func (g philox) skip(blocks uint64) philox {
	low, carry := bits.Add64(g.low, blocks, 0)
	return philox{g.key, low, g.high + carry}
}

func round(a, b, c, d, key0, key1 uint32) (_, _, _, _ uint32) {
	first, second := uint64(a)*0xd2511f53, uint64(c)*0xcd9e8d57
	return uint32(second>>32) ^ b ^ key0, uint32(second), uint32(first>>32) ^ d ^ key1, uint32(first)
}

// fill stores the next blocks.
func (g philox) fill(blocks []block) {
	const step0, step1 = 0x9e3779b9, 0xbb67ae85
	for i := range blocks {
		a, b, c, d := uint32(g.low), uint32(g.low>>32), uint32(g.high), uint32(g.high>>32)
		key0, key1 := uint32(g.key), uint32(g.key>>32)
		for range 5 {
			a, b, c, d = round(a, b, c, d, key0, key1)
			a, b, c, d = round(a, b, c, d, key0+step0, key1+step1)
			key0, key1 = key0+2*step0&math.MaxUint32, key1+2*step1&math.MaxUint32
		}
		words := &blocks[i]
		words[0], words[1], words[2], words[3] = a, b, c, d
		g = g.skip(1)
	}
}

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
