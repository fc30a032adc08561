package resource

import (
	"sync"
	"sync/atomic"
)

// Watcher keeps something that was made from the value of a variable.
type Watcher interface {
	// Outdated says that the variable has a new version. It is called with no lock held, on any thread.
	Outdated(*Variable)
}

type watchers struct {
	// any spares the writes to a variable that nobody watches from taking the lock.
	any   atomic.Bool
	mutex sync.Mutex
	set   map[Watcher]struct{}
}

// Watch arranges for w.Outdated to be called once, at the next change.
func (v *Variable) Watch(w Watcher) {
	v.watchers.mutex.Lock()
	defer v.watchers.mutex.Unlock()
	if v.watchers.set == nil {
		v.watchers.set = map[Watcher]struct{}{}
	}
	v.watchers.set[w] = struct{}{}
	v.watchers.any.Store(true)
}

// Unwatch undoes Watch. A call of Outdated may already be under way.
func (v *Variable) Unwatch(w Watcher) {
	v.watchers.mutex.Lock()
	defer v.watchers.mutex.Unlock()
	delete(v.watchers.set, w)
}

// announce ends the present version and tells the watchers, if there are any. The caller holds no lock.
func (v *Variable) announce() {
	if !v.watchers.any.Load() {
		return
	}
	v.watchers.mutex.Lock()
	told := v.watchers.set
	v.watchers.set = nil
	v.watchers.any.Store(false)
	v.version.Add(1)
	v.watchers.mutex.Unlock()
	for w := range told {
		w.Outdated(v)
	}
}
