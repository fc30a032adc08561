package simd

import (
	"math"

	"libtfgo/internal/slicex"
)

// The routines take rows of width elements. Strides count four bytes.
var (
	measurers  [numLevels]func(dst *Range, x *float32, stride, ranges, width, together int)
	quantizers [numLevels][numOperands]func(dst, x *float32, dstStride, stride, rows, width int, factors *RowFactor)
)

// MeasureRows fills dst with the range of as many rows of x, which lie stride apart and are not empty.
func MeasureRows(dst []Range, x []float32, stride, width int) { measure(dst, x, stride, width, 1) }

// Measure returns the range of some rows together.
func Measure(x []float32, stride, rows, width int) Range {
	var whole [1]Range
	measure(whole[:], x, stride, width, rows)
	return whole[0]
}

func measure(dst []Range, x []float32, stride, width, together int) {
	_ = x[(len(dst)*together-1)*stride+width-1]
	if routine := measurers[active]; routine != nil {
		routine(&dst[0], &x[0], stride, len(dst), width, together)
		return
	}
	clear(dst)
	for row := range len(dst) * together {
		r := &dst[row/together]
		for _, value := range x[row*stride:][:width] {
			*r = r.Join(Range{value, value, float32(math.Abs(float64(value)))})
		}
	}
}

// Join returns the range of the elements of both.
func (r Range) Join(other Range) Range {
	return Range{min(r.Least, other.Least), max(r.Greatest, other.Greatest), r.Total + other.Total}
}

// Words returns how many words hold that many elements.
func (o Operand) Words(elements int) int { return (elements + o.PerWord() - 1) / o.PerWord() }

// Quantize fills a row of words for each factor, from a row of x that is not empty. The last word is filled up as if x
// had zeros there. An integer is the one nearest to x*Scale + Offset, which must fit. BFloat16 ignores the factors.
func (o Operand) Quantize(dst, x []float32, dstStride, stride, width int, factors []RowFactor) {
	rows, words := len(factors), o.Words(width)
	_, _ = dst[(rows-1)*dstStride+words-1], x[(rows-1)*stride+width-1]
	if routine := quantizers[active][o]; routine != nil {
		routine(&dst[0], &x[0], dstStride, stride, rows, width, &factors[0])
		return
	}
	if o == BFloat16 && stride == width && 2*dstStride == width {
		rows, width, words = 1, rows*width, rows*words
	}
	for row := range rows {
		o.quantizeRow(dst[row*dstStride:][:words], x[row*stride:][:width], factors[row])
	}
}

func (o Operand) quantizeRow(words, x []float32, factor RowFactor) {
	if o == BFloat16 {
		words[len(words)-1] = 0
		Slices().ToBFloat(slicex.As[uint16](words)[:len(x)], x)
		return
	}
	for i := range len(words) * o.PerWord() {
		value := factor.Offset
		if i < len(x) {
			value = fusedProduct(x[i], factor.Scale, value)
		}
		nearest := int32(math.RoundToEven(float64(value)))
		if o == Int16 {
			slicex.As[int16](words)[i] = int16(nearest)
		} else {
			slicex.As[int8](words)[i] = int8(nearest)
		}
	}
}
