package capi

import (
	"slices"
	"unsafe"

	"libtfgo/capi/handle"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/eager"
)

// dlManagedTensor is DLPack's DLManagedTensor.
type dlManagedTensor struct {
	data                       uintptr
	deviceType, deviceID, rank int32
	dtype                      dlType
	shape, strides             array[int]
	byteOffset                 uintptr
	context                    token
	deleter                    uintptr
}

type dlType struct {
	code, bits uint8
	lanes      uint16
}

const (
	// The last two are ordinary memory that a GPU can reach as well.
	dlCPU, dlCUDAHost, dlROCmHost = 1, 3, 11

	dlInt, dlUint, dlFloat, dlBFloat, dlComplex, dlBool = 0, 1, 2, 4, 5, 6
)

// exported holds the tensor of each DLManagedTensor that has been handed out.
var exported = handle.NewOwningTable("DLManagedTensor", (*tensor.Tensor).Release)

var dlCodes = map[tensor.Set]uint8{
	tensor.Signed: dlInt, tensor.Unsigned: dlUint, tensor.Floats &^ (1 << tensor.BFloat16): dlFloat,
	1 << tensor.BFloat16: dlBFloat, tensor.Complexes: dlComplex, 1 << tensor.Bool: dlBool,
}

func dlTypeOf(dtype tensor.DType) (dlType, bool) {
	for set, code := range dlCodes {
		if dtype.Is(set) {
			return dlType{code, uint8(8 * dtype.Size()), 1}, true
		}
	}
	return dlType{}, false
}

func (d dlType) dtype() (tensor.DType, error) {
	for dtype := range tensor.Plain.Members() {
		if described, ok := dlTypeOf(dtype); ok && described == d {
			return dtype, nil
		}
	}
	return 0, status.Invalidf("no dtype has DLPack's type code %d with %d bits and %d lanes", d.code, d.bits, d.lanes)
}

func TFE_HandleToDLPack(h *cHandle) array[dlManagedTensor] {
	dtype, ok := dlTypeOf(h.DType())
	if !ok {
		status.Refusef("DLPack has no type for %v", h.DType())
	}
	t := exposed(h)
	// One block holds the struct, then the shape, then the strides.
	const headSize, dimSize = unsafe.Sizeof(dlManagedTensor{}), unsafe.Sizeof(0)
	dims := slices.Concat([]int(t.Shape()), t.Shape().Strides())
	block := malloc(int(headSize) + len(dims)*int(dimSize))
	shape := array[int](block + headSize)
	copy(shape.slice(len(dims), ""), dims)
	managed := dlManagedTensor{ // DLPack gives all of a machine's memory the device number 0.
		deviceType: dlCPU, rank: int32(t.Rank()), dtype: dtype,
		shape: shape, strides: shape + array[int](t.Rank()*int(dimSize)),
		context: exported.Add(t.Retain()), deleter: dlpackDeleterAddress(),
	}
	if t.Count() > 0 { // DLPack asks for NULL where there are no elements.
		managed.data = uintptr(t.Pointer())
	}
	*at[dlManagedTensor](block) = managed
	return array[dlManagedTensor](block)
}

func deleteExported(managed *dlManagedTensor) {
	exported.Delete(managed.context, "manager_ctx")
	free(uintptr(unsafe.Pointer(managed)))
}

func TFE_CallDLManagedTensorDeleter(managed array[dlManagedTensor]) {
	if managed != 0 {
		callCallback(managed.orNil().deleter, uintptr(managed))
	}
}

func TFE_HandleFromDLPack(managed *dlManagedTensor, ctx *eager.Context) token {
	if managed.deviceType != dlCPU && managed.deviceType != dlCUDAHost && managed.deviceType != dlROCmHost {
		status.Refusef("the tensor is on DLPack's device type %d, and must be in the CPU's memory (type %d)",
			managed.deviceType, dlCPU)
	}
	devices, number := ctx.Devices(), int(managed.deviceID)
	if number < 0 || number >= len(devices) { // TensorFlow numbers its CPU devices here.
		status.Refusef("the tensor is on DLPack's device number %d, and the context has %d CPUs", number, len(devices))
	}
	dtype := status.Must(managed.dtype.dtype())
	shape := tensor.Shape(slices.Clone(managed.shape.slice(int(managed.rank), "shape")))
	length := bytesFor(dtype, shape)
	if managed.data == 0 && length > 0 {
		status.Refusef("the data of a tensor of shape %v is NULL", shape)
	}
	if managed.strides != 0 && length > 0 {
		strides := managed.strides.slice(len(shape), "strides")
		for i, compact := range shape.Strides() {
			if shape[i] > 1 && strides[i] != compact {
				status.Refusef("the strides %v of shape %v are not compact and row-major", strides, shape)
			}
		}
	}
	deleter, address := managed.deleter, uintptr(unsafe.Pointer(managed))
	release := func() { callCallback(deleter, address) }
	memory := &callerMemory{data: managed.data + managed.byteOffset, length: length, release: release}
	t := memory.inPlace(dtype, shape)
	memory.releaseUnlessKept()
	return adoptValue(eager.NewValue(t, devices[number]), true)
}
