package optimize

import (
	"maps"
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// This file says which ops a transpose can move past, and how they must change. With an order, axis i of a tensor as
// the op has it is axis order[i] before the transpose.

// channelsFirst is the order that makes NCHW of NHWC.
var channelsFirst = []int{0, 3, 1, 2}

// maxSlicedAxes is well below the bits of a StridedSlice's masks.
const maxSlicedAxes = 8

var (
	// formatted have the attribute data_format.
	formatted = []string{
		"Conv2D", "DepthwiseConv2dNative", "Conv2DBackpropInput", "MaxPool", "AvgPool", "DepthToSpace", "SpaceToDepth",
		"BiasAdd", "FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3",
	}
	// axisLists gives the ops whose inputs have an entry for each axis, and those inputs.
	axisLists = map[string][]int{
		"Pad": {1}, "PadV2": {1}, "MirrorPad": {1}, "Tile": {1}, "Slice": {1, 2}, "Conv2DBackpropInput": {0},
	}
)

func hasChannelsFirst(n *graph.Node) bool {
	return is(n, formatted...) && stringAttr(n, "data_format") == "NCHW" && len(dimsOf(n)) == len(channelsFirst)
}

// imageInputs returns the range of the inputs whose axes are those of the op's work. It is empty for an op that no
// transpose moves past.
func imageInputs(n *graph.Node) (first, end int) {
	switch {
	case is(n, "Split"):
		return 1, 2
	case is(n, "Conv2DBackpropInput"):
		return 2, 3
	case is(n, "ConcatV2"):
		return 0, len(n.Inputs) - 1
	case is(n, formatted...) || is(n, "SplitV", "StridedSlice") || axisLists[n.Op()] != nil || folds(n):
		return 0, 1
	case hasFormula(n):
		return 0, len(n.Inputs)
	}
	return 0, 0
}

func imagesOf(n *graph.Node) []graph.Output {
	first, end := imageInputs(n)
	return n.Inputs[first:end]
}

// axesInput returns the input that names some axes, if there is one.
func axesInput(n *graph.Node) (input int, ok bool) {
	if is(n, "Split") {
		return 0, true
	}
	return len(n.Inputs) - 1, is(n, "ConcatV2", "SplitV") || hasTrait(n, op.Reduces)
}

// suitsOrder reports whether n can work before a transpose, and would be as fast there.
func suitsOrder(n *graph.Node, order []int) bool {
	last := len(order) - 1
	keepsRows := order[last] == last
	varies := func(input int) bool { return integers(n.Inputs[input]) == nil }
	axes, namesAxes := axesInput(n)
	switch {
	case namesAxes && varies(axes) || slices.ContainsFunc(axisLists[n.Op()], varies):
		return false
	case is(n, "Conv2DBackpropInput") && len(integers(n.Inputs[0])) != len(order):
		return false
	case is(n, formatted...):
		return hasChannelsFirst(n) || is(n, "BiasAdd") && channelsLast(n) && keepsRows
	case is(n, "StridedSlice"):
		keepsAxes := sliceMask(n, "new_axis")|sliceMask(n, "shrink_axis") == 0
		return keepsAxes && len(order) <= maxSlicedAxes && !slices.ContainsFunc([]int{1, 2, 3}, varies)
	case folds(n):
		return hasFormula(n) && (keepsRows || !slices.Equal(foldedAxes(n), []int{last}))
	}
	return true
}

// resultOrder returns the transpose that an output needs if its op has worked before one, or nil. Order may be nil.
func resultOrder(o graph.Output, order []int) []int {
	rank := len(shapeOf(o).Dims)
	if rank == len(order) {
		return order
	}
	if order == nil || !hasTrait(o.Node, op.Reduces) {
		return nil
	}
	var kept []int
	for i, axis := range order {
		if !slices.Contains(foldedAxes(o.Node), i) {
			kept = append(kept, axis)
		}
	}
	if slices.IsSorted(kept) {
		return nil
	}
	rising := slices.Sorted(slices.Values(kept))
	return slicex.Map(kept, func(axis int) int { return slices.Index(rising, axis) })
}

// reorder returns a list that has as many entries for each axis, for the axes before the transpose.
func reorder(list, order []int) []int {
	reordered, each := make([]int, len(list)), len(list)/len(order)
	for i, axis := range order {
		copy(reordered[axis*each:][:each], list[i*each:])
	}
	return reordered
}

// reordered returns the attributes and inputs with which n works before a transpose. Its images stay as they are.
func (f *folder) reordered(n *graph.Node, order []int) (op.Values, []graph.Output) {
	attrs, inputs := maps.Clone(n.Attrs), slices.Clone(n.Inputs)
	set := func(input int, shape tensor.Shape, values []int) {
		inputs[input] = f.addConstant(n, intsOf(n.InTypes[input], shape, values))
	}
	if i, ok := axesInput(n); ok {
		moved := slicex.Map(integers(inputs[i]), func(axis int) int { return order[op.Axis(axis, len(order))] })
		set(i, shapeOf(inputs[i]).Dims, moved)
	}
	for _, i := range axisLists[n.Op()] {
		set(i, shapeOf(inputs[i]).Dims, reorder(integers(inputs[i]), order))
	}
	if is(n, "StridedSlice") {
		bounds, masks := sliceOfEachAxis(n, order)
		for i, list := range bounds {
			set(1+i, tensor.Shape{len(order)}, list)
		}
		maps.Copy(attrs, masks)
	}
	if hasChannelsFirst(n) {
		attrs["data_format"] = op.Value("NHWC")
		for _, name := range []string{"strides", "dilations", "ksize", "explicit_paddings"} {
			if list := attrs[name].GetList().GetI(); len(list) > 0 {
				attrs[name] = op.Value(reorder(slicex.Map(list, func(v int64) int { return int(v) }), order))
			}
		}
	}
	return attrs, inputs
}

// sliceOfEachAxis returns the begins, ends, strides and masks of a StridedSlice, for all axes before the transpose.
func sliceOfEachAxis(n *graph.Node, order []int) (bounds [3][]int, masks op.Values) {
	given := [...][]int{integers(n.Inputs[1]), integers(n.Inputs[2]), integers(n.Inputs[3])}
	bounds = [...][]int{make([]int, len(order)), make([]int, len(order)), slices.Repeat([]int{1}, len(order))}
	openBegins, openEnds, skipped := -1, -1, 0
	for item := range given[0] {
		if sliceMask(n, "ellipsis")>>item&1 != 0 {
			skipped = len(order) - len(given[0])
			continue
		}
		axis := order[item+skipped]
		for i := range bounds {
			bounds[i][axis] = given[i][item]
		}
		openBegins &^= (^sliceMask(n, "begin") >> item & 1) << axis
		openEnds &^= (^sliceMask(n, "end") >> item & 1) << axis
	}
	return bounds, op.Values{
		"begin_mask": op.Value(openBegins), "end_mask": op.Value(openEnds), "ellipsis_mask": op.Value(0),
	}
}
