package exec

import (
	"slices"
	"sync"
	"sync/atomic"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph/weights"
	"libtfgo/runtime/op"
)

// planList holds a reference to each plan of a program. Runs read it without a lock. A write to a variable retires the
// plans that have built it in, so that no old weights stay behind in a request that is never run again.
type planList struct {
	current atomic.Pointer[[]*plan]
	// mutex guards changes. Nothing is released under it, since a release can end a variable and so come back here.
	mutex   sync.Mutex
	retired []retiredPlan
	closed  bool
}

// retiredPlan holds the parts of an outdated plan that are of use in making the next one.
type retiredPlan struct {
	guards []weights.Guard
	runs   int64
	// expired is set if the plan had reached its lifetime.
	expired bool
	reserve *weights.Reserve
}

func releaseRetired(plans []retiredPlan) {
	for _, plan := range plans {
		plan.reserve.Release()
	}
}

func (l *planList) all() []*plan {
	if plans := l.current.Load(); plans != nil {
		return *plans
	}
	return nil
}

// find returns a plan that suits the arguments, which the caller must release, or nil.
func (l *planList) find(env *op.Env, args []*tensor.Tensor) *plan {
	for _, plan := range l.all() {
		if plan.suits(env, args) && plan.isCurrent() && plan.retain() {
			return plan
		}
	}
	return nil
}

// add takes over a reference to a plan. In a full list it takes the place of the last.
func (l *planList) add(fresh *plan) {
	l.mutex.Lock()
	plans := l.all()
	kept := min(len(plans), maxPlans-1)
	l.current.Store(new(append(plans[:kept:kept], fresh)))
	l.mutex.Unlock()
	for _, replaced := range plans[kept:] {
		replaced.release()
	}
}

// remove hands over the references to the plans that match.
func (l *planList) remove(matches func(*plan) bool) (removed []*plan) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	kept := slices.DeleteFunc(slices.Clone(l.all()), func(p *plan) bool {
		isMatch := matches(p)
		if isMatch {
			removed = append(removed, p)
		}
		return isMatch
	})
	l.current.Store(&kept)
	return removed
}

// retireOutdated releases the outdated plans, and keeps those of their weights that have not changed.
func (l *planList) retireOutdated() {
	var retired []retiredPlan
	for _, p := range l.remove(func(p *plan) bool { return !p.isCurrent() }) {
		retired = append(retired, retiredPlan{p.lease.Guards, p.runs.Load(), p.hasExpired(), p.lease.Reserve()})
		p.release()
	}
	l.mutex.Lock()
	if !l.closed {
		l.retired, retired = append(l.retired, retired...), nil
	}
	l.mutex.Unlock()
	releaseRetired(retired)
}

// takeRetired hands over what is left of the plans that have been retired since the last call.
func (l *planList) takeRetired() (retired []retiredPlan) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	retired, l.retired = l.retired, nil
	return retired
}

func (l *planList) close() {
	l.mutex.Lock()
	l.closed = true
	l.mutex.Unlock()
	for _, p := range l.remove(func(*plan) bool { return true }) {
		p.release()
	}
	releaseRetired(l.takeRetired())
}
