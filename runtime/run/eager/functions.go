package eager

import (
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

// AddFunction makes a function, which it keeps, an op of the context.
func (c *Context) AddFunction(def *tfpb.FunctionDef) error {
	err := c.library.Add(&tfpb.FunctionDefLibrary{Function: []*tfpb.FunctionDef{def}})
	if cluster := c.Cluster(); cluster != nil {
		cluster.Added()
	}
	return err
}

// Function returns a function that has been added, which the caller must not change.
func (c *Context) Function(name string) (*tfpb.FunctionDef, error) {
	function := c.library.Function(name)
	if function == nil {
		return nil, status.Errorf(status.NotFound, "the context has no function named %q", name)
	}
	return function.Def, nil
}

// RemoveFunction takes a function out, after the ops that have been queued and may call it.
func (c *Context) RemoveFunction(name string) error {
	c.awaitQueued()
	if err := c.library.Remove(name); err != nil {
		return err
	}
	c.kernels.forget(func(k *kernel) bool { return k.Signature.IsFunction })
	c.forgetFunctions(name) // Other functions may have it inlined.
	return nil
}

// resultDevices returns where a function makes each result. It is nil if there is no choice, or if the function is
// faulty, which its run will report.
func (c *Context) resultDevices(signature *op.Signature, values op.Values) []*device.Device {
	s := c.site.Load()
	if !signature.IsFunction || len(s.devices) == 1 {
		return nil
	}
	program, err := s.functions.Function(op.NewFuncRef(&tfpb.NameAttrList{Name: signature.Name, Attr: values}))
	if err != nil {
		return nil
	}
	defer program.Release()
	return program.ResultDevices()
}

// resultDevice returns the device of result i of an op that runs on placed.
func (k *kernel) resultDevice(i int, placed *device.Device) *device.Device {
	if i < len(k.resultDevices) && k.resultDevices[i] != nil {
		return k.resultDevices[i]
	}
	return placed
}
