// Package quantize holds the ops that turn floats into a few evenly spaced levels and back, those that compute on the
// levels, and those that imitate this during training.
package quantize

import (
	"math"

	"libtfgo/internal/limits"
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/mapping"
	"libtfgo/runtime/op"
)

// wholeTensor is the axis of an op that has one range for all elements, not one for each channel.
const wholeTensor = -1

// channelAxis reads the attribute axis, if the op has one.
func channelAxis(a *op.Attrs) int {
	if !a.Has("axis") {
		return wholeTensor
	}
	axis := a.Int("axis")
	if axis < wholeTensor || axis >= limits.Rank {
		status.Refusef("axis must be -1 or an axis of the input, got %d", axis)
	}
	return axis
}

// checkRanges checks that the inputs low and low+1 hold a number for each channel of input x.
func checkRanges(s *op.Shapes, x, axis, low int) {
	for i := low; i <= low+1; i++ {
		if axis == wholeTensor {
			if shape := s.Shape(i); !tensor.SizesMatch(shape.Count(), 1) {
				status.Refusef("%s must hold one number, got shape %v", s.Name(i), shape)
			}
		} else if got, want := s.Ranked(i, 1)[0], s.AtLeast(x, axis+1)[axis]; !tensor.SizesMatch(got, want) {
			status.Refusef("%s must have an element for each of the %d channels, got %d", s.Name(i), want, got)
		}
	}
}

// channelwise is a pipeline of elementwise operations on x. Their other operands hold a value for each channel.
type channelwise[T tensor.Float] struct {
	call    *op.Call
	x       *tensor.Tensor
	axis    int
	builder loop.Builder
	// result is what the steps so far make of the operands, of which x is the first.
	result   loop.Value
	operands []*tensor.Tensor
}

// over starts an empty pipeline on x, whose channels lie along axis.
func over[T tensor.Float](c *op.Call, x *tensor.Tensor, axis int) *channelwise[T] {
	p := &channelwise[T]{call: c, x: x, axis: axis}
	p.result = p.input(x)
	return p
}

func (p *channelwise[T]) input(t *tensor.Tensor) loop.Value {
	p.operands = append(p.operands, t)
	return p.builder.Input(t.DType(), loop.PerElement)
}

// spread makes an operand of a value for each channel, or of one for all.
func (p *channelwise[T]) spread(values []T) *tensor.Tensor {
	vector := p.call.Own(tensor.Vector(values...))
	if len(values) == 1 {
		return vector
	}
	return mapping.Along(p.call, vector, p.axis, p.x.Rank())
}

// then appends an operation, whose first operand is the result of the stages before it.
func (p *channelwise[T]) then(operation prim.Operation, operands ...[]T) *channelwise[T] {
	args := []loop.Value{p.result}
	for _, values := range operands {
		args = append(args, p.input(p.spread(values)))
	}
	p.result = p.builder.Apply(operation, args...)
	return p
}

// with appends an operation whose other operands are constants, in the dtype of the result so far.
func (p *channelwise[T]) with(operation prim.Operation, constants ...T) *channelwise[T] {
	args := []loop.Value{p.result}
	for _, constant := range constants {
		args = append(args, p.builder.Number(p.builder.DType(p.result), float64(constant)))
	}
	p.result = p.builder.Apply(operation, args...)
	return p
}

// combine appends an operation whose second operand is a tensor. The two broadcast.
func (p *channelwise[T]) combine(operation prim.Operation, t *tensor.Tensor) *channelwise[T] {
	p.result = p.builder.Apply(operation, p.result, p.input(t))
	return p
}

// as appends a conversion. Bytes pass through float32, for which there are vector instructions.
func (p *channelwise[T]) as(dtype tensor.DType) *channelwise[T] {
	if dtype.Size() == 1 || p.builder.DType(p.result).Size() == 1 {
		p.result = p.builder.Convert(tensor.Float32, p.result)
	}
	p.result = p.builder.Convert(dtype, p.result)
	return p
}

// Ways to round a value that lies halfway between two integers, by their names in the attribute round_mode.
const (
	halfToEven = "HALF_TO_EVEN"
	halfUp     = "HALF_UP"
	halfAway   = "HALF_AWAY_FROM_ZERO"
)

func (p *channelwise[T]) round(mode string) *channelwise[T] {
	switch mode {
	case halfToEven:
		return p.then(prim.OpRound)
	case halfUp:
		return p.then(prim.OpAdd, []T{0.5}).then(prim.OpFloor)
	}
	if tensor.DTypeOf[T]() != tensor.Float32 {
		return p.then(prim.OpRoundAway)
	}
	// These steps give the same as OpRoundAway, but with vector instructions. Adding a whole half would round the
	// float just below it up.
	const belowHalf = 0.5 - 1.0/(1<<25)
	sign := p.builder.Apply(prim.OpSign, p.result)
	p.with(prim.OpAbs).with(prim.OpAdd, belowHalf).with(prim.OpFloor)
	p.result = p.builder.Apply(prim.OpMul, p.result, sign)
	return p
}

// into runs the pipeline and stores the results in dst, which may be x. Each stage rounds to T, as in TensorFlow, so
// that a value halfway between two levels goes to the same one.
func (p *channelwise[T]) into(dst *tensor.Tensor) {
	if dst.Count() == 0 {
		return
	}
	p.builder.Output(p.result)
	p.operands = append(p.operands, dst)
	views := slicex.Map(p.operands, func(t *tensor.Tensor) loop.View { return loop.Whole(t.Shape()) })
	layout := loop.Bind(p.builder.Code()).Broadcasting(dst.Shape(), nil, views)
	layout.Run(p.call.Team(), slicex.Map(p.operands, (*tensor.Tensor).Pointer))
}

// reduce folds src, which has the shape of x, into a value for each channel.
func (p *channelwise[T]) reduce(operation prim.Operation, dst, src *tensor.Tensor) {
	var axes []int
	for axis := range p.x.Rank() {
		if axis != p.axis {
			axes = append(axes, axis)
		}
	}
	prim.Reduce(p.call.Team(), operation, dst, src, axes)
}

// gate sets dst to dy times 1 where x passes a test against its channel's range, and times 0 elsewhere.
func (p *channelwise[T]) gate(dst, dy *tensor.Tensor, low, high []T, passes func(x, low, high T) bool) {
	gated := prim.Loop4(2*prim.CostScalar, func(dst, dy, x, low, high []T) {
		ml, mh := simd.IndexMask(low), simd.IndexMask(high)
		for i := range dst {
			var slope T
			if passes(x[i], low[i&ml], high[i&mh]) {
				slope = 1
			}
			dst[i] = dy[i] * slope
		}
	})
	prim.Map(p.call.Team(), gated, dst, dy, p.x, p.spread(low), p.spread(high))
}

func inRange[T tensor.Float](x, low, high T) bool { return x >= low && x <= high }

// columns returns count slices with a value for each channel.
func columns[T any](count, channels int) [][]T {
	all := make([][]T, count)
	for i := range all {
		all[i] = buffer.Make[T](channels)
	}
	return all
}

// levels is the range of the integers that floats are mapped to.
type levels struct{ least, greatest float64 }

// scaleWithin returns the greatest factor that keeps both ends of a range within the levels, and whether it is the
// lower end that limits it. An end on the wrong side of zero sets no limit.
func scaleWithin[T tensor.Float](l levels, low, high T) (scale T, byLow bool) {
	limit := func(level, end T) T {
		if level*end > 0 {
			return level / end
		}
		if tensor.DTypeOf[T]() == tensor.Float32 {
			return math.MaxFloat32
		}
		largest := math.MaxFloat64
		return T(largest)
	}
	fromLow, fromHigh := limit(T(l.least), low), limit(T(l.greatest), high)
	return min(fromLow, fromHigh), fromLow < fromHigh
}

func checkOrdered[T tensor.Float](low, high []T) {
	for i := range low {
		if high[i] < low[i] {
			status.Refusef("range %d has the minimum %v above its maximum %v", i, low[i], high[i])
		}
	}
}
