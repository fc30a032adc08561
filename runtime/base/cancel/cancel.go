// Package cancel tells running and waiting work to stop.
package cancel

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"libtfgo/runtime/base/status"
)

// ErrCancelled is the cause when a caller simply asks for work to stop.
var ErrCancelled = status.Errorf(status.Cancelled, "the operation was cancelled")

// Token names one callback of a Manager.
type Token int64

// Manager is cancelled at most once, with a cause. The zero value is ready, and a nil Manager is never cancelled.
type Manager struct {
	cause  atomic.Pointer[error]
	tokens atomic.Int64

	mutex     sync.Mutex
	callbacks map[Token]func()
	finished  chan struct{} // Made when cancelling starts, and closed once every callback has returned.
}

// Err returns the cause, or nil. It is one atomic load, so that loops can poll it.
func (m *Manager) Err() error {
	if m != nil {
		if cause := m.cause.Load(); cause != nil {
			return *cause
		}
	}
	return nil
}

// Cancel sets the cause and runs the callbacks on the calling thread, with no lock held. Later calls do nothing.
// If a callback panics, the others still run before the panic reaches the caller.
func (m *Manager) Cancel(cause error) {
	m.mutex.Lock()
	if !m.cause.CompareAndSwap(nil, &cause) {
		m.mutex.Unlock()
		return
	}
	callbacks := m.callbacks
	m.callbacks, m.finished = nil, make(chan struct{})
	defer close(m.finished)
	m.mutex.Unlock()
	// Deferred calls run in reverse order, and even after one of them panics.
	for _, token := range slices.Backward(slices.Sorted(maps.Keys(callbacks))) {
		defer callbacks[token]()
	}
}

// NewToken returns a token that has not been given out before.
func (m *Manager) NewToken() Token { return Token(m.tokens.Add(1) - 1) }

// Register arranges for Cancel to run callback. It returns false, and keeps nothing, once cancelling has begun.
func (m *Manager) Register(token Token, callback func()) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.Err() != nil {
		return false
	}
	if m.callbacks == nil {
		m.callbacks = map[Token]func(){}
	}
	m.callbacks[token] = callback
	return true
}

// TryDeregister removes a callback. It returns false once cancelling has begun; the callback may then be running.
func (m *Manager) TryDeregister(token Token) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	delete(m.callbacks, token)
	return m.Err() == nil
}

// HasCallbacks reports whether anything is registered.
func (m *Manager) HasCallbacks() bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return len(m.callbacks) > 0
}

// Finished returns nil before cancelling begins, and then a channel that is closed when the callbacks have returned.
func (m *Manager) Finished() <-chan struct{} {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.finished
}

// Notify runs callback when m is cancelled, or at once if it has been. Calling stop withdraws the request.
func (m *Manager) Notify(callback func()) (stop func()) {
	if m == nil {
		return func() {}
	}
	token := m.NewToken()
	if !m.Register(token, callback) {
		callback()
	}
	return func() { m.TryDeregister(token) }
}

// Follow makes m be cancelled when parent is, for the same cause, until stop is called.
func (m *Manager) Follow(parent *Manager) (stop func()) {
	return parent.Notify(func() { m.Cancel(parent.Err()) })
}

// Context returns a context that ends with parent or when m is cancelled, and then has m's cause. Call release when
// done with it.
func (m *Manager) Context(parent context.Context) (_ context.Context, release func()) {
	ctx, end := context.WithCancelCause(parent)
	stop := m.Notify(func() { end(m.Err()) })
	return ctx, func() {
		stop()
		end(nil)
	}
}
