package array

import (
	"math"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "Range", New: newRange},
		op.Def{Name: "LinSpace", New: newLinSpace},
	)
}

// roundings round a float64 to the nearest value of a dtype.
var roundings = tensor.Table[func(float64) float64]{
	tensor.Float16:  func(x float64) float64 { return float64(tensor.ToF16(float32(x)).Float32()) },
	tensor.BFloat16: func(x float64) float64 { return float64(tensor.ToBF16(float32(x)).Float32()) },
	tensor.Float32:  func(x float64) float64 { return float64(float32(x)) },
	tensor.Float64:  func(x float64) float64 { return x },
}

func newRange(a *op.Attrs) op.Kernel {
	round := roundings[a.Type("Tidx")]
	rule := func(s *op.Shapes) {
		s.Set(0, unknown)
		for i := range s.NumInputs() {
			wantOneValue(s, i)
		}
		if round == nil {
			s.Set(0, integerRangeSize(s.Int(0), s.Int(1), s.Int(2)))
		} else {
			s.Set(0, floatRangeSize(floatOf(s.In(0)), floatOf(s.In(1)), floatOf(s.In(2)), round))
		}
	}
	return op.Kernel{Shape: rule, Run: a.Typed("Tidx", op.Runs{
		tensor.Float32: runRange[float32], tensor.Float64: runRange[float64],
		tensor.Int32: runIntegerRange[int32], tensor.Int64: runIntegerRange[int64],
	})}
}

func floatOf(t *tensor.Tensor) float64 {
	wide := tensor.Scalar(0.0)
	defer wide.Release()
	prim.Convert(parallel.Team{}, wide, t)
	return tensor.Data[float64](wide)[0]
}

func checkRangeDirection[T int | float64](start, limit, delta T) {
	if towards := delta > 0 && start <= limit || delta < 0 && start >= limit; !towards {
		status.Refusef("a delta of %v does not lead from %v to %v", delta, start, limit)
	}
}

const rangeTooLong = "the range from %v to %v by %v has more than 2^63-1 elements"

func integerRangeSize(start, limit, delta int) int {
	checkRangeDirection(start, limit, delta)
	span, step := uint64(limit-start), uint64(delta)
	if delta < 0 {
		span, step = -span, -step
	}
	size := span/step + min(span%step, 1)
	if size > math.MaxInt {
		status.Refusef(rangeTooLong, start, limit, delta)
	}
	return int(size)
}

// floatRangeSize rounds each step to the dtype, which decides whether an element close to the limit is in the range.
func floatRangeSize(start, limit, delta float64, round func(float64) float64) int {
	checkRangeDirection(start, limit, delta)
	size := math.Ceil(math.Abs(round(round(limit-start) / delta)))
	if math.IsNaN(size) || size >= math.MaxInt {
		status.Refusef(rangeTooLong, start, limit, delta)
	}
	return int(size)
}

func runRange[T tensor.Real](c *op.Call) {
	fillSteps(c.Team(), op.Out[T](c, 0), op.In[T](c, 0)[0], op.In[T](c, 2)[0])
}

// runIntegerRange fills the first block, and makes each later one by adding an offset to it, which is exact.
func runIntegerRange[T int32 | int64](c *op.Call) {
	const block = 1024
	out, step := op.Out[T](c, 0), op.In[T](c, 2)[0]
	head, add := out[:min(block, len(out))], prim.OpAdd.For(c.OutType(0))
	fillSteps(c.Team(), head, op.In[T](c, 0)[0], step)
	if len(out) == len(head) {
		return
	}
	c.Team().For(len(out)-block, parallel.Grain(1), func(start, end int) {
		for at, shift := block+start, make([]T, 1); at < block+end; at += block {
			shift[0] = T(at) * step
			prim.Apply(add, out[at:min(at+block, block+end)], head, shift)
		}
	})
}

func fillSteps[T tensor.Real](team parallel.Team, out []T, first, step T) {
	team.For(len(out), parallel.Grain(2), func(start, end int) {
		part := out[start:end]
		for i := range part {
			part[i] = first + T(T(start+i)*step) //nolint:unconvert // The conversion forbids a fused multiply-add.
		}
	})
	if len(out) > 0 {
		out[0] = first // An infinite step times zero would have made it NaN.
	}
}

func newLinSpace(a *op.Attrs) op.Kernel {
	rule := func(s *op.Shapes) {
		s.Set(0, unknown)
		wantScalars(s, 0, 1, 2)
		count := s.Int(2)
		if count <= 0 {
			status.Refusef("num must be positive, got %d", count)
		}
		s.Set(0, count)
	}
	return op.Kernel{Shape: rule, Run: a.Typed("T", op.Runs{
		tensor.Float32: runLinSpace[float32], tensor.Float64: runLinSpace[float64],
	})}
}

func runLinSpace[T tensor.Float](c *op.Call) {
	out, start, stop := op.Out[T](c, 0), op.In[T](c, 0)[0], op.In[T](c, 1)[0]
	last := len(out) - 1
	fillSteps(c.Team(), out, start, (stop-start)/T(last))
	if last > 0 {
		out[last] = stop
	}
}
