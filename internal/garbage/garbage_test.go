package garbage

import (
	"runtime"
	"testing"
	"time"
)

func TestOnlyRecentCollectionsMakeAProcessBusy(t *testing.T) {
	for _, c := range []struct {
		age    time.Duration
		isBusy bool
	}{{-time.Hour, true}, {2 * busyTime, false}} {
		busy := make(chan bool, 1)
		awaitBusy(time.Now().Add(-c.age), busyCollections, func() { busy <- true })
		if got := len(busy) > 0; got != c.isBusy {
			t.Errorf("counted for %v, busy is %v", c.age, got)
		}
	}
}

func TestCollectionsAreCounted(t *testing.T) {
	busy, collections := make(chan bool, 1), 0
	awaitBusy(time.Now().Add(time.Hour), 0, func() { busy <- true })
	for ; len(busy) == 0 && collections < 1000*busyCollections; collections++ {
		runtime.GC()
	}
	if len(busy) == 0 || collections < busyCollections {
		t.Errorf("after %d collections, busy is %v", collections, len(busy) > 0)
	}
}
