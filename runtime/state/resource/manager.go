package resource

import (
	"maps"
	"slices"
	"sync"

	"libtfgo/runtime/base/tensor"
)

// AnonymousName is the shared_name by which TensorFlow asks for a resource that has none.
const AnonymousName = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"

// DefaultContainer holds the resources that name no other.
const DefaultContainer = "localhost"

// Manager holds the resources of one context or session. The zero value is ready.
type Manager struct {
	mutex  sync.Mutex
	named  map[Key]*Handle
	filled map[*Handle]struct{}
	closed bool
}

// Handle returns the handle for key, and a new resource scalar that holds it. Equal keys give the same handle, except
// that each anonymous key gives a new one.
func (m *Manager) Handle(key Key) (*Handle, *tensor.Tensor) {
	if key.Container == "" {
		key.Container = DefaultContainer
	}
	if key.Name == AnonymousName {
		key.Name = ""
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	h := m.named[key]
	if h == nil {
		h = &Handle{Key: key, manager: m}
		if m.named == nil {
			m.named = map[Key]*Handle{}
		}
		if key.Name != "" {
			m.named[key] = h
		}
	}
	return h, tensor.OfObject(tensor.Resource, h)
}

// adopt notes that h holds a resource, for Close. One that is created after Close is destroyed at once.
func (m *Manager) adopt(h *Handle) {
	m.mutex.Lock()
	closed := m.closed
	if m.filled == nil {
		m.filled = map[*Handle]struct{}{}
	}
	m.filled[h] = struct{}{}
	m.mutex.Unlock()
	if closed {
		h.Destroy()
	}
}

// forget drops an empty handle, unless it has gained a reference or a resource meanwhile.
func (m *Manager) forget(h *Handle) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if h.refs.Load() == 0 && h.held.Load() == nil {
		delete(m.filled, h)
		if m.named[h.Key] == h {
			delete(m.named, h.Key)
		}
	}
}

// Close destroys every resource.
func (m *Manager) Close() {
	m.mutex.Lock()
	handles := slices.Collect(maps.Keys(m.filled))
	m.named, m.filled, m.closed = nil, nil, true
	m.mutex.Unlock()
	for _, h := range handles {
		h.Destroy()
	}
}
