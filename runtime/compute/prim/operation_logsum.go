package prim

import (
	"math"
	"unsafe"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

// This file adds numbers that are given as their logarithms, in float64.

// logAddExps is the greater operand, plus the softplus of how far the other is below it.
func logAddExps(dst, x, y []float64) {
	room := buffer.NewScratch[float64](3*stagedBlock + 1)
	defer room.Free()
	r, zero := simd.Floats[float64](), room.Data[3*stagedBlock:]
	zero[0] = 0
	for start := 0; start < len(dst); start += stagedBlock {
		end := min(start+stagedBlock, len(dst))
		high, low, gap := room.Data[:end-start], room.Data[stagedBlock:][:end-start], room.Data[2*stagedBlock:][:end-start]
		r.Max(high, simd.Part(x, start, end), simd.Part(y, start, end))
		r.Min(low, simd.Part(x, start, end), simd.Part(y, start, end))
		r.Sub(gap, low, high)
		r.WhereGreater(gap, high, low, gap, zero) // Equal infinities have no gap.
		r.Softplus(gap, gap)
		r.Add(dst[start:end], high, gap)
	}
}

// logSum is the logarithm of a sum, as that of its greatest term and the share that the others add to that term.
type logSum struct{ greatest, others float64 }

func emptyLogSum() logSum { return logSum{greatest: math.Inf(-1)} }

// addEach replaces each term by the total up to it. It needs as many spare elements.
func (s *logSum) addEach(terms, spare []float64) {
	r, shares, before := simd.Floats[float64](), spare[:len(terms)], s.greatest
	greatest := before
	for i, term := range terms {
		shares[i] = 0
		if term != greatest {
			shares[i] = -math.Abs(term - greatest)
		}
		if term > greatest || term != term {
			greatest = term
		}
		terms[i] = greatest
	}
	r.Exp(shares, shares)
	others := s.others
	for i, share := range shares {
		if terms[i] > before {
			others, before = (others+1)*share, terms[i]
		} else {
			others += share
		}
		shares[i] = others
	}
	r.Log1p(shares, shares)
	r.Add(terms, terms, shares)
	*s = logSum{greatest, others}
}

// eachLogSum gives visit the running totals of count elements that lie stride bytes apart, some at a time.
func eachLogSum[T tensor.Float](src unsafe.Pointer, count, stride int, visit func(start int, totals []float64)) {
	room, sum := buffer.NewScratch[float64](2*stagedBlock), emptyLogSum()
	defer room.Free()
	for start := 0; start < count; start += stagedBlock {
		terms := room.Data[:min(stagedBlock, count-start)]
		for i := range terms {
			terms[i] = float64(*(*T)(unsafe.Add(src, (start+i)*stride)))
		}
		sum.addEach(terms, room.Data[stagedBlock:])
		visit(start, terms)
	}
}

func runningLogSumExps[T tensor.Float](dst, src unsafe.Pointer, count, stride int) {
	eachLogSum[T](src, count, stride, func(start int, totals []float64) {
		for i, total := range totals {
			*(*T)(unsafe.Add(dst, (start+i)*stride)) = T(total)
		}
	})
}

func logSumExp[T tensor.Float](x []T) T {
	total := math.Inf(-1)
	eachLogSum[T](SliceSpan(x).Data, len(x), bytesOf[T](), func(_ int, totals []float64) { total = totals[len(totals)-1] })
	return T(total)
}
