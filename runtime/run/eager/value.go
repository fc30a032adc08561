package eager

import (
	"cmp"
	"sync"
	"sync/atomic"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/tensor"
)

// Value is a counted reference to a tensor on a device. A queued op may have yet to compute the tensor.
type Value struct {
	Device *device.Device
	ready  *tensor.Tensor
	future *future
}

// future is one output of a queued op, or a tensor in another task.
type future struct {
	refs    atomic.Int32
	dtype   tensor.DType
	outcome *outcome
	// far is set if the tensor may be in another task, and placedLate if its device is known only once the op has run.
	far, placedLate bool
	// The tensor or the remote is set before the outcome is done, unless the op fails.
	tensor *tensor.Tensor
	remote Remote
	device *device.Device
}

// outcome is how a queued op ended.
type outcome struct {
	done chan struct{}
	err  error
}

var succeeded = sync.OnceValue(func() *outcome {
	done := make(chan struct{})
	close(done)
	return &outcome{done: done}
})

// NewValue takes over a reference to t.
func NewValue(t *tensor.Tensor, on *device.Device) Value {
	t.NoteHandle()
	return Value{Device: on, ready: t}
}

// DType returns the type of the elements, without waiting.
func (v Value) DType() tensor.DType {
	if v.future != nil {
		return v.future.dtype
	}
	return v.ready.DType()
}

// Tensor waits until the tensor is computed, and returns it without a new reference.
func (v Value) Tensor() (*tensor.Tensor, error) {
	if v.future == nil {
		return v.ready, nil
	}
	<-v.future.outcome.done
	if remote := v.future.remote; remote != nil {
		t, err := remote.Fetch(nil, true)
		t.Release() // The mirror holds it.
		return t, err
	}
	return v.future.tensor, v.future.outcome.err
}

// Wait returns the error of the op that computes the tensor, and leaves a remote one where it is.
func (v Value) Wait() error {
	if err := v.await(nil, nil); err != nil || v.operand().Remote == nil {
		return err
	}
	return v.future.remote.Wait()
}

// Shape waits until the shape is known.
func (v Value) Shape() (tensor.Shape, error) {
	if err := v.await(nil, nil); err != nil {
		return nil, err
	}
	operand := v.operand()
	if operand.Remote != nil {
		return operand.Remote.Shape()
	}
	return operand.Tensor.Shape(), nil
}

// Location returns the device that holds the tensor. For a function's result in a cluster, it waits for the call to
// end.
func (v Value) Location() *device.Device {
	switch f := v.future; {
	case f == nil || !f.placedLate || v.await(nil, nil) != nil:
		return v.Device
	case f.remote != nil:
		return f.remote.Device()
	default:
		return f.device
	}
}

// IsFar reports whether the tensor may be in another task.
func (v Value) IsFar() bool { return v.future != nil && v.future.far }

// await waits for a queued op. It gives up with the result of stopped once stop is closed.
func (v Value) await(stop <-chan struct{}, stopped func() error) error {
	if v.future == nil {
		return nil
	}
	select {
	case <-v.future.outcome.done:
		return v.future.outcome.err
	case <-stop:
		return stopped()
	}
}

// operand returns v as an Operand, without a new reference. Call await first.
func (v Value) operand() Operand {
	if f := v.future; f != nil {
		return Operand{cmp.Or(f.device, v.Device), f.dtype, f.tensor, f.remote}
	}
	return Operand{v.Device, v.ready.DType(), v.ready, nil}
}

// Ready returns the tensor without a new reference, or nil if it comes from a queued op.
func (v Value) Ready() *tensor.Tensor { return v.ready }

// Retain adds a reference and returns v.
func (v Value) Retain() Value {
	if v.future != nil {
		v.future.refs.Add(1)
	} else {
		v.ready.Retain()
	}
	return v
}

// Release drops a reference. The zero Value is allowed.
func (v Value) Release() {
	if v.future == nil {
		v.ready.Release()
	} else if v.future.refs.Add(-1) == 0 {
		v.operand().Release()
	}
}

func releaseAll(values []Value) {
	for i, value := range values {
		values[i] = Value{}
		value.Release()
	}
}

// takeTensors waits for values, and turns their references into references to their tensors, which it appends to
// tensors. It gives up with the result of stopped once stop is closed. The values are released on failure too.
func takeTensors(tensors []*tensor.Tensor, values []Value, stop <-chan struct{}, stopped func() error,
	cancelled *cancel.Manager, mirroring Mirroring,
) ([]*tensor.Tensor, error) {
	for i, value := range values {
		if value.future == nil {
			tensors, values[i] = append(tensors, value.ready), Value{}
			continue
		}
		var t *tensor.Tensor
		err := value.await(stop, stopped)
		if err == nil {
			t, err = value.operand().Fetch(cancelled, mirroring == MirrorAll)
		}
		if err != nil {
			tensor.ReleaseAll(tensors)
			releaseAll(values)
			return nil, err
		}
		tensors = append(tensors, t)
		releaseAll(values[i : i+1])
	}
	return tensors, nil
}
