package tensor

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/status"
)

// Unknown is the size of a dimension that is not known until the graph runs.
const Unknown = -1

// Shape lists the sizes of dimensions, outermost first. Outside a tensor, sizes may be Unknown.
type Shape []int

// Count returns the number of elements, or Unknown. It does not check for overflow; see CheckedCount.
func (s Shape) Count() int {
	count := 1
	for _, size := range s {
		if size < 0 {
			return Unknown
		}
		count *= size
	}
	return count
}

// CheckedCount returns the number of elements, or why no tensor can have this shape.
func (s Shape) CheckedCount() (int, error) {
	if len(s) > limits.Rank {
		return 0, status.Invalidf("a shape has %d dimensions, and the limit is %d", len(s), limits.Rank)
	}
	count := uint64(1)
	for _, size := range s {
		if size < 0 {
			return 0, status.Invalidf("shape %s has the negative dimension %d", s.String(), size)
		}
		var overflow uint64
		if overflow, count = bits.Mul64(count, uint64(size)); overflow != 0 || count > math.MaxInt64 {
			return 0, status.Invalidf("shape %s has more than 2^63-1 elements", s.String())
		}
	}
	return int(count), nil
}

// Known reports whether every size is known.
func (s Shape) Known() bool { return !slices.Contains(s, Unknown) }

// Equal reports whether the shapes are the same.
func (s Shape) Equal(other Shape) bool { return slices.Equal(s, other) }

// Compatible reports whether one tensor could have both shapes.
func (s Shape) Compatible(other Shape) bool { return slices.EqualFunc(s, other, SizesMatch) }

// Merge returns all that two compatible shapes know.
func (s Shape) Merge(other Shape) Shape {
	merged := slices.Clone(s)
	for i := range merged {
		merged[i] = max(merged[i], other[i])
	}
	return merged
}

// Strides returns, for each dimension, how many elements lie between its neighbouring indices.
func (s Shape) Strides() []int {
	strides, stride := make([]int, len(s)), 1
	for i, size := range slices.Backward(s) {
		strides[i] = stride
		stride *= size
	}
	return strides
}

// BroadcastStrides fills strides, which has an element for each axis of a shape that s broadcasts to, and returns it.
// A stride is zero along an axis over which a tensor of shape s repeats.
func (s Shape) BroadcastStrides(strides []int) []int {
	clear(strides)
	stride := 1
	for back := 1; back <= min(len(s), len(strides)); back++ {
		if size := s[len(s)-back]; size != 1 {
			strides[len(strides)-back] = stride
			stride *= size
		}
	}
	return strides
}

// Unravel fills the start of point with the coordinates of an element, given its place in row-major order.
func (s Shape) Unravel(point []int, element int) {
	for axis, size := range slices.Backward(s) {
		element, point[axis] = element/size, element%size
	}
}

func (s Shape) String() string {
	sizes := make([]string, len(s))
	for i, size := range s {
		sizes[i] = strconv.Itoa(size)
		if size == Unknown {
			sizes[i] = "?"
		}
	}
	return "[" + strings.Join(sizes, ",") + "]"
}

// SizesMatch reports whether two sizes are equal or either is Unknown.
func SizesMatch(a, b int) bool { return a == b || a == Unknown || b == Unknown }

// UnknownShape returns a shape of which only the rank is known.
func UnknownShape(rank int) Shape { return slices.Repeat(Shape{Unknown}, rank) }

// Partial is a shape whose rank may be unknown too. The zero value knows nothing.
type Partial struct {
	Dims   Shape
	Ranked bool
}

// Ranked returns the Partial that has the given dimensions.
func Ranked(dims Shape) Partial { return Partial{dims, true} }

// Known reports whether the rank and every size are known.
func (p Partial) Known() bool { return p.Ranked && p.Dims.Known() }

// Admits reports whether a tensor of the given shape fits p.
func (p Partial) Admits(shape Shape) bool { return !p.Ranked || p.Dims.Compatible(shape) }

// Merge returns all that p and other know, and whether they agree.
func (p Partial) Merge(other Partial) (Partial, bool) {
	switch {
	case !other.Ranked:
		return p, true
	case !p.Ranked:
		return other, true
	case !p.Dims.Compatible(other.Dims):
		return Partial{}, false
	}
	return Ranked(p.Dims.Merge(other.Dims)), true
}

// Relax returns what holds for a tensor that has either shape.
func (p Partial) Relax(other Partial) Partial {
	if !p.Ranked || !other.Ranked || len(p.Dims) != len(other.Dims) {
		return Partial{}
	}
	dims := slices.Clone(p.Dims)
	for i := range dims {
		if dims[i] != other.Dims[i] {
			dims[i] = Unknown
		}
	}
	return Ranked(dims)
}

func (p Partial) String() string {
	if !p.Ranked {
		return "<unknown>"
	}
	return p.Dims.String()
}
