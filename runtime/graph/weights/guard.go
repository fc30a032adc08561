package weights

import (
	"sync"

	"libtfgo/runtime/state/resource"
)

// Guard says that a variable still has the value, or only the dtype and the shape, that a plan was made for.
type Guard struct {
	// Reader is the number that was passed to Lease.Read or Lease.Shape.
	Reader int

	handle   *resource.Handle
	variable *resource.Variable
	version  uint64
	ofLayout bool
}

// Holds reports whether the variable has not changed since.
func (g *Guard) Holds() bool {
	version := g.variable.Version()
	if g.ofLayout {
		version = g.variable.LayoutVersion()
	}
	return version == g.version && g.handle.Holds(g.variable)
}

// Holds reports whether all the guards do.
func (l *Lease) Holds() bool {
	for i := range l.Guards {
		if !l.Guards[i].Holds() {
			return false
		}
	}
	return true
}

// Reserve keeps the entries of an outdated plan for the plan that will replace it. It lets go of each as soon as a
// variable that it was made from changes.
type Reserve struct {
	mutex sync.Mutex
	// entries has nil in place of those that have been let go.
	entries []*entry
	// madeFrom lists the indexes of the entries that depend on each variable.
	madeFrom map[*resource.Variable][]int
}

// maxReserveVisits bounds the search for the variables of one entry. One made by more ops is not kept.
const maxReserveVisits = 64

// Reserve returns a reserve of the entries whose variables have not changed. The caller must release it.
func (l *Lease) Reserve() *Reserve {
	r := &Reserve{madeFrom: map[*resource.Variable][]int{}}
	var guards []Guard
	for _, held := range l.held {
		e, isEntry := held.(*entry)
		if !isEntry || e.source == nil {
			continue
		}
		budget := maxReserveVisits
		sources, complete := e.source.appendGuards(nil, &budget)
		if !complete {
			continue
		}
		for _, guard := range sources {
			r.madeFrom[guard.variable] = append(r.madeFrom[guard.variable], len(r.entries))
		}
		guards = append(guards, sources...)
		r.entries = append(r.entries, l.store.use(e.key, e.source))
	}
	for _, guard := range guards {
		guard.variable.Watch(r)
		if !guard.Holds() {
			r.Outdated(guard.variable)
		}
	}
	return r
}

// Outdated implements resource.Watcher.
func (r *Reserve) Outdated(variable *resource.Variable) {
	for _, i := range r.madeFrom[variable] {
		r.letGo(i)
	}
}

func (r *Reserve) letGo(i int) {
	r.mutex.Lock()
	e := r.entries[i]
	r.entries[i] = nil
	r.mutex.Unlock()
	if e != nil {
		e.Release()
	}
}

// Release lets go of all the entries.
func (r *Reserve) Release() {
	for variable := range r.madeFrom {
		variable.Unwatch(r)
	}
	for i := range len(r.entries) {
		r.letGo(i)
	}
}
