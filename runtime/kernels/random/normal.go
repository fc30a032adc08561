package random

import "math"

// smallestUniform keeps the logarithm of the Box-Muller transform finite.
const smallestUniform = 1e-7

func normalFloats(first, second uint32) (_, _ float32) {
	radius := float32(math.Sqrt(float64(-2 * log32(max(unitFloat(first), smallestUniform)))))
	sin, cos := sincos32(float32(2 * math.Pi * float64(unitFloat(second))))
	return sin * radius, cos * radius
}

// normalDoubles may differ from TensorFlow in the last bits, as Go's functions do from C's.
func normalDoubles(words block) [2]float64 {
	radius := math.Sqrt(-2 * math.Log(max(unitDouble(words[0], words[1]), smallestUniform)))
	sin, cos := math.Sincos(2 * math.Pi * unitDouble(words[2], words[3]))
	return [2]float64{sin * radius, cos * radius}
}

// The C library's logf and sincosf are not correctly rounded. To give TensorFlow's very numbers, the functions below
// use the same constants, which are those of Arm's Optimized Routines.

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

// log32 takes a positive, normal number.
func log32(x float32) float32 {
	const rangeStart = 0x3f330000
	offset := int32(math.Float32bits(x) - rangeStart)
	anchor, reduced := &logAnchors[offset>>19&15], math.Float32frombits(uint32(rangeStart+offset&(1<<23-1)))
	r := float64(reduced)*anchor[0] - 1
	series := r + r*r*(-0x1.ffffef20a4123p-2+r*(0x1.5575b0be00b6ap-2-r*0x1.00ea348b88334p-2))
	return float32(series + (anchor[1] + float64(offset>>23)*math.Ln2))
}

// sincos32 takes an angle within the first turn.
func sincos32(angle float32) (sin, cos float32) {
	quarters := int(float64(angle)*(2/math.Pi) + 0.5)
	x := float64(angle) - float64(quarters)*(math.Pi/2)
	square := x * x
	sin = float32(x + x*square*(-0x1.555545995a603p-3+square*(0x1.1107605230bc4p-7-square*0x1.994eb3774cf24p-13)))
	higher := 0x1.55553e1068f19p-5 + square*(-0x1.6c087e89a359dp-10+square*0x1.99343027bf8c3p-16)
	cos = float32(1 + square*(-0x1.ffffffd0c621cp-2+square*higher))
	turned := [...]float32{sin, cos, -sin, -cos}
	return turned[quarters&3], turned[(quarters+1)&3]
}
