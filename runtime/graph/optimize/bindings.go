package optimize

import (
	"slices"
	"sync/atomic"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

// bindings keep what a fused op has worked out for the shapes of its recent calls. So an op can be fused while its
// sizes are unknown: the first call with given shapes checks them by the rules of the ops that it stands for.
type bindings[T any] struct {
	*unfused
	// bind returns nil, or throws, if the ops have to run one by one.
	bind func(actualShapes) *T
	// recent has the latest first. Ops that are alike share it.
	recent *atomic.Pointer[[]binding[T]]
}

type binding[T any] struct {
	key   []int
	bound *T
}

// maxBindings covers a server's usual sizes. Making a binding again takes about a microsecond for each op.
const maxBindings = 32

func newBindings[T any](u *unfused, bind func(actualShapes) *T) *bindings[T] {
	b := &bindings[T]{u, bind, new(atomic.Pointer[[]binding[T]])}
	b.recent.Store(new([]binding[T]))
	return b
}

// find returns what bind gives for the inputs of a call.
func (b *bindings[T]) find(c *op.Call) *T {
	var room [48]int
	key := room[:0]
	for i, input := range c.Inputs() {
		key = append(append(key, input.Rank()), input.Shape()...)
		if b.holdsSizes[i] {
			key = append(key, c.Ints(i)...)
		}
	}
	known := *b.recent.Load()
	for i := range known {
		if slices.Equal(known[i].key, key) {
			return known[i].bound
		}
	}
	fresh := binding[T]{key: slices.Clone(key)}
	status.Tolerate(func() { fresh.bound = b.bind(b.shapes(c)) })
	b.recent.Store(new(append([]binding[T]{fresh}, known[:min(len(known), maxBindings-1)]...)))
	return fresh.bound
}
