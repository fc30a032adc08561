package optimize

import (
	"slices"
	"strings"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
	"libtfgo/runtime/op/einsum"
)

// This file says how ops pass sizes on. A rule runs only if the ranks are known and the op's own shape rule has
// accepted them. What it says need only be true if the op succeeds.

// dimsByRule returns the sizes of the first output, with opaque for those that it does not know, or nil.
func (s *sizes) dimsByRule(n *graph.Node) []size {
	if len(n.Inputs) == 0 || n.Signature.IsFunction {
		return nil
	}
	x, rank := s.dims(n.Inputs[0]), len(n.Static[0].Shape.Dims)
	unknowns := slices.Repeat([]size{opaque}, rank)
	switch n.Op() {
	case "BiasAdd", "Cast", "ZerosLike", "OnesLike", "Cumsum", "ReverseV2", "Softmax", "LogSoftmax", "FusedBatchNormV3":
		return x
	case "Conv2D", "DepthwiseConv2dNative", "MaxPool", "AvgPool", "ResizeBilinear", "ResizeNearestNeighbor":
		copy(unknowns, x[:min(len(x), 1)])
		return unknowns
	case "ResourceGather":
		copy(unknowns, s.dims(n.Inputs[1]))
		return onlyIf(n.Attrs["batch_dims"].GetI() == 0, unknowns)
	case "GatherV2":
		axis, ok := axisOf(integers(n.Inputs[2]), len(x))
		return onlyIf(ok && n.Attrs["batch_dims"].GetI() == 0, replaced(x, axis, s.dims(n.Inputs[1])...))
	case "Fill":
		return slicex.Map(s.values(n.Inputs[0]), size.asDim)
	case "BroadcastTo":
		return slicex.Map(s.values(n.Inputs[1]), size.asDim)
	case "Reshape":
		return s.reshaped(n)
	case "Pad", "PadV2", "MirrorPad":
		return padded(x, integers(n.Inputs[1]))
	case "Range":
		return s.ranged(n)
	case "StridedSlice":
		return s.sliced(n, x)
	case "MatMul", "BatchMatMulV2", "BatchMatMulV3":
		return s.multiplied(n, x, s.dims(n.Inputs[1]))
	case "Einsum":
		return s.contracted(n)
	case "Select": // Its condition may be a vector for the first axis.
		return s.dims(n.Inputs[1])
	}
	// Some gradients take any two shapes with as many elements, and so do not broadcast.
	if hasTrait(n, op.Elementwise) && !strings.HasSuffix(n.Op(), "Grad") {
		return s.broadcastAll(slicex.Map(n.Inputs, s.dims)...)
	}
	return s.rearranged(n, x, rank)
}

// rearranged is the rule of the ops that add, remove, move or resize the axes that a constant or an attribute lists.
func (s *sizes) rearranged(n *graph.Node, x []size, rank int) []size {
	listed, last := []int{int(n.Attrs["axis"].GetI())}, n.Inputs[len(n.Inputs)-1]
	switch n.Op() {
	case "Transpose":
		order := integers(last)
		isOutside := func(axis int) bool { return axis < 0 || axis >= len(x) }
		if slices.ContainsFunc(order, isOutside) {
			return nil
		}
		return slicex.Map(order, func(axis int) size { return x[axis] })
	case "ExpandDims":
		listed = integers(last)
		fallthrough
	case "Pack":
		axis, ok := axisOf(listed, len(x)+1)
		return onlyIf(ok, slices.Concat(x[:axis], []size{opaque}, x[axis:]))
	case "Unpack":
		axis, ok := axisOf(listed, len(x))
		return onlyIf(ok, replaced(x, axis))
	case "Split", "SplitV":
		if is(n, "Split") {
			x, last = s.dims(last), n.Inputs[0]
		}
		axis, ok := axisOf(integers(last), len(x))
		return onlyIf(ok, replaced(x, axis, opaque))
	case "ConcatV2":
		return s.joined(n.Inputs[:len(n.Inputs)-1], integers(last))
	case "Tile":
		return tiled(x, s.values(last))
	case "Squeeze":
		return without(x, slicex.Map(n.Attrs["squeeze_dims"].GetList().GetI(), func(i int64) int { return int(i) }), false)
	}
	if hasTrait(n, op.Reduces) && constant(n.Inputs[1]) != nil {
		return without(x, integers(n.Inputs[1]), rank == len(x))
	}
	return nil
}

func onlyIf[T any](holds bool, list []T) []T {
	if !holds {
		return nil
	}
	return list
}

// axisOf returns the one axis in a list, counted from the front. If there is no such axis it returns 0 and false.
func axisOf(listed []int, rank int) (int, bool) {
	if len(listed) != 1 || listed[0] < -rank || listed[0] >= rank {
		return 0, false
	}
	return op.Axis(listed[0], rank), true
}

// replaced returns dims with other sizes in the place of one axis.
func replaced(dims []size, axis int, others ...size) []size {
	return slices.Concat(dims[:axis], others, dims[min(axis+1, len(dims)):])
}

// without drops the listed axes, or gives them the size 1.
func without(dims []size, axes []int, keep bool) (left []size) {
	for axis, dim := range dims {
		if !slices.Contains(axes, axis) && !slices.Contains(axes, axis-len(dims)) {
			left = append(left, dim)
		} else if keep {
			left = append(left, known(1))
		}
	}
	return left
}

func (s *sizes) broadcastAll(shapes ...[]size) (all []size) {
	for _, dims := range shapes {
		all = slices.Concat(slices.Repeat([]size{known(1)}, max(len(dims)-len(all), 0)), all)
		for i, dim := range dims {
			axis := len(all) - len(dims) + i
			all[axis] = s.broadcast(all[axis], dim)
		}
	}
	return all
}

func (s *sizes) joined(parts []graph.Output, listed []int) []size {
	first, total := s.dims(parts[0]), known(0)
	axis, ok := axisOf(listed, len(first))
	for _, part := range parts {
		if !ok || len(s.dims(part)) != len(first) {
			return nil
		}
		total = total.plus(s.dims(part)[axis])
	}
	return replaced(first, axis, total)
}

func padded(x []size, amounts []int) (dims []size) {
	for axis := range onlyIf(len(amounts) == 2*len(x), x) {
		dims = append(dims, x[axis].plus(known(amounts[2*axis])).plus(known(amounts[2*axis+1])))
	}
	return dims
}

func tiled(x, multiples []size) []size {
	dims := slices.Repeat([]size{opaque}, len(x))
	for axis := range min(len(x), len(multiples)) {
		if multiples[axis] == known(1) {
			dims[axis] = x[axis]
		} else if x[axis] == known(1) {
			dims[axis] = multiples[axis].asDim()
		}
	}
	return dims
}

func (s *sizes) ranged(n *graph.Node) []size {
	bounds := slices.Concat(slicex.Map(n.Inputs, s.values)...)
	if len(bounds) != 3 || bounds[2] != known(1) {
		return nil
	}
	return []size{bounds[1].minus(bounds[0])}
}

// sliced passes on the axes that a StridedSlice takes whole.
func (s *sizes) sliced(n *graph.Node, x []size) (dims []size) {
	begin, strides := s.values(n.Inputs[1]), s.values(n.Inputs[3])
	if len(begin) == 0 || len(begin) != len(strides) || len(begin) > 30 {
		return nil
	}
	has := func(mask string, i int) bool { return n.Attrs[mask].GetI()>>i&1 != 0 }
	skipped := len(x)
	for i := range begin {
		if !has("ellipsis_mask", i) && !has("new_axis_mask", i) {
			skipped--
		}
	}
	for i := range begin {
		switch {
		case skipped < 0:
			return nil
		case has("ellipsis_mask", i):
			dims, x, skipped = append(dims, x[:skipped]...), x[skipped:], 0
		case has("new_axis_mask", i):
			dims = append(dims, known(1))
		case has("shrink_axis_mask", i):
			x = x[1:]
		case (has("begin_mask", i) || begin[i] == known(0)) && has("end_mask", i) && strides[i] == known(1):
			dims, x = append(dims, x[0]), x[1:]
		default:
			dims, x = append(dims, opaque), x[1:]
		}
	}
	return append(dims, x...)
}

func (s *sizes) multiplied(n *graph.Node, a, b []size) []size {
	if len(a) < 2 || len(b) < 2 {
		return nil
	}
	rows, cols := a[len(a)-2], b[len(b)-1]
	if n.Attrs["transpose_a"].GetB() || n.Attrs["adj_x"].GetB() {
		rows = a[len(a)-1]
	}
	if n.Attrs["transpose_b"].GetB() || n.Attrs["adj_y"].GetB() {
		cols = b[len(b)-2]
	}
	return append(s.broadcastAll(a[:len(a)-2], b[:len(b)-2]), rows, cols)
}

func (s *sizes) contracted(n *graph.Node) []size {
	equation := stringAttr(n, "equation")
	if strings.Contains(equation, einsum.Ellipsis) {
		return nil
	}
	e := einsum.Parse(equation, len(n.Inputs))
	labels, all := strings.Join(e.Inputs, ""), slices.Concat(slicex.Map(n.Inputs, s.dims)...)
	if len(labels) != len(all) {
		return nil
	}
	return slicex.Map([]byte(e.Output), func(label byte) size {
		dim := known(1)
		for i := range all {
			if labels[i] == label {
				dim = s.broadcast(dim, all[i])
			}
		}
		return dim
	})
}

// noteElements follows sizes through the ops that make one index vector from others.
func (s *sizes) noteElements(n *graph.Node) {
	switch out := n.Out(0); {
	case is(n, "Shape"):
		s.elements[out] = s.dims(n.Inputs[0])
	case is(n, "Cast") && n.InTypes[0] == tensor.Int32:
		s.elements[out] = s.values(n.Inputs[0])
	case is(n, "Add", "AddV2", "Sub") && shapeOf(out).Dims.Count() == 1:
		both, combine := slices.Concat(s.values(n.Inputs[0]), s.values(n.Inputs[1])), size.plus
		if is(n, "Sub") {
			combine = size.minus
		}
		if len(both) == 2 {
			s.elements[out] = []size{combine(both[0], both[1])}
		}
	case is(n, "Prod") && isIndexVector(n.Inputs[0]) && len(dimsOf(n)) == 0:
		s.elements[out] = []size{s.product(s.values(n.Inputs[0]))}
	case is(n, "Mul") && shapeOf(out).Dims.Count() == 1:
		if both := slices.Concat(s.values(n.Inputs[0]), s.values(n.Inputs[1])); len(both) == 2 {
			s.elements[out] = []size{s.product(both)}
		}
	case is(n, "Pack"):
		s.moveElements(n, len(n.Inputs))
	case is(n, "ConcatV2"):
		s.moveElements(n, len(n.Inputs)-1)
	case is(n, "StridedSlice", "Slice", "GatherV2", "Unpack", "Reshape", "Squeeze", "ExpandDims"):
		s.moveElements(n, 1)
	}
}

// moveElements runs an op that only moves the elements of its first inputs, with a number in place of each of those.
func (s *sizes) moveElements(n *graph.Node, moved int) {
	var elements []size
	args := make([]*tensor.Tensor, len(n.Inputs))
	defer tensor.ReleaseAll(args)
	for i, input := range n.Inputs {
		switch {
		case i < moved && isIndexVector(input):
			var numbers []int
			for _, element := range s.values(input) {
				numbers, elements = append(numbers, len(elements)), append(elements, element)
			}
			args[i] = intsOf(input.DType(), shapeOf(input).Dims, numbers)
		case i >= moved && constant(input) != nil:
			args[i] = constant(input).Retain()
		default:
			return
		}
	}
	results, err := n.Compute(s.env, args)
	defer tensor.ReleaseAll(results)
	for o := 0; err == nil && o < len(results); o++ {
		s.elements[n.Out(o)] = slicex.Map(results[o].AppendInts(nil), func(i int) size { return elements[i] })
	}
}

// intsOf returns a tensor of int32 or int64.
func intsOf(dtype tensor.DType, shape tensor.Shape, values []int) *tensor.Tensor {
	if dtype == tensor.Int32 {
		return tensor.Of(shape, slicex.Map(values, func(v int) int32 { return int32(v) })...) //nolint:gosec // They fit.
	}
	return tensor.Of(shape, slicex.Map(values, func(v int) int64 { return int64(v) })...)
}
