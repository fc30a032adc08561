// Package segment holds the ops that reduce the rows of a tensor in groups, given a group's number for each row.
package segment

import (
	"math"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

// reduction is a way to combine the rows of a segment into one.
type reduction struct {
	how prim.Combiner
	// divisor gives what the sum of a segment of count rows is divided by. It is nil where there is no division.
	divisor func(count float64) float64
}

var (
	sum     = reduction{how: prim.CombineAdd}
	product = reduction{how: prim.CombineMul}
	minimum = reduction{how: prim.CombineMin}
	maximum = reduction{how: prim.CombineMax}
	mean    = reduction{prim.CombineAdd, func(count float64) float64 { return count }}
	sqrtN   = reduction{prim.CombineAdd, math.Sqrt}
)

func (r reduction) picksExtreme() bool { return r.how == prim.CombineMin || r.how == prim.CombineMax }

func (r reduction) types() op.Types {
	if r.picksExtreme() {
		return op.Types{"T": tensor.Reals}
	}
	return op.Types{"T": tensor.Numbers}
}

// kernel returns an op's kernel. Sums and products of halves are formed in float32.
func (r reduction) kernel(a *op.Attrs, rule func(*op.Shapes), run func(*op.Call)) op.Kernel {
	if a.Type("T").Is(tensor.Halves) && !r.picksExtreme() {
		run = a.Typed("T", op.Runs{tensor.Float32: run})
	}
	return op.Kernel{Shape: rule, Run: run}
}

// largestFloats holds the largest finite value of each float.
var largestFloats = tensor.Table[float64]{
	tensor.Float16: 0x1.ffcp15, tensor.BFloat16: 0x1.fep127,
	tensor.Float32: math.MaxFloat32, tensor.Float64: math.MaxFloat64,
}

func scalarOf[T any](c *op.Call, dtype tensor.DType, value T) *tensor.Tensor {
	return c.Converted(c.Own(tensor.Scalar(value)), dtype)
}

// identity returns the finite value that the reduction starts from, or nil for zero.
func (r reduction) identity(c *op.Call, dtype tensor.DType) *tensor.Tensor {
	switch {
	case r.how == prim.CombineMul:
		return scalarOf(c, dtype, 1.0)
	case !r.picksExtreme():
		return nil
	case dtype.Is(tensor.Floats) && r.how == prim.CombineMin:
		return scalarOf(c, dtype, largestFloats[dtype])
	case dtype.Is(tensor.Floats):
		return scalarOf(c, dtype, -largestFloats[dtype])
	}
	bits := uint64(math.MaxUint64)
	if dtype.Is(tensor.Signed) {
		bits >>= 65 - 8*dtype.Size()
	}
	if r.how == prim.CombineMax {
		bits = ^bits
	}
	return scalarOf(c, dtype, bits)
}

// rowWidth returns the elements in each row of t.
func rowWidth(t *tensor.Tensor) int { return t.Count() / max(t.Dim(0), 1) }

// withRows returns shape with another first size.
func withRows(s *op.Shapes, rows int, shape tensor.Shape) tensor.Shape {
	return s.Joined([]int{rows}, shape[1:])
}

// segmentCount returns input i, a number of rows, or tensor.Unknown.
func segmentCount(s *op.Shapes, i int) int {
	s.Ranked(i, 0)
	if !s.Partial(i).Ranked {
		return tensor.Unknown
	}
	count := s.Sizes(i)[0]
	if count < 0 && s.Known(i) {
		status.Refusef("%s must not be negative, got %d", s.Name(i), count)
	}
	return count
}

// checkedIndexes returns input i, whose elements must be from lowest up to, but not including, limit.
func checkedIndexes(c *op.Call, i, lowest, limit int) []int {
	indexes := c.ReadIndexes(i)
	for at, index := range indexes {
		if index < lowest || index >= limit {
			status.Refusef("element %d of %s is %d, which is not in the range [0, %d)", at, c.Name(i), index, limit)
		}
	}
	return indexes
}

// countRows returns how often each of the numbers below segments is in ids.
func countRows(c *op.Call, ids []int, segments int) []int {
	counts := c.ZeroedIndexes(segments)
	for _, id := range ids {
		counts[id]++
	}
	return counts
}

// divide sets each row of dst to that of src, divided as the reduction asks for a segment of counts[row] rows.
func (r reduction) divide(team parallel.Team, dst, src *tensor.Tensor, counts []int) {
	divideRun, width := runDividers[dst.DType()], rowWidth(dst)
	team.For(len(counts), parallel.Grain(4*width), func(start, end int) {
		for row := start; row < end; row++ {
			divideRun(dst, src, row*width, width, r.divisor(float64(max(counts[row], 1))))
		}
	})
}

var runDividers = tensor.Table[func(dst, src *tensor.Tensor, at, count int, divisor float64)]{
	tensor.Float32: divideRun[float32, float32], tensor.Float64: divideRun[float64, float64],
	tensor.Int8: divideRun[int8, int64], tensor.Int16: divideRun[int16, int64],
	tensor.Int32: divideRun[int32, int64], tensor.Int64: divideRun[int64, int64],
	tensor.Uint8: divideRun[uint8, uint64], tensor.Uint16: divideRun[uint16, uint64],
	tensor.Uint32: divideRun[uint32, uint64], tensor.Uint64: divideRun[uint64, uint64],
	tensor.Complex64: divideComplexRun[float32], tensor.Complex128: divideComplexRun[float64],
}

// divideRun divides in a type W that can hold any count.
func divideRun[T, W tensor.Real](dst, src *tensor.Tensor, at, count int, divisor float64) {
	to, by := tensor.Data[T](dst)[at:][:count], W(divisor)
	for i, x := range tensor.Data[T](src)[at:][:count] {
		to[i] = T(W(x) / by)
	}
}

func divideComplexRun[T tensor.Float](dst, src *tensor.Tensor, at, count int, divisor float64) {
	to, by := tensor.Data[[2]T](dst)[at:][:count], T(divisor)
	for i, z := range tensor.Data[[2]T](src)[at:][:count] {
		to[i] = [2]T{z[0] / by, z[1] / by}
	}
}
