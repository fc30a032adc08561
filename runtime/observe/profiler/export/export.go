// Package export writes profiles in the formats that TensorBoard, Perfetto and the C API use.
package export

import (
	"fmt"
	"strings"
	"time"

	"libtfgo/runtime/observe/profiler"
)

// hostDevice is what every format calls the one device.
const hostDevice = "/host:CPU"

// identity is what the events of one node have in common.
type identity struct {
	name, opType string
	kind         profiler.Kind
}

// perNode returns a function that calls describe once for each distinct node. Neither protocol buffers nor JSON can
// carry invalid UTF-8, so describe gets mended names.
func perNode[T any](describe func(identity) T) func(*profiler.Event) T {
	known := map[identity]T{}
	return func(event *profiler.Event) T {
		key := identity{event.Name, event.Type, event.Kind}
		description, ok := known[key]
		if !ok {
			description = describe(identity{validText(key.name), validText(key.opType), key.kind})
			known[key] = description
		}
		return description
	}
}

// roomFor returns an empty slice that is likely to hold the profile, in a format that spends overhead bytes on an event
// besides its names. Growing a large slice by steps would leave several times its size as garbage.
func roomFor(profile *profiler.Profile, overhead int) []byte {
	size := 0
	for _, line := range profile.Lines {
		for i := range line.Events {
			size += overhead + len(line.Events[i].Name) + len(line.Events[i].Type)
		}
	}
	return make([]byte, 0, size)
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func picoseconds(d time.Duration) int64 { return 1000 * d.Nanoseconds() }

func droppedNotice(profile *profiler.Profile) string {
	return fmt.Sprintf("The recording was full: %d later events were dropped.", profile.Dropped)
}
