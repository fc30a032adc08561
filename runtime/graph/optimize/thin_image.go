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
func thinImages(f *folder, uses *fuser) {
	wanted := wantedParts(uses, uses.canThinImage, uses.stepsReadBy)
	if len(wanted) == 0 {
		return
	}
	thinned := map[*graph.Node]bool{}
	isThinned := func(o graph.Output) bool { return thinned[o.Node] }
	uses.body.Rewrite(func(n *graph.Node, emit func(*graph.Node)) *graph.Replacement {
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

func (f *fuser) stepsReadBy(user, n *graph.Node, ofUser steps) steps {
	switch isConv := is(user, "Conv2D"); {
	case isConv && (!f.isPlainImage(user) || !hasOneTap(user) || user.Inputs[1].Node == n):
	case ofUser != steps{} && !isAlikeInEachPixel(n.Out(0)):
		return ofUser
	case isConv && spatial(user, "strides") != everyPixel:
		return spatial(user, "strides")
	}
	return steps{}
}

// isPlainImage reports whether n gives float32 images of a known size on every run.
func (f *fuser) isPlainImage(n *graph.Node) bool {
	isUnranked := func(o graph.Output) bool { return !shapeOf(o).Ranked }
	return f.isFree(n) && !n.Guarded && n.Types[0] == tensor.Float32 && len(exampleShape(n.Out(0))) == 3 &&
		!slices.ContainsFunc(n.Inputs, isUnranked) && (!is(n, "Conv2D") || shapeOf(n.Inputs[1]).Known())
}

func hasOneTap(conv *graph.Node) bool {
	return channelsLast(conv) && shapeOf(conv.Inputs[1]).Dims[:2].Count() == 1 && stringAttr(conv, "padding") != "EXPLICIT"
}

// canThinImage reports whether n is a convolution that can take a stride, or works on each pixel alone.
func (f *fuser) canThinImage(n *graph.Node) bool {
	switch {
	case !f.isPlainImage(n):
		return false
	case is(n, "Conv2D"):
		return channelsLast(n) && spatial(n, "strides") == everyPixel && spatial(n, "dilations") == everyPixel
	case isInferringNorm(n):
		return f.usesOnlyOutput(n, 0)
	case is(n, "BiasAdd"):
		return channelsLast(n)
	}
	variesInPart := func(o graph.Output) bool { return !isAlikeInEachPixel(o) && !exampleShape(o).Equal(dimsOf(n)[1:]) }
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
	if stringAttr(conv, "padding") == "SAME" && !hasOneTap(conv) {
		taps := shapeOf(conv.Inputs[1]).Dims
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
