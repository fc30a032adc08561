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
	tensor.Float32: bindProductOf[float32], tensor.Float64: bindProductOf[float64],
	tensor.Int32: bindProductOf[int32], tensor.Int64: bindProductOf[int64],
	tensor.Complex64: bindProductOf[complex64], tensor.Complex128: bindProductOf[complex128],
}

func bindProduct(s *step) routine { return productBinders[s.operands[0].dtype](s) }

func bindProductOf[T prim.Factor](s *step) routine {
	c, a, b := s.operands[0], &s.operands[1], &s.operands[2]
	rank := len(a.Dims) - 2
	c.Dims = slices.Concat(a.Dims[:rank+1], b.Dims[rank+1:])
	c.Strides = c.Dims.Strides()
	batch := prim.Batch{Shape: a.Dims[:rank], A: a.Strides[:rank], B: b.Strides[:rank], C: c.Strides[:rank]}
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

var convolvers = tensor.Table[func(*frame, *step, prim.ConvShape)]{
	tensor.Float32: convolveOf[float32], tensor.Float64: convolveOf[float64], tensor.Int32: convolveOf[int32], tensor.Int64: convolveOf[int64],
}

func bindConvolve(s *step) routine {
	image, filter := s.operands[1].Dims, s.operands[2].Dims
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
