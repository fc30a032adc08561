package variable

import (
	"sync/atomic"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

func init() {
	op.Register(
		op.Def{Name: "MutexV2", New: op.NewHandle},
		op.Def{Name: "MutexLock", Traits: op.Blocks, New: op.Fixed(op.ShapesScalar, runLock)},
		op.Def{Name: "ConsumeMutexLock", New: op.Fixed(op.ShapesUnknown, runUnlock)},
	)
}

// mutex guards a critical section of a graph.
type mutex struct {
	taken     chan struct{} // Holds one token while the mutex is locked.
	destroyed cancel.Manager
}

// Kind implements resource.Resource.
func (*mutex) Kind() string { return "mutex" }

// Close implements resource.Resource.
func (m *mutex) Close() {
	m.destroyed.Cancel(status.Errorf(status.Cancelled, "the mutex was destroyed"))
}

// lock is the variant that keeps a mutex locked. It unlocks when it is consumed or freed, so a failed run unlocks too.
type lock struct {
	refs atomic.Int32
	held atomic.Pointer[mutex]
}

// Retain implements tensor.Object.
func (l *lock) Retain() { l.refs.Add(1) }

// Release implements tensor.Object.
func (l *lock) Release() {
	if l.refs.Add(-1) == 0 {
		l.unlock()
	}
}

func (l *lock) unlock() bool {
	m := l.held.Swap(nil)
	if m != nil {
		<-m.taken
	}
	return m != nil
}

func runLock(c *op.Call) {
	m := status.Must(resource.GetOrCreate(c.Handle(0), func() *mutex { return &mutex{taken: make(chan struct{}, 1)} }))
	stopped := make(chan error, 2)
	for _, cause := range [...]*cancel.Manager{c.Team().Cancel, &m.destroyed} {
		defer cause.Notify(func() { stopped <- cause.Err() })()
	}
	select {
	case err := <-stopped:
		status.Throw(err)
	case m.taken <- struct{}{}:
	}
	l := new(lock)
	l.held.Store(m)
	c.SetOut(0, c.Own(tensor.OfObject(tensor.Variant, l)))
}

func runUnlock(c *op.Call) {
	if l, ok := op.Scalar[tensor.Object](&c.Shapes, 0).(*lock); !ok || !l.unlock() {
		status.Refusef("mutex_lock must be an output of MutexLock that has not been consumed")
	}
}
