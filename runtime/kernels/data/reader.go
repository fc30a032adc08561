package data

import (
	"sync"
	"sync/atomic"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

// reader is the resource that TensorFlow calls an iterator. Many threads may read it, and start it anew.
type reader struct {
	spec
	// starting is held while a one-shot iterator makes its dataset.
	starting sync.Mutex

	mutex   sync.Mutex
	current *pass
	closed  bool
}

// pass is an iterator that outlives the op which began it. It has a cancellation of its own, which follows that of each
// op while the op waits for an element.
type pass struct {
	iterator *iterator
	stop     cancel.Manager
	stopped  chan struct{}
	// turn holds a value while a thread reads the iterator.
	turn  chan struct{}
	users atomic.Int32
}

var (
	errNotStarted = status.Errorf(status.FailedPrecondition,
		"the iterator has not been initialized: run its initializer before asking for an element")
	errDestroyed   = status.Errorf(status.Cancelled, "the iterator has been destroyed")
	errInterrupted = status.Errorf(status.Cancelled,
		"a run was cancelled while it read the iterator, so elements may be lost: initialize it again")
)

// Kind implements resource.Resource.
func (*reader) Kind() string { return "iterator" }

// Close implements resource.Resource.
func (r *reader) Close() {
	r.mutex.Lock()
	last := r.current
	r.current, r.closed = nil, true
	r.mutex.Unlock()
	if last != nil {
		last.stop.Cancel(errDestroyed)
		last.release()
	}
}

// detached returns the environment for a pass over d, without what belongs to one run and to one thread.
func detached(env *op.Env, d *dataset) *op.Env {
	own := nested(env, d)
	own.Step, own.Stats, own.Rendezvous = nil, nil, nil
	return own
}

// restart begins a pass over d. Threads that are reading the one before finish that.
func (r *reader) restart(env *op.Env, d *dataset) {
	r.checkAgrees("the iterator", d.spec, "the dataset")
	p, own := &pass{stopped: make(chan struct{}), turn: make(chan struct{}, 1)}, detached(env, d)
	p.users.Store(1)
	p.stop.Notify(func() { close(p.stopped) })
	own.Team.Cancel = &p.stop
	p.iterator = d.iterate(own)
	if unused := r.replace(p); unused != nil {
		unused.release()
	}
}

// replace makes p the current pass and returns the one before, which may be nil. A closed reader returns p.
func (r *reader) replace(p *pass) *pass {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.closed {
		return p
	}
	last := r.current
	r.current = p
	return last
}

func (r *reader) hasStarted() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.current != nil
}

// use returns the current pass, which the caller must release.
func (r *reader) use() *pass {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.current == nil {
		status.Throw(errNotStarted)
	}
	r.current.users.Add(1)
	return r.current
}

func (p *pass) release() {
	if p.users.Add(-1) == 0 {
		p.stop.Cancel(errDestroyed)
		p.iterator.close()
	}
}

// next is iterator.next for an op that runs in env.
func (r *reader) next(env *op.Env) element {
	p := r.use()
	defer p.release()
	status.Check(env.Team.Cancel.Err())
	if p.stop.Err() != nil {
		status.Throw(errInterrupted)
	}
	if env.Team.Cancel == &p.stop {
		status.Throw(status.Errorf(status.FailedPrecondition, "a function of a dataset reads the dataset's own iterator"))
	}
	defer p.stop.Follow(env.Team.Cancel)()
	defer p.stop.Follow(env.Closing)()
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-p.stopped:
		status.Throw(p.stop.Err())
	}
	return p.iterator.next()
}
