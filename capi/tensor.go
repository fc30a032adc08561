package capi

import (
	"unsafe"

	"libtfgo/capi/handle"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// cTensor is a TF_Tensor. Its storage usually has the same dtype and shape. It differs for strings, which C reads as
// TF_TStrings, and where the caller has asked for more bytes than the shape needs or has changed the shape.
type cTensor struct {
	dtype   tensor.DType
	shape   tensor.Shape
	storage *tensor.Tensor
	shared  *handle.Shared
	// ownedStrings counts the TF_TStrings at the start of storage that are freed with it.
	ownedStrings int
}

var tensors = handle.NewRecyclingTable("TF_Tensor", func(t *cTensor) { t.replace(nil, 0, nil) })

// alone copies strings where no session says how many threads may be used.
var alone = parallel.Team{}.Serial()

// replace takes over a reference to storage, which must be memory that the library does not keep.
func (t *cTensor) replace(storage *tensor.Tensor, dtype tensor.DType, shape tensor.Shape) {
	old := t.storage
	if t.ownedStrings > 0 {
		freeStrings(tStringsIn(old)[:t.ownedStrings])
		t.ownedStrings = 0
	}
	t.storage, t.dtype, t.shape = storage, dtype, append(t.shape[:0], shape...)
	if storage != nil {
		storage.Expose()
		t.ownStrings()
		t.shared.Word.Store(uint64(TF_TensorData(t)))
		t.shared.Quiet = isQuiet(storage) && t.ownedStrings == 0
	}
	old.Release()
}

// ownStrings makes t free the strings that its shape covers, unless they lie in the caller's memory. What follows them
// may be anything, such as the bytes that they point to.
func (t *cTensor) ownStrings() {
	if t.dtype == tensor.String && t.storage.OwnsBlock() {
		t.ownedStrings = max(t.ownedStrings, t.shape.Count())
	}
}

// show makes t present value in place of what it held. The caller keeps its reference.
func (t *cTensor) show(value *tensor.Tensor) {
	t.replace(storageFor(alone, value), value.DType(), value.Shape())
}

// storageFor returns a reference to aligned memory that holds value. That is a copy if others hold value too.
func storageFor(team parallel.Team, value *tensor.Tensor) *tensor.Tensor {
	switch dtype := value.DType(); {
	case dtype == tensor.String:
		return writeStrings(team, value)
	case dtype.Is(tensor.Objects), value.Aligned() && value.Unshared():
		value.Expose() // Before the new reference makes it look shared.
		return value.Retain()
	}
	return status.Must(value.Clone())
}

// value returns a new reference to t as the runtime sees it.
func (t *cTensor) value() *tensor.Tensor { return t.valueBy(alone) }

func (t *cTensor) valueBy(team parallel.Team) *tensor.Tensor {
	switch storage := t.storage; {
	case t.dtype == tensor.String:
		return readStrings(team, storage, t.shape)
	case t.dtype != storage.DType():
		bytes := status.Must(storage.Bitcast(tensor.Uint8, tensor.Shape{len(storage.Bytes())}))
		defer bytes.Release()
		used := bytes.View(0, tensor.Shape{t.shape.Count() * t.dtype.Size()})
		defer used.Release()
		return status.Must(used.Bitcast(t.dtype, t.shape))
	case !t.shape.Equal(storage.Shape()):
		return storage.View(0, t.shape)
	}
	return t.storage.Retain()
}

// valueOf returns a new reference to the value of a TF_Tensor, which must be live.
func valueOf(team parallel.Team, given token, argument string) *tensor.Tensor {
	t, use := tensors.Get(given, argument)
	defer use.End()
	return t.valueBy(team)
}

// proto returns t as a message.
func (t *cTensor) proto() *tfpb.TensorProto {
	value := t.value()
	defer value.Release()
	return status.Must(value.Proto())
}

// newTensor returns a TF_Tensor that presents value. The caller keeps its reference, and must only release it.
func newTensor(value *tensor.Tensor) token { return newTensorBy(alone, value) }

func newTensorBy(team parallel.Team, value *tensor.Tensor) token {
	return adoptStorage(storageFor(team, value), value.DType(), value.Shape())
}

// handOut fills out with a TF_Tensor for each value. If one cannot be made, it deletes the others and throws.
func handOut(team parallel.Team, out []token, values []*tensor.Tensor) {
	for i, value := range values {
		if err := status.Try(func() { out[i] = newTensorBy(team, value) }); err != nil {
			for _, made := range out[:i] {
				tensors.TryDelete(made)
			}
			clear(out[:i])
			status.Throw(err)
		}
	}
}

func adoptStorage(storage *tensor.Tensor, dtype tensor.DType, shape tensor.Shape) token {
	made, t := tensors.New()
	t.shared = tensors.Shared(made)
	t.replace(storage, dtype, shape)
	return made
}

// bytesFor returns how many bytes C needs for a tensor. It throws if the shape is invalid or too large, or if C cannot
// hold the dtype.
func bytesFor(dtype tensor.DType, shape tensor.Shape) int {
	size := dtype.Size()
	if dtype == tensor.String {
		size = tStringSize
	} else if size == 0 {
		status.Refusef("a tensor of %v cannot be made from bytes", dtype)
	}
	count := status.Must(shape.CheckedCount())
	status.Check(buffer.CheckSize(count, size))
	return count * size
}

// storageLayout returns the dtype and shape of the storage for a tensor in length bytes. It throws if they are too few.
func storageLayout(dtype tensor.DType, shape tensor.Shape, length int) (tensor.DType, tensor.Shape) {
	needed := bytesFor(dtype, shape)
	if length < needed {
		status.Refusef("%v%v needs %d bytes, and len is %d", dtype, shape.String(), needed, length)
	}
	if length > needed || dtype == tensor.String {
		return tensor.Uint8, tensor.Shape{length}
	}
	return dtype, shape
}

// callerMemory is memory that the caller has handed over.
type callerMemory struct {
	data    uintptr
	length  int
	release func()
	kept    bool
}

func handedOver(data uintptr, length int, deallocator, argument uintptr) *callerMemory {
	release := func() { callDeallocator(deallocator, data, length, argument) }
	return &callerMemory{data: data, length: length, release: release}
}

// releaseUnlessKept, when deferred, makes the deallocator run exactly once whatever happens.
func (m *callerMemory) releaseUnlessKept() {
	if !m.kept {
		m.release()
	}
}

// storage returns the storage for a tensor of this memory: in place if it has the alignment, and a copy if not.
// Strings always stay in place, as they may point into it.
func (m *callerMemory) storage(dtype tensor.DType, shape tensor.Shape, alignment int) *tensor.Tensor {
	storageType, storageShape := storageLayout(dtype, shape, m.length)
	bytes := array[byte](m.data).slice(m.length, "data")
	if m.length > 0 && m.data%uintptr(alignment) == 0 || dtype == tensor.String {
		data := unsafe.Pointer(unsafe.SliceData(bytes))
		storage := status.Must(tensor.Wrap(storageType, storageShape, data, m.length, m.release))
		m.kept = true
		return storage
	}
	storage := status.Must(tensor.New(storageType, storageShape))
	copy(storage.Bytes(), bytes)
	return storage
}

func TF_NewTensor(
	dtype tensor.DType, dims array[int], rank int, data uintptr, length int, deallocator, argument uintptr,
) token {
	memory := handedOver(data, length, deallocator, argument)
	defer memory.releaseUnlessKept()
	shape := dims.slice(rank, "dims")
	return adoptStorage(memory.storage(dtype, shape, buffer.Alignment), dtype, shape)
}

func TF_AllocateTensor(dtype tensor.DType, shape []int, length int) token {
	storage := status.Must(tensor.New(storageLayout(dtype, shape, length)))
	if dtype == tensor.String {
		clear(storage.Bytes())
	}
	return adoptStorage(storage, dtype, shape)
}

func TF_DeleteTensor(t token) { tensors.Delete(t, "tensor") }

func TF_TensorMaybeMove(given token) token {
	t, use := tensors.Get(given, "tensor")
	defer use.End()
	if t.storage.Exclusive() {
		return given
	}
	return 0
}

func TF_DataTypeSize(dtype tensor.DType) int { return dtype.Size() }
func TF_TensorDefaultAlignment() int         { return buffer.Alignment }
func TF_TensorType(t *cTensor) tensor.DType  { return t.dtype }
func TF_NumDims(t *cTensor) int              { return len(t.shape) }
func TF_TensorElementCount(t *cTensor) int   { return t.shape.Count() }
func TF_TensorByteSize(t *cTensor) int       { return len(t.storage.Bytes()) }
func TF_TensorIsAligned(t *cTensor) bool     { return TF_TensorData(t)%buffer.Alignment == 0 }

func TF_Dim(t *cTensor, index int) int { return dimension(t.shape, index) }

func dimension(shape tensor.Shape, index int) int {
	if index < 0 || index >= len(shape) {
		status.Refusef("the shape %v has no dimension %d", shape, index)
	}
	return shape[index]
}

func TF_TensorData(t *cTensor) uintptr {
	if t.dtype.Is(tensor.Objects) {
		return 0
	}
	return uintptr(t.storage.Pointer())
}

func TF_SetShape(t *cTensor, shape []int) {
	storageLayout(t.dtype, shape, len(t.storage.Bytes()))
	t.shape = append(t.shape[:0], shape...)
	t.ownStrings()
}

func TF_TensorBitcastFrom(from *cTensor, dtype tensor.DType, to *cTensor, shape []int) {
	value := from.value()
	defer value.Release()
	to.replace(status.Must(value.Bitcast(dtype, shape)), dtype, shape)
}

func TF_TensorFromProto(from *cBuffer, to *cTensor) {
	value := status.Must(tensor.FromProto(parse[tfpb.TensorProto](from.bytes())))
	defer value.Release()
	to.show(value)
}
