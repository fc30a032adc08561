package random

import (
	"math"
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/compute/simd"
)

// smallestUniform keeps the logarithm of the Box-Muller transform finite.
const smallestUniform = 1e-7

// toNormalFloats turns each two words into two numbers.
func toNormalFloats(blocks []block) {
	const together = 256
	room := buffer.NewScratch[complex128](2 * together)
	defer room.Free()
	r := simd.Slices()
	for words := range slices.Chunk(slicex.As[uint64](blocks), together) {
		points, values := room.Data[:len(words)], slicex.As[float32](words)
		radii := slicex.As[float32](room.Data[together:])[:len(values)]
		squareRadii(slicex.As[[2]float32](radii), words)
		r.Float32.Sqrt(radii, radii)
		r.PointOfTurn(points, words)
		r.FromFloat64(values, slicex.As[float64](points))
		r.Float32.Mul(values, values, radii)
	}
}

// normalDoubles may differ from TensorFlow in the last bits, as Go's functions do from C's.
func normalDoubles(share, turn float64) (first, second float64) {
	radius := math.Sqrt(-2 * math.Log(max(share, smallestUniform)))
	sin, cos := math.Sincos(2 * math.Pi * turn)
	return sin * radius, cos * radius
}

// toNormalDoubles is normalDoubles on vectors.
func toNormalDoubles(blocks []block) {
	toUnitDoubles(blocks)
	room := buffer.NewScratch[float64](3 * len(blocks))
	defer room.Free()
	r, pairs, count := simd.Floats[float64](), slicex.As[[2]float64](blocks), len(blocks)
	radii, angles, sines := room.Data[:count], room.Data[count:2*count], room.Data[2*count:]
	for i := range pairs {
		radii[i], angles[i] = max(pairs[i][0], smallestUniform), 2*math.Pi*pairs[i][1]
	}
	r.Log(radii, radii)
	r.Sin(sines, angles)
	r.Cos(angles, angles)
	for i, logarithm := range radii {
		radius := math.Sqrt(-2 * logarithm)
		pairs[i][0], pairs[i][1] = sines[i]*radius, angles[i]*radius
	}
}

// The C library's logf is not correctly rounded. To give TensorFlow's very numbers, the function below
// uses the same constants, which are those of Arm's Optimized Routines.

// logAnchors are points that divide the range from 0.7 to 1.4, as their reciprocals and logarithms.
var logAnchors = [16][2]float64{
	{0x1.661ec79f8f3bep+0, -0x1.57bf7808caadep-2},
	{0x1.571ed4aaf883dp+0, -0x1.2bef0a7c06ddbp-2},
	{0x1.49539f0f010bp+0, -0x1.01eae7f513a67p-2},
	{0x1.3c995b0b80385p+0, -0x1.b31d8a68224e9p-3},
	{0x1.30d190c8864a5p+0, -0x1.6574f0ac07758p-3},
	{0x1.25e227b0b8eap+0, -0x1.1aa2bc79c8100p-3},
	{0x1.1bb4a4a1a343fp+0, -0x1.a4e76ce8c0e5ep-4},
	{0x1.12358f08ae5bap+0, -0x1.1973c5a611cccp-4},
	{0x1.0953f419900a7p+0, -0x1.252f438e10c1ep-5},
	{0x1p+0, 0},
	{0x1.e608cfd9a47acp-1, 0x1.aa5aa5df25984p-5},
	{0x1.ca4b31f026aap-1, 0x1.c5e53aa362eb4p-4},
	{0x1.b2036576afce6p-1, 0x1.526e57720db08p-3},
	{0x1.9c2d163a1aa2dp-1, 0x1.bc2860d224770p-3},
	{0x1.886e6037841edp-1, 0x1.1058bc8a07ee1p-2},
	{0x1.767dcf5534862p-1, 0x1.4043057b6ee09p-2},
}

// squareRadii sets both numbers of each result to -2 times the logarithm of the first word's number.
func squareRadii(results [][2]float32, pairs []uint64) {
	const rangeStart = 0x3f330000
	for i, words := range pairs[:len(results)] {
		uniform := int32(math.Float32bits(unitFloat(uint32(words))))
		offset := max(uniform, int32(math.Float32bits(smallestUniform))) - rangeStart
		anchor, reduced := &logAnchors[offset>>19&15], math.Float32frombits(uint32(rangeStart+offset&(1<<23-1)))
		r := float64(reduced)*anchor[0] - 1
		series := r + r*r*(-0x1.ffffef20a4123p-2+r*(0x1.5575b0be00b6ap-2-r*0x1.00ea348b88334p-2))
		square := -2 * float32(series+(anchor[1]+float64(offset>>23)*math.Ln2))
		results[i][0], results[i][1] = square, square
	}
}
