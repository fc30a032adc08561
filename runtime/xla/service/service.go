// Package service is XLA's LocalService on virtual CPU devices: their memory, the values in it, and running compiled
// programs on them.
package service

import (
	"cmp"
	"strings"
	"sync"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/xla/arena"
)

// Options are what a service is made from.
type Options struct {
	Platform          string
	Devices, Replicas int
	// Threads caps the threads of one run, if it is positive.
	Threads int
	// MemoryLimit caps the arrays and programs of each device, if it is not zero.
	MemoryLimit int
}

// DefaultOptions returns the options for one device without limits.
func DefaultOptions() Options { return Options{Platform: "Host", Devices: 1, Replicas: 1} }

// Service is a set of devices. It is safe for concurrent use, and its buffers and executables may outlive it.
type Service struct {
	devices  []Device
	replicas int
	team     parallel.Team
	global   globalData
	// loading guards what each device has loaded.
	loading sync.Mutex
}

// Device is a virtual device: an arena, and the programs that are loaded beside it.
type Device struct {
	service *Service
	ordinal int
	arena   arena.Arena
	loaded  map[*Executable]*residence
}

// New is LocalService::NewService.
func New(options Options) (*Service, error) {
	switch {
	case !strings.EqualFold(options.Platform, "Host") && !strings.EqualFold(options.Platform, "cpu"):
		return nil, status.Errorf(status.NotFound,
			`there is no platform %q, only "Host", which is also called "cpu"`, options.Platform)
	case options.Devices < 1 || options.Devices > limits.Devices:
		return nil, status.Invalidf("the device count must be 1 to %d, got %d", limits.Devices, options.Devices)
	case options.Replicas < 1 || options.Replicas > options.Devices:
		return nil, status.Invalidf("the number of replicas must be from 1 to the device count, %d, got %d",
			options.Devices, options.Replicas)
	case options.MemoryLimit < 0:
		return nil, status.Invalidf("the memory limit must not be negative, got %d", options.MemoryLimit)
	}
	if err := cmp.Or(simd.CheckSetting(), buffer.ReadLimit()); err != nil {
		return nil, err
	}
	team := parallel.NewTeam(options.Threads)
	s := &Service{devices: make([]Device, options.Devices), replicas: options.Replicas, team: team}
	for ordinal := range s.devices {
		d := &s.devices[ordinal]
		d.service, d.ordinal, d.arena.Limit = s, ordinal, options.MemoryLimit
	}
	return s, nil
}

// Trim returns every device's empty pages to the system now.
func (s *Service) Trim() {
	for ordinal := range s.devices {
		s.devices[ordinal].arena.Trim()
	}
}

// Replicas returns the most replicas that a program may have.
func (s *Service) Replicas() int { return s.replicas }

// Device returns the device with that ordinal.
func (s *Service) Device(ordinal int) (*Device, error) {
	if ordinal < 0 || ordinal >= len(s.devices) {
		return nil, status.Invalidf("there is no device %d: the service has %d", ordinal, len(s.devices))
	}
	return &s.devices[ordinal], nil
}

// ReplicaNumberToDeviceOrdinal returns the device that runs a replica.
func (s *Service) ReplicaNumberToDeviceOrdinal(replica int) (int, error) {
	if replica < 0 || replica >= s.replicas {
		return 0, status.Invalidf("there is no replica %d: the service has %d", replica, s.replicas)
	}
	return replica, nil
}

// Ordinal returns the device's number.
func (d *Device) Ordinal() int { return d.ordinal }

// Stats returns the device's accounts.
func (d *Device) Stats() arena.Stats { return d.arena.Stats() }

// Compact moves the unpinned arrays together, and returns the pages that this frees to the system.
func (d *Device) Compact() error { return d.arena.Compact() }
