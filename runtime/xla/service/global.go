package service

import (
	"fmt"
	"slices"
	"sync"

	"libtfgo/runtime/base/status"
)

// GlobalHandle names one buffer for each replica. Handles count up from 1.
type GlobalHandle int64

type registration struct {
	buffers []*Buffer
	tag     string
}

type globalData struct {
	mutex   sync.Mutex
	last    GlobalHandle
	entries map[GlobalHandle]registration
}

// Register is RegisterReplicatedBuffers. On success the buffers are the service's, until Unregister hands them back.
func (s *Service) Register(buffers []*Buffer, tag string) (GlobalHandle, error) {
	if len(buffers) == 0 {
		return 0, status.Invalidf("at least one buffer must be registered")
	}
	for i, b := range buffers {
		err := b.checkService(s)
		if err == nil {
			err = b.claim(registered)
		}
		if err != nil {
			for _, claimed := range buffers[:i] {
				claimed.unclaim()
			}
			return 0, fmt.Errorf("buffers[%d]: %w", i, err)
		}
	}
	g := &s.global
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.entries == nil {
		g.entries = map[GlobalHandle]registration{}
	}
	g.last++
	g.entries[g.last] = registration{slices.Clone(buffers), tag}
	return g.last, nil
}

func (g *globalData) find(handle GlobalHandle) (registration, error) {
	entry, found := g.entries[handle]
	switch {
	case found:
		return entry, nil
	case handle < 1 || handle > g.last:
		return entry, status.Errorf(status.NotFound, "the global data handle %d was never issued", handle)
	}
	return entry, status.Invalidf("the global data handle %d has been unregistered", handle)
}

// Resolve is GlobalDataToShapedBuffer. The buffer stays the service's.
func (s *Service) Resolve(handle GlobalHandle, replica int) (*Buffer, error) {
	s.global.mutex.Lock()
	defer s.global.mutex.Unlock()
	entry, err := s.global.find(handle)
	if err != nil {
		return nil, err
	}
	if replica < 0 || replica >= len(entry.buffers) {
		return nil, status.Invalidf("the global data %d (%q) has %d buffers, and none for replica %d",
			handle, entry.tag, len(entry.buffers), replica)
	}
	return entry.buffers[replica], nil
}

// Unregister ends a handle, and returns its buffers for the caller to close.
func (s *Service) Unregister(handle GlobalHandle) ([]*Buffer, error) {
	s.global.mutex.Lock()
	defer s.global.mutex.Unlock()
	entry, err := s.global.find(handle)
	delete(s.global.entries, handle)
	return entry.buffers, err
}

// UnregisterAll is Unregister for every handle.
func (s *Service) UnregisterAll() (buffers []*Buffer) {
	s.global.mutex.Lock()
	defer s.global.mutex.Unlock()
	for _, entry := range s.global.entries {
		buffers = append(buffers, entry.buffers...)
	}
	clear(s.global.entries)
	return buffers
}
