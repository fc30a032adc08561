// Package resource holds the state that outlives an op: variables, tables, queues, and the handles that name them.
package resource

import (
	"fmt"
	"sync"
	"sync/atomic"

	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Resource is a piece of state.
type Resource interface {
	// Kind names the sort of resource in messages, such as "variable". It must work on a nil receiver.
	Kind() string
	// Close releases the tensors that the resource holds and wakes whatever waits on it. Other threads may still
	// be using the resource, and must then get a result or an error.
	Close()
}

// Key names a resource within a Manager. One without a Name is anonymous.
type Key struct {
	Device          *device.Device
	Container, Name string
}

// Handle is the element of a resource tensor: a place that may hold a resource. An anonymous resource lives as long
// as its handle, and a named one until it is destroyed or its manager is closed.
type Handle struct {
	Key
	manager  *Manager
	refs     atomic.Int32
	creating sync.Mutex
	held     atomic.Pointer[Resource]
}

// FirstHandle returns the handle in the first element of t, or nil if t holds none.
func FirstHandle(t *tensor.Tensor) *Handle {
	if t.DType() != tensor.Resource || t.Count() == 0 {
		return nil
	}
	handle, _ := tensor.Data[tensor.Object](t)[0].(*Handle)
	return handle
}

// OnlyHandle is FirstHandle for a tensor of one element. For any other, and for nil, it returns nil.
func OnlyHandle(t *tensor.Tensor) *Handle {
	if t == nil || t.Count() != 1 {
		return nil
	}
	return FirstHandle(t)
}

// Retain adds a reference.
func (h *Handle) Retain() { h.refs.Add(1) }

// Release drops a reference.
func (h *Handle) Release() {
	if h.refs.Add(-1) != 0 {
		return
	}
	if h.Name == "" {
		h.Destroy()
	}
	if h.held.Load() == nil {
		h.manager.forget(h)
	}
}

// Destroy closes the resource and empties the handle. It reports whether there was one.
func (h *Handle) Destroy() bool {
	held := h.held.Swap(nil)
	if held != nil {
		(*held).Close()
	}
	return held != nil
}

// Holds reports whether h holds that very resource.
func (h *Handle) Holds(resource Resource) bool {
	held := h.held.Load()
	return held != nil && *held == resource
}

func (h *Handle) String() string {
	if h.Name == "" {
		return "(anonymous)"
	}
	return fmt.Sprintf("%q", h.Name)
}

// Get returns the resource that h holds. An empty handle is NOT_FOUND, and another kind is INVALID_ARGUMENT.
func Get[R Resource](h *Handle) (R, error) {
	var want R
	held := h.held.Load()
	if held == nil {
		return want, status.Errorf(status.NotFound, "%s %v does not exist: it was never initialized, or was destroyed",
			want.Kind(), h)
	}
	resource, ok := (*held).(R)
	if !ok {
		return want, status.Invalidf("resource %v is a %s, not a %s", h, (*held).Kind(), want.Kind())
	}
	return resource, nil
}

// GetOrCreate is Get, after filling an empty handle with the result of create.
func GetOrCreate[R Resource](h *Handle, create func() R) (R, error) {
	if h.held.Load() == nil {
		h.creating.Lock()
		defer h.creating.Unlock()
		if h.held.Load() == nil {
			var resource Resource = create()
			h.held.Store(&resource)
			h.manager.adopt(h)
		}
	}
	return Get[R](h)
}
