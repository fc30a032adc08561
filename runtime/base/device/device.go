// Package device names devices and chooses one for a request. All local devices are CPUs that share one memory and
// one pool of threads; they differ in name and in the resources that they hold.
package device

import (
	"math/rand/v2"
	"strings"

	"libtfgo/internal/limits"
	"libtfgo/internal/slicex"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
)

// MemoryBytes is what TensorFlow reports for every CPU device. It limits nothing.
const MemoryBytes = 256 << 20

// Device is one place where ops run.
type Device struct {
	Name     Name
	FullName string
	// Incarnation tells this device from an earlier one of the same name. It is never zero.
	Incarnation uint64
}

// Host is where a tensor is that was made outside any context.
var Host = newLocal(0)

func newLocal(id int) *Device {
	name := Name{Job: "localhost", Type: "CPU", ID: id}
	return &Device{Name: name, FullName: name.String(), Incarnation: rand.Uint64() | 1}
}

// Set is the devices of a context or session. The first is the default.
type Set []*Device

// NewSet returns the local devices that config asks for. A nil config gives one.
func NewSet(config *tfpb.ConfigProto) (Set, error) {
	count, given := config.GetDeviceCount()["CPU"]
	switch {
	case !given:
		count = 1
	case count < 1:
		return nil, status.Errorf(status.NotFound, "device_count asks for %d CPU devices, and at least one is needed", count)
	case count > limits.Devices:
		return nil, status.Invalidf("device_count asks for %d CPU devices, and the limit is %d", count, limits.Devices)
	}
	set := make(Set, count)
	for id := range set {
		set[id] = newLocal(id)
	}
	return set, nil
}

// Place returns the first device that meets the request. With soft placement, a request that none meets gets the
// first device of the task that it names, or else the default device.
func (s Set) Place(request Name, soft bool) (*Device, error) {
	for _, d := range s {
		if request.Matches(d.Name) {
			return d, nil
		}
	}
	if soft {
		if inTask, err := s.Place(request.AddressSpace(), false); err == nil {
			return inTask, nil
		}
		return s[0], nil
	}
	names := slicex.Map(s, func(d *Device) string { return d.FullName })
	return nil, status.Invalidf("no device matches %q, and the devices are %s", request, strings.Join(names, ", "))
}

// Find returns the first device that the text of a name matches.
func (s Set) Find(text string) (*Device, error) {
	request, err := ParseName(text)
	if err != nil {
		return nil, err
	}
	return s.Place(request, false)
}
