// Package reshard keeps variables in the form that a compiled program prefers, and runs programs on them. It is
// TensorFlow's tpu::reshard_variables for virtual CPU devices.
package reshard

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/service"
)

// Key names an entry of a cache. As a tensor it is three strings.
type Key struct{ Program, RendezvousBase, Format string }

// ParseKey is CheckIsValidKey, and returns the key.
func ParseKey(t *tensor.Tensor) (Key, error) {
	if t.DType() != tensor.String || !t.Shape().Equal(tensor.Shape{3}) {
		return Key{}, status.Invalidf("a key must be a vector of 3 strings, got %v", t)
	}
	parts := tensor.Data[string](t)
	return Key{parts[0], parts[1], parts[2]}, nil
}

// IsDefault reports whether the key stands for variables in their ordinary form.
func (k Key) IsDefault() bool { return k.Program == "" }

// Tensor returns the key as ops take it.
func (k Key) Tensor() *tensor.Tensor { return tensor.Vector(k.Program, k.RendezvousBase, k.Format) }

// Target picks one program of an entry.
type Target int32

// The targets, with the values of TF_CompilationCacheFetchTarget.
const (
	Main Target = iota + 1
	Sharding
	Unsharding
)

// entry has a program, or nil, for each target.
type entry [Unsharding + 1]*service.Executable

// Cache is the compilation cache of a service.
type Cache struct {
	Service *service.Service

	// identity keeps the keys of one cache from naming entries of another.
	identity uint64
	mutex    sync.Mutex
	inserted int
	entries  map[string]entry
}

// NewCache returns an empty cache.
func NewCache(s *service.Service) *Cache {
	return &Cache{Service: s, identity: rand.Uint64(), entries: map[string]entry{}}
}

// Insert adds an entry that shares the programs. Sharding and unsharding are both given or both nil.
func (c *Cache) Insert(main, sharding, unsharding *service.Executable) (key Key, err error) {
	programs := entry{Main: main, Sharding: sharding, Unsharding: unsharding}
	for _, program := range programs {
		switch {
		case program == nil:
		case program.Service() != c.Service:
			return key, status.Invalidf("an executable belongs to another service")
		case program.Replicas() != main.Replicas():
			return key, status.Invalidf("the main program has %d replicas, and one of the others %d",
				main.Replicas(), program.Replicas())
		}
	}
	if sharding != nil || unsharding != nil {
		key.Format, err = formatOf(sharding, unsharding)
		if err != nil {
			return key, err
		}
	}
	for _, program := range programs {
		program.Retain()
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.inserted++
	key.Program = fmt.Sprintf("program-%016x-%d", c.identity, c.inserted)
	key.RendezvousBase = key.Program + "/host"
	c.entries[key.Program] = programs
	return key, nil
}

// formatOf checks that the programs undo each other's change of shapes, and names the pair.
func formatOf(sharding, unsharding *service.Executable) (string, error) {
	if sharding == nil || unsharding == nil {
		return "", status.Invalidf("sharding and unsharding must both be given, or neither")
	}
	for _, program := range []*service.Executable{sharding, unsharding} {
		takes := hlo.Tuple(program.Parameters()...)
		if len(takes.Elements) == 1 {
			takes = takes.Elements[0]
		}
		if !isFlat(takes) || !isFlat(program.Result()) {
			return "", status.Invalidf("a program takes %v and returns %v, and resharding needs arrays or a tuple of them",
				takes, program.Result())
		}
	}
	ordinary, sharded := sharding.Leaves()
	taken, restored := unsharding.Leaves()
	switch equal := func(a, b []hlo.Shape) bool { return slices.EqualFunc(a, b, hlo.Shape.Equal) }; {
	case len(ordinary) != len(sharded):
		return "", status.Invalidf("sharding takes %d arrays and returns %d", len(ordinary), len(sharded))
	case slices.ContainsFunc(ordinary, func(s hlo.Shape) bool { return !s.Layout.IsRowMajor() }):
		return "", status.Invalidf("sharding must take row-major arrays, and takes %v", hlo.Tuple(ordinary...))
	case !equal(sharded, taken):
		return "", status.Invalidf("sharding returns %v, and unsharding takes %v", hlo.Tuple(sharded...), hlo.Tuple(taken...))
	case !equal(restored, ordinary):
		return "", status.Invalidf("unsharding returns %v, and sharding takes %v",
			hlo.Tuple(restored...), hlo.Tuple(ordinary...))
	}
	there, back := sharding.Digest(), unsharding.Digest()
	both := sha256.Sum256(append(there[:], back[:]...))
	return hex.EncodeToString(both[:]), nil
}

func isFlat(shape hlo.Shape) bool { return !slices.ContainsFunc(shape.Elements, hlo.Shape.IsTuple) }

func errNoEntry(key Key) error {
	return status.Errorf(status.NotFound, "the compilation cache has no entry %q", key.Program)
}

// Release removes an entry.
func (c *Cache) Release(key Key) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	programs, found := c.entries[key.Program]
	if !found {
		return errNoEntry(key)
	}
	delete(c.entries, key.Program)
	for _, program := range programs {
		program.Release()
	}
	return nil
}

// Fetch is GetComputationCacheEntry. It returns a new reference, or nil if the entry has no such program.
func (c *Cache) Fetch(key Key, target Target) (*service.Executable, error) {
	if target < Main || target > Unsharding {
		return nil, status.Invalidf("the fetch target must be %d to %d, got %d", Main, Unsharding, target)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	programs, found := c.entries[key.Program]
	if !found {
		return nil, errNoEntry(key)
	}
	return programs[target].Retain(), nil
}
