package capi

import (
	"fmt"

	"libtfgo/capi/handle"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/run/eager"
	"libtfgo/runtime/xla/service"
)

// cShapedBuffer is a TF_ShapedBuffer.
type cShapedBuffer struct {
	*service.Buffer
	shape lentShape
}

var shapedBuffers = handle.NewRecyclingTable("TF_ShapedBuffer", func(b *cShapedBuffer) {
	value := b.Buffer
	b.shape.delete()
	*b = cShapedBuffer{}
	value.Close()
})

// newShapedBuffer takes over value, unless there is an error, which it throws.
func newShapedBuffer(value *service.Buffer, err error) token {
	status.Check(err)
	made, b := shapedBuffers.New()
	b.Buffer, value.Token = value, uintptr(made)
	return made
}

// useBuffers returns the buffers of live tokens, which are not closed before end is called.
func useBuffers(given []token, argument string) (buffers []*service.Buffer, end func()) {
	var uses []handle.Use
	end = func() {
		for _, use := range uses {
			use.End()
		}
	}
	for i, each := range given {
		b, use := shapedBuffers.Find(each)
		if b == nil {
			end()
			b, use = shapedBuffers.Get(each, fmt.Sprintf("%s[%d]", argument, i)) // It throws, and says what is wrong.
		}
		buffers, uses = append(buffers, b.Buffer), append(uses, use)
	}
	return buffers, end
}

func TF_NewShapedBufferFromTensor(s *cService, ordinal int, t *cTensor, layout token) token {
	shape := status.Must(service.ArrayShape(t.dtype, t.shape, nil))
	if layout != 0 {
		shape = xlaShapeOf(layout, "shape")
	}
	value := t.value()
	defer value.Release()
	return newShapedBuffer(s.device(ordinal).Upload(value, shape))
}

func TF_NewShapedBufferFromTensorHandle(s *cService, ordinal int, h *cHandle) token {
	value := computed(h)
	shape := status.Must(service.ArrayShape(value.DType(), value.Shape(), nil))
	return newShapedBuffer(s.device(ordinal).Assemble(shape, []service.Source{{Tensor: value}}))
}

func TF_NewTupleShapedBuffer(s *cService, ordinal int, given []token) token {
	elements, end := useBuffers(given, "elements")
	defer end()
	return newShapedBuffer(s.device(ordinal).Tuple(elements))
}

func TF_DeleteShapedBuffer(given token) {
	b, use := shapedBuffers.Find(given)
	defer use.End()
	if b != nil && b.Registered() {
		status.Refusef("buffer is global data, and goes with TF_LocalServiceUnregister")
	}
	shapedBuffers.Delete(given, "buffer")
}

func TF_ShapedBufferShape(b *cShapedBuffer) token       { return b.shape.get(b.Shape()) }
func TF_ShapedBufferDeviceOrdinal(b *cShapedBuffer) int { return b.Device().Ordinal() }
func TF_ShapedBufferSubBuffer(b *cShapedBuffer, path []int) token {
	return newShapedBuffer(b.Sub(path...))
}
func TF_ShapedBufferData(b *cShapedBuffer) uintptr { return uintptr(status.Must(b.Data())) }

func TF_ShapedBufferToTensor(b *cShapedBuffer) token {
	value := status.Must(b.Copy())
	return adoptStorage(value, value.DType(), value.Shape())
}

func TF_ShapedBufferToTensorHandle(b *cShapedBuffer, ctx *eager.Context) token {
	devices, ordinal := ctx.Devices(), b.Device().Ordinal()
	if ordinal >= len(devices) {
		ordinal = 0
	}
	return newHandle(eager.NewValue(status.Must(b.Tensor()), devices[ordinal]))
}
