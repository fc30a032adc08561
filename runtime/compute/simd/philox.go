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

// PhiloxBlock is Philox for one block.
func PhiloxBlock(key, low, high uint64) (a, b, c, d uint32) {
	a, b, c, d = uint32(low), uint32(low>>32), uint32(high), uint32(high>>32)
	key0, key1 := uint32(key), uint32(key>>32)
	for range philoxRounds / 2 {
		a, b, c, d = philoxRound(a, b, c, d, key0, key1)
		a, b, c, d = philoxRound(a, b, c, d, key0+philoxStep0, key1+philoxStep1)
		key0, key1 = key0+2*philoxStep0&math.MaxUint32, key1+2*philoxStep1&math.MaxUint32
	}
	return a, b, c, d
}

func plainPhilox(blocks [][4]uint32, key, low, high uint64) {
	for i := range blocks {
		words := &blocks[i]
		words[0], words[1], words[2], words[3] = PhiloxBlock(key, low, high)
		var carry uint64
		low, carry = bits.Add64(low, 1, 0)
		high += carry
	}
}

// pointOfTurn has the constants of Arm's Optimized Routines, as the C library does.
func pointOfTurn(words uint64) complex128 {
	const fractions = 1 << 23
	angle := float64(float32(2 * math.Pi * (float64(words>>32%fractions) / fractions)))
	quarters := int(angle*(2/math.Pi) + 0.5)
	x := angle - float64(float64(quarters)*(math.Pi/2))
	square := x * x
	sin := x + x*square*(-0x1.555545995a603p-3+square*(0x1.1107605230bc4p-7-square*0x1.994eb3774cf24p-13))
	higher := 0x1.55553e1068f19p-5 + square*(-0x1.6c087e89a359dp-10+square*0x1.99343027bf8c3p-16)
	cos := 1 + square*(-0x1.ffffffd0c621cp-2+square*higher)
	turned := [...]float64{sin, cos, -sin, -cos}
	return complex(turned[quarters&3], turned[(quarters+1)&3])
}
