package prim

import (
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

// multiplyInFloats makes a product of integers on the tiles for floats, which are many times as fast, if no sum can be
// so large that it rounds. It reports whether it did.
func multiplyInFloats[T int32 | int64](team parallel.Team, batch Batch, c, a, b Matrix[T]) bool {
	const minSide, minProducts = 4, 4096 // Less does not repay the conversions.
	items := batch.count()
	isThin := min(c.Rows, c.Cols, a.Cols) < minSide && max(c.Rows, c.Cols, a.Cols) > maxSmallSide
	if simd.Active() == simd.Go || isThin || items*c.Rows*c.Cols*a.Cols < minProducts {
		return false
	}
	lastA, lastB, lastC := batch.offsets(items - 1)
	c.Data, a.Data, b.Data = c.Data[:lastC+c.span()], a.Data[:lastA+a.span()], b.Data[:lastB+b.span()]
	if len(c.Data) != items*c.Rows*c.Cols { // The gaps belong to others.
		return false
	}
	switch bound := greatestSize(a.Data) * greatestSize(b.Data) * float64(a.Cols); {
	case bound <= 1<<24:
		multiplyConverted[float32](team, batch, c, a, b)
	case bound < 1<<53:
		multiplyConverted[float64](team, batch, c, a, b)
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

func multiplyConverted[F tensor.Float, T int32 | int64](team parallel.Team, batch Batch, c, a, b Matrix[T]) {
	scratch := buffer.NewScratch[F](len(a.Data) + len(b.Data) + len(c.Data))
	defer scratch.Free()
	inFloats := func(m Matrix[T], offset int) Matrix[F] {
		return Matrix[F]{scratch.Data[offset:][:len(m.Data)], m.Rows, m.Cols, m.RowStride, m.ColStride}
	}
	out, right, left := inFloats(c, 0), inFloats(b, len(c.Data)), inFloats(a, len(c.Data)+len(b.Data))
	convertSlice(team, left.Data, a.Data)
	convertSlice(team, right.Data, b.Data)
	Product[F]{C: out, A: left, B: right, Batch: batch}.Run(team)
	if bytesOf[F]() == bytesOf[float32]() {
		convertSlice(team, c.Data, out.Data)
		return
	}
	team.For(len(c.Data), parallel.Grain(CostScalar), func(start, end int) {
		for i := start; i < end; i++ {
			c.Data[i] = T(int64(out.Data[i])) // An int32 wraps.
		}
	})
}

func convertSlice[D, T tensor.Real](team parallel.Team, dst []D, src []T) {
	loop := Conversion(tensor.DTypeOf[D](), tensor.DTypeOf[T]())
	team.For(len(dst), parallel.Grain(loop.Cost), func(start, end int) {
		loop.Run(SliceSpan(dst[start:end]), Operands{SliceSpan(src[start:end])})
	})
}
