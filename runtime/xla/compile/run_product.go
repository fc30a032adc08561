package compile

import (
	"slices"
	"unsafe"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
)

func bindReduce(s *step) routine {
	dst, src := &s.operands[0], &s.operands[1]
	return func(f *frame) {
		totals, terms := f.tensor(dst, dst.Dims), f.tensor(src, src.Dims)
		defer totals.Release()
		defer terms.Release()
		prim.Reduce(f.team, operations[s.params[0]], totals, terms, s.params[1:])
	}
}

var productBinders = tensor.Table[func(*step) routine]{
	tensor.Float64: bindProductOf[float64], tensor.Int32: bindProductOf[int32], tensor.Int64: bindProductOf[int64],
	tensor.Complex64: bindProductOf[complex64], tensor.Complex128: bindProductOf[complex128],
}

func (b *binder) bindProduct(s *step) routine {
	if s.operands[0].dtype == tensor.Float32 {
		return b.bindDenseLayer(s)
	}
	return productBinders[s.operands[0].dtype](s)
}

// batchOf returns the result of a product as a batch of matrices, and the strides of the three batches.
func batchOf(s *step) (operand, prim.Batch) {
	c, a, b := s.operands[0], &s.operands[1], &s.operands[2]
	rank := len(a.Dims) - 2
	c.Dims = slices.Concat(a.Dims[:rank+1], b.Dims[rank+1:])
	c.Strides = c.Dims.Strides()
	return c, prim.Batch{Shape: a.Dims[:rank], A: a.Strides[:rank], B: b.Strides[:rank], C: c.Strides[:rank]}
}

func bindProductOf[T prim.Factor](s *step) routine {
	c, batch := batchOf(s)
	a, b := &s.operands[1], &s.operands[2]
	return func(f *frame) {
		prim.BatchMatMul(f.team, batch, matrixAt[T](f, &c), matrixAt[T](f, a), matrixAt[T](f, b))
	}
}

// matrixAt returns the first matrix of a batch, with the memory of all.
func matrixAt[T any](f *frame, o *operand) prim.Matrix[T] {
	row := len(o.Dims) - 2
	return prim.Matrix[T]{
		Data: unsafe.Slice((*T)(f.at(o)), o.DistanceTo(o.Count()-1)+1),
		Rows: o.Dims[row], Cols: o.Dims[row+1], RowStride: o.Strides[row], ColStride: o.Strides[row+1],
	}
}

func (b *binder) bindConvolve(s *step) routine {
	image, filter := s.operands[1].Dims, s.operands[2].Dims
	spatial := len(image) - 2
	shape := prim.ConvShape{Groups: s.params[0], OutChannels: filter[spatial+1]}
	shape.Window = prim.Window{Batch: image[0], Channels: image[spatial+1], Axes: [...]prim.Axis{prim.UnitAxis, prim.UnitAxis, prim.UnitAxis}}
	for i := range spatial {
		p := s.params[1+4*i:]
		shape.Axes[maxImageAxes-spatial+i] = prim.Axis{In: image[i+1], Taps: filter[i], Out: p[0], Stride: p[1], Dilation: p[2], Pad: p[3]}
	}
	switch s.operands[0].dtype {
	case tensor.Float32:
		return b.bindConvLayer(s, shape)
	case tensor.Float64:
		return func(f *frame) { convolutionIn[float64](f, s, shape).Run(f.team) }
	case tensor.Int32:
		return func(f *frame) { convolutionIn[int32](f, s, shape).Run(f.team) }
	}
	return func(f *frame) { convolutionIn[int64](f, s, shape).Run(f.team) }
}

func convolutionIn[T simd.Factor](f *frame, s *step, shape prim.ConvShape) prim.Conv[T] {
	out, in, filter := &s.operands[0], &s.operands[1], &s.operands[2]
	return prim.Conv[T]{
		ConvShape: shape, Out: elements[T](f, out), In: elements[T](f, in), Filter: elements[T](f, filter),
	}
}
