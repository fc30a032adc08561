// Package hlo reads XLA's HLO modules and verifies the shape of every instruction.
package hlo

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"libtfgo/internal/limits"
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// ElementTypes are the dtypes that an array may have.
const ElementTypes = tensor.Numbers | 1<<tensor.Bool | 1<<tensor.Float8E5M2 | 1<<tensor.Float8E4M3FN

// Layout lists an array's dimensions from the one whose neighbours are adjacent in memory to the outermost.
type Layout []int

// RowMajor returns the layout of C arrays and of tensors.
func RowMajor(rank int) Layout {
	layout := make(Layout, rank)
	for i := range layout {
		layout[i] = rank - 1 - i
	}
	return layout
}

// IsRowMajor reports whether l is what RowMajor returns.
func (l Layout) IsRowMajor() bool {
	for i, axis := range l {
		if axis != len(l)-1-i {
			return false
		}
	}
	return true
}

// MajorToMinor returns the dimensions in the opposite order, with the outermost first.
func (l Layout) MajorToMinor() []int {
	order := slices.Clone(l)
	slices.Reverse(order)
	return order
}

// Shape is a dense array with a layout or, if DType is Invalid, a tuple. Its slices are shared and never changed.
type Shape struct {
	DType    tensor.DType
	Dims     tensor.Shape
	Layout   Layout
	Elements []Shape
}

// Array returns the shape of a row-major array.
//
//go:noinline
func Array(dtype tensor.DType, dims ...int) Shape {
	return Shape{DType: dtype, Dims: dims, Layout: RowMajor(len(dims))}
}

// Tuple returns the shape of a tuple.
func Tuple(elements ...Shape) Shape { return Shape{Elements: elements} }

// IsTuple reports whether s is a tuple.
func (s Shape) IsTuple() bool { return s.DType == tensor.Invalid }

// Rank returns the number of an array's dimensions.
func (s Shape) Rank() int { return len(s.Dims) }

// Bytes returns the memory that the arrays of a valid shape take, without padding.
func (s Shape) Bytes() int {
	if !s.IsTuple() {
		return s.Dims.Count() * s.DType.Size()
	}
	total := 0
	for _, element := range s.Elements {
		total += element.Bytes()
	}
	return total
}

// Strides returns, for each dimension of an array, how many elements lie between its neighbours in memory.
func (s Shape) Strides() []int {
	strides, stride := make([]int, len(s.Dims)), 1
	for _, axis := range s.Layout {
		strides[axis] = stride
		stride *= s.Dims[axis]
	}
	return strides
}

// Leaves returns the arrays in s, depth first. An array is its own only leaf.
func (s Shape) Leaves() []Shape { return s.appendLeaves(nil) }

func (s Shape) appendLeaves(leaves []Shape) []Shape {
	if !s.IsTuple() {
		return append(leaves, s)
	}
	for _, element := range s.Elements {
		leaves = element.appendLeaves(leaves)
	}
	return leaves
}

// NumLeaves returns the length of Leaves.
func (s Shape) NumLeaves() int {
	if !s.IsTuple() {
		return 1
	}
	count := 0
	for _, element := range s.Elements {
		count += element.NumLeaves()
	}
	return count
}

// At returns the part of s that is reached by taking each tuple element of the path in turn, and the place of that
// part's first leaf among the leaves of s.
func (s Shape) At(path ...int) (part Shape, firstLeaf int, err error) {
	part = s
	for _, index := range path {
		if index < 0 || index >= len(part.Elements) {
			return Shape{}, 0, status.Invalidf("the shape %v has no element %v", s, path)
		}
		firstLeaf += Tuple(part.Elements[:index]...).NumLeaves()
		part = part.Elements[index]
	}
	return part, firstLeaf, nil
}

// Compatible reports whether the shapes are the same but for their layouts.
func (s Shape) Compatible(other Shape) bool {
	return s.DType == other.DType && s.Dims.Equal(other.Dims) &&
		slices.EqualFunc(s.Elements, other.Elements, Shape.Compatible)
}

// Equal reports whether the shapes are the same, layouts included.
func (s Shape) Equal(other Shape) bool {
	return s.DType == other.DType && s.Dims.Equal(other.Dims) && slices.Equal(s.Layout, other.Layout) &&
		slices.EqualFunc(s.Elements, other.Elements, Shape.Equal)
}

// Validate returns INVALID_ARGUMENT unless every array has an element type, sizes that could fit in memory and a
// layout that names each dimension once.
func (s Shape) Validate() error {
	if s.IsTuple() {
		for _, element := range s.Elements {
			if err := element.Validate(); err != nil {
				return err
			}
		}
		return nil
	}
	if !s.DType.Valid() || !s.DType.Is(ElementTypes) {
		return status.Invalidf("an XLA array cannot have the type %v", s.DType)
	}
	if s.Rank() > limits.Rank {
		return status.Invalidf("a shape has %d dimensions, and at most %d are allowed", s.Rank(), limits.Rank)
	}
	count := 1
	for _, size := range s.Dims {
		if size < 0 || size > limits.XLAElements/count {
			return status.Invalidf("the dimensions %v are negative or too large", []int(s.Dims))
		}
		count *= max(size, 1)
	}
	if len(s.Layout) != s.Rank() || !areAxes(s.Rank(), s.Layout) {
		return status.Invalidf("minor_to_major %v is not a permutation of %d dimensions", []int(s.Layout), s.Rank())
	}
	return nil
}

// areAxes reports whether the lists together hold only dimensions of an array of that rank, and none twice.
func areAxes(rank int, lists ...[]int) bool {
	seen := make([]bool, rank)
	for _, axis := range slices.Concat(lists...) {
		if axis < 0 || axis >= rank || seen[axis] {
			return false
		}
		seen[axis] = true
	}
	return true
}

// String returns s as HLO text has it, such as (f32[2,3]{0,1}, s32[]). A row-major layout is left out.
func (s Shape) String() string {
	if s.IsTuple() {
		return "(" + join(s.Elements, Shape.String, ", ") + ")"
	}
	text := fmt.Sprintf("%s[%s]", typeName(s.DType), join(s.Dims, strconv.Itoa, ","))
	if !s.Layout.IsRowMajor() {
		text += "{" + join(s.Layout, strconv.Itoa, ",") + "}"
	}
	return text
}

func join[T any](items []T, format func(T) string, separator string) string {
	return strings.Join(slicex.Map(items, format), separator)
}

// Alias pairs an array of a module's result with an array of its parameters that has the same type and dimensions.
type Alias struct {
	// Result counts the leaves of the result, and Argument those of all the parameters together.
	Result, Argument int
	// Parameter is the parameter that holds the argument.
	Parameter int
	// Must says that the parameter has to be donated.
	Must bool
}
