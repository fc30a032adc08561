package simd

import (
	"math"
	"math/bits"
)

//go:generate go run -C gen ./philox

const (
	philoxRounds = 10
	// Each round adds these to the words of the key.
	philoxStep0, philoxStep1 = 0x9e3779b9, 0xbb67ae85
)

// Philox fills the blocks with the results of Philox-4x32-10 (Salmon and others, 2011), from a counter of 128 bits on.
func Philox(blocks [][4]uint32, key, low, high uint64) {
	done := philoxOnVectors(blocks, key, low, high)
	plainPhilox(blocks[done:], key, low+uint64(done), high)
}

func philoxRound(a, b, c, d, key0, key1 uint32) (_, _, _, _ uint32) {
	first, second := uint64(a)*0xd2511f53, uint64(c)*0xcd9e8d57
	return uint32(second>>32) ^ b ^ key0, uint32(second), uint32(first>>32) ^ d ^ key1, uint32(first)
}

func plainPhilox(blocks [][4]uint32, key, low, high uint64) {
	for i := range blocks {
		a, b, c, d := uint32(low), uint32(low>>32), uint32(high), uint32(high>>32)
		key0, key1 := uint32(key), uint32(key>>32)
		for range philoxRounds / 2 {
			a, b, c, d = philoxRound(a, b, c, d, key0, key1)
			a, b, c, d = philoxRound(a, b, c, d, key0+philoxStep0, key1+philoxStep1)
			key0, key1 = key0+2*philoxStep0&math.MaxUint32, key1+2*philoxStep1&math.MaxUint32
		}
		words := &blocks[i]
		words[0], words[1], words[2], words[3] = a, b, c, d
		var carry uint64
		low, carry = bits.Add64(low, 1, 0)
		high += carry
	}
}
