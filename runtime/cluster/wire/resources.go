package wire

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"weak"

	"google.golang.org/protobuf/proto"

	"libtfgo/internal/spawn"
	"libtfgo/proto/clusterpb"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/state/resource"
)

// foreign stands for a resource that is in another task. It keeps the handle as it arrived, to send it on unchanged.
type foreign struct{ serialized []byte }

func (*foreign) Kind() string { return "resource of another task" }
func (*foreign) Close()       {}

// Owner returns the device of the resource that t names if that is in another task, and otherwise nil.
func Owner(t *tensor.Tensor) *device.Device {
	if handle := resource.FirstHandle(t); handle != nil && handle.Device != nil && handle.Device.Incarnation == 0 {
		return handle.Device
	}
	return nil
}

// exported maps the handles that have been sent out to random tickets, which travel as their hash codes. So even a
// handle without a name is recognised when it comes back, if something here still holds it.
var exported struct {
	sync.Mutex
	tickets map[weak.Pointer[resource.Handle]]uint64
	handles map[uint64]weak.Pointer[resource.Handle]
}

func ticketOf(handle *resource.Handle) uint64 {
	exported.Lock()
	defer exported.Unlock()
	pointer := weak.Make(handle)
	if ticket, ok := exported.tickets[pointer]; ok {
		return ticket
	}
	if exported.tickets == nil {
		exported.tickets = map[weak.Pointer[resource.Handle]]uint64{}
		exported.handles = map[uint64]weak.Pointer[resource.Handle]{}
	}
	ticket := rand.Uint64()
	exported.tickets[pointer], exported.handles[ticket] = ticket, pointer
	spawn.OnCollect(handle, func() {
		exported.Lock()
		defer exported.Unlock()
		delete(exported.tickets, exported.handles[ticket])
		delete(exported.handles, ticket)
	})
	return ticket
}

func (h Home) encodeResources(t *tensor.Tensor) (*tfpb.TensorProto, error) {
	p := header(t)
	for _, object := range tensor.Data[tensor.Object](t) {
		handle, ok := object.(*resource.Handle)
		if !ok {
			return nil, status.Invalidf("an element of %v names no resource, so it cannot be sent", t)
		}
		if other, err := resource.Get[*foreign](handle); err == nil {
			p.ResourceHandleVal = append(p.ResourceHandleVal, other.serialized)
			continue
		}
		on, ticket := h.Devices[max(0, slices.Index(h.Devices, handle.Device))], ticketOf(handle)
		serialized, err := proto.Marshal(&clusterpb.ResourceHandleProto{
			Device: on.FullName, Container: handle.Container, Name: cmp.Or(handle.Name, anonymousName(ticket)), HashCode: ticket,
		})
		if err != nil {
			return nil, status.Invalidf("the resource %v cannot be sent: %v", handle, err)
		}
		p.ResourceHandleVal = append(p.ResourceHandleVal, serialized)
	}
	return p, nil
}

func anonymousName(ticket uint64) string { return fmt.Sprintf("_Anonymous%016x", ticket) }

func (h Home) decodeResources(p *tfpb.TensorProto, shape tensor.Shape) (_ *tensor.Tensor, err error) {
	elements := p.ResourceHandleVal
	if len(p.TensorContent) > 0 {
		if elements, err = splitElements(p.TensorContent, shape.Count()); err != nil {
			return nil, err
		}
	}
	if len(elements) != shape.Count() {
		return nil, status.Invalidf("a TensorProto of resource%v has %d handles", shape, len(elements))
	}
	t, err := tensor.New(tensor.Resource, shape)
	if err != nil {
		return nil, err
	}
	t.Seal()
	for i, element := range elements {
		scalar, err := h.decodeResource(element)
		if err != nil {
			t.Release()
			return nil, err
		}
		tensor.Overwrite(t, i, scalar, 0, 1)
		scalar.Release()
	}
	return t, nil
}

func (h Home) decodeResource(serialized []byte) (_ *tensor.Tensor, err error) {
	defer status.Catch(&err)
	message := new(clusterpb.ResourceHandleProto)
	if err := proto.Unmarshal(serialized, message); err != nil {
		return nil, status.Invalidf("a resource handle in a TensorProto cannot be read: %v", err)
	}
	name := status.Must(device.ParseName(message.Device))
	on, err := h.Devices.Place(name, false)
	if err != nil {
		handle, scalar := h.Resources.Handle(resource.Key{Device: &device.Device{Name: name, FullName: message.Device}})
		_, err := resource.GetOrCreate(handle, func() *foreign { return &foreign{slices.Clone(serialized)} })
		return scalar, err
	}
	exported.Lock()
	handle := exported.handles[message.HashCode].Value()
	exported.Unlock()
	if handle != nil {
		return tensor.OfObject(tensor.Resource, handle), nil
	}
	if message.Name == anonymousName(message.HashCode) {
		message.Name = ""
	}
	_, scalar := h.Resources.Handle(resource.Key{Device: on, Container: message.Container, Name: message.Name})
	return scalar, nil
}
