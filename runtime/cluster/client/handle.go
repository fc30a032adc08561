package client

import (
	"context"
	"fmt"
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
	// isFunctionResult is set for the result of a function. Its worker and device are known only when the function is
	// done.
	isFunctionResult bool
	// worker is nil for a result that a function has left in this task. The tensor is then in mirrors.local.
	worker *worker
	device *device.Device
	shape  tensor.Shape
	// expected is what is known of the shape before the op has run.
	expected tensor.Partial
	// borrowed is set if another task frees the tensor.
	borrowed bool
	mirrors  mirrors
}

func (c *Cluster) newHandle(
	w *worker, on *device.Device, id int64, output int32, dtype tensor.DType, made *outcome,
) *handle {
	h := &handle{outcome: made, cluster: c, worker: w, device: on, id: id, output: output, dtype: dtype}
	h.refs.Store(1)
	return h
}

func (h *handle) operand() eager.Operand {
	return eager.Operand{Device: h.device, DType: h.dtype, Remote: h}
}

func (h *handle) Retain() { h.refs.Add(1) }

// Release frees the tensor with the last reference. Each request holds one to its inputs and outputs until it is
// answered.
func (h *handle) Release() {
	if h.refs.Add(-1) != 0 {
		return
	}
	h.mirrors.Release()
	if h.worker != nil && h.err == nil && !h.borrowed {
		freed := &clusterpb.RemoteTensorHandle{OpId: h.id, OutputNum: h.output}
		h.worker.later(&clusterpb.QueueItem{HandleToDecref: freed}, h.shape.Count() >= urgentElements)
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

// settled waits until it is known which worker has the tensor. If the op has ended by then, it returns the op's error.
func (h *handle) settled(cancelled *cancel.Manager) error {
	if h.isFunctionResult || h.isDone() {
		return h.wait(cancelled)
	}
	return nil
}

func (h *handle) input() *clusterpb.Operation_Input {
	return &clusterpb.Operation_Input{RemoteHandle: &clusterpb.RemoteTensorHandle{
		OpId: h.id, OutputNum: h.output, Dtype: tfpb.DataType(h.dtype), Device: h.device.FullName,
		OpDevice: h.device.FullName,
	}}
}

// send queues the _Send of the tensor to a device, and returns its key.
func (h *handle) send(to *device.Device, afterwards func(error)) (rendezvous.Key, *outcome) {
	c := h.cluster
	id := c.newOpID()
	attrs := partition.TransferAttrs("T", h.dtype, h.device, to, fmt.Sprintf("%d_%d", c.copyPrefix, id))
	operation := &clusterpb.Operation{
		Id: id, Name: "_Send", Attrs: attrs, Device: h.device.FullName, OpInputs: []*clusterpb.Operation_Input{h.input()},
	}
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
