package xla

import (
	"sync"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
	"libtfgo/runtime/xla/jit"
)

// caches is the resource that holds the executables of a context's ops, and frees them with the context.
type caches struct {
	lock   sync.Mutex
	byOp   map[op.Identity]*jit.Cache
	closed bool
}

// cachesKey has no device, so no op can name it.
var cachesKey = resource.Key{Name: "executables"}

// cacheOf returns the cache of an op. It may be released at any time, and still runs calls then.
func cacheOf(resources *resource.Manager, identity op.Identity) *jit.Cache {
	handle, scalar := resources.Handle(cachesKey)
	defer scalar.Release()
	all := status.Must(resource.GetOrCreate(handle, func() *caches { return &caches{byOp: map[op.Identity]*jit.Cache{}} }))
	all.lock.Lock()
	defer all.lock.Unlock()
	cache := all.byOp[identity]
	if cache != nil {
		return cache
	}
	cache = new(jit.Cache)
	if all.closed {
		cache.Release()
		return cache
	}
	all.keepAtMost(limits.XLACachedOps - 1)
	all.byOp[identity] = cache
	return cache
}

func (all *caches) keepAtMost(count int) {
	for identity, cache := range all.byOp {
		if len(all.byOp) <= count {
			return
		}
		delete(all.byOp, identity)
		cache.Release()
	}
}

// Kind implements resource.Resource.
func (*caches) Kind() string { return "cache of executables" }

// Close implements resource.Resource.
func (all *caches) Close() {
	all.lock.Lock()
	defer all.lock.Unlock()
	all.closed = true
	all.keepAtMost(0)
}
