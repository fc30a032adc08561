package nn

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "Softmax", Traits: op.AlongRows, New: newSoftmax},
		op.Def{Name: "LogSoftmax", New: overRows(prim.LogSoftmax)},
		op.Def{Name: "SoftmaxCrossEntropyWithLogits", New: loss(shapeCrossEntropy, runCrossEntropy, runCrossEntropy)},
		op.Def{
			Name: "SparseSoftmaxCrossEntropyWithLogits",
			New:  loss(shapeSparseEntropy, runSparseEntropy[float32], runSparseEntropy[float64]),
		},
	)
}

func newSoftmax(a *op.Attrs) op.Kernel {
	kernel := overRows(prim.Softmax)(a)
	if dtype := a.Type("T"); !dtype.Is(tensor.Halves) {
		kernel.Formula = func(b *loop.Builder, inputs []loop.Value) loop.Value {
			powers := b.Apply(prim.OpShare, inputs[0], b.Fold(prim.OpMax, dtype, inputs[0]))
			return b.Apply(prim.OpMul, powers, b.Apply(prim.OpReciprocal, b.Fold(prim.OpAdd, dtype, powers)))
		}
	}
	return kernel
}

func overRows(apply func(team parallel.Team, dst, src *tensor.Tensor)) func(*op.Attrs) op.Kernel {
	return op.Fixed(
		func(s *op.Shapes) { s.Set(0, s.AtLeast(0, 1)...) },
		func(c *op.Call) { apply(c.Team(), c.OutReusing(0, 0), c.In(0)) },
	)
}

// loss returns the New of an op that gives a loss for each row of logits, and its gradient.
func loss(rule func(*op.Shapes), single, double func(*op.Call)) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		return op.Kernel{Shape: rule, Run: a.Typed("T", op.Runs{tensor.Float32: single, tensor.Float64: double})}
	}
}

func setLoss(s *op.Shapes, rows, classes int) {
	s.Set(0, rows)
	s.Set(1, rows, classes)
}

func shapeCrossEntropy(s *op.Shapes) {
	setLoss(s, tensor.Unknown, tensor.Unknown)
	shape := s.Broadcast(s.Shape(0), s.Shape(1))
	if len(shape) != 2 {
		status.Refusef("features and labels must broadcast to a matrix, got shapes %v and %v", s.Shape(0), s.Shape(1))
	}
	setLoss(s, shape[0], shape[1])
}

func runCrossEntropy(c *op.Call) {
	logits, labels, losses, gradient := c.In(0), c.In(1), c.Out(0), c.OutReusing(1, 0)
	team, dtype := c.Team(), gradient.DType()
	terms := c.Temp(dtype, gradient.Shape()...)
	if !logits.Shape().Equal(gradient.Shape()) {
		prim.Map(team, prim.OpMul.For(dtype), gradient, logits, c.Own(prim.Number(dtype, 1)))
		logits = gradient
	}
	prim.LogSoftmax(team, gradient, logits)
	prim.Map(team, prim.OpMul.For(dtype), terms, gradient, labels)
	prim.Reduce(team, prim.OpAdd, losses, terms, []int{1})
	prim.Map(team, prim.OpSub.For(dtype), losses, c.Own(prim.Number(dtype, 0)), losses)
	prim.Map(team, prim.OpExp.For(dtype), gradient, gradient)
	prim.Map(team, prim.OpSub.For(dtype), gradient, gradient, labels)
}

func shapeSparseEntropy(s *op.Shapes) {
	logits, labels := s.Ranked(0, 2), s.Ranked(1, 1)
	switch {
	case !tensor.SizesMatch(logits[0], labels[0]):
		status.Refusef("labels must have an element for each row of features, got shapes %v and %v", labels, logits)
	case s.Running() && logits[1] == 0:
		status.Refusef("features must have at least one class, got shape %v", logits)
	}
	setLoss(s, max(logits[0], labels[0]), logits[1])
}

func runSparseEntropy[T tensor.Float](c *op.Call) {
	labels, classes := c.Indexes(1), c.In(0).Dim(1)
	for row, label := range labels {
		if label < 0 || label >= classes {
			status.Refusef("labels[%d] is %d, which is not in the range [0, %d)", row, label, classes)
		}
	}
	logits := op.In[T](c, 0)
	prim.SparseCrossEntropy(c.Team(), op.Out[T](c, 0), tensor.Data[T](c.OutReusing(1, 0)), logits, labels)
}
