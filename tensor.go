package libtfgo

import (
	"slices"
	"unsafe"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// Element is what a tensor can hold. A model's shorter floats go in and come out as float32, and its quantized types
// as the integers that store them. A string may hold any bytes.
type Element interface {
	float32 | float64 | complex64 | complex128 | bool | string |
		int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// Tensor is an array in row-major order. The garbage collector frees it.
type Tensor struct {
	dtype tensor.DType
	shape tensor.Shape
	// data is the first element of a slice that fills the shape.
	data unsafe.Pointer
	// sizes holds the shape, unless that is longer.
	sizes [4]int
}

func newTensor[T Element](values []T, shape tensor.Shape) *Tensor {
	t := &Tensor{dtype: tensor.DTypeOf[T](), data: unsafe.Pointer(unsafe.SliceData(values))}
	t.shape = append(t.sizes[:0], shape...)
	return t
}

// NewTensor returns a tensor of the given shape, with a copy of the values. With no shape it is a scalar.
func NewTensor[T Element](values []T, shape ...int) (t *Tensor, err error) {
	err = status.Try(func() {
		if status.Must(tensor.Shape(shape).CheckedCount()) != len(values) {
			status.Refusef("%d values do not fill the shape %s", len(values), model.ShapeText(tensor.Ranked(shape)))
		}
		t = copyOf(values, shape)
	})
	return t, classified(err)
}

// copyOf throws where Go would end the process for want of memory.
func copyOf[T Element](values []T, shape tensor.Shape) *Tensor {
	status.Check(buffer.Check(len(values), int(unsafe.Sizeof(*new(T)))))
	return newTensor(slices.Clone(values), shape)
}

// Values returns the elements, whose type must be T. The slice is the tensor's own memory: you may change it between
// runs, and so use one input again and again.
func Values[T Element](t *Tensor) ([]T, error) {
	if t.isNil() {
		return nil, failure{status.Invalidf("the tensor is nil")}
	}
	if wanted := tensor.DTypeOf[T](); wanted != t.dtype {
		return nil, failure{status.Invalidf("the tensor holds %s, and is read as %s", t.Type(), model.TypeName(wanted))}
	}
	return unsafe.Slice((*T)(t.data), t.shape.Count()), nil
}

// isNil also counts a Tensor that NewTensor has not made.
func (t *Tensor) isNil() bool { return t == nil || t.dtype == tensor.Invalid }

// Shape returns the size of each dimension.
func (t *Tensor) Shape() []int {
	if t.isNil() {
		return nil
	}
	return slices.Clone(t.shape)
}

// Type returns the Go name of the elements' type, such as "float32".
func (t *Tensor) Type() string {
	if t.isNil() {
		return ""
	}
	return model.TypeName(t.dtype)
}

// String gives the type and the shape, as in "float32 [2, 1]".
func (t *Tensor) String() string {
	if t.isNil() {
		return "<nil>"
	}
	return t.Type() + " " + model.ShapeText(tensor.Ranked(t.shape))
}

// toRuntime returns a copy of t, or nil if t is nil. Kernels must not read Go's heap in place: they step pointers past
// the end of an array, which the garbage collector does not allow.
func (t *Tensor) toRuntime() *tensor.Tensor {
	switch {
	case t.isNil():
		return nil
	case t.dtype == tensor.String:
		return tensor.Of(t.shape, unsafe.Slice((*string)(t.data), t.shape.Count())...)
	}
	value := status.Must(tensor.New(t.dtype, t.shape))
	copy(value.Bytes(), unsafe.Slice((*byte)(t.data), len(value.Bytes())))
	return value
}

var copiers = tensor.Table[func(*tensor.Tensor) *Tensor]{
	tensor.Float32: copyOut[float32], tensor.Float64: copyOut[float64], tensor.Bool: copyOut[bool],
	tensor.Complex64: copyOut[complex64], tensor.Complex128: copyOut[complex128], tensor.String: copyOut[string],
	tensor.Int8: copyOut[int8], tensor.Int16: copyOut[int16], tensor.Int32: copyOut[int32], tensor.Int64: copyOut[int64],
	tensor.Uint8: copyOut[uint8], tensor.Uint16: copyOut[uint16], tensor.Uint32: copyOut[uint32],
	tensor.Uint64: copyOut[uint64],
}

func copyOut[T Element](value *tensor.Tensor) *Tensor {
	return copyOf(tensor.Data[T](value), value.Shape())
}

// fromRuntime copies a value to the Go heap, where the garbage collector knows its size.
func fromRuntime(value *tensor.Tensor) (_ *Tensor, err error) {
	defer status.Catch(&err)
	dtype := model.Storage(value.DType())
	if dtype.Is(tensor.Halves | tensor.Float8s) {
		dtype = tensor.Float32
	}
	if copiers[dtype] == nil {
		return nil, status.Unimplementedf("a Tensor cannot hold %s", model.Describe(value))
	}
	converted := model.Cast(value, dtype)
	defer converted.Release()
	return copiers[dtype](converted), nil
}
