// Package tensor defines dtypes, shapes and reference-counted tensors.
package tensor

import (
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"libtfgo/internal/garbage"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

// Tensor is a dense row-major array. Whoever makes or retains one must release it, and must not use it, its shape
// or its data afterwards: the Tensor itself is recycled.
//
// Plain elements live outside the Go heap. Strings are Go strings, and resources and variants are Objects.
type Tensor struct {
	refs   atomic.Int32
	dtype  DType
	count  int
	shape  Shape
	data   unsafe.Pointer
	inline [6]int

	// At most one of these keeps data alive.
	block   buffer.Block
	base    *Tensor
	foreign func()
	// strings is the array that a large String tensor has borrowed.
	strings *[]string

	sealed bool
	// charged is true if the elements are on the Go heap and count towards the limit on memory.
	charged bool
	// reach says whether the host can write to the elements. A view uses the field of its base.
	reach atomic.Uint32
	rider atomic.Pointer[Rider]
}

// maxUncharged is the most strings or objects that a tensor may hold without counting towards the limit on memory.
// Counting writes to a word that all threads share.
const maxUncharged = 16

var recycled = sync.Pool{New: func() any { return new(Tensor) }}

func newHeader(dtype DType, shape Shape, count int) *Tensor {
	t := recycled.Get().(*Tensor)
	t.refs.Store(1)
	t.dtype, t.count, t.shape = dtype, count, t.inline[:0]
	for _, size := range shape { //nolint:staticcheck // For a few sizes this is quicker than a copy.
		t.shape = append(t.shape, size)
	}
	return t
}

func checkedCount(dtype DType, shape Shape) (int, error) {
	if !dtype.Valid() {
		return 0, status.Invalidf("a tensor cannot have the dtype %v", dtype)
	}
	return shape.CheckedCount()
}

// New returns a tensor whose plain elements are arbitrary, strings empty and objects nil.
func New(dtype DType, shape Shape) (*Tensor, error) {
	count, err := checkedCount(dtype, shape)
	if err != nil {
		return nil, err
	}
	var block buffer.Block
	var onHeap int
	switch err = buffer.CheckSize(count, dtype.Stride()); {
	case err != nil:
	case dtype.Is(Plain):
		block, err = buffer.Alloc(count * dtype.Size())
	case count > maxUncharged:
		onHeap = count * dtype.Stride()
		err = buffer.Charge(onHeap)
	}
	if err != nil {
		return nil, fmt.Errorf("allocating %v%s: %w", dtype, shape.String(), err)
	}
	t := newHeader(dtype, shape, count)
	t.charged = onHeap > 0
	switch {
	case dtype == String:
		garbage.Expect(onHeap)
		t.makeStrings()
	case dtype.Is(Objects):
		t.data = unsafe.Pointer(unsafe.SliceData(make([]Object, count)))
	default:
		t.block, t.data = block, block.Pointer()
	}
	return t, nil
}

// Wrap returns a tensor over size bytes of someone else's memory, which libtfgo never writes to. On success, release
// runs once, when the last user is done.
func Wrap(dtype DType, shape Shape, data unsafe.Pointer, size int, release func()) (*Tensor, error) {
	count, err := checkedCount(dtype, shape)
	switch {
	case err != nil:
		return nil, err
	case !dtype.Is(Plain):
		return nil, status.Invalidf("the elements of a %v tensor are not plain memory", dtype)
	case count > size/dtype.Size():
		return nil, status.Invalidf("%d bytes are too few for %v%s", size, dtype, shape.String())
	case count > 0 && data == nil:
		return nil, status.Invalidf("the data of %v%s is NULL", dtype, shape.String())
	}
	t := newHeader(dtype, shape, count)
	t.data, t.foreign = data, release
	return t, nil
}

// Of returns a tensor that holds a copy of values. It throws if they do not fill the shape or do not fit in memory.
func Of[T any](shape Shape, values ...T) *Tensor {
	if shape.Count() != len(values) {
		status.Refusef("%d values do not fill the shape %s", len(values), shape.String())
	}
	t := status.Must(New(DTypeOf[T](), shape))
	copy(Data[T](t), values)
	return t
}

// Scalar returns a tensor of rank 0.
func Scalar[T any](value T) *Tensor { return Of(nil, value) }

// Vector returns a tensor of rank 1.
func Vector[T any](values ...T) *Tensor { return Of(Shape{len(values)}, values...) }

// OfObject returns a Resource or Variant scalar that holds a reference to object.
func OfObject(dtype DType, object Object) *Tensor {
	t := status.Must(New(dtype, nil))
	Data[Object](t)[0] = object
	t.Seal()
	return t
}

// Data returns the elements. T must be the dtype's element type or, for plain data, any type of that size.
func Data[T any](t *Tensor) []T {
	if int(unsafe.Sizeof(*new(T))) != t.dtype.Stride() {
		panic(wrongElementType(t, new(T)))
	}
	return unsafe.Slice((*T)(t.data), t.count)
}

func wrongElementType(t *Tensor, pointer any) string {
	return fmt.Sprintf("%v read through a %T", t, pointer)
}

// DType returns the type of the elements.
func (t *Tensor) DType() DType { return t.dtype }

// Shape returns the dimensions, which the caller must not change.
func (t *Tensor) Shape() Shape { return t.shape[:len(t.shape):len(t.shape)] }

// Rank returns the number of dimensions.
func (t *Tensor) Rank() int { return len(t.shape) }

// Dim returns the size of a dimension. Negative numbers count from the end.
func (t *Tensor) Dim(i int) int {
	if i < 0 {
		i += len(t.shape)
	}
	return t.shape[i]
}

// Count returns the number of elements.
func (t *Tensor) Count() int { return t.count }

// Pointer returns the address of the first element. It is aligned to the element, but in a view no further.
func (t *Tensor) Pointer() unsafe.Pointer { return t.data }

// Bytes returns the memory of plain elements, and nothing for strings and objects.
func (t *Tensor) Bytes() []byte { return unsafe.Slice((*byte)(t.data), t.count*t.dtype.Size()) }

// String describes the dtype and shape, not the values.
func (t *Tensor) String() string { return t.dtype.String() + t.shape.String() }

// Retain adds a reference and returns t.
func (t *Tensor) Retain() *Tensor {
	t.refs.Add(1)
	return t
}

// Release drops a reference; the last one frees the memory at once. A nil tensor is allowed.
func (t *Tensor) Release() {
	if t != nil && t.refs.Add(-1) <= 0 {
		t.free()
	}
}

func (t *Tensor) free() {
	if t.refs.Load() < 0 {
		panic("a tensor was released twice")
	}
	t.DropRider()
	if t.sealed {
		t.releaseObjects()
	}
	if t.reach.Load() != libraryMemory {
		t.reach.Store(libraryMemory)
	}
	if t.charged {
		t.charged = false
		buffer.Refund(t.count * t.dtype.Stride())
	}
	if t.strings != nil {
		t.recycleStrings()
	}
	block, base, foreign := t.block, t.base, t.foreign
	t.data, t.count, t.block, t.base, t.foreign, t.sealed = nil, 0, buffer.Block{}, nil, nil, false
	recycled.Put(t)
	block.Free()
	base.Release()
	if foreign != nil {
		foreign()
	}
}

// ReleaseAll releases each tensor and clears its place.
func ReleaseAll(tensors []*Tensor) {
	for i, t := range tensors {
		tensors[i] = nil
		t.Release()
	}
}

// Exclusive reports whether the caller's reference is the only way to reach the data, which may then be overwritten.
func (t *Tensor) Exclusive() bool {
	return t.refs.Load() == 1 && t.foreign == nil && t.rider.Load() == nil && (t.base == nil || t.base.Exclusive())
}

// Unshared reports whether the caller's reference is the only tensor over the data, which may be foreign.
func (t *Tensor) Unshared() bool {
	return t.refs.Load() == 1 && t.rider.Load() == nil && (t.base == nil || t.base.Unshared())
}

// OwnsBlock reports whether the elements are plain data that t allocated itself, and not a view or foreign memory.
func (t *Tensor) OwnsBlock() bool { return t.block.Pointer() != nil }

// OwnedBy reports whether t owns its block, and that many references are the only ways to reach it.
func (t *Tensor) OwnedBy(references int) bool {
	return t.OwnsBlock() && int(t.refs.Load()) == references && t.rider.Load() == nil
}
