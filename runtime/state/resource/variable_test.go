package resource

import (
	"runtime/debug"
	"testing"
	"time"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

func TestALongChainOfVariablesIsFreedOnASmallStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(16 << 20))
	var manager Manager
	freed := make(chan struct{})
	held := status.Must(tensor.Wrap(tensor.Float32, tensor.Shape{0}, nil, 0, func() { close(freed) }))
	for range 100_000 {
		handle, scalar := manager.Handle(Key{Name: AnonymousName})
		status.Must(GetOrCreate(handle, NewVariable)).Assign(held)
		held = scalar
	}
	held.Release()
	select {
	case <-freed:
	case <-time.After(5 * time.Minute):
		t.Error("the tensor at the end of the chain was not freed")
	}
}
