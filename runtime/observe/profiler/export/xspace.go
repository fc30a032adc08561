package export

import (
	"time"

	"libtfgo/proto/profilerpb"
	"libtfgo/runtime/observe/profiler"
)

// XSpace returns the profile as TensorBoard reads it. A warning in it gives the number of dropped events, if any.
func XSpace(profile *profiler.Profile) *profilerpb.XSpace {
	space := &profilerpb.XSpace{
		Hostnames: []string{Hostname()},
		Planes:    []*profilerpb.XPlane{hostPlane(profile), environmentPlane(profile)},
	}
	if profile.Dropped > 0 {
		space.Warnings = []string{droppedNotice(profile)}
	}
	return space
}

func hostPlane(profile *profiler.Profile) *profilerpb.XPlane {
	plane := &profilerpb.XPlane{Name: hostDevice, EventMetadata: map[int64]*profilerpb.XEventMetadata{}}
	metadataID := perNode(func(node identity) int64 {
		metadata := &profilerpb.XEventMetadata{Id: int64(len(plane.EventMetadata)) + 1, Name: node.opType}
		// TensorBoard's op statistics count the names of the form NODE:TYPE, and no others.
		if node.kind == profiler.Op {
			metadata.Name, metadata.DisplayName = node.name+":"+node.opType, node.opType
		}
		plane.EventMetadata[metadata.Id] = metadata
		return metadata.Id
	})
	for i, line := range profile.Lines {
		events := make([]*profilerpb.XEvent, len(line.Events))
		for k := range line.Events {
			event := &line.Events[k]
			events[k] = &profilerpb.XEvent{
				MetadataId: metadataID(event), OffsetPs: new(picoseconds(event.Start)), DurationPs: picoseconds(event.Duration),
			}
		}
		plane.Lines = append(plane.Lines, &profilerpb.XLine{Id: int64(i) + 1, Name: line.Name, Events: events})
	}
	return plane
}

func environmentPlane(profile *profiler.Profile) *profilerpb.XPlane {
	plane := &profilerpb.XPlane{Id: 1, Name: "Task Environment", StatMetadata: map[int64]*profilerpb.XStatMetadata{}}
	addTime := func(id int64, name string, moment time.Time) {
		plane.StatMetadata[id] = &profilerpb.XStatMetadata{Id: id, Name: name}
		plane.Stats = append(plane.Stats, &profilerpb.XStat{MetadataId: id, Uint64Value: new(uint64(moment.UnixNano()))})
	}
	addTime(1, "profile_start_time", profile.Began)
	addTime(2, "profile_stop_time", profile.Began.Add(profile.Length))
	return plane
}
