package list

import (
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/algebra"
	"libtfgo/runtime/kernels/internal/rows"
	"libtfgo/runtime/op"
)

func init() {
	define := func(name string, rule func(*op.Shapes), run func(*op.Call)) op.Def {
		keys := op.Types{"key_dtype": tensor.All &^ tensor.Objects}
		return op.Def{Name: name, Types: keys, New: func(a *op.Attrs) op.Kernel {
			a.Ignore("value_dtype") // Each value carries its own dtype.
			return op.Kernel{Shape: rule, Run: run}
		}}
	}
	op.Register(
		define("EmptyTensorMap", op.ShapesScalar, runEmptyMap),
		define("TensorMapSize", shapeOfQuery, runMapSize),
		define("TensorMapHasKey", shapeOfQuery, runHasKey),
		define("TensorMapInsert", shapeOfQuery, runInsert),
		define("TensorMapErase", shapeOfQuery, runErase),
		define("TensorMapLookup", shapeOfRead, runLookup),
		define("TensorMapStackKeys", shapeOfRead, runStackKeys),
	)
}

type entry struct{ key, value *tensor.Tensor }

// tensorMap maps tensors to tensors. Each entry is stored under the identity of its key.
type tensorMap struct {
	refs    atomic.Int32
	entries map[string]entry
	tensor.Nesting
}

// identity returns a string that is equal for equal tensors.
func identity(key *tensor.Tensor) string {
	if key.DType() == tensor.String {
		return fmt.Sprintf("%v%q", key, tensor.Data[string](key))
	}
	return key.String() + string(key.Bytes())
}

// Retain implements tensor.Object.
func (m *tensorMap) Retain() { m.refs.Add(1) }

// Release implements tensor.Object.
func (m *tensorMap) Release() {
	if m.refs.Add(-1) == 0 {
		m.eraseAll()
	}
}

func (m *tensorMap) erase(name string) {
	m.entries[name].key.Release()
	m.entries[name].value.Release()
	delete(m.entries, name)
}

func (m *tensorMap) eraseAll() {
	for name := range m.entries {
		m.erase(name)
	}
}

// put takes over the reference to value. It throws.
func (m *tensorMap) put(name string, key, value *tensor.Tensor) {
	admit(&m.Nesting, value)
	key.Retain()
	m.erase(name)
	m.entries[name] = entry{key, value}
}

func newMap() *tensorMap { return &tensorMap{entries: map[string]entry{}} }

func (m *tensorMap) clone() *tensorMap {
	clone := newMap()
	for name, e := range m.entries {
		clone.put(name, e.key, e.value.Retain())
	}
	return clone
}

// ZerosLike implements algebra.Variant. A key that is absent counts as zero.
func (*tensorMap) ZerosLike(*algebra.Walk) tensor.Object { return newMap() }

// Plus implements algebra.Variant.
func (m *tensorMap) Plus(walk *algebra.Walk, object tensor.Object) tensor.Object {
	other, ok := object.(*tensorMap)
	if !ok {
		status.Refusef("cannot add a tensor map and another kind of variant")
	}
	sum := m.clone()
	err := status.Try(func() {
		for name, e := range other.entries {
			if mine, found := m.entries[name]; found {
				sum.put(name, e.key, walk.Sum(mine.value, e.value))
			} else {
				sum.put(name, e.key, e.value.Retain())
			}
		}
	})
	if err != nil {
		sum.eraseAll()
		status.Throw(err)
	}
	return sum
}

func inputMap(c *op.Call) *tensorMap { return variantAt[*tensorMap](c, 0, 0, "tensor map") }

// editMap is edit for a map.
func editMap(c *op.Call) *tensorMap {
	m := inputMap(c)
	if c.In(0).Exclusive() && m.refs.Load() == 1 {
		c.SetOut(0, c.In(0))
		return m
	}
	return emitVariant(c, m.clone())
}

func runEmptyMap(c *op.Call) {
	emitVariant(c, newMap())
}

func runMapSize(c *op.Call) {
	op.Out[int32](c, 0)[0] = int32(len(inputMap(c).entries))
}

func runHasKey(c *op.Call) {
	_, op.Out[bool](c, 0)[0] = inputMap(c).entries[identity(c.In(1))]
}

func runInsert(c *op.Call) {
	editMap(c).put(identity(c.In(1)), c.Own(c.In(1).Keep()), c.In(2).Keep())
}

// presentKey returns the identity of input 1, or throws if the map lacks it.
func presentKey(c *op.Call) string {
	name := identity(c.In(1))
	if _, found := inputMap(c).entries[name]; !found {
		status.Refusef("the key is not among the %d of the map", len(inputMap(c).entries))
	}
	return name
}

func runErase(c *op.Call) {
	name := presentKey(c)
	editMap(c).erase(name)
}

func runLookup(c *op.Call) {
	if value := c.SetOut(0, inputMap(c).entries[presentKey(c)].value); value.DType() != c.OutType(0) {
		status.Refusef("the key's value is %v, and value_dtype is %v", value, c.OutType(0))
	}
}

func runStackKeys(c *op.Call) {
	entries := inputMap(c).entries
	names := slices.Sorted(maps.Keys(entries))
	if len(names) == 0 {
		status.Refusef("cannot stack the keys of an empty map")
	}
	shape := entries[names[0]].key.Shape()
	for _, e := range entries {
		if e.key.DType() != c.OutType(0) || !e.key.Shape().Equal(shape) {
			status.Refusef("every key must be %v%v, and one is %v", c.OutType(0), shape, e.key)
		}
	}
	rows.Stack(c, 0, len(names), shape, func(i int) *tensor.Tensor { return entries[names[i]].key })
}
