package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Spec is an input, an output or a variable of a model.
type Spec struct {
	Name string
	// Tensor is its name in the graph.
	Tensor string
	DType  tensor.DType
	Shape  tensor.Partial
	// Optional is set for an input without which the model still runs.
	Optional bool
	// inGraph, if set, is the shape that the graph itself takes. A signature may state a narrower one.
	inGraph *tensor.Partial
}

func (s Spec) String() string {
	return fmt.Sprintf("%q (%s %s)", s.Name, TypeName(s.DType), ShapeText(s.Shape))
}

// Names returns the name of each spec.
func Names(specs []Spec) (names []string) {
	for _, s := range specs {
		names = append(names, s.Name)
	}
	return names
}

// Find returns the spec that has the name, as its own or as that of its tensor.
func Find(specs []Spec, name string) (Spec, bool) {
	i := slices.IndexFunc(specs, func(s Spec) bool { return s.Name == name })
	if i < 0 {
		i = slices.IndexFunc(specs, func(s Spec) bool { return s.Tensor == name || s.Tensor == name+":0" })
	}
	if i < 0 {
		return Spec{}, false
	}
	return specs[i], true
}

// Required returns the specs that are not optional or, if there are none, all of them.
func Required(specs []Spec) []Spec {
	if required := slices.DeleteFunc(slices.Clone(specs), func(s Spec) bool { return s.Optional }); len(required) > 0 {
		return required
	}
	return specs
}

// List describes the specs in a message.
func List(specs []Spec) string {
	parts := make([]string, len(specs))
	for i, spec := range specs {
		parts[i] = spec.String()
		if spec.Optional {
			parts[i] = "optionally " + parts[i]
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing")
}

// MissingInput returns the error for a run that lacks one of the inputs.
func MissingInput(name string, inputs []Spec) error {
	return status.Invalidf("the input %q is missing; the model takes %s", name, List(inputs))
}

func noSuchInput(name string, inputs []Spec) error {
	return status.Invalidf("there is no input %q; the model takes %s", name, List(inputs))
}

func noSuchOutput(name string, outputs []Spec) error {
	return status.Invalidf("there is no output %q; the model gives %s", name, List(outputs))
}

// TypeName returns NumPy's name for a dtype.
func TypeName(dtype tensor.DType) string {
	if dtype == tensor.Float16 || dtype == tensor.Float32 || dtype == tensor.Float64 {
		return "float" + strconv.Itoa(8*dtype.Size())
	}
	return dtype.String()
}

// ShapeText returns a shape such as [?, 28, 28].
func ShapeText(shape tensor.Partial) string {
	if !shape.Ranked {
		return "of any shape"
	}
	sizes := make([]string, len(shape.Dims))
	for i, size := range shape.Dims {
		sizes[i] = strconv.Itoa(size)
		if size == tensor.Unknown {
			sizes[i] = "?"
		}
	}
	return "[" + strings.Join(sizes, ", ") + "]"
}

// Describe returns the dtype and shape of a tensor, such as float32 [1, 10].
func Describe(t *tensor.Tensor) string {
	return TypeName(t.DType()) + " " + ShapeText(tensor.Ranked(t.Shape()))
}

// Values holds a reference to a tensor for each name.
type Values map[string]*tensor.Tensor

// Release drops the references.
func (v Values) Release() {
	for _, t := range v {
		t.Release()
	}
	clear(v)
}
