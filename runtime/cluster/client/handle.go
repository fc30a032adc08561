package client

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"libtfgo/proto/clusterpb"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/partition"
	"libtfgo/runtime/op"
	"libtfgo/runtime/run/eager"
	"libtfgo/runtime/state/rendezvous"
)

// urgentElements is the size from which a tensor is freed on its worker without delay.
const urgentElements = 256 << 10

// handle is an output of an op that another task runs or has run. It implements eager.Remote.
type handle struct {
	*outcome
	cluster *Cluster
	refs    atomic.Int32
	id      int64
	output  int32
	dtype   tensor.DType
	// roams is set for the result of a function, whose worker and device, like any shape, are known when it is done.
	roams bool
	// worker is nil for a result that a function has left in this task, as the local mirror.
	worker *worker
	device *device.Device
	shape  tensor.Shape
	// expected is what is known of the shape from the start.
	expected tensor.Partial
	// borrowed is set if another task frees the tensor.
	borrowed bool
	mirrors  mirrors
}

func (c *Cluster) newHandle(w *worker, on *device.Device, id int64, output int32, dtype tensor.DType, made *outcome) *handle {
	h := &handle{outcome: made, cluster: c, worker: w, device: on, id: id, output: output, dtype: dtype}
	h.refs.Store(1)
	return h
}

func (h *handle) operand() eager.Operand {
	return eager.Operand{Device: h.device, DType: h.dtype, Remote: h}
}

func (h *handle) Retain() { h.refs.Add(1) }

// Release frees the tensor with the last reference. Each request holds one to its inputs and outputs until it is answered.
func (h *handle) Release() {
	if h.refs.Add(-1) != 0 {
		return
	}
	h.mirrors.Release()
	if h.worker != nil && h.err == nil && !h.borrowed {
		h.worker.later(&clusterpb.QueueItem{HandleToDecref: &clusterpb.RemoteTensorHandle{OpId: h.id, OutputNum: h.output}}, h.shape.Count() >= urgentElements)
	}
}

func (h *handle) Device() *device.Device {
	_ = h.wait(nil) // After a failure, it is the device that was asked for.
	return h.device
}

func (h *handle) Shape() (tensor.Shape, error) {
	if !h.isDone() && h.expected.Known() {
		return h.expected.Dims, nil
	}
	err := h.wait(nil)
	return h.shape, err
}

func (h *handle) Wait() error { return h.wait(nil) }

// knownShape returns what is known of the shape so far.
func (h *handle) knownShape() tensor.Partial {
	if h.isDone() && h.err == nil && !h.borrowed {
		return tensor.Ranked(h.shape)
	}
	return h.expected
}

// settled waits until it is known where the tensor is, and returns the error of its op if that is known too.
func (h *handle) settled(cancelled *cancel.Manager) error {
	if h.roams || h.isDone() {
		return h.wait(cancelled)
	}
	return nil
}

func (h *handle) input() *clusterpb.Operation_Input {
	return &clusterpb.Operation_Input{RemoteHandle: &clusterpb.RemoteTensorHandle{
		OpId: h.id, OutputNum: h.output, Dtype: tfpb.DataType(h.dtype), Device: h.device.FullName, OpDevice: h.device.FullName,
	}}
}

// send queues the _Send of the tensor to a device, and returns its key.
func (h *handle) send(to *device.Device, afterwards func(error)) (rendezvous.Key, *outcome) {
	c := h.cluster
	id := c.newOpID()
	attrs := partition.TransferAttrs("T", h.dtype, h.device, to, fmt.Sprintf("%d_%d", c.copyPrefix, id))
	operation := &clusterpb.Operation{Id: id, Name: "_Send", Attrs: attrs, Device: h.device.FullName, OpInputs: []*clusterpb.Operation_Input{h.input()}}
	r := &request{outcome: newOutcome(), item: &clusterpb.QueueItem{Operation: operation}, afterwards: func(err error) {
		afterwards(err)
		h.Release()
	}}
	h.Retain()
	h.worker.enqueue(r)
	return op.TransferKey(attrs), r.outcome
}

func (h *handle) Fetch(cancelled *cancel.Manager, mirror bool) (*tensor.Tensor, error) {
	if err := h.settled(cancelled); err != nil {
		return nil, err
	}
	if local := h.mirrors.here(nil); local != nil {
		return local, nil
	}
	if err := context.Cause(h.worker.ctx); err != nil {
		return nil, err
	}
	failed := new(cancel.Manager)
	defer failed.Follow(cancelled)()
	key, _ := h.send(h.cluster.host.Home.Devices[0], func(err error) {
		if err != nil {
			failed.Cancel(err)
		}
	})
	value, err := h.cluster.step.Recv(failed, key, h.dtype)
	switch {
	case err != nil && h.isDone() && h.err != nil:
		return nil, h.err
	case err != nil:
		return nil, err
	case value == nil:
		return nil, status.Errorf(status.Internal, "%v sent a dead tensor in place of a value", h.worker.name)
	case mirror:
		defer value.Release()
		return h.mirrors.here(value), nil
	}
	return value, nil
}

// mirrors are the copies of one tensor in other tasks. They implement tensor.Rider.
type mirrors struct {
	mutex    sync.Mutex
	local    *tensor.Tensor
	remote   map[*worker]*handle
	released bool
}

// here returns a reference to the local copy, or nil. If there is none yet, value becomes that copy.
func (m *mirrors) here(value *tensor.Tensor) *tensor.Tensor {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.local == nil && value != nil {
		m.local = value.Retain()
	}
	if m.local == nil {
		return nil
	}
	return m.local.Retain()
}

// on returns a reference to the copy on a worker, or nil.
func (m *mirrors) on(w *worker) *handle {
	if m == nil {
		return nil
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	h := m.remote[w]
	if h == nil || h.isDone() && h.err != nil {
		return nil
	}
	h.Retain()
	return h
}

func (m *mirrors) add(h *handle) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.released {
		return
	}
	if m.remote == nil {
		m.remote = map[*worker]*handle{}
	}
	for w, old := range m.remote {
		if w == h.worker || w.ctx.Err() != nil {
			delete(m.remote, w)
			old.Release()
		}
	}
	h.Retain()
	m.remote[h.worker] = h
}

func (m *mirrors) Release() {
	m.mutex.Lock()
	local, remote := m.local, m.remote
	m.local, m.remote, m.released = nil, nil, true
	m.mutex.Unlock()
	local.Release()
	for _, h := range remote {
		h.Release()
	}
}

// mirrorsOf returns the copies of an operand. For a local tensor without any it returns nil, unless create is set.
func mirrorsOf(operand eager.Operand, create bool) *mirrors {
	if h, ok := operand.Remote.(*handle); ok {
		return &h.mirrors
	}
	var fresh func() tensor.Rider
	if create {
		fresh = func() tensor.Rider { return new(mirrors) }
	}
	m, _ := operand.Tensor.Rider(fresh).(*mirrors)
	return m
}
