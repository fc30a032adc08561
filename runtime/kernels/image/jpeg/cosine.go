package jpeg

import "math"

// inverse turns a block into size by size samples, with a row every stride.
type inverse func(dst []byte, stride int, b *block)

func clamp(level int32) byte {
	if uint32(level) > 0xff {
		return ^byte(level >> 31)
	}
	return byte(level)
}

// fastInverse is the transform of Arai, Agui and Nakajima, which leaves most of its products to the quantization
// table. It is TensorFlow's default.
func fastInverse(steps *[64]uint16) inverse {
	scale := func(k int) float64 {
		if k == 0 {
			return 1
		}
		return math.Sqrt2 * math.Cos(float64(k)*math.Pi/16)
	}
	var factors [64]int32
	for i, step := range steps {
		factors[i] = (int32(step)*int32(math.Round(scale(i/8)*scale(i%8)*(1<<14))) + 1<<11) >> 12
	}
	return func(dst []byte, stride int, b *block) {
		var work [8][8]int32
		for x := range 8 {
			at := func(y int) int32 { return int32(b[8*y+x]) * factors[8*y+x] }
			if b[8+x]|b[16+x]|b[24+x]|b[32+x]|b[40+x]|b[48+x]|b[56+x] == 0 {
				level := at(0)
				work[0][x], work[1][x], work[2][x], work[3][x] = level, level, level, level
				work[4][x], work[5][x], work[6][x], work[7][x] = level, level, level, level
				continue
			}
			e0, e1, e2, e3 := fastEven(at(0), at(2), at(4), at(6))
			o0, o1, o2, o3 := fastOdd(at(1), at(3), at(5), at(7))
			work[0][x], work[1][x], work[2][x], work[3][x] = e0+o0, e1+o1, e2+o2, e3+o3
			work[4][x], work[5][x], work[6][x], work[7][x] = e3-o3, e2-o2, e1-o1, e0-o0
		}
		for y := range work {
			w, row := &work[y], (*[8]byte)(dst[y*stride:])
			e0, e1, e2, e3 := fastEven(w[0]+128<<5, w[2], w[4], w[6])
			o0, o1, o2, o3 := fastOdd(w[1], w[3], w[5], w[7])
			row[0], row[1], row[2], row[3] = clamp((e0+o0)>>5), clamp((e1+o1)>>5), clamp((e2+o2)>>5), clamp((e3+o3)>>5)
			row[4], row[5], row[6], row[7] = clamp((e3-o3)>>5), clamp((e2-o2)>>5), clamp((e1-o1)>>5), clamp((e0-o0)>>5)
		}
	}
}

// fastEven and fastOdd give the shares of the even and the odd frequencies in the first four samples.
func fastEven(f0, f2, f4, f6 int32) (_, _, _, _ int32) {
	outer := f2 + f6
	inner := (f2-f6)*362>>8 - outer
	return f0 + f4 + outer, f0 - f4 + inner, f0 - f4 - inner, f0 + f4 - outer
}

func fastOdd(f1, f3, f5, f7 int32) (first, second, third, _ int32) {
	shared := (f5 - f3 + f1 - f7) * 473 >> 8
	first = f1 + f3 + f5 + f7
	second = (f3-f5)*669>>8 + shared - first
	third = (f1+f7-f3-f5)*362>>8 - second
	return first, second, third, shared - (f1-f7)*277>>8 - third
}

// basis is a cosine transform in fixed point: the weight of each frequency in each of the first half of the samples.
// In the second half, the odd frequencies change sign.
type basis struct {
	bits    int
	weights [][8]int
}

// bases holds a basis for each number of samples along a block: 8 for the accurate transform, and fewer to shrink.
var bases = [...]basis{
	1: {13, [][8]int{{8192}}},
	2: {15, [][8]int{{32768, 29692, 0, -10426, 0, 6967, 0, -5906}}},
	4: {14, [][8]int{
		{16384, 20995, 15137, 7373, 0, -4926, -6270, -4176},
		{16384, 8697, -15137, -17799, 0, 11893, 6270, -1730},
	}},
	8: {13, [][8]int{
		{8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260},
		{8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436},
		{8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633},
		{8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363},
	}},
}

// extraBits is the precision that is kept between the two passes of a transform.
const extraBits = 2

// samples transforms the frequencies f into size samples, and stores them in column at of dst.
func (t basis) samples(dst *[8][8]int, at, size int, f *[8]int, shift int) {
	for i := range t.weights {
		w := &t.weights[i]
		even := f[0]*w[0] + f[2]*w[2] + f[4]*w[4] + f[6]*w[6] + 1<<((shift-1)&63)
		odd := f[1]*w[1] + f[3]*w[3] + f[5]*w[5] + f[7]*w[7]
		dst[i][at], dst[size-1-i][at] = (even+odd)>>(shift&63), (even-odd)>>(shift&63)
	}
}

func accurateInverse(steps *[64]uint16, size int) inverse {
	t := bases[size]
	return func(dst []byte, stride int, b *block) {
		var rows, columns [8][8]int
		for x := range 8 {
			var column [8]int
			for y := range column {
				column[y] = int(b[8*y+x]) * int(steps[8*y+x])
			}
			t.samples(&rows, x, size, &column, t.bits-extraBits)
		}
		for y := range size {
			t.samples(&columns, y, size, &rows[y], t.bits+extraBits+3)
			for x := range size {
				dst[y*stride+x] = clamp(int32(columns[x][y] + 128))
			}
		}
	}
}

// forwardPass transforms each row of src into a column of dst, with the weights of the accurate basis.
func forwardPass(dst, src *block, shift int) {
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

// reciprocalsOf returns what divides by each step, and by the 8 that the transform leaves, in 32-bit fixed point.
// They are rounded up, so that halves round away from zero.
func reciprocalsOf(steps *[64]uint16) *[64]int64 {
	var reciprocals [64]int64
	for i, step := range steps {
		reciprocals[i] = 1<<32/(8*int64(step)) + 1
	}
	return &reciprocals
}

// forward replaces the samples in b, which are centred on zero, with their quantized coefficients.
func forward(b *block, reciprocals *[64]int64) {
	var turned block
	forwardPass(&turned, b, bases[8].bits-extraBits)
	forwardPass(b, &turned, bases[8].bits+extraBits)
	for i := range b {
		b[i] = int16((int64(b[i])*reciprocals[i] + 1<<31) >> 32)
	}
}
