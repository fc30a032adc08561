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

// softmaxShortRows transposes a block, so that each call works on one column of all its rows.
func softmaxShortRows[T tensor.Float](team parallel.Team, dst, src *tensor.Tensor, logarithm bool) {
	const perBlock = 144
	r, length := simd.Floats[T](), src.Dim(-1)
	team.For(src.Count()/length, parallel.Grain(2*length*CostScalar), func(start, end int) {
		scratch := buffer.NewScratch[T]((length + 3) * perBlock)
		defer scratch.Free()
		for ; start < end; start += perBlock {
			rows := min(perBlock, end-start)
			column := func(j int) []T { return scratch.Data[j*perBlock:][:rows] }
			greatest, sums, powers := column(length), column(length+1), column(length+2)
			gatherRows(scratch.Data, perBlock, MatrixOf(tensor.Data[T](src)[start*length:], rows, length).T())
			copy(greatest, column(0))
			for j := 1; j < length; j++ {
				r.Max(greatest, greatest, column(j))
			}
			clear(sums)
			for j := range length {
				if logarithm {
					r.Share(powers, column(j), greatest)
					r.Sub(column(j), column(j), greatest)
				} else {
					powers = column(j)
					r.Share(powers, powers, greatest)
				}
				r.Add(sums, sums, powers)
			}
			finish := r.Mul
			if logarithm {
				r.Log(sums, sums)
				finish = r.Sub
			} else {
				r.Reciprocal(sums, sums)
			}
			for j := range length {
				finish(column(j), column(j), sums)
			}
			gatherRows(tensor.Data[T](dst)[start*length:], length, Matrix[T]{scratch.Data, rows, length, 1, perBlock})
		}
	})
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
		powers := to
		if logarithm {
			powers = spare[:len(spare)-1]
		}
		sum := sumShares(powers, from, scalar)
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

// sumShares returns the sum of exp(x - greatest). It keeps the terms in powers if that is as long as x.
func sumShares[T tensor.Float](powers, x, greatest []T) (sum float64) {
	for at := 0; at < len(x); at += softmaxPiece {
		piece := x[at:min(at+softmaxPiece, len(x))]
		sum += float64(simd.Floats[T]().ExpSum(powers[at%len(powers):][:len(piece)], piece, greatest))
	}
	return sum
}

// SparseCrossEntropy fills each row of gradient, which may be logits, with its softmax less 1 at its label, and gives
// it a loss: minus the logarithm of the softmax there.
func SparseCrossEntropy[T tensor.Float](team parallel.Team, losses, gradient, logits []T, labels []int) {
	if len(labels) == 0 {
		return
	}
	r, classes := simd.Floats[T](), len(logits)/len(labels)
	team.For(len(labels), parallel.Grain(classes*CostScalar+CostFunction), func(start, end int) {
		for row := start; row < end; row++ {
			to, from, scalar := gradient[row*classes:][:classes], logits[row*classes:][:classes], losses[row:row+1]
			scalar[0] = r.Greatest(from)
			gap := scalar[0] - from[labels[row]]
			sum := sumShares(to, from, scalar)
			scalar[0] = T(1 / sum)
			r.Mul(to, to, scalar)
			losses[row] = gap + T(math.Log(sum))
			to[labels[row]]--
		}
	})
}
