package capi

import (
	"slices"
	"sync/atomic"

	"libtfgo/capi/handle"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/eager"
)

// cHandle is a TFE_TensorHandle.
type cHandle struct {
	eager.Value
	// copied replaces the tensor once the caller has asked for an address, if the tensor's own memory cannot be exposed.
	copied atomic.Pointer[tensor.Tensor]
	// callersMemory is true if the caller has chosen the address, which then need not be aligned.
	callersMemory bool
}

var (
	tensorHandles = handle.NewRecyclingTable("TFE_TensorHandle", (*cHandle).empty)
	debugInfos    = handle.NewTable[tensor.Shape]("TFE_TensorDebugInfo")
)

func (h *cHandle) empty() {
	value, copied := h.Value, h.copied.Load()
	*h = cHandle{}
	value.Release()
	copied.Release()
}

// Retain returns a new reference to the value, with whatever the caller has written to it.
func (h *cHandle) Retain() eager.Value {
	if copied := h.copied.Load(); copied != nil && !h.IsFar() {
		return eager.NewValue(copied.Retain(), h.Device)
	}
	return h.Value.Retain()
}

// newHandle takes over a reference to value.
func newHandle(value eager.Value) token { return adoptValue(value, false) }

func adoptValue(value eager.Value, callersMemory bool) token {
	made, h := tensorHandles.New()
	h.Value, h.callersMemory = value, callersMemory
	tensorHandles.Shared(made).Quiet = isQuiet(value.Ready())
	return made
}

// computed waits for the tensor of h, and throws the error of the op that was to compute it.
func computed(h *cHandle) *tensor.Tensor {
	if copied := h.copied.Load(); copied != nil {
		return copied
	}
	return status.Must(h.Tensor())
}

// exposed waits for the tensor of h, which must be plain data, and returns it in memory whose address the caller may
// have: aligned, the same on each call, and not shared with anything that the library keeps.
func exposed(h *cHandle) *tensor.Tensor {
	checkPlain(h)
	t := computed(h)
	if (t.Aligned() || h.callersMemory) && t.Expose() {
		return t
	}
	copied := status.Must(t.Clone())
	copied.Expose()
	if !h.copied.CompareAndSwap(nil, copied) {
		copied.Release() // Another thread has come first.
	}
	return h.copied.Load()
}

func checkPlain(h *cHandle) {
	if !h.DType().Is(tensor.Plain) {
		status.Refusef("the elements of a %v tensor are not plain memory", h.DType())
	}
}

// shapeOf waits for the shape of h, without fetching a remote tensor.
func shapeOf(h *cHandle) tensor.Shape { return status.Must(h.Shape()) }

// unmirrored returns the value of t, and forgets the copies that other tasks have of it: the caller may have written to
// t since they were made.
func unmirrored(t *cTensor) *tensor.Tensor {
	value := t.value()
	value.DropRider()
	return value
}

func TFE_NewTensorHandle(t *cTensor) token {
	return newHandle(eager.NewValue(unmirrored(t), device.Host))
}

func TFE_NewTensorHandleFromTensor(ctx *eager.Context, t *cTensor) token {
	return newHandle(eager.NewValue(unmirrored(t), ctx.Devices()[0]))
}

func TFE_NewTensorHandleFromScalar(dtype tensor.DType, data []byte) token {
	if !dtype.Is(tensor.Plain) || len(data) != dtype.Size() {
		status.Refusef("%d bytes are not one plain element of %v", len(data), dtype)
	}
	scalar := status.Must(tensor.New(dtype, nil))
	copy(scalar.Bytes(), data)
	return newHandle(eager.NewValue(scalar, device.Host))
}

func TFE_AllocateHostTensor(_ *eager.Context, dtype tensor.DType, shape []int) token {
	return TF_AllocateTensor(dtype, shape, bytesFor(dtype, shape))
}

func TFE_DeleteTensorHandle(h token)                   { tensorHandles.Delete(h, "h") }
func TFE_TensorHandleDataType(h *cHandle) tensor.DType { return h.DType() }
func TFE_TensorHandleGetStatus(h *cHandle)             { status.Check(h.Wait()) }
func TFE_TensorHandleNumDims(h *cHandle) int           { return len(shapeOf(h)) }
func TFE_TensorHandleNumElements(h *cHandle) int       { return shapeOf(h).Count() }
func TFE_TensorHandleCopySharingTensor(h *cHandle) token {
	return adoptValue(h.Retain(), h.callersMemory)
}

func TFE_TensorHandleResolve(h *cHandle) token {
	if !h.DType().Is(tensor.Plain) {
		return newTensor(computed(h))
	}
	t := exposed(h)
	return adoptStorage(t.Retain(), t.DType(), t.Shape())
}

func TFE_TensorHandleDim(h *cHandle, index int) int {
	return dimension(shapeOf(h), index)
}

func TFE_TensorHandleDeviceName(h *cHandle) cString { return lastingStrings.get(h.Device.FullName) }
func TFE_TensorHandleBackingDeviceName(h *cHandle) cString {
	return lastingStrings.get(h.Location().FullName)
}
func TFE_TensorHandleDeviceType(h *cHandle) cString {
	return lastingStrings.get(h.Device.Name.Type)
}
func TFE_TensorHandleDeviceID(h *cHandle) int { return h.Device.Name.ID }

func TFE_TensorHandleCopyToDevice(c *call, h *cHandle, ctx *eager.Context, name string) token {
	value := h.Retain()
	defer value.Release()
	return newHandle(status.Must(ctx.Copy(c.eagerThread(), value, name)))
}

func TFE_TensorHandleTensorDebugInfo(h *cHandle) *tensor.Shape {
	return new(slices.Clone(shapeOf(h)))
}
func TFE_DeleteTensorDebugInfo(info token)                      { debugInfos.Delete(info, "debug_info") }
func TFE_TensorDebugInfoOnDeviceNumDims(info *tensor.Shape) int { return len(*info) }

func TFE_TensorDebugInfoOnDeviceDim(info *tensor.Shape, index int) int {
	return dimension(*info, index)
}

func TFE_TensorHandleDevicePointer(h *cHandle) uintptr { return uintptr(exposed(h).Pointer()) }

func TFE_TensorHandleDeviceMemorySize(h *cHandle) int {
	checkPlain(h)
	return len(computed(h).Bytes())
}

// TFE_NewTensorHandleFromDeviceMemory checks its own arguments, because the memory must be released if one is bad.
func TFE_NewTensorHandleFromDeviceMemory(ctx token, deviceName cString, dtype tensor.DType, dims array[int], rank int,
	data uintptr, length int, deallocator, argument uintptr,
) token {
	memory := handedOver(data, length, deallocator, argument)
	defer memory.releaseUnlessKept()
	context, _ := contexts.Get(ctx, "ctx")
	on := status.Must(context.Devices().Find(deviceName.copy("device_name")))
	return adoptValue(eager.NewValue(memory.inPlace(dtype, dims.slice(rank, "dims")), on), true)
}

// inPlace returns a tensor of this memory, which is copied only if its elements are not aligned.
func (m *callerMemory) inPlace(dtype tensor.DType, shape tensor.Shape) *tensor.Tensor {
	alignment := dtype.Size()
	if dtype.Is(tensor.Complexes) {
		alignment /= 2
	}
	t := cTensor{dtype: dtype, shape: shape, storage: m.storage(dtype, shape, max(alignment, 1))}
	defer t.storage.Release()
	t.storage.Expose()
	return t.value()
}
