package table

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	op.RegisterVersions(2,
		op.Def{Name: "LookupTableFind", New: op.Fixed(shapeOfFind, locked(false, runFind))},
		op.Def{Name: "LookupTableSize", New: op.Fixed(op.ShapesScalar, locked(false, runSize))},
		op.Def{Name: "LookupTableExport", New: op.Fixed(op.ShapesUnknown, locked(false, runExport))},
		op.Def{Name: "LookupTableInsert", New: op.Fixed(op.ShapesUnknown, locked(true, runInsert))},
		op.Def{Name: "LookupTableImport", New: op.Fixed(op.ShapesUnknown, locked(true, runImport))},
		op.Def{Name: "InitializeTable", New: op.Fixed(shapesOfInitialize, locked(true, runInitialize))},
		op.Def{Name: "InitializeTableFromTextFile", New: newVocabulary},
	)
	op.Register(op.Def{Name: "LookupTableRemoveV2", New: op.Fixed(op.ShapesUnknown, locked(true, runRemove))})
}

func locked(writes bool, run func(*op.Call, *table)) func(*op.Call) {
	return func(c *op.Call) { use(c, writes, func(t *table) { run(c, t) }) }
}

// uninitialized reports whether the table is immutable and empty, since one cannot be initialized with no entries.
func (t *table) uninitialized() bool { return t.flavor == immutable && t.store.size() == 0 }

func shapeOfFind(s *op.Shapes) {
	if value := s.Held(0); value.Ranked {
		s.Set(0, slices.Concat(s.Shape(1), value.Dims)...)
	}
}

func runFind(c *op.Call, t *table) {
	keys, defaults := c.In(1), c.In(2)
	t.checkTypes(keys.DType(), defaults.DType())
	batch, width := t.batchShape(keys), t.valueShape.Count()
	out, step := c.Allocate(0, c.Joined(batch, t.valueShape)...), 0
	switch {
	case defaults.Shape().Equal(t.valueShape):
	case !defaults.Shape().Equal(out.Shape()):
		status.Refusef("default_value must have shape %v or %v, got %v", t.valueShape, out.Shape(), defaults.Shape())
	case t.flavor == mutable: // The others use only the first of several defaults, as in TensorFlow.
		step = width
	}
	if t.uninitialized() {
		status.Throw(status.Errorf(status.FailedPrecondition, "table %v is not initialized", c.Handle(0)))
	}
	if out.Count() == 0 {
		return
	}
	rows := c.IndexRoom(batch.Count())
	if values := t.store.find(c, keys, rows); values != nil {
		prim.Gather(c.Team(), out, values, prim.PickRows(values, width, rows))
	}
	for i, row := range rows {
		if row < 0 {
			tensor.Copy(out, i*width, defaults, i*step, width)
		}
	}
	out.Seal() // Sealing retains the output's objects, so it must come before the table is unlocked.
}

func runSize(c *op.Call, t *table) {
	op.Out[int64](c, 0)[0] = int64(t.store.size())
}

func runExport(c *op.Call, t *table) {
	t.checkTypes(c.OutType(0), c.OutType(1))
	if t.uninitialized() {
		status.Throw(status.Errorf(status.Aborted, "table %v is not initialized", c.Handle(0)))
	}
	t.store.export(c)
}

var errImmutable = status.Unimplementedf("an immutable table cannot be changed: use a mutable one")

func runInsert(c *op.Call, t *table) {
	t.checkTypes(c.In(1).DType(), c.In(2).DType())
	t.checkEntries(c.In(1), c.In(2))
	if t.flavor == immutable {
		status.Throw(errImmutable)
	}
	t.store.insert(c, c.In(1), c.In(2))
}

func runRemove(c *op.Call, t *table) {
	t.checkTypes(c.In(1).DType(), t.valueType)
	t.batchShape(c.In(1))
	if t.flavor == immutable {
		status.Throw(errImmutable)
	}
	t.store.remove(c, c.In(1))
}

func runImport(c *op.Call, t *table) {
	if t.flavor == immutable {
		runInitialize(c, t)
		return
	}
	t.checkTypes(c.In(1).DType(), c.In(2).DType())
	if t.flavor != dense {
		t.checkEntries(c.In(1), c.In(2))
	}
	t.store.load(c, c.In(1), c.In(2))
}

func shapesOfInitialize(s *op.Shapes) {
	if keys, values := s.Ranked(1, 1), s.Ranked(2, 1); !keys.Compatible(values) {
		status.Refusef("there must be as many keys as values, got shapes %v and %v", keys, values)
	}
}

func runInitialize(c *op.Call, t *table) { t.initializeOnce(c, c.In(1), c.In(2)) }

// Initialize does the work of InitializeTable for an op of another family, whose input 0 is the table. It throws.
func Initialize(c *op.Call, keys, values *tensor.Tensor) {
	use(c, true, func(t *table) { t.initializeOnce(c, keys, values) })
}

func (t *table) initializeOnce(c *op.Call, keys, values *tensor.Tensor) {
	t.checkInitializable(c)
	t.checkTypes(keys.DType(), values.DType())
	t.checkEntries(keys, values)
	switch {
	case keys.Count() == 0:
		status.Refusef("an immutable table cannot be initialized with no keys")
	case t.uninitialized():
		t.initialize(c, keys, values)
	case keys.Count() != t.store.size():
		status.Throw(status.Errorf(status.FailedPrecondition,
			"table %v was already initialized with different data: %d entries, not %d",
			c.Handle(0), t.store.size(), keys.Count()))
	}
}

func (t *table) checkInitializable(c *op.Call) {
	if t.flavor != immutable {
		status.Refusef("table %v is mutable, and so not initializable: insert or import its entries", c.Handle(0))
	}
}

// initialize fills an immutable table. If that fails, it leaves the table empty and throws.
func (t *table) initialize(c *op.Call, keys, values *tensor.Tensor) {
	if err := status.Try(func() { t.store.load(c, keys, values) }); err != nil {
		t.store.free()
		status.Throw(err)
	}
}
