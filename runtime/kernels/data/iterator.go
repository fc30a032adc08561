package data

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

// iterator is one pass over a dataset. One thread uses it at a time.
type iterator struct {
	// env runs the functions of the pass, and carries its cancellation.
	env     *op.Env
	dataset *dataset
	// produce is nil once the iterator is closed.
	produce  producer
	cleanups []func()
}

// stagesPerCall is how many stages of a pipeline take about as much of the stack as a function call.
const stagesPerCall = 128

// nested returns the environment for a pass over d that an op or another dataset begins. Its depth ends a recursion
// through datasets that functions return, as it ends one through calls.
func nested(env *op.Env, d *dataset) *op.Env {
	inner := *env
	inner.Depth += 1 + d.stages/stagesPerCall
	return &inner
}

// iterate returns an iterator that must be closed. It keeps the dataset until then.
func (d *dataset) iterate(env *op.Env) *iterator {
	d.Retain()
	it := &iterator{env: env, dataset: d, cleanups: append(make([]func(), 0, 3), d.Release)}
	defer func() {
		if it.produce == nil {
			it.close()
		}
	}()
	it.produce = d.start(it)
	return it
}

// next returns an element of the dataset's dtypes, which the caller takes over, or nil at the end. It throws.
func (it *iterator) next() element {
	if it.produce == nil {
		return nil
	}
	status.Check(it.env.Team.Cancel.Err())
	e := it.produce()
	if e == nil {
		it.close()
	} else if !e.hasTypes(it.dataset.types) {
		defer e.release()
		status.Refusef("%s gave the element %v, but its output_types are %v", it.dataset.name, e, it.dataset.types)
	}
	return e
}

// skip drops elements until count is zero or there are no more. If it throws, count says how many are left to drop.
func (it *iterator) skip(count *int) {
	for ; *count != 0; *count-- {
		e := it.next()
		if e == nil {
			return
		}
		e.release()
	}
}

// close may be called again, and on nil.
func (it *iterator) close() {
	if it == nil {
		return
	}
	cleanups := it.cleanups
	it.produce, it.cleanups = nil, nil
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
}

// onClose adds a cleanup. The last to be added runs first.
func (it *iterator) onClose(cleanup func()) { it.cleanups = append(it.cleanups, cleanup) }

// open returns an iterator over an input, which is closed with this one.
func (it *iterator) open(input *dataset) *iterator {
	child := input.iterate(it.env)
	it.onClose(child.close)
	return child
}

// newQueue returns a queue that is released with the iterator.
func (it *iterator) newQueue() *queue {
	q := new(queue)
	it.onClose(q.release)
	return q
}

// nothing is the start of an empty dataset.
func nothing(*iterator) producer { return func() element { return nil } }
