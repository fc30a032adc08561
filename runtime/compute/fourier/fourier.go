// Package fourier computes discrete Fourier transforms of any length over the last axes of row-major arrays. Each line
// is computed in float64. Running out of memory and cancellation are thrown (see status.Throw).
package fourier

import (
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

// CostPerPoint is a rough cost of a transform for each point, as parallel.Grain counts it.
const CostPerPoint = 16

// Complex transforms the last axes of src, which has the given shape, into dst, which may be src. The inverse transform
// divides by the lengths.
func Complex[C tensor.Complex](team parallel.Team, dst, src []C, shape tensor.Shape, axes int, inverse bool) {
	for axis := len(shape) - 1; axis >= len(shape)-axes && len(src) > 0; axis-- {
		alongComplexAxis(team, dst, src, shape[axis], shape[axis+1:].Count(), inverse)
		src = dst
	}
}

// Real transforms the last axes of src, which has the given shape. Where the last has n samples, dst has n/2+1
// frequencies. No size may be zero, and R and C have the same precision.
func Real[R tensor.Float, C tensor.Complex](team parallel.Team, dst []C, src []R, shape tensor.Shape, axes int) {
	last := len(shape) - 1
	rowsToSpectra(team, slicex.As[R](dst), src, shape[last])
	for axis := len(shape) - axes; axis < last; axis++ {
		alongComplexAxis(team, dst, dst, shape[axis], shape[axis+1:last].Count()*(shape[last]/2+1), false)
	}
}

// InverseReal undoes Real. The shape is that of dst.
func InverseReal[R tensor.Float, C tensor.Complex](team parallel.Team, dst []R, src []C, shape tensor.Shape, axes int) {
	last := len(shape) - 1
	if axes > 1 {
		partial := buffer.NewScratch[C](len(src))
		defer partial.Free()
		for axis := len(shape) - axes; axis < last; axis++ {
			alongComplexAxis(team, partial.Data, src, shape[axis], shape[axis+1:last].Count()*(shape[last]/2+1), true)
			src = partial.Data
		}
	}
	rowsToSamples(team, dst, slicex.As[R](src), shape[last])
}

func alongComplexAxis[C tensor.Complex](team parallel.Team, dst, src []C, n, step int, inverse bool) {
	if tensor.DTypeOf[C]() == tensor.Complex64 {
		alongAxis(team, slicex.As[float32](dst), slicex.As[float32](src), n, step, inverse)
	} else {
		alongAxis(team, slicex.As[float64](dst), slicex.As[float64](src), n, step, inverse)
	}
}

// alongAxis transforms each line of n points that lie step apart. A point is two parts. Dst may be src.
func alongAxis[T tensor.Float](team parallel.Team, dst, src []T, n, step int, inverse bool) {
	groups, lines, lying := len(src)/(2*n*step), step, layout{point: step, line: 1}
	if step == 1 {
		groups, lines, lying = 1, groups, layout{point: 1, line: n}
	}
	transform(team, planFor(n, lines), groups, lines, side[T]{dst, lying}, side[T]{src, lying}, inverse)
}

// layout has the distances, in complex numbers, to the next point of a line and to the next line. One of them is 1.
type layout struct{ point, line int }

// side is the input or the output of a transform.
type side[T tensor.Float] struct {
	parts []T
	layout
}

// transform does groups of so many lines each. The groups follow one another.
func transform[T tensor.Float](team parallel.Team, p *plan, groups, lines int, dst, src side[T], inverse bool) {
	p.eachBundle(team, groups, lines, func(b *bundle, group, line int) {
		from := src.parts[2*(group*lines*p.n+line*src.line):]
		if src.point == 1 {
			readRows(b, 1, from, 2*src.line, 2*p.n)
		} else {
			simd.Unzip(p.Walks, b.first(p.n), from, 2*src.point, b.count)
		}
		if inverse { // Between two conjugations, the forward transform is the inverse.
			b.conjugate(p.n, 1)
		}
		b.forward()
		if inverse {
			b.conjugate(p.n, 1/float64(p.n))
		}
		to := dst.parts[2*(group*lines*p.n+line*dst.line):]
		if dst.point == 1 {
			writeRows(b, 1, to, 2*dst.line, 2*p.n)
		} else {
			simd.Zip(p.Walks, to, 2*dst.point, b.first(p.n), b.count)
		}
	})
}
