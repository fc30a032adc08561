package lower

import (
	"bytes"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/program"
)

func lowerBitcast(b *builder, in *hlo.Instruction, x []Value) Value {
	to := in.Shape.DType
	if to.Size() == x[0].DType.Size() {
		return x[0].as(to)
	}
	return b.dense(x[0]).as(to).with(in.Shape.Dims, in.Shape.Dims.Strides())
}

func lowerIota(b *builder, in *hlo.Instruction, _ []Value) Value {
	return b.cast(b.iota(in.Shape.Dims, in.Axes()[0]), in.Shape.DType)
}

func lowerBroadcast(_ *builder, in *hlo.Instruction, x []Value) Value {
	return x[0].broadcast(in.Shape.Dims, in.Axes()...)
}

func lowerReshape(b *builder, in *hlo.Instruction, x []Value) Value {
	return b.reshape(x[0], in.Shape.Dims...)
}

func lowerTranspose(_ *builder, in *hlo.Instruction, x []Value) Value {
	return x[0].transposed(in.Axes())
}

func lowerReverse(_ *builder, in *hlo.Instruction, x []Value) Value {
	v := x[0]
	for _, axis := range in.Axes() {
		v = v.reversed(axis)
	}
	return v
}

func lowerSlice(_ *builder, in *hlo.Instruction, x []Value) Value {
	v := x[0]
	for axis, s := range in.SliceDimensions {
		v = v.sliced(axis, int(s.Start), in.Shape.Dims[axis], int(s.Stride))
	}
	return v
}

func lowerConcatenate(b *builder, in *hlo.Instruction, x []Value) Value {
	return b.concatenate(in.Axes()[0], x...)
}

func (b *builder) concatenate(axis int, pieces ...Value) Value {
	dims := slices.Clone(pieces[0].Dims)
	for _, piece := range pieces[1:] {
		dims[axis] += piece.Dims[axis]
	}
	whole, places, start := Value{View: program.DenseView(pieces[0].DType, dims...)}, make([]program.View, len(pieces)), 0
	for i, piece := range pieces {
		if piece.Dims[axis] == dims[axis] {
			return piece
		}
		places[i] = whole.sliced(axis, start, piece.Dims[axis], 1).View
		start += piece.Dims[axis]
	}
	return b.assemble(dims, pieces, places)
}

// stack joins arrays along a new axis.
func (b *builder) stack(axis int, pieces ...Value) Value {
	return b.concatenate(axis, each(pieces, func(v Value) Value {
		return b.reshape(v, slices.Insert(slices.Clone(v.Dims), axis, 1)...)
	})...)
}

func lowerPad(b *builder, in *hlo.Instruction, x []Value) Value {
	var starts, steps []int
	for _, p := range in.PaddingConfig.GetDimensions() {
		starts, steps = append(starts, int(p.EdgePaddingLow)), append(steps, int(p.InteriorPadding)+1)
	}
	return b.pad(x[0], x[1], in.Shape.Dims, starts, steps)
}

// pad returns an array of dims that has element i of each axis of x at start+i*step, if that is inside, and the
// filler elsewhere.
func (b *builder) pad(x, filler Value, dims tensor.Shape, starts, steps []int) Value {
	status.Check(hlo.Array(x.DType, dims...).Validate())
	whole := Value{View: program.DenseView(x.DType, dims...)}
	place := whole
	for axis, step := range steps {
		first := max(step-1-starts[axis], 0) / step
		count := max(min(x.Dims[axis], max(dims[axis]-starts[axis]+step-1, 0)/step)-first, 0)
		x, place = x.sliced(axis, first, count, 1), place.sliced(axis, starts[axis]+first*step, count, step)
	}
	switch {
	case x.Dims.Equal(dims):
		return x
	case x.Count() == 0:
		return filler.broadcast(dims)
	}
	return b.assemble(dims, []Value{filler.broadcast(dims), x}, []program.View{whole.View, place.View})
}

func lowerGetSize(b *builder, in *hlo.Instruction, x []Value) Value {
	return b.integer(tensor.Int32, int64(x[0].Dims[in.Axes()[0]]))
}

func lowerSetSize(b *builder, in *hlo.Instruction, x []Value) Value {
	if !bytes.Equal(x[1].uniformBytes(), lowerGetSize(b, in, x).uniformBytes()) {
		status.Throw(status.Unimplementedf(
			"dynamic dimensions are not implemented: the size must be a constant equal to the bound"))
	}
	return x[0]
}
