package exec

import (
	"strings"
	"sync"

	"libtfgo/internal/limits"
)

// Cache holds programs by key. It is safe for concurrent use, and the zero value is ready.
type Cache struct {
	mu       sync.RWMutex
	programs map[string]*Program
	// preparing is held while a program is prepared, so that threads which miss at the same time prepare it only once.
	preparing sync.Mutex
	closed    bool
}

// Get returns the program for key, which the caller must release. It does not keep key.
func (c *Cache) Get(key string, prepare func() (*Program, error)) (*Program, error) {
	if program := c.find(key); program != nil {
		return program, nil
	}
	c.preparing.Lock()
	defer c.preparing.Unlock()
	if program := c.find(key); program != nil {
		return program, nil
	}
	program, err := prepare()
	if err != nil || c.closed {
		return program, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for oldKey, old := range c.programs {
		if len(c.programs) < limits.CachedPrograms {
			break
		}
		delete(c.programs, oldKey)
		old.Release()
	}
	if c.programs == nil {
		c.programs = map[string]*Program{}
	}
	c.programs[strings.Clone(key)] = program
	program.users.Add(1)
	return program, nil
}

func (c *Cache) find(key string) *Program {
	c.mu.RLock()
	defer c.mu.RUnlock()
	program := c.programs[key]
	if program != nil {
		program.users.Add(1)
	}
	return program
}

// Close clears the cache and stops it from keeping programs. A run that is still under way can still get them.
func (c *Cache) Close() {
	c.preparing.Lock()
	c.closed = true
	c.preparing.Unlock()
	c.Clear()
}

// Clear drops every program, one that is being prepared included.
func (c *Cache) Clear() {
	c.preparing.Lock()
	defer c.preparing.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, program := range c.programs {
		program.Release()
	}
	c.programs = nil
}
