// Package data holds the ops of tf.data.
//
// A dataset is a recipe, which never changes. An iterator follows it once, and gives one element at a time. Each kind
// of dataset says how to start a producer, which is a function that holds the state of such a pass. Producers throw
// their errors, and can be called again afterwards: each moves past whatever failed.
package data

import (
	"slices"
	"sync/atomic"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// The cardinalities that are not counts.
const (
	infinite = -1
	unknown  = -2
)

// spec gives the dtype and the shape of each component of some elements.
type spec struct {
	types  []tensor.DType
	shapes []tensor.Partial
}

func readSpec(a *op.Attrs) spec {
	s := spec{a.Types("output_types"), a.Shapes("output_shapes")}
	if len(s.types) != len(s.shapes) {
		status.Refusef("there are %d output_types and %d output_shapes", len(s.types), len(s.shapes))
	}
	return s
}

// checkAgrees throws unless one element could fit both specs.
func (s spec) checkAgrees(name string, other spec, otherName string) {
	mayMatch := func(a, b tensor.Partial) bool { return !b.Ranked || a.Admits(b.Dims) }
	if !slices.Equal(s.types, other.types) || !slices.EqualFunc(s.shapes, other.shapes, mayMatch) {
		status.Refusef("%s has the dtypes %v and the shapes %v, but %s has %v and %v",
			name, s.types, s.shapes, otherName, other.types, other.shapes)
	}
}

// setShapes is the shape rule of an op whose outputs are an element.
func (s spec) setShapes(shapes *op.Shapes) {
	for o, shape := range s.shapes {
		shapes.SetPartial(o, shape)
	}
}

// emit makes an element the outputs of an op, and takes it over.
func (s spec) emit(c *op.Call, e element) {
	defer e.release()
	s.check(e)
	for o, component := range e {
		c.SetOut(o, component)
	}
}

func (s spec) check(e element) {
	fits := func(t *tensor.Tensor, shape tensor.Partial) bool { return shape.Admits(t.Shape()) }
	if !e.hasTypes(s.types) || !slices.EqualFunc(e, s.shapes, fits) {
		status.Refusef("the element is %v, but the dtypes %v and the shapes %v were expected", e, s.types, s.shapes)
	}
}

// producer returns the next element, which the caller takes over, or nil at the end. It is not called after that.
type producer func() element

// dataset is the element of a variant tensor.
type dataset struct {
	spec
	// name is that of the op which made the dataset.
	name        string
	cardinality int
	// stages counts this dataset and all that it is made of.
	stages int
	// shuffles is set for a shuffle.
	shuffles bool
	// start begins a pass. It opens the inputs, and leaves all other work to the producer.
	start func(*iterator) producer

	refs atomic.Int32
	// held has the inputs of the op, and so keeps the datasets that this one reads.
	held element
	// free, if set, releases what else the dataset holds.
	free func()
}

func newDataset(name string, s spec) *dataset {
	return &dataset{spec: s, name: name, cardinality: unknown, stages: 1}
}

// Retain implements tensor.Object.
func (d *dataset) Retain() { d.refs.Add(1) }

// Release implements tensor.Object.
func (d *dataset) Release() {
	if d.refs.Add(-1) > 0 {
		return
	}
	d.held.release()
	if d.free != nil {
		d.free()
	}
}

// datasetIn returns the dataset that a tensor holds, or throws.
func datasetIn(t *tensor.Tensor, name string) *dataset {
	if t.DType() == tensor.Variant && t.Rank() == 0 {
		if d, ok := tensor.Data[tensor.Object](t)[0].(*dataset); ok {
			return d
		}
	}
	status.Refusef("%s must be a scalar that holds a dataset, got %v", name, t)
	return nil
}

// listHeld makes the dataset consist of the tensors that it holds, a whole element after another.
func (d *dataset) listHeld() {
	width := len(d.types)
	d.cardinality = len(d.held) / width
	d.start = func(*iterator) producer {
		rest := d.held
		return func() element {
			if len(rest) == 0 {
				return nil
			}
			next := rest[:width].retained()
			rest = rest[width:]
			return next
		}
	}
}

// newWindow returns a tensor that holds a dataset of the given components, which it takes over.
func newWindow(types []tensor.DType, components element) *tensor.Tensor {
	d := newDataset("a window", spec{types, make([]tensor.Partial, len(types))})
	d.held = components
	d.listHeld()
	return tensor.OfObject(tensor.Variant, d)
}

func typesOf(e element) []tensor.DType { return slicex.Map(e, (*tensor.Tensor).DType) }
