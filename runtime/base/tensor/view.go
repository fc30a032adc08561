package tensor

import (
	"slices"
	"unsafe"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

// View returns a tensor of the given shape that shares t's elements, from element offset on. It throws if they do
// not reach that far.
func (t *Tensor) View(offset int, shape Shape) *Tensor {
	count := status.Must(shape.CheckedCount())
	if offset < 0 || count > t.count-offset {
		status.Refusef("%v has too few elements for shape %s at offset %d", t, shape.String(), offset)
	}
	view := t.share(t.dtype, shape, count)
	if count > 0 {
		view.data = unsafe.Add(t.data, offset*t.dtype.Stride())
	}
	return view
}

// Bitcast returns a tensor that reads t's memory as another plain dtype and shape of the same size in bytes.
func (t *Tensor) Bitcast(dtype DType, shape Shape) (*Tensor, error) {
	count, err := checkedCount(dtype, shape)
	if err != nil {
		return nil, err
	}
	if !dtype.Is(Plain) || !t.dtype.Is(Plain) {
		return nil, status.Invalidf("cannot bitcast %v to %v: both must be plain data", t.dtype, dtype)
	}
	if size := len(t.Bytes()); size%dtype.Size() != 0 || size/dtype.Size() != count {
		return nil, status.Invalidf("cannot bitcast %v (%d bytes) to %v%s", t, size, dtype, shape.String())
	}
	return t.share(dtype, shape, count), nil
}

func (t *Tensor) share(dtype DType, shape Shape, count int) *Tensor {
	view := newHeader(dtype, shape, count)
	view.base, view.data = t.owner().Retain(), t.data
	return view
}

// Clone returns an exclusive copy of t.
func (t *Tensor) Clone() (*Tensor, error) {
	clone, err := New(t.dtype, t.shape)
	if err != nil {
		return nil, err
	}
	Copy(clone, 0, t, 0, t.count)
	clone.Seal()
	return clone, nil
}

// Copy moves count neighbouring elements between tensors of one dtype.
func Copy(dst *Tensor, dstAt int, src *Tensor, srcAt, count int) {
	switch size := src.dtype.Size(); {
	case size > 0:
		copy(dst.Bytes()[dstAt*size:][:count*size], src.Bytes()[srcAt*size:][:count*size])
	case src.dtype == String:
		copy(Data[string](dst)[dstAt:][:count], Data[string](src)[srcAt:][:count])
	default:
		copy(Data[Object](dst)[dstAt:][:count], Data[Object](src)[srcAt:][:count])
	}
}

// Overwrite is Copy into a tensor that has been sealed: it keeps the references to objects right.
func Overwrite(dst *Tensor, dstAt int, src *Tensor, srcAt, count int) {
	if !src.dtype.Is(Objects) {
		Copy(dst, dstAt, src, srcAt, count)
		return
	}
	places := Data[Object](dst)[dstAt:][:count]
	for i, object := range Data[Object](src)[srcAt:][:count] {
		if object != nil {
			object.Retain()
		}
		if places[i] != nil {
			places[i].Release()
		}
		places[i] = object
	}
}

var intReaders = Table[func(*Tensor, []int) []int]{
	Int8: appendInts[int8], Int16: appendInts[int16], Int32: appendInts[int32], Int64: appendInts[int64],
	Uint8: appendInts[uint8], Uint16: appendInts[uint16], Uint32: appendInts[uint32], Uint64: appendInts[uint64],
}

func appendInts[T Integer](t *Tensor, ints []int) []int {
	values, start := Data[T](t), len(ints)
	status.Check(buffer.Check(len(values), int(unsafe.Sizeof(start))))
	ints = slices.Grow(ints, len(values))[:start+len(values)]
	added := ints[start:][:len(values)]
	for i, value := range values {
		added[i] = int(value)
	}
	return ints
}

// AppendInts appends the elements of an integer tensor to ints. It throws for any other dtype.
func (t *Tensor) AppendInts(ints []int) []int {
	read := intReaders[t.dtype]
	if read == nil {
		status.Refusef("expected integers, got %v", t)
	}
	return read(t, ints)
}
