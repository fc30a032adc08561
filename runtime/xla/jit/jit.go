// Package jit compiles a computation for the shapes of each call, and keeps the executables that were used last. Those
// share the computation's large constants, and what is packed or derived from them.
package jit

import (
	"encoding/binary"
	"slices"
	"sync"
	"unsafe"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/compile"
	"libtfgo/runtime/xla/execute"
	"libtfgo/runtime/xla/hlo"
)

// Cache holds the executables of one computation. It is safe for concurrent use. The zero value is ready, and Release
// frees the packed weights.
type Cache struct {
	lock      sync.Mutex
	entries   map[string]*entry
	constants map[string]*sharedConstant
	clock     uint64
	released  bool
}

type entry struct {
	// compiling is held while the executable is made, so that threads which want it at once make it once.
	compiling  sync.Mutex
	executable *execute.Executable
	results    []hlo.Shape
	constants  []*sharedConstant

	// These are guarded by the cache's lock. The users are the runs, and the cache while it has the entry.
	users    int
	lastUsed uint64
}

type sharedConstant struct {
	name    string
	filling sync.Mutex
	execute.Constant
	users int // Guarded by the cache's lock.
}

// Call is one run of a computation. Its functions throw.
type Call struct {
	Team parallel.Team
	// Arguments are those that the module has a parameter for.
	Arguments []*tensor.Tensor
	// Variant tells apart the modules that Build may give for arguments of the same shapes.
	Variant []byte
	// Build returns the module. Its constants that have the same name in two modules must be equal.
	Build func() *hlo.Module
	// Allocate returns the tensor for a leaf of the result.
	Allocate func(leaf int, shape hlo.Shape) *tensor.Tensor
}

// Run runs a call, and first compiles it if no earlier one had the same shapes. It throws.
func (c *Cache) Run(call Call) {
	var room [128]byte
	key := binary.AppendUvarint(room[:0], uint64(len(call.Variant)))
	key = append(key, call.Variant...)
	memory := make([]unsafe.Pointer, 0, len(call.Arguments)+4)
	for _, argument := range call.Arguments {
		key, memory = append(key, byte(argument.DType()), byte(argument.Rank())), append(memory, argument.Pointer())
		for _, size := range argument.Shape() {
			key = binary.AppendUvarint(key, uint64(size))
		}
	}
	e := c.use(key)
	defer c.done(key, e)
	c.compile(e, call.Build)
	for leaf, shape := range e.results {
		memory = append(memory, call.Allocate(leaf, shape).Pointer())
	}
	count := len(call.Arguments)
	status.Check(e.executable.Run(execute.Call{Team: call.Team, Arguments: memory[:count], Results: memory[count:]}))
}

// use counts a user of the entry for key, which it adds without an executable if there is none.
func (c *Cache) use(key []byte) *entry {
	c.lock.Lock()
	defer c.lock.Unlock()
	e := c.entries[string(key)]
	if e == nil {
		if c.entries == nil {
			c.entries, c.constants = map[string]*entry{}, map[string]*sharedConstant{}
		}
		e = &entry{users: 1}
		c.entries[string(key)] = e
	}
	c.clock++
	e.users, e.lastUsed = e.users+1, c.clock
	return e
}

// done ends a use. The cache then forgets an entry that it should not keep, or else its oldest if it has too many.
func (c *Cache) done(key []byte, e *entry) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if e.users == 2 && c.entries[string(key)] == e && (e.executable == nil || c.released) {
		c.forget(string(key))
	}
	c.drop(e)
	if len(c.entries) > limits.XLACachedShapes {
		oldest := ""
		for other, candidate := range c.entries {
			if oldest == "" || candidate.lastUsed < c.entries[oldest].lastUsed {
				oldest = other
			}
		}
		c.forget(oldest)
	}
}

func (c *Cache) forget(key string) {
	c.drop(c.entries[key])
	delete(c.entries, key)
}

// drop counts one user less. The last one frees what the entry has to itself.
func (c *Cache) drop(e *entry) {
	e.users--
	if e.users > 0 {
		return
	}
	if e.executable != nil {
		e.executable.Unload()
	}
	for _, constant := range e.constants {
		constant.users--
		if constant.users == 0 {
			constant.Free()
			delete(c.constants, constant.name)
		}
	}
}

func (c *Cache) compile(e *entry, build func() *hlo.Module) {
	e.compiling.Lock()
	defer e.compiling.Unlock()
	if e.executable != nil {
		return
	}
	executable := compile.Sharing(build(), func(name string, elements func() []byte) *execute.Constant {
		constant := c.share(e, name)
		constant.filling.Lock()
		defer constant.filling.Unlock()
		if constant.Data == nil {
			constant.Data = elements()
		}
		return &constant.Constant
	})
	e.executable, e.results = executable, slices.Clip(executable.Result().Leaves())
}

// share makes an entry a user of the constant of that name, which it adds without elements if there is none.
func (c *Cache) share(e *entry, name string) *sharedConstant {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.constants[name] == nil {
		c.constants[name] = &sharedConstant{name: name}
	}
	constant := c.constants[name]
	constant.users, e.constants = constant.users+1, append(e.constants, constant)
	return constant
}

// Release forgets all the executables. Runs go on, and later ones keep nothing.
func (c *Cache) Release() {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.released = true
	for key := range c.entries {
		c.forget(key)
	}
}
