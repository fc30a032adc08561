package data

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/table"
	"libtfgo/runtime/op"
)

// This file has the ops that turn a whole dataset into tensors.

func init() {
	op.Register(
		op.Def{Name: "ReduceDataset", New: newReduce},
		op.Def{Name: "DatasetToSingleElement", New: newSingleElement},
		op.Def{Name: "DatasetCardinality", New: newCardinality},
		op.Def{Name: "ExperimentalDatasetCardinality", New: newCardinality},
		op.Def{Name: "InitializeTableFromDataset", New: op.Fixed(op.ShapesScalar, runInitializeTable)},
	)
}

func datasetAt(c *op.Call, i int) *dataset { return datasetIn(c.In(i), c.Name(i)) }

// drain lends each element of the dataset at input i to use. The pass ends with the op.
func drain(c *op.Call, i int, use func(element)) {
	d := datasetAt(c, i)
	env := detached(c.Env, d)
	cancelled, release := c.Env.Waiting()
	defer release()
	env.Team.Cancel = cancelled
	it := d.iterate(env)
	defer it.close()
	var e element
	defer func() { e.release() }()
	for e = it.next(); e != nil; e = it.next() {
		use(e)
		e.release()
	}
}

func newReduce(a *op.Attrs) op.Kernel {
	a.Ignore(hints...)
	result, f := readSpec(a), a.Func("f")
	start, end := a.Inputs("initial_state")
	return op.Kernel{Shape: result.setShapes, Run: func(c *op.Call) {
		step, state := function{f, c.Inputs()[end:]}, element(c.Inputs()[start:end]).retained()
		defer func() { state.release() }()
		drain(c, 0, func(e element) {
			width := len(state)
			state = step.call(c.Env, append(state.take(), e.take()...))
			if len(state) != width {
				status.Refusef("the function %q must return a state of %d tensors, got %v", f.Name, width, state)
			}
		})
		result.emit(c, state)
	}}
}

func newSingleElement(a *op.Attrs) op.Kernel {
	a.Ignore(hints...)
	result := readSpec(a)
	return op.Kernel{Shape: result.setShapes, Run: func(c *op.Call) {
		var only element
		defer func() { only.release() }()
		drain(c, 0, func(e element) {
			if only != nil {
				status.Refusef("the dataset has more than one element")
			}
			only = e.take()
		})
		if only == nil {
			status.Refusef("the dataset is empty, and should have one element")
		}
		result.emit(c, only)
	}}
}

func newCardinality(a *op.Attrs) op.Kernel {
	a.Ignore("cardinality_options") // They allow work on a cardinality that may stay unknown.
	return op.Kernel{Shape: op.ShapesScalar, Run: func(c *op.Call) {
		op.Out[int](c, 0)[0] = datasetAt(c, 0).cardinality
	}}
}

func runInitializeTable(c *op.Call) {
	var entries queue
	defer entries.release()
	drain(c, 1, func(e element) {
		if len(e) != 2 || e[0].Rank() != 0 || e[1].Rank() != 0 {
			status.Refusef("each element must be a scalar key and a scalar value, got %v", e)
		}
		entries.push(e.take())
	})
	if len(entries.items) == 0 {
		status.Refusef("a table cannot be initialized from an empty dataset")
	}
	columns := stackAll(parallel.Team{}, &entries)
	defer tensor.ReleaseAll(columns)
	table.Initialize(c, columns[0], columns[1])
}
