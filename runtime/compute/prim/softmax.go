package prim

import (
	"math"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

// Softmax fills dst, which may be src, with the softmax of each row of the last axis. The dtype is any float.
func Softmax(team parallel.Team, dst, src *tensor.Tensor) { softmax(team, dst, src, false) }

// LogSoftmax is the logarithm of Softmax.
func LogSoftmax(team parallel.Team, dst, src *tensor.Tensor) { softmax(team, dst, src, true) }

func softmax(team parallel.Team, dst, src *tensor.Tensor, logarithm bool) {
	switch dtype := src.DType(); {
	case src.Count() == 0:
	case dtype == tensor.Float32:
		softmaxRows[float32](team, dst, src, logarithm)
	case dtype == tensor.Float64:
		softmaxRows[float64](team, dst, src, logarithm)
	default:
		inWider(team, tensor.Float32, dst, src, func(dst, src *tensor.Tensor) { softmax(team, dst, src, logarithm) })
	}
}

// shortSoftmax is the length up to which many rows share each call of a vector routine.
const shortSoftmax = 24

func softmaxShortRows[T tensor.Float](team parallel.Team, dst, src *tensor.Tensor, logarithm bool) {
	r, length := simd.Floats[T](), src.Dim(-1)
	perBlock := stagedBlock / length
	team.For(src.Count()/length, parallel.Grain(2*length*CostScalar), func(start, end int) {
		scratch := buffer.NewScratch[T](stagedBlock + perBlock)
		defer scratch.Free()
		for ; start < end; start += perBlock {
			sums := scratch.Data[stagedBlock:][:min(perBlock, end-start)]
			to, powers := tensor.Data[T](dst)[start*length:][:len(sums)*length], scratch.Data[:len(sums)*length]
			subtractGreatest(to, tensor.Data[T](src)[start*length:], length)
			r.Exp(powers, to)
			for row := range sums {
				sums[row] = simd.PlainTotal(powers[row*length:][:length])
			}
			combine, from, spread := r.Div, powers, to
			if logarithm {
				r.Log(sums, sums)
				combine, from, spread = r.Sub, to, powers
			}
			for row, sum := range sums {
				for i := range spread[row*length:][:length] {
					spread[row*length+i] = sum
				}
			}
			combine(to, from, spread)
		}
	})
}

func subtractGreatest[T tensor.Float](dst, src []T, length int) {
	for at := 0; at < len(dst); at += length {
		to, from := dst[at:][:length], src[at:][:length]
		greatest := from[0]
		for _, x := range from[1:] {
			greatest = max(greatest, x)
		}
		for i, x := range from {
			to[i] = x - greatest
		}
	}
}

// softmaxPiece is how many exponentials are summed in their own dtype.
const softmaxPiece = 2048

func softmaxRows[T tensor.Float](team parallel.Team, dst, src *tensor.Tensor, logarithm bool) {
	const rowOverhead = 256
	length := src.Dim(-1)
	rows, grain := src.Count()/length, parallel.Grain(length*CostScalar+rowOverhead)
	if rows <= grain { // Without the closure, which is allocated.
		softmaxSlices(tensor.Data[T](dst), tensor.Data[T](src), length, logarithm)
		return
	}
	if length <= shortSoftmax {
		softmaxShortRows[T](team, dst, src, logarithm)
		return
	}
	team.For(rows, grain, func(start, end int) {
		softmaxSlices(tensor.Data[T](dst)[start*length:end*length],
			tensor.Data[T](src)[start*length:end*length], length, logarithm)
	})
}

// softmaxSlices is Softmax or LogSoftmax for rows of the given length, on the calling thread.
func softmaxSlices[T tensor.Float](dst, src []T, length int, logarithm bool) {
	r, scratch := simd.Floats[T](), buffer.NewScratch[T](min(length, softmaxPiece)+1)
	defer scratch.Free()
	scalar, spare := scratch.Data[len(scratch.Data)-1:], scratch.Data
	for start := 0; start < len(src); start += length {
		to, from := dst[start:][:length], src[start:][:length]
		scalar[0] = r.Greatest(from)
		sum := 0.0
		for at := 0; at < length; at += softmaxPiece {
			powers := to[at:min(at+softmaxPiece, length)]
			if logarithm {
				powers = spare[:len(powers)]
			}
			sum += float64(r.ExpSum(powers, from[at:][:len(powers)], scalar))
		}
		if logarithm {
			r.Sub(to, from, scalar)
			scalar[0] = T(math.Log(sum))
			r.Sub(to, to, scalar)
		} else {
			scalar[0] = T(1 / sum)
			r.Mul(to, to, scalar)
		}
	}
}
