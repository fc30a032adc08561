package tensor

import (
	"sync/atomic"

	"libtfgo/internal/spawn"
)

// Seal makes a new, filled tensor of objects take a reference to each. This lets ops move objects like any other
// element. It does nothing to other tensors, and nothing the second time.
func (t *Tensor) Seal() {
	if t.dtype.Is(Objects) && t.base == nil && !t.sealed {
		t.sealed = true
		t.eachObject(Object.Retain)
	}
}

func (t *Tensor) eachObject(visit func(Object)) {
	for _, object := range Data[Object](t) {
		if object != nil {
			visit(object)
		}
	}
}

// maxNestedReleases bounds the recursion when releasing one object releases the next, as in a chain of variables that
// each hold the handle of another.
const maxNestedReleases = 4096

// releasing counts the calls of releaseObjects under way, on all threads.
var releasing atomic.Int32

// releaseObjects undoes Seal. Deep in a chain it leaves the rest to a new goroutine, since overflowing a stack is
// fatal.
func (t *Tensor) releaseObjects() {
	defer releasing.Add(-1)
	if releasing.Add(1) <= maxNestedReleases {
		t.eachObject(Object.Release)
		return
	}
	rest := &Tensor{dtype: t.dtype, count: t.count, data: t.data}
	spawn.Go(func() { rest.eachObject(Object.Release) })
}
