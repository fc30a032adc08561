package eager

import (
	"fmt"
	"os"
	"strings"

	"libtfgo/internal/warn"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Policy says what happens when an input is on another device than its op. Local devices share their memory, so
// nothing is ever copied.
type Policy int32

// The policies, with the values of TFE_ContextDevicePlacementPolicy.
const (
	Explicit Policy = iota
	Warn
	Silent
	SilentForInt32
)

// Check returns an error unless p is one of the policies.
func (p Policy) Check() error {
	if p < Explicit || p > SilentForInt32 {
		return status.Invalidf("the placement policy must be 0 to 3, got %d", p)
	}
	return nil
}

// askedDevice is the device that an op asks for. The text and its parsed name outlast a reset, so that an op which is
// reused need not parse them again.
type askedDevice struct {
	isSet bool
	text  string
	name  device.Name
}

// SetDevice asks for a device by a full or partial name, or for none. It does not keep text.
func (o *Op) SetDevice(text string) error {
	if text != "" && text != o.asked.text {
		name, err := device.ParseName(strings.Clone(text))
		if err != nil {
			return err
		}
		o.asked.text, o.asked.name = strings.Clone(text), name
	}
	o.asked.isSet, o.ranOn = text != "", nil
	return nil
}

// DeviceName returns the device that the op last ran on, or else the one that it asks for.
func (o *Op) DeviceName() string {
	switch {
	case o.ranOn != nil:
		return o.ranOn.FullName
	case o.asked.isSet:
		return o.asked.name.String()
	}
	return ""
}

// place returns the device of the op's first resource, or else the one that it asks for.
func (o *Op) place(s *site, policy Policy) (_ *device.Device, err error) {
	c, devices := o.Context, s.devices
	if s.cluster != nil && !o.Local {
		devices = s.cluster.Devices()
	}
	placed := devices[0]
	if o.asked.isSet {
		if placed, err = devices.Place(o.asked.name, c.SoftPlacement.Load()); err != nil {
			return nil, err
		}
	}
	if len(devices) > 1 {
		for _, input := range o.inputs {
			if input.DType() == tensor.Resource && !o.signature.IsFunction {
				placed, _ = devices.Place(s.homeOf(input).Name, true) // Soft placement cannot fail.
				break
			}
		}
	}
	if c.LogPlacement.Load() {
		fmt.Fprintf(os.Stderr, "Executing op %s in device %s\n", o.signature.Name, placed.FullName)
	}
	if policy == Silent {
		return placed, nil
	}
	return placed, o.checkInputDevices(placed, s.devices[0], policy)
}

// homeOf returns the device of the resource that a value names.
func (s *site) homeOf(value Value) *device.Device {
	if s.cluster != nil && value.ready != nil {
		if owner := s.cluster.Owner(value.ready); owner != nil {
			return owner
		}
	}
	return value.Location()
}

func (o *Op) checkInputDevices(placed, host *device.Device, policy Policy) error {
	for i, input := range o.inputs {
		isThere := input.Device.Name == placed.Name || input.Device == device.Host && placed == host
		if isThere || policy == SilentForInt32 && input.DType() == tensor.Int32 {
			continue
		}
		err := status.Invalidf("input %d is on %s and the op is on %s; copy it there, or use the silent placement policy",
			i, input.Device.FullName, placed.FullName)
		if policy != Warn {
			return err
		}
		warn.Printf("%s: %v", o.signature.Name, err)
	}
	return nil
}
