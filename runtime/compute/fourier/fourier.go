// Package fourier computes discrete Fourier transforms of any length over the last axes of row-major arrays. Each line
// is computed in float64. Running out of memory and cancellation are thrown (see status.Throw).
package fourier

import (
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
)

// CostPerPoint is a rough cost of a transform for each point, as parallel.Grain counts it.
const CostPerPoint = 64

// Complex transforms the last axes of src, which has the given shape, into dst, which may be src. The inverse transform
// divides by the lengths.
func Complex[C tensor.Complex](team parallel.Team, dst, src []C, shape tensor.Shape, axes int, inverse bool) {
	for axis := len(shape) - 1; axis >= len(shape)-axes && len(src) > 0; axis-- {
		alongAxis(team, dst, src, shape[axis], shape[axis+1:].Count(), inverse)
		src = dst
	}
}

// Real transforms the last axes of src, which has the given shape. Where the last has n samples, dst has n/2+1
// frequencies. No size may be zero.
func Real[R tensor.Float, C tensor.Complex](team parallel.Team, dst []C, src []R, shape tensor.Shape, axes int) {
	last := len(shape) - 1
	rowsToSpectra(team, dst, src, shape[last], shape[last])
	for axis := len(shape) - axes; axis < last; axis++ {
		alongAxis(team, dst, dst, shape[axis], shape[axis+1:last].Count()*(shape[last]/2+1), false)
	}
}

// InverseReal undoes Real. The shape is that of dst.
func InverseReal[R tensor.Float, C tensor.Complex](team parallel.Team, dst []R, src []C, shape tensor.Shape, axes int) {
	last := len(shape) - 1
	if axes > 1 {
		partial := buffer.NewScratch[C](len(src))
		defer partial.Free()
		for axis := len(shape) - axes; axis < last; axis++ {
			alongAxis(team, partial.Data, src, shape[axis], shape[axis+1:last].Count()*(shape[last]/2+1), true)
			src = partial.Data
		}
	}
	rowsToSamples(team, dst, src, shape[last], shape[last]/2+1)
}

// alongAxis transforms each line of n points that lie step apart. Dst may be src.
func alongAxis[C tensor.Complex](team parallel.Team, dst, src []C, n, step int, inverse bool) {
	team.For(len(src)/n, parallel.Grain(CostPerPoint*n), func(start, end int) {
		withPlan(n, func(p *plan) {
			for line := start; line < end; line++ {
				first := line/step*n*step + line%step
				for k := range p.line {
					p.line[k] = complex128(src[first+k*step])
				}
				p.forward()
				if inverse { // The inverse is the forward transform, reversed and scaled.
					slices.Reverse(p.line[1:])
					scale := 1 / float64(n)
					for k, value := range p.line {
						p.line[k] = complex(real(value)*scale, imag(value)*scale)
					}
				}
				for k, value := range p.line {
					dst[first+k*step] = C(value)
				}
			}
		})
	})
}

// rowsToSpectra transforms the first n samples of each row of src, which has a row every stride elements.
func rowsToSpectra[R tensor.Float, C tensor.Complex](team parallel.Team, dst []C, src []R, n, stride int) {
	team.For(len(src)/stride, parallel.Grain(CostPerPoint*n), func(start, end int) {
		withPlan(n, func(p *plan) {
			for row := start; row < end; row++ {
				for k, sample := range src[row*stride:][:n] {
					p.samples[k] = float64(sample)
				}
				p.forwardReal()
				spectrum := dst[row*(n/2+1):]
				for k, value := range p.half() {
					spectrum[k] = C(value)
				}
			}
		})
	})
}

// rowsToSamples undoes rowsToSpectra. Here the spectra lie stride elements apart.
func rowsToSamples[R tensor.Float, C tensor.Complex](team parallel.Team, dst []R, src []C, n, stride int) {
	team.For(len(src)/stride, parallel.Grain(CostPerPoint*n), func(start, end int) {
		withPlan(n, func(p *plan) {
			for row := start; row < end; row++ {
				for k, value := range src[row*stride:][:n/2+1] {
					p.line[k] = complex128(value)
				}
				p.inverseReal()
				samples, scale := dst[row*n:], 1/float64(n)
				for k, sample := range p.samples {
					samples[k] = R(sample * scale)
				}
			}
		})
	})
}
