package optimize

import (
	"slices"

	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

const (
	// maxStages is enough for a block that widens an image, filters it and narrows it again.
	maxStages = 3
	// maxStackedWeights stay in the second cache from one band to the next.
	maxStackedWeights = 96 << 10
)

// stacked is some layers, of which each but the last is read by the next alone.
type stacked []*layerMatch

// stackLayers runs neighbouring convolutions over the same rows while those are in the cache. The layers are in order,
// and have been fused.
func stackLayers(body *graph.Body, env *op.Env, fixed *fixedValues, layers []*layerMatch) {
	body.Prune()
	f := newFuser(body, env, fixed)
	endingIn := map[*graph.Node]stacked{}
	for _, l := range layers {
		n := l.last().Node
		if l.stage == nil || l.reshapes {
			continue
		}
		before := n.Inputs[0].Node
		s := append(slices.Clone(endingIn[before]), l)
		if len(s) > 1 && len(before.Inputs) == 1 && f.soleUser(before) == n && s.gains() {
			delete(endingIn, before)
		} else {
			s = stacked{l}
		}
		endingIn[n] = s
	}
	for _, l := range layers {
		if s := endingIn[l.last().Node]; len(s) > 1 {
			s.fuse(f)
		}
	}
}

// gains reports whether the weights fit the cache, and one of the last two layers does so little with each element
// that it would wait for memory.
func (s stacked) gains() bool {
	isLight := func(l *layerMatch) bool { return l.isPointwise || l.conv.Groups == l.conv.InChannels }
	weights := 0
	for _, l := range s {
		weights += l.weights.Shape.Count()
	}
	return len(s) <= maxStages && weights <= maxStackedWeights && slices.ContainsFunc(s[len(s)-2:], isLight)
}

// fuse leaves the layers as they are if the size of the images is known, and too small.
func (s stacked) fuse(f *fuser) {
	var name string
	var group []*graph.Node
	var stages []*layer.Stage
	for _, l := range s {
		name, group, stages = name+l.name, append(group, l.last().Node), append(stages, l.stage)
	}
	image, threads := group[0].Inputs[0], f.env.Team.Size()
	if shape := shapeOf(image); shape.Known() && !layer.NewStack(stages, shape.Dims, threads).HasBands() {
		return
	}
	inputs := append([]graph.Output{image}, group[len(group)-1].Inputs[1:]...)
	k := stackKernel{newBindings(f.unfused(group, inputs), func(shapes actualShapes) *layer.Stack {
		return layer.NewStack(stages, shapes.of(image), threads)
	})}
	f.replace(group, name, k.inputs, op.Kernel{Shape: op.ShapesUnknown, Run: k.run})
}

// stackKernel runs a stack. Its inputs are the images, and the residual of the last layer if there is one.
type stackKernel struct{ *bindings[layer.Stack] }

func (k stackKernel) run(c *op.Call) {
	stack, hasResidual := k.find(c), len(k.inputs) > 1
	if stack == nil {
		k.unfused.run(c)
		return
	}
	shape := stack.OutShape()
	if hasResidual && !c.In(1).Shape().Equal(shape[:]) {
		k.unfused.run(c)
		return
	}
	var residual []float32
	if hasResidual {
		residual = op.In[float32](c, 1)
	}
	c.Set(0, shape[:]...)
	stack.Run(c.Team(), op.Out[float32](c, 0), op.In[float32](c, 0), residual)
}
