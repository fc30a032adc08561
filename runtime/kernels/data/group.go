package data

import (
	"maps"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	define(buildGroupByWindow, "GroupByWindowDataset", "ExperimentalGroupByWindowDataset")
	define(buildGroupByReducer, "GroupByReducerDataset", "ExperimentalGroupByReducerDataset")
}

// groups holds some tensors for each key of the elements that have been read.
type groups struct {
	env    *op.Env
	source *iterator
	keyOf  function
	byKey  map[int64]element
	growth meter
	// left lists the keys that still have a group once the source has ended, in rising order.
	left []int64
}

func (it *iterator) newGroups(input *dataset, keyOf function) *groups {
	g := &groups{env: it.env, source: it.open(input), keyOf: keyOf, byKey: map[int64]element{}}
	it.onClose(func() {
		for _, group := range g.byKey {
			group.release()
		}
	})
	return g
}

// read lends the next element and its key to add, and reports whether there was one.
func (g *groups) read(add func(key int64, e element)) bool {
	e := g.source.next()
	if e == nil {
		return false
	}
	defer e.release()
	g.growth.add(e.bytes())
	add(callForScalar[int64](g.keyOf, g.env, e.retained()), e)
	return true
}

// remove hands over a group.
func (g *groups) remove(key int64) element {
	defer delete(g.byKey, key)
	return g.byKey[key]
}

// nextLeft returns the lowest key that has a group. The caller must remove that.
func (g *groups) nextLeft() (key int64, ok bool) {
	if len(g.byKey) == 0 {
		return 0, false
	}
	if g.left == nil {
		g.left = slices.Sorted(maps.Keys(g.byKey))
	}
	key, g.left = g.left[0], g.left[1:]
	return key, true
}

func (b *builder) groupFunction(name string) function {
	return b.function(name, name+"_other_arguments")
}

func buildGroupByWindow(b *builder) {
	input, keyOf := b.input(), b.groupFunction("key_func")
	reduce, sizeOf := b.groupFunction("reduce_func"), b.groupFunction("window_size_func")
	if input.cardinality == infinite {
		b.cardinality = infinite
	}
	b.start = func(it *iterator) producer {
		g, sizes := it.newGroups(input, keyOf), map[int64]int64{}
		var current *iterator
		it.onClose(func() { current.close() })
		flush := func(key int64) {
			current = reduce.iterate(it.env, element{tensor.Scalar(key), newWindow(input.types, g.remove(key))})
		}
		add := func(key int64, e element) {
			if sizes[key] <= 0 {
				sizes[key] = callForScalar[int64](sizeOf, it.env, element{tensor.Scalar(key)})
			}
			if sizes[key] <= 0 {
				status.Refusef("the size of a window must be positive, got %d for the key %d", sizes[key], key)
			}
			g.byKey[key] = append(g.byKey[key], e.take()...)
			if int64(len(g.byKey[key])/len(e)) == sizes[key] {
				flush(key)
			}
		}
		return func() element {
			for {
				if current != nil {
					if e := current.next(); e != nil {
						return e
					}
				}
				if g.read(add) {
					continue
				}
				key, ok := g.nextLeft()
				if !ok {
					return nil
				}
				flush(key)
			}
		}
	}
}

func buildGroupByReducer(b *builder) {
	input, keyOf, initial := b.input(), b.groupFunction("key_func"), b.groupFunction("init_func")
	reduce, finalize := b.groupFunction("reduce_func"), b.groupFunction("finalize_func")
	b.start = func(it *iterator) producer {
		g := it.newGroups(input, keyOf)
		add := func(key int64, e element) {
			if g.byKey[key] == nil {
				g.byKey[key] = initial.call(it.env, element{tensor.Scalar(key)})
			}
			state := reduce.call(it.env, append(g.byKey[key].retained(), e.take()...))
			g.byKey[key].release()
			g.byKey[key] = state
		}
		return func() element {
			for more := true; more; {
				more = g.read(add)
			}
			if key, ok := g.nextLeft(); ok {
				return finalize.call(it.env, g.remove(key))
			}
			return nil
		}
	}
}
