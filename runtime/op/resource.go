package op

import (
	"cmp"
	"fmt"
	"hash/crc64"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/state/resource"
)

// ResourceKey returns a function that gives the key of an op's resource on the call's device. The resource is anonymous
// if the op has no attribute shared_name. If that is empty, a node's resource is named after the node, and eager ops
// with equal attributes share one.
func (a *Attrs) ResourceKey() func(*Call) resource.Key {
	var container, name string
	if a.Has("shared_name") {
		container, name = a.String("container"), cmp.Or(a.String("shared_name"), a.Node)
		if name == "" {
			attrs := NewFuncRef(&tfpb.NameAttrList{Attr: a.values}).Key
			name = fmt.Sprintf("_%s_%x", a.Op(), crc64.Checksum([]byte(attrs), crc64.MakeTable(crc64.ISO)))
		}
	}
	return func(c *Call) resource.Key {
		return resource.Key{Device: c.Env.Device, Container: container, Name: name}
	}
}

// Publish makes output 0 the handle for key, and returns it.
func (c *Call) Publish(key resource.Key) *resource.Handle {
	handle, scalar := c.Env.Resources.Handle(key)
	c.SetOut(0, c.Own(scalar))
	return handle
}

// NewHandle is the New of an op that only gives the handle of its resource, which the first use creates.
func NewHandle(a *Attrs) Kernel {
	keyOf := a.ResourceKey()
	return Kernel{Shape: ShapesScalar, Run: func(c *Call) { c.Publish(keyOf(c)) }}
}

// Resource returns the resource that input i names, or throws.
func Resource[R resource.Resource](c *Call, i int) R {
	return status.Must(resource.Get[R](c.Handle(i)))
}

// SetHandle gives output o the shape of a handle: a scalar or, in the first versions of ops, a container and a name.
func (s *Shapes) SetHandle(o int) {
	if s.instance.Outputs[o] == tensor.Resource {
		s.Set(o)
	} else {
		s.Set(o, 2)
	}
}

// Transient returns the manager for resources that need not outlive the run. An eager op has only that of its context.
func (e *Env) Transient() *resource.Manager { return cmp.Or(e.Step, e.Resources) }
