package optimize

import (
	"maps"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// A 1x1 convolution with a stride, as at the start of each stage of a ResNet, skips most pixels of its input. Where
// nothing else reads those, the layers before it need not compute them: the stride moves up to the last wider window.

// steps are the distances between the pixels that are read, down and across.
type steps [2]int

var everyPixel = steps{1, 1}

// thinImages leaves out the pixels that nothing reads.
func (f *folder) thinImages(body *graph.Body) {
	body.Prune()
	wanted := newFuser(body, f.Env, f.fixed).wantedSteps()
	if len(wanted) == 0 {
		return
	}
	thinned := map[*graph.Node]bool{}
	isThinned := func(o graph.Output) bool { return thinned[o.Node] }
	body.Rewrite(func(n *graph.Node, emit func(*graph.Node)) *graph.Replacement {
		f.emit = emit
		step, isWanted := wanted[n]
		switch readsThinned := slices.ContainsFunc(n.Inputs, isThinned); {
		case is(n, "Conv2D") && readsThinned:
			f.setStrides(n, everyPixel)
		case is(n, "Conv2D") && isWanted:
			f.setStrides(n, step)
		case readsThinned:
			for i, input := range n.Inputs {
				if !isThinned(input) && !isAlikeInEachPixel(input) {
					n.Inputs[i] = f.pickPixels(n, input, step)
				}
			}
			f.infer(n)
		default:
			isWanted = false
		}
		thinned[n] = isWanted
		emit(n)
		return nil
	})
}

// wantedSteps returns the nodes that could give fewer pixels, and whose users would all be content with the same ones.
func (f *fuser) wantedSteps() map[*graph.Node]steps {
	wanted := map[*graph.Node]steps{}
	readBy := func(user, n *graph.Node) steps {
		step, isWanted := wanted[user]
		switch {
		case is(user, "Conv2D") && (!f.isPlainImage(user) || !hasOneTap(user) || user.Inputs[1].Node == n):
			return everyPixel
		case isWanted && !isAlikeInEachPixel(n.Out(0)):
			return step
		case is(user, "Conv2D"):
			return spatial(user, "strides")
		}
		return everyPixel
	}
	for _, n := range slices.Backward(f.body.Nodes) {
		users := f.users[n.ID]
		if len(users) == 0 || !f.isPlainImage(n) || !f.canThin(n) {
			continue
		}
		step := readBy(users[0], n)
		if step != everyPixel && !slices.ContainsFunc(users, func(u *graph.Node) bool { return readBy(u, n) != step }) {
			wanted[n] = step
		}
	}
	return wanted
}

// isPlainImage reports whether n gives float32 images of a known size, from inputs of known sizes, on every run.
func (f *fuser) isPlainImage(n *graph.Node) bool {
	isUnknown := func(o graph.Output) bool { return !shapeOf(o).Known() }
	return f.isFree(n) && !n.Guarded && n.Types[0] == tensor.Float32 && !isUnknown(n.Out(0)) && len(dimsOf(n)) == 4 &&
		dimsOf(n).Count() > 0 && !slices.ContainsFunc(n.Inputs, isUnknown)
}

func hasOneTap(conv *graph.Node) bool {
	return channelsLast(conv) && shapeOf(conv.Inputs[1]).Dims[:2].Count() == 1 && stringAttr(conv, "padding") != "EXPLICIT"
}

// canThin reports whether n is a convolution that can take a stride, or works on each pixel alone.
func (f *fuser) canThin(n *graph.Node) bool {
	switch {
	case is(n, "Conv2D"):
		return channelsLast(n) && spatial(n, "strides") == everyPixel && spatial(n, "dilations") == everyPixel
	case is(n, "FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"):
		return channelsLast(n) && !n.Attrs["is_training"].GetB() && f.usesFirstOutputOnly(n)
	case is(n, "BiasAdd"):
		return channelsLast(n)
	}
	variesInPart := func(o graph.Output) bool { return !isAlikeInEachPixel(o) && !sameShape(o, n.Out(0)) }
	return f.isChainable(n) && !folds(n) && !slices.ContainsFunc(n.Inputs, variesInPart)
}

// isAlikeInEachPixel reports whether an operand is broadcast down and across an image.
func isAlikeInEachPixel(o graph.Output) bool {
	dims := shapeOf(o).Dims
	return dims[max(len(dims)-3, 0):max(len(dims)-1, 0)].Count() == 1
}

// setStrides changes those of a convolution, whose first window stays where it is.
func (f *folder) setStrides(conv *graph.Node, step steps) {
	conv.Attrs = maps.Clone(conv.Attrs)
	conv.Attrs["strides"] = op.Value([]int{1, step[0], step[1], 1})
	if taps := shapeOf(conv.Inputs[1]).Dims; stringAttr(conv, "padding") == "SAME" && !hasOneTap(conv) {
		conv.Attrs["padding"] = op.Value("EXPLICIT")
		top, bottom, left, right := (taps[0]-1)/2, taps[0]/2, (taps[1]-1)/2, taps[1]/2
		conv.Attrs["explicit_paddings"] = op.Value([]int{0, 0, top, bottom, left, right, 0, 0})
	}
	conv.Instance = status.Must(conv.Instantiate())
	f.infer(conv)
}

// pickPixels is add for a slice with steps.
func (f *folder) pickPixels(before *graph.Node, image graph.Output, step steps) graph.Output {
	const allAxes = 0b1111
	attrs := op.Values{
		"T": op.Value(image.DType()), "Index": op.Value(tensor.Int32),
		"begin_mask": op.Value(allAxes), "end_mask": op.Value(allAxes),
	}
	unused := f.addInts(before, tensor.Shape{4}, 0, 0, 0, 0)
	strides := f.addInts(before, tensor.Shape{4}, 1, step[0], step[1], 1)
	return f.add(before, "StridedSlice", attrs, image, unused, unused, strides)
}
