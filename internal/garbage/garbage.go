// Package garbage makes Go collect less often while large amounts of text, or many small requests, pass through.
package garbage

import (
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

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

// A process is busy once it has had so many collections within busyTime. Go then collects for a fifth of the time.
const busyCollections, busyTime = 16, 400 * time.Millisecond

var keepingHeadroom, watching sync.Once

// Expect is told the size of the strings that a call makes.
func Expect(size int) {
	if size >= largeText {
		startHeadroom()
	}
}

// Watch gives the heap its headroom if the process turns out to be busy. It is not for a heap that a Go host shares.
func Watch() {
	watching.Do(func() { awaitBusy(time.Now(), 0, startHeadroom) })
}

// awaitBusy goes on counting collections, of which there have been so many since a time.
func awaitBusy(since time.Time, count int, then func()) {
	if time.Since(since) > busyTime {
		since, count = time.Now(), 0
	}
	if count == busyCollections {
		then()
		return
	}
	spawn.OnCollect(new(*byte), func() { awaitBusy(since, count+1, then) })
}

// startHeadroom leaves a GOGC in the environment to decide.
func startHeadroom() {
	keepingHeadroom.Do(func() {
		if environ.Get("GOGC") == "" {
			keepHeadroom(usualGrowth)
		}
	})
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
