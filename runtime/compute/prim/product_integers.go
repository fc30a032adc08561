package prim

import (
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

// Smaller products do not repay converting them.
const minFloatSide, minFloatProducts = 4, 4096

// multiplyInFloats makes a product of integers on the tiles for floats, which are many times as fast, if no sum can be
// so large that it rounds. It reports whether it did.
func multiplyInFloats[T int32 | int64](team parallel.Team, batch Batch, c, a, b Matrix[T]) bool {
	items := batch.count()
	isThin := min(c.Rows, c.Cols, a.Cols) < minFloatSide && max(c.Rows, c.Cols, a.Cols) > maxSmallSide
	if simd.Active() == simd.Go || isThin || items*c.Rows*c.Cols*a.Cols < minFloatProducts {
		return false
	}
	lastA, lastB, lastC := batch.offsets(items - 1)
	c.Data, a.Data, b.Data = c.Data[:lastC+c.span()], a.Data[:lastA+a.span()], b.Data[:lastB+b.span()]
	if len(c.Data) != items*c.Rows*c.Cols { // The gaps belong to others.
		return false
	}
	return throughFloats(team, c.Data, a.Data, b.Data, a.Cols,
		productLike[float32](team, batch, c, a, b), productLike[float64](team, batch, c, a, b))
}

// bilinear fills out with sums of products of left and right.
type bilinear[F tensor.Float] func(out, left, right []F)

func productLike[F tensor.Float, T any](team parallel.Team, batch Batch, c, a, b Matrix[T]) bilinear[F] {
	like := func(m Matrix[T], data []F) Matrix[F] {
		return Matrix[F]{data, m.Rows, m.Cols, m.RowStride, m.ColStride}
	}
	return func(out, left, right []F) {
		Product[F]{C: like(c, out), A: like(a, left), B: like(b, right), Batch: batch}.Run(team)
	}
}

// convolveInFloats is multiplyInFloats for a convolution. T is an integer, and no op has any but int32.
func convolveInFloats[T simd.Factor](team parallel.Team, c *Conv[T]) bool {
	count, depth := c.OutPixels()*c.OutChannels, c.depth()
	if bytesOf[T]() != bytesOf[int32]() || simd.Active() == simd.Go || count*depth < minFloatProducts ||
		c.Packed != nil || !c.isPlain() || c.Then != nil {
		return false
	}
	out, filter := slicex.As[int32](c.Out[:count]), slicex.As[int32](c.Filter[:depth*c.OutChannels])
	return throughFloats(team, out, slicex.As[int32](c.In), filter, depth,
		convolutionOf[float32](team, c.ConvShape), convolutionOf[float64](team, c.ConvShape))
}

func convolutionOf[F tensor.Float](team parallel.Team, shape ConvShape) bilinear[F] {
	return func(out, in, filter []F) { Conv[F]{ConvShape: shape, Out: out, In: in, Filter: filter}.Run(team) }
}

// throughFloats uses the narrower kind in which sums of so many products are exact. It reports whether there is one.
func throughFloats[T int32 | int64](
	team parallel.Team, out, left, right []T, depth int, singles bilinear[float32], doubles bilinear[float64],
) bool {
	switch bound := greatestSize(left) * greatestSize(right) * float64(depth); {
	case bound <= 1<<24:
		runConverted(team, out, left, right, singles)
	case bound < 1<<53:
		runConverted(team, out, left, right, doubles)
	default:
		return false
	}
	return true
}

// greatestSize returns the greatest absolute value, or 1 if that is more.
func greatestSize[T int32 | int64](values []T) float64 {
	loops, extremes := loopsOf(tensor.DTypeOf[T]()), make([]T, 2)
	loops[OpMin].fold(SliceSpan(extremes[:1]), SliceSpan(values))
	loops[OpMax].fold(SliceSpan(extremes[1:]), SliceSpan(values))
	return max(-float64(extremes[0]), float64(extremes[1]), 1)
}

func runConverted[F tensor.Float, T int32 | int64](team parallel.Team, out, left, right []T, run bilinear[F]) {
	scratch := buffer.NewScratch[F](len(out) + len(right) + len(left))
	defer scratch.Free()
	sums, factors := scratch.Data[:len(out)], scratch.Data[len(out):]
	convertSlice(team, factors[:len(right)], right)
	convertSlice(team, factors[len(right):], left)
	run(sums, factors[len(right):], factors[:len(right)])
	if bytesOf[F]() == bytesOf[float32]() {
		convertSlice(team, out, sums)
		return
	}
	team.For(len(out), parallel.Grain(CostScalar), func(start, end int) {
		for i := start; i < end; i++ {
			out[i] = T(int64(sums[i])) // An int32 wraps.
		}
	})
}

func convertSlice[D, T tensor.Real](team parallel.Team, dst []D, src []T) {
	loop := Conversion(tensor.DTypeOf[D](), tensor.DTypeOf[T]())
	team.For(len(dst), parallel.Grain(loop.Cost), func(start, end int) {
		loop.Run(SliceSpan(dst[start:end]), Operands{SliceSpan(src[start:end])})
	})
}
