package pixel

import "math"

// Block holds the coefficients of 8 by 8 samples, row by row.
type Block = [64]int16

// Inverse turns blocks into samples.
type Inverse struct {
	size    int
	isFast  bool
	factors [64]int32
}

// NewInverse returns the transform for a quantization table. A block gives size by size samples: 1, 2, 4 or 8. At full
// size, and unless accurate is set, it is that of Arai, Agui and Nakajima, which leaves most products to the table.
func NewInverse(steps *[64]uint16, size int, accurate bool) *Inverse {
	t := &Inverse{size: size, isFast: size == 8 && !accurate}
	scales := [8]float64{1}
	for k := 1; k < len(scales); k++ {
		scales[k] = math.Sqrt2 * math.Cos(float64(k)*math.Pi/16)
	}
	for i, step := range steps {
		t.factors[i] = int32(step)
		if t.isFast {
			t.factors[i] = (int32(step)*int32(math.Round(scales[i/8]*scales[i%8]*(1<<14))) + 1<<11) >> 12
		}
	}
	return t
}

// Run puts the samples of the blocks side by side in dst, which has a row every stride. Each row must have room for 8
// samples from the start of the last block, and those beyond the block are undefined.
func (t *Inverse) Run(dst []byte, stride int, blocks []Block) {
	dst = dst[:(t.size-1)*stride+(len(blocks)-1)*t.size+8]
	basis := &bases[t.size]
	first, second := basis.bits-extraBits, basis.bits+extraBits+3
	passes := [2][2]int32{{1 << (first - 1), first}, {1<<(second-1) + 128<<second, second}}
	switch fast := assembly(); {
	case fast != nil && t.isFast:
		fast.inverseFast(&dst[0], stride, &blocks[0], len(blocks), &t.factors)
	case fast != nil:
		fast.inverse[t.size](&dst[0], stride, &blocks[0], len(blocks), &t.factors, &basis.weights[0], &passes)
	case t.isFast:
		for i := range blocks {
			inverseFast(dst[8*i:], stride, &blocks[i], &t.factors)
		}
	default:
		for i := range blocks {
			t.accurate(dst[t.size*i:], stride, &blocks[i], &passes)
		}
	}
}

func inverseFast(dst []byte, stride int, b *Block, factors *[64]int32) {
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
	bits    int32
	weights [][8]int32
}

// bases holds a basis for each number of samples along a block: 8 for the accurate transform, and fewer to shrink.
var bases = [...]basis{
	1: {13, [][8]int32{{8192}}},
	2: {15, [][8]int32{{32768, 29692, 0, -10426, 0, 6967, 0, -5906}}},
	4: {14, [][8]int32{
		{16384, 20995, 15137, 7373, 0, -4926, -6270, -4176},
		{16384, 8697, -15137, -17799, 0, 11893, 6270, -1730},
	}},
	8: {13, [][8]int32{
		{8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260},
		{8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436},
		{8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633},
		{8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363},
	}},
}

// extraBits is the precision that is kept between the two passes of a transform.
const extraBits = 2

// samples transforms the frequencies f into samples, and stores them in column at of dst. A pass is what to add to
// each sum, and how far to shift it.
func (t *Inverse) samples(dst *[8][8]int32, at int, f *[8]int32, pass [2]int32) {
	for i := range bases[t.size].weights {
		w, shift := &bases[t.size].weights[i], pass[1]&31
		even := f[0]*w[0] + f[2]*w[2] + f[4]*w[4] + f[6]*w[6] + pass[0]
		odd := f[1]*w[1] + f[3]*w[3] + f[5]*w[5] + f[7]*w[7]
		dst[i][at], dst[t.size-1-i][at] = (even+odd)>>shift, (even-odd)>>shift
	}
}

func (t *Inverse) accurate(dst []byte, stride int, b *Block, passes *[2][2]int32) {
	var rows, columns [8][8]int32
	for x := range 8 {
		var column [8]int32
		for y := range column {
			column[y] = int32(b[8*y+x]) * t.factors[8*y+x]
		}
		t.samples(&rows, x, &column, passes[0])
	}
	for y := range t.size {
		t.samples(&columns, y, &rows[y], passes[1])
		for x := range t.size {
			dst[y*stride+x] = clamp(columns[x][y])
		}
	}
}
