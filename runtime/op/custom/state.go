package custom

import (
	"sync"
	"sync/atomic"

	"libtfgo/internal/spawn"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

// Keeper holds what the host's code has made for one instance of a kernel. That state is made by the first run. It is
// closed with the session or the context, or once the Keeper is collected, and never while a run uses it.
type Keeper[S interface{ Close() }] struct {
	mutex   sync.Mutex
	current *kept[S]
}

// kept is the state as a resource. Its manager is one of its users.
type kept[S interface{ Close() }] struct {
	state S
	users atomic.Int64
}

func (*kept[S]) Kind() string { return "kernel's state" }

func (k *kept[S]) Close() {
	if k.users.Add(-1) == 0 {
		k.state.Close()
	}
}

// join adds a user, unless the last one has gone.
func (k *kept[S]) join() bool {
	for users := k.users.Load(); users > 0; users = k.users.Load() {
		if k.users.CompareAndSwap(users, users+1) {
			return true
		}
	}
	return false
}

// Use returns the state, and what to call when done with it. If create throws, the next call tries again.
func (k *Keeper[S]) Use(resources *resource.Manager, create func() S) (state S, done func()) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.current == nil || !k.current.join() {
		made := &kept[S]{state: create()}
		made.users.Store(2)
		handle, scalar := resources.Handle(resource.Key{})
		// This fails if the manager has been closed. The state then lasts for this one run.
		_, _ = resource.GetOrCreate(handle, func() *kept[S] { return made })
		spawn.OnCollect(k, scalar.Release)
		k.current = made
	}
	return k.current.state, k.current.Close
}

// stepID is the number of one run of a graph, kept among the resources of that run.
type stepID int64

func (stepID) Kind() string { return "step's number" }
func (stepID) Close()       {}

var lastStepID atomic.Int64

// StepID returns a number that is the same for all the ops of one run of a graph, and 0 for an eager op.
func StepID(env *op.Env) int64 {
	if env.Step == nil {
		return 0
	}
	handle, scalar := env.Step.Handle(resource.Key{Name: "_step_id"})
	defer scalar.Release()
	return int64(status.Must(resource.GetOrCreate(handle, func() stepID { return stepID(lastStepID.Add(1)) })))
}
