package execute

import (
	"slices"
	"unsafe"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/xla/program"
)

func bindReduce(s *program.Step) routine {
	dst, src := &s.Operands[0], &s.Operands[1]
	return func(f *frame) {
		totals, terms := f.tensor(dst, dst.Dims), f.tensor(src, src.Dims)
		defer totals.Release()
		defer terms.Release()
		prim.Reduce(f.team, program.OperationOf(s.Params[0]), totals, terms, s.Params[1:])
	}
}

var productBinders = tensor.Table[func(*program.Step) routine]{
	tensor.Float64: bindProductOf[float64], tensor.Int32: bindProductOf[int32], tensor.Int64: bindProductOf[int64],
	tensor.Complex64: bindProductOf[complex64], tensor.Complex128: bindProductOf[complex128],
}

func (b *binder) bindProduct(s *program.Step) routine {
	if s.Operands[0].DType == tensor.Float32 {
		return b.bindDenseLayer(s)
	}
	return productBinders[s.Operands[0].DType](s)
}

// batchOf returns the result of a product as a batch of matrices, and the strides of the three batches.
func batchOf(s *program.Step) (program.Operand, prim.Batch) {
	c, a, b := s.Operands[0], &s.Operands[1], &s.Operands[2]
	rank := len(a.Dims) - 2
	c.Dims = slices.Concat(a.Dims[:rank+1], b.Dims[rank+1:])
	c.Strides = c.Dims.Strides()
	return c, prim.Batch{Shape: a.Dims[:rank], A: a.Strides[:rank], B: b.Strides[:rank], C: c.Strides[:rank]}
}

func bindProductOf[T prim.Factor](s *program.Step) routine {
	c, batch := batchOf(s)
	a, b := &s.Operands[1], &s.Operands[2]
	return func(f *frame) {
		prim.BatchMatMul(f.team, batch, matrixAt[T](f, &c), matrixAt[T](f, a), matrixAt[T](f, b))
	}
}

// matrixAt returns the first matrix of a batch, with the memory of all.
func matrixAt[T any](f *frame, o *program.Operand) prim.Matrix[T] {
	row := len(o.Dims) - 2
	return prim.Matrix[T]{
		Data: unsafe.Slice((*T)(f.at(o)), o.DistanceTo(o.Count()-1)+1),
		Rows: o.Dims[row], Cols: o.Dims[row+1], RowStride: o.Strides[row], ColStride: o.Strides[row+1],
	}
}

func (b *binder) bindConvolve(s *program.Step) routine {
	image, filter := s.Operands[1].Dims, s.Operands[2].Dims
	spatial := len(image) - 2
	shape := prim.ConvShape{Groups: s.Params[0], OutChannels: filter[spatial+1]}
	shape.Window = prim.Window{
		Batch: image[0], Channels: image[spatial+1], Axes: [...]prim.Axis{prim.UnitAxis, prim.UnitAxis, prim.UnitAxis},
	}
	for i := range spatial {
		p := s.Params[1+4*i:]
		shape.Axes[program.MaxImageAxes-spatial+i] = prim.Axis{
			In: image[i+1], Taps: filter[i], Out: p[0], Stride: p[1], Dilation: p[2], Pad: p[3],
		}
	}
	switch s.Operands[0].DType {
	case tensor.Float32:
		return b.bindConvLayer(s, shape)
	case tensor.Float64:
		return func(f *frame) { convolutionIn[float64](f, s, shape).Run(f.team) }
	case tensor.Int32:
		return func(f *frame) { convolutionIn[int32](f, s, shape).Run(f.team) }
	}
	return func(f *frame) { convolutionIn[int64](f, s, shape).Run(f.team) }
}

func convolutionIn[T simd.Factor](f *frame, s *program.Step, shape prim.ConvShape) prim.Conv[T] {
	out, in, filter := &s.Operands[0], &s.Operands[1], &s.Operands[2]
	return prim.Conv[T]{
		ConvShape: shape, Out: elements[T](f, out), In: elements[T](f, in), Filter: elements[T](f, filter),
	}
}
