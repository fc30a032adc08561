// Package garbage makes Go collect less often while large amounts of text pass through.
package garbage

import (
	"runtime/debug"
	"runtime/metrics"
	"sync"

	"libtfgo/internal/environ"
	"libtfgo/internal/spawn"
)

const (
	// largeText is the bytes of strings in one call from which collecting them takes a good part of its time.
	largeText = 64 << 10
	// headroom is how much garbage may gather between two collections once such calls come. Tensors lie outside Go's
	// heap, so that is small, and by default a collection of a millisecond would follow every 3 MB of strings.
	headroom = 16 << 20
	// Go collects when its heap has grown by a percentage, and has reached that percentage of 4 MB.
	usualGrowth, mostGrowth = 100, 100 * headroom / (4 << 20)
)

var keepingHeadroom sync.Once

// Expect is told the size of the strings that a call makes. A GOGC in the environment is left to decide.
func Expect(size int) {
	if size >= largeText {
		keepingHeadroom.Do(func() {
			if environ.Get("GOGC") == "" {
				keepHeadroom(usualGrowth)
			}
		})
	}
}

// keepHeadroom sets the growth for the present heap, and does so again after each collection.
func keepHeadroom(growth int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	times := headroom / max(int(live[0].Value.Uint64()), 1)
	wanted := min(max(100*times, usualGrowth), mostGrowth)
	if wanted != growth {
		debug.SetGCPercent(wanted)
	}
	spawn.OnCollect(new(*byte), func() { keepHeadroom(wanted) })
}
