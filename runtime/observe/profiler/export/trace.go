package export

import (
	"strconv"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/profilerpb"
	"libtfgo/runtime/observe/profiler"
)

const hostDeviceID = 1

// Trace returns the profile as a serialized Trace message, the same bytes each time. If events were dropped, it ends
// with an event named DroppedEvents that has their number.
func Trace(profile *profiler.Profile) ([]byte, error) {
	host := &profilerpb.Device{Name: hostDevice, DeviceId: hostDeviceID, Resources: map[uint32]*profilerpb.Resource{}}
	for i, line := range profile.Lines {
		host.Resources[uint32(i)+1] = &profilerpb.Resource{Name: line.Name, ResourceId: uint32(i) + 1}
	}
	options := proto.MarshalOptions{Deterministic: true}
	data, err := options.MarshalAppend(roomFor(profile, 36), &profilerpb.Trace{
		Devices: map[uint32]*profilerpb.Device{hostDeviceID: host},
	})

	// Serialized messages merge when they are joined, so the events need not all be in memory as messages.
	single := &profilerpb.Trace{TraceEvents: make([]*profilerpb.TraceEvent, 1)}
	add := func(event *profilerpb.TraceEvent) {
		if err == nil {
			single.TraceEvents[0] = event
			data, err = options.MarshalAppend(data, single)
		}
	}
	messageOf := perNode(func(node identity) *profilerpb.TraceEvent {
		return &profilerpb.TraceEvent{DeviceId: hostDeviceID, Name: node.opType, Args: map[string]string{"label": node.name}}
	})
	for i, line := range profile.Lines {
		for k := range line.Events {
			event := &line.Events[k]
			message := messageOf(event)
			message.ResourceId = uint32(i) + 1
			message.TimestampPs, message.DurationPs = uint64(picoseconds(event.Start)), uint64(picoseconds(event.Duration))
			add(message)
		}
	}
	if profile.Dropped > 0 {
		add(&profilerpb.TraceEvent{
			DeviceId: hostDeviceID, ResourceId: 1, Name: "DroppedEvents", TimestampPs: uint64(picoseconds(profile.Length)),
			Args: map[string]string{"count": strconv.FormatInt(profile.Dropped, 10)},
		})
	}
	return data, err
}
