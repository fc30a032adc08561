// Package table holds the lookup tables: immutable, mutable and dense. The first version of an op takes its table by
// a reference edge and the second by a resource handle; a kernel sees no difference.
package table

import (
	"slices"
	"sync"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

// key is what keys are stored as: int32 ones are widened.
type key interface{ int64 | string }

func keysOf[K key](c *op.Call, keys *tensor.Tensor) []K {
	return tensor.Data[K](c.Converted(keys, tensor.DTypeOf[K]()))
}

// emitKeys makes output 0 a copy of keys.
func emitKeys[K key](c *op.Call, keys []K, dims ...int) {
	c.SetOut(0, c.Converted(c.Own(tensor.Of(dims, keys...)), c.OutType(0)))
}

// A store keeps the entries of a table, which checks the arguments and holds the lock. Its methods throw.
type store interface {
	size() int
	// find sets rows to where the value of each key is in the matrix that it returns, or to -1.
	find(c *op.Call, keys *tensor.Tensor, rows []int) (values *tensor.Tensor)
	insert(c *op.Call, keys, values *tensor.Tensor)
	remove(c *op.Call, keys *tensor.Tensor)
	// export sets the outputs to what load takes.
	export(c *op.Call)
	load(c *op.Call, keys, values *tensor.Tensor)
	// free drops every entry.
	free()
}

type flavor int

const (
	immutable flavor = iota
	mutable
	dense
)

// schema is what a table is declared to be.
type schema struct {
	flavor               flavor
	keyType, valueType   tensor.DType
	keyShape, valueShape tensor.Shape
}

type table struct {
	schema
	mutex  sync.RWMutex
	store  store
	closed bool
}

// Kind implements resource.Resource.
func (*table) Kind() string { return "table" }

// Close implements resource.Resource.
func (t *table) Close() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.store.free()
	t.closed = true
}

// use runs body on the table at input 0, holding its lock: exclusively if writes is set, and shared if not.
func use(c *op.Call, writes bool, body func(*table)) {
	t := op.Resource[*table](c, 0)
	lock := t.mutex.RLocker()
	if writes {
		lock = &t.mutex
	}
	lock.Lock()
	defer lock.Unlock()
	if t.closed {
		status.Throw(status.Errorf(status.NotFound, "table %v was destroyed", c.Handle(0)))
	}
	body(t)
}

func (s *schema) checkTypes(keys, values tensor.DType) {
	if keys != s.keyType || values != s.valueType {
		status.Refusef("the table maps %v to %v, and is used as one from %v to %v", s.keyType, s.valueType, keys, values)
	}
}

// checkShapes throws unless the keys are scalars and the values have that shape.
func (s *schema) checkShapes(values tensor.Shape) {
	if len(s.keyShape) > 0 || !values.Equal(s.valueShape) {
		status.Refusef("the table maps keys of shape %v to values of shape %v, and is declared again with [] and %v",
			s.keyShape, s.valueShape, values)
	}
}

// batchShape returns the shape in which a tensor lists keys.
func (s *schema) batchShape(keys *tensor.Tensor) tensor.Shape {
	rank := keys.Rank() - len(s.keyShape)
	if rank < 0 || !keys.Shape()[rank:].Equal(s.keyShape) {
		status.Refusef("the shape %v of the keys must end with the table's key shape %v", keys.Shape(), s.keyShape)
	}
	return keys.Shape()[:rank]
}

func (s *schema) checkEntries(keys, values *tensor.Tensor) {
	if want := slices.Concat(s.batchShape(keys), s.valueShape); !values.Shape().Equal(want) {
		status.Refusef("for keys of shape %v the values must have shape %v, got %v", keys.Shape(), want, values.Shape())
	}
}

func init() {
	types := op.Types{"key_dtype": tensor.Indexes | tensor.SetOf(tensor.String)}
	for _, maker := range []struct {
		name      string
		flavor    flavor
		valueRank int
	}{
		{"HashTable", immutable, 0},
		{"MutableHashTable", mutable, 0},
		{"MutableHashTableOfTensors", mutable, 1},
		{"MutableDenseHashTable", dense, anyRank},
	} {
		for _, name := range []string{maker.name, maker.name + "V2", "Anonymous" + maker.name} {
			op.Register(op.Def{Name: name, Types: types, New: func(a *op.Attrs) op.Kernel {
				return newMaker(a, maker.flavor, maker.valueRank)
			}})
		}
	}
}

// anyRank allows values that are scalars or vectors.
const anyRank = -1

func newMaker(a *op.Attrs, flavor flavor, valueRank int) op.Kernel {
	a.Ignore("use_node_name_sharing") // A table without a shared name is always named after its node.
	declared := schema{flavor: flavor, keyType: a.Type("key_dtype"), valueType: a.Type("value_dtype")}
	keyOf := a.ResourceKey()
	if a.Has("value_shape") {
		shape := a.Shape("value_shape")
		if !shape.Known() || len(shape.Dims) > 1 || len(shape.Dims) < valueRank {
			status.Refusef("value_shape must be a vector of known length or, in a dense table, a scalar; got %v", shape)
		}
		declared.valueShape = shape.Dims
	}
	newStore := func(_ *op.Call, s *schema) store { return newHashed(s) }
	if flavor == dense {
		newStore = denseMaker(a)
	}
	rule := func(s *op.Shapes) {
		s.SetHandle(0)
		if flavor != dense || len(s.Shape(0)) == 0 {
			s.SetHeld(0, tensor.Ranked(declared.valueShape))
		}
	}
	return op.Kernel{Shape: rule, Run: func(c *op.Call) {
		t := status.Must(resource.GetOrCreate(c.Publish(keyOf(c)), func() *table {
			t := &table{schema: declared}
			t.store = newStore(c, &t.schema)
			return t
		}))
		t.checkTypes(declared.keyType, declared.valueType)
		if flavor != dense || c.In(0).Rank() == 0 { // Plans rely on what the rule has said.
			t.checkShapes(declared.valueShape)
		}
	}}
}
