package execute

import (
	"sync/atomic"

	"libtfgo/runtime/xla/program"
)

// loadedSteps is a program bound to this CPU.
type loadedSteps struct {
	binder
	run routine
	// users counts the runs in progress, and the executable until it unloads. The last one frees the packed weights.
	users atomic.Int64
}

// load returns steps with one user.
func (e *Executable) load(steps []program.Step) *loadedSteps {
	l := &loadedSteps{binder: binder{shared: e.shared, firstShared: program.FirstArgumentSpace + e.arguments + e.results}}
	l.run = l.bind(steps)
	l.users.Store(1)
	return l
}

func (l *loadedSteps) release() {
	if l.users.Add(-1) == 0 {
		l.own.Free()
	}
}

// acquire returns the loaded steps, which the caller releases.
func (e *Executable) acquire() *loadedSteps {
	e.lock.Lock()
	defer e.lock.Unlock()
	if e.loaded == nil {
		e.loaded = e.load(decode(e.stored, e.shared).Steps)
	}
	e.loaded.users.Add(1)
	return e.loaded
}
