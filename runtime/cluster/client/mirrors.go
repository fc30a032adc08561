package client

import (
	"sync"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/eager"
)

// mirrors are the copies of one tensor in other tasks. They implement tensor.Rider.
type mirrors struct {
	mutex    sync.Mutex
	local    *tensor.Tensor
	remote   map[*worker]*handle
	released bool
}

// here returns a reference to the local copy, or nil. If there is none yet, value becomes that copy.
func (m *mirrors) here(value *tensor.Tensor) *tensor.Tensor {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.local == nil && value != nil {
		m.local = value.Retain()
	}
	if m.local == nil {
		return nil
	}
	return m.local.Retain()
}

// on returns a reference to the copy on a worker, or nil.
func (m *mirrors) on(w *worker) *handle {
	if m == nil {
		return nil
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	h := m.remote[w]
	if h == nil || h.isDone() && h.err != nil {
		return nil
	}
	h.Retain()
	return h
}

func (m *mirrors) add(h *handle) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.released {
		return
	}
	if m.remote == nil {
		m.remote = map[*worker]*handle{}
	}
	for w, old := range m.remote {
		if w == h.worker || w.ctx.Err() != nil {
			delete(m.remote, w)
			old.Release()
		}
	}
	h.Retain()
	m.remote[h.worker] = h
}

func (m *mirrors) Release() {
	m.mutex.Lock()
	local, remote := m.local, m.remote
	m.local, m.remote, m.released = nil, nil, true
	m.mutex.Unlock()
	local.Release()
	for _, h := range remote {
		h.Release()
	}
}

// mirrorsOf returns the copies of an operand. For a local tensor without any it returns nil, unless create is set.
func mirrorsOf(operand eager.Operand, create bool) *mirrors {
	if h, ok := operand.Remote.(*handle); ok {
		return &h.mirrors
	}
	var fresh func() tensor.Rider
	if create {
		fresh = func() tensor.Rider { return new(mirrors) }
	}
	m, _ := operand.Tensor.Rider(fresh).(*mirrors)
	return m
}
