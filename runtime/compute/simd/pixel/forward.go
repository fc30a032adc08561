package pixel

import "math"

// Forward turns samples into quantized blocks.
type Forward struct {
	// reciprocals divide by each step, and by the 8 that the transform leaves. They are a little too large, so that
	// halves round away from zero.
	reciprocals [64]float32
	// weights is the accurate basis, transposed.
	weights [8][4]int16
}

// NewForward returns the transform for a quantization table, whose steps are from 1 to 255.
func NewForward(steps *[64]uint16) *Forward {
	t := new(Forward)
	for i, step := range steps {
		t.reciprocals[i] = float32((1 + 0x1p-20) / (8 * float64(step)))
	}
	for i, row := range bases[8].weights {
		for k, weight := range row {
			t.weights[k][i] = int16(weight)
		}
	}
	return t
}

// Run fills the blocks from 8 rows of samples, one every stride.
func (t *Forward) Run(blocks []Block, src []byte, stride int) {
	src = src[:7*stride+8*len(blocks)]
	if fast := assembly(); fast != nil {
		fast.forward(&blocks[0], len(blocks), &src[0], stride, &t.reciprocals, &t.weights)
		return
	}
	var turned Block
	for i := range blocks {
		b := &blocks[i]
		for y := range 8 {
			for x, level := range src[y*stride+8*i:][:8] {
				b[8*y+x] = int16(level) - 128
			}
		}
		forwardPass(&turned, b, bases[8].bits-extraBits)
		forwardPass(b, &turned, bases[8].bits+extraBits)
		for k := range b {
			b[k] = int16(math.Round(float64(float32(b[k]) * t.reciprocals[k])))
		}
	}
}

// forwardPass transforms each row of src into a column of dst, with the weights of the accurate basis.
func forwardPass(dst, src *Block, shift int32) {
	rounding := int32(1) << (shift - 1)
	for i := range 8 {
		s := (*[8]int16)(src[8*i:])
		put := func(k int, sum int32) { dst[8*k+i] = int16((sum + rounding) >> (shift & 31)) }
		e0, e1, e2, e3 := int32(s[0]+s[7]), int32(s[1]+s[6]), int32(s[2]+s[5]), int32(s[3]+s[4])
		o0, o1, o2, o3 := int32(s[0]-s[7]), int32(s[1]-s[6]), int32(s[2]-s[5]), int32(s[3]-s[4])
		put(0, 8192*(e0+e1+e2+e3))
		put(1, 11363*o0+9633*o1+6437*o2+2260*o3)
		put(2, 10703*(e0-e3)+4433*(e1-e2))
		put(3, 9633*o0-2259*o1-11362*o2-6436*o3)
		put(4, 8192*(e0-e1-e2+e3))
		put(5, 6437*o0-11362*o1+2261*o2+9633*o3)
		put(6, 4433*(e0-e3)-10704*(e1-e2))
		put(7, 2260*o0-6436*o1+9633*o2-11363*o3)
	}
}

// Zigzag lists the places of a block's coefficients in the order of a file. A run can reach beyond the last.
var Zigzag = [128]byte{
	0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4, 5,
	12, 19, 26, 33, 40, 48, 41, 34, 27, 20, 13, 6, 7, 14, 21, 28,
	35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51,
	58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63,
	63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63,
	63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63,
	63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63,
	63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63, 63,
}

// Present returns a bit for each coefficient that is not zero, in zigzag order from the lowest bit.
func Present(b *Block) (present uint64) {
	if fast := assembly(); fast != nil {
		return fast.present(b)
	}
	for k, at := range Zigzag[:len(b)] {
		present |= uint64(min(uint16(b[at&63]), 1)) << (k & 63)
	}
	return present
}
