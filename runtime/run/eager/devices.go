package eager

import (
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/state/collective"
)

// SplitCPU gives a context that has one device count of them. Task is empty, or the name of the context's own task.
func (c *Context) SplitCPU(count int32, task string) error {
	name, err := device.ParseName(task)
	if err != nil {
		return err
	}
	first := c.Devices()[0]
	switch {
	case count < 1:
		return status.Invalidf("the number of CPU devices must be at least 1, got %d", count)
	case first != c.own.Load().Devices[0]:
		return status.Errorf(status.FailedPrecondition, "the context is in a cluster; set device_count in its ServerDef")
	case !name.Matches(first.Name):
		return status.Unimplementedf("the context's devices are in %v, and cannot be in %q", first.Name.AddressSpace(), task)
	case len(c.Devices()) > 1:
		return status.Invalidf("the context has %d CPU devices already", len(c.Devices()))
	}
	own := *c.own.Load()
	own.Devices, err = device.NewSet(&tfpb.ConfigProto{DeviceCount: map[string]int32{"CPU": count}})
	if err != nil {
		return err
	}
	own.Devices[0] = first // Resources and tensors are on it already.
	own.Collectives.Join(collective.Cluster{Devices: own.Devices})
	c.own.Store(&own)
	c.Enter(own)
	return nil
}
