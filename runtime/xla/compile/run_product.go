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
		totals, terms := f.tensor(dst, dst.dims), f.tensor(src, src.dims)
		defer totals.Release()
		defer terms.Release()
		prim.Reduce(f.team, operations[s.params[0]], totals, terms, s.params[1:])
	}
}

var productBinders = tensor.Table[func(*step) routine]{
	tensor.Float32: bindProductOf[float32], tensor.Float64: bindProductOf[float64],
	tensor.Int32: bindProductOf[int32], tensor.Int64: bindProductOf[int64],
	tensor.Complex64: bindProductOf[complex64], tensor.Complex128: bindProductOf[complex128],
}

func bindProduct(s *step) routine { return productBinders[s.operands[0].dtype](s) }

func bindProductOf[T prim.Factor](s *step) routine {
	c, a, b := s.operands[0], &s.operands[1], &s.operands[2]
	rank := len(a.dims) - 2
	c.dims = slices.Concat(a.dims[:rank+1], b.dims[rank+1:])
	c.strides = c.dims.Strides()
	batch := prim.Batch{Shape: a.dims[:rank], A: a.strides[:rank], B: b.strides[:rank], C: c.strides[:rank]}
	return func(f *frame) {
		prim.BatchMatMul(f.team, batch, matrixAt[T](f, &c), matrixAt[T](f, a), matrixAt[T](f, b))
	}
}

// matrixAt returns the first matrix of a batch, with the memory of all.
func matrixAt[T any](f *frame, o *operand) prim.Matrix[T] {
	row := len(o.dims) - 2
	return prim.Matrix[T]{
		Data: unsafe.Slice((*T)(f.at(o)), o.distanceTo(o.count()-1)+1),
		Rows: o.dims[row], Cols: o.dims[row+1], RowStride: o.strides[row], ColStride: o.strides[row+1],
	}
}

var convolvers = tensor.Table[func(*frame, *step, prim.ConvShape)]{
	tensor.Float32: convolveOf[float32], tensor.Float64: convolveOf[float64], tensor.Int32: convolveOf[int32], tensor.Int64: convolveOf[int64],
}

func bindConvolve(s *step) routine {
	image, filter := s.operands[1].dims, s.operands[2].dims
	spatial := len(image) - 2
	shape := prim.ConvShape{Groups: s.params[0], OutChannels: filter[spatial+1]}
	shape.Window = prim.Window{Batch: image[0], Channels: image[spatial+1], Axes: [...]prim.Axis{prim.UnitAxis, prim.UnitAxis, prim.UnitAxis}}
	for i := range spatial {
		p := s.params[1+4*i:]
		shape.Axes[maxImageAxes-spatial+i] = prim.Axis{In: image[i+1], Taps: filter[i], Out: p[0], Stride: p[1], Dilation: p[2], Pad: p[3]}
	}
	convolve := convolvers[s.operands[0].dtype]
	return func(f *frame) { convolve(f, s, shape) }
}

func convolveOf[T simd.Factor](f *frame, s *step, shape prim.ConvShape) {
	prim.Conv[T]{
		ConvShape: shape, Out: elements[T](f, &s.operands[0]), In: elements[T](f, &s.operands[1]), Filter: elements[T](f, &s.operands[2]),
	}.Run(f.team)
}
