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
func load(steps []program.Step) *loadedSteps {
	l := &loadedSteps{binder: binder{weights: map[string]*weights{}}}
	l.run = l.bind(steps)
	l.users.Store(1)
	return l
}

func (l *loadedSteps) release() {
	if l.users.Add(-1) > 0 {
		return
	}
	for _, w := range l.weights {
		if w.packed != nil {
			w.packed.Free()
		}
	}
}

// acquire returns the loaded steps, which the caller releases.
func (e *Executable) acquire() *loadedSteps {
	e.lock.Lock()
	defer e.lock.Unlock()
	if e.loaded == nil {
		e.loaded = load(program.Decode(e.stored).Steps)
	}
	e.loaded.users.Add(1)
	return e.loaded
}
