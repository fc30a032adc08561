// Package array makes the tensors that a model asks for out of what users have: text, other dtypes, other shapes.
package array

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"libtfgo/runtime/base/tensor"
)

// Spec is an input or output of a model.
type Spec struct {
	Name string
	// Tensor is its name in the graph.
	Tensor string
	DType  tensor.DType
	Shape  tensor.Partial
	// Optional is set for an input without which the model still runs.
	Optional bool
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

// Only returns the input that a value without a name is meant for.
func Only(specs []Spec) (Spec, error) {
	switch specs = Required(specs); len(specs) {
	case 0:
		return Spec{}, errors.New("the model has no input left for it")
	case 1:
		return specs[0], nil
	}
	return Spec{}, fmt.Errorf("it holds one value, and the model takes %d inputs, %q; "+
		"give each as NAME=FILE, or all by name in one .npz, JSON or CSV file",
		len(specs), Names(specs))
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

// Item is the inputs of one run, or why they could not be read.
type Item struct {
	// Line is where the item starts in a file that holds several, and otherwise 0.
	Line   int
	Values Values
	Err    error
}
