package wire

import (
	"libtfgo/internal/slicex"
	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
)

// TaskName returns the name of a task, which is the address space of its devices.
func TaskName(job string, index int32) device.Name {
	return device.Name{Job: job, Task: int(index), ID: device.Any}
}

// Addresses returns the address of each task that def lists.
func Addresses(def *clusterpb.ServerDef) (map[device.Name]string, error) {
	addresses := map[device.Name]string{}
	for _, job := range def.GetCluster().GetJob() {
		for index, address := range job.Tasks {
			name := TaskName(job.Name, index)
			if parsed, err := device.ParseName(name.String()); err != nil || parsed != name || job.Name == "" || index < 0 {
				return nil, status.Invalidf("the ServerDef has a job %q with a task %d, which is not the name of a task",
					job.Name, index)
			}
			if _, twice := addresses[name]; twice {
				return nil, status.Invalidf("the ServerDef lists %v twice", name)
			}
			addresses[name] = address
		}
	}
	return addresses, nil
}

// Describe returns the attributes of devices.
func Describe(devices device.Set) []*clusterpb.DeviceAttributes {
	return slicex.Map(devices, func(d *device.Device) *clusterpb.DeviceAttributes {
		return &clusterpb.DeviceAttributes{
			Name: d.FullName, DeviceType: d.Name.Type, MemoryLimit: device.MemoryBytes, Incarnation: d.Incarnation,
		}
	})
}

// Devices returns the devices that attributes describe.
func Devices(described []*clusterpb.DeviceAttributes) (device.Set, error) {
	devices := make(device.Set, len(described))
	for i, attributes := range described {
		name, err := device.ParseName(attributes.GetName())
		if err != nil || !name.IsFull() {
			return nil, status.Invalidf("%q is not the full name of a device", attributes.GetName())
		}
		devices[i] = &device.Device{Name: name, FullName: attributes.Name, Incarnation: attributes.Incarnation}
	}
	return devices, nil
}
