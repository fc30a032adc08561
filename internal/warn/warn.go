// Package warn writes to stderr what has no status to go to.
package warn

import (
	"fmt"
	"os"
	"sync"
	"time"
)

// linesPerSecond keeps a mistake in a loop from filling the host's log.
const linesPerSecond = 10

var recent struct {
	sync.Mutex
	since time.Time
	lines int
}

// Printf writes one line, unless TF_CPP_MIN_LOG_LEVEL asks for errors only.
func Printf(format string, args ...any) {
	if level := os.Getenv("TF_CPP_MIN_LOG_LEVEL"); level == "2" || level == "3" {
		return
	}
	recent.Lock()
	defer recent.Unlock()
	if time.Since(recent.since) > time.Second {
		recent.since, recent.lines = time.Now(), 0
	}
	recent.lines++
	if recent.lines <= linesPerSecond {
		fmt.Fprintf(os.Stderr, "libtfgo: %s\n", fmt.Sprintf(format, args...))
	}
}
