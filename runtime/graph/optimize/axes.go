package optimize

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// axes say where the elements of a tensor lie in the memory of another, so that a fused op can read a transposed,
// reshaped or repeated tensor without a copy. Each axis is a view, since a reshape can make one of several. No size is
// zero. The methods throw if the elements cannot be described in this way.
type axes []loop.View

func denseAxes(shape tensor.Shape) axes {
	a := make(axes, len(shape))
	for axis, stride := range shape.Strides() {
		a[axis] = loop.View{Dims: tensor.Shape{shape[axis]}, Strides: []int{stride}}
	}
	return a
}

// joined returns all the elements as one view.
func (a axes) joined() loop.View {
	var all loop.View
	for _, axis := range a {
		all.Dims, all.Strides = append(all.Dims, axis.Dims...), append(all.Strides, axis.Strides...)
	}
	return all.Merged()
}

func (a axes) reshaped(shape tensor.Shape) axes {
	rest, result := a.joined(), make(axes, len(shape))
	for axis, size := range shape {
		for view := &result[axis]; size > 1; {
			taken := min(size, rest.Dims[0])
			if max(size, rest.Dims[0])%taken != 0 {
				status.Refusef("the shape %v cuts across an axis", shape)
			}
			size, rest.Dims[0] = size/taken, rest.Dims[0]/taken
			view.Dims, view.Strides = append(view.Dims, taken), append(view.Strides, rest.Strides[0]*rest.Dims[0])
			if rest.Dims[0] == 1 {
				rest.Dims, rest.Strides = rest.Dims[1:], rest.Strides[1:]
			}
		}
	}
	return result
}

// repeated fills a shape by repeating whole axes, as Tile and broadcasts do.
func (a axes) repeated(shape tensor.Shape) axes {
	result := append(make(axes, len(shape)-len(a)), a...)
	for axis, view := range result {
		result[axis] = axes{{Dims: tensor.Shape{shape[axis] / view.Count()}, Strides: []int{0}}, view}.joined()
	}
	return result
}

// stride returns the distance between neighbours along an axis.
func stride(axis loop.View) int {
	merged := axis.Merged()
	if len(merged.Dims) > 1 {
		status.Refusef("the elements of an axis do not lie evenly apart")
	}
	_, stride := merged.Innermost()
	return stride
}

func reshapes(n *graph.Node) bool { return is(n, "Reshape", "ExpandDims", "Squeeze") }

func repeats(n *graph.Node) bool { return is(n, "Tile", "BroadcastTo") }

// permutation returns that of a Transpose, or nil for another node or if it is not known.
func permutation(n *graph.Node) []int {
	if !is(n, "Transpose") {
		return nil
	}
	order := integers(n.Inputs[1])
	for i, axis := range order {
		order[i] = op.Axis(axis, len(order))
	}
	return order
}

// through returns the axes of the result of a node that reshapes, repeats or transposes, given those of its input.
func (a axes) through(n *graph.Node, shapes actualShapes) axes {
	switch {
	case reshapes(n):
		return a.reshaped(shapes.of(n.Out(0)))
	case repeats(n):
		return a.repeated(shapes.of(n.Out(0)))
	}
	result := slices.Clone(a)
	for to, from := range permutation(n) {
		result[to] = a[from]
	}
	return result
}

// before returns the axes of the input of a node that reshapes or transposes, given those of its result.
func (a axes) before(n *graph.Node, shapes actualShapes) axes {
	if reshapes(n) {
		return a.reshaped(shapes.of(n.Inputs[0]))
	}
	input := slices.Clone(a)
	for to, from := range permutation(n) {
		input[from] = a[to]
	}
	return input
}
