package capi

import (
	"slices"
	"sync"
	"unsafe"

	"libtfgo/capi/handle"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/service"
)

// cShape is a TF_XlaShape.
type cShape struct {
	hlo.Shape
	borrowed bool

	// What C borrows is made when it first asks: an array's dimensions and then its layout, or a tuple's elements.
	lending        sync.Once
	numbers        array[int]
	elements       array[token]
	deleteElements func()
}

var xlaShapes = handle.NewOwningTable("TF_XlaShape", func(s *cShape) {
	if s.deleteElements != nil {
		s.deleteElements()
	}
	free(uintptr(s.numbers))
	free(uintptr(s.elements))
})

func lendShape(shape hlo.Shape) token { return xlaShapes.Add(&cShape{Shape: shape, borrowed: true}) }

// lentShape is a TF_XlaShape that another object makes on demand, and deletes.
type lentShape struct {
	once  sync.Once
	token token
}

func (l *lentShape) get(shape hlo.Shape) token {
	l.once.Do(func() { l.token = lendShape(shape) })
	return l.token
}

func (l *lentShape) delete() { xlaShapes.TryDelete(l.token) }

// xlaShapeOf returns the value of a TF_XlaShape, which outlives it.
func xlaShapeOf(given token, argument string) hlo.Shape {
	s, use := xlaShapes.Get(given, argument)
	defer use.End()
	return s.Shape
}

func xlaShapesOf(given []token, argument string) []hlo.Shape {
	return mapSlice(given, func(each token) hlo.Shape { return xlaShapeOf(each, argument) })
}

func TF_NewXlaArrayShape(dtype tensor.DType, dims, layout array[int], rank int) *cShape {
	var order hlo.Layout
	if layout != 0 {
		order = layout.slice(rank, "minor_to_major")
	}
	return &cShape{Shape: status.Must(service.ArrayShape(dtype, dims.slice(rank, "dims"), order))}
}

func TF_NewXlaTupleShape(elements []token) *cShape {
	return &cShape{Shape: status.Must(service.TupleShape(xlaShapesOf(elements, "an element")))}
}

func TF_DeleteXlaShape(given token) {
	s, use := xlaShapes.Find(given)
	defer use.End()
	if s != nil && s.borrowed {
		status.Refusef("shape is borrowed, and goes with the object that it came from")
	}
	xlaShapes.Delete(given, "shape")
}

// store fills an output that may be NULL.
func store[E any](output array[E], value E) {
	if output != 0 {
		*output.orNil() = value
	}
}

func TF_XlaShapeGetArray(s *cShape, dtype array[tensor.DType], dims, layout array[uintptr]) int {
	if s.IsTuple() {
		return -1
	}
	s.lending.Do(func() { s.numbers = newArray(slices.Concat([]int(s.Dims), []int(s.Layout))) })
	store(dtype, s.DType)
	store(dims, uintptr(s.numbers))
	store(layout, uintptr(s.numbers)+uintptr(s.Rank())*unsafe.Sizeof(0))
	return s.Rank()
}

func TF_XlaShapeGetTuple(s *cShape, elements array[uintptr]) int {
	if !s.IsTuple() {
		return -1
	}
	if elements != 0 {
		s.lending.Do(s.lendElements)
		store(elements, uintptr(s.elements))
	}
	return len(s.Elements)
}

func (s *cShape) lendElements() {
	lent := mapSlice(s.Elements, lendShape)
	s.deleteElements = func() {
		for _, element := range lent {
			xlaShapes.TryDelete(element)
		}
	}
	s.elements = newArray(lent)
}
