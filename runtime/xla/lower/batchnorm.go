package lower

import (
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/hlo"
)

// features does the arithmetic of a batch norm on an array and on values for each index of one of its axes.
type features struct {
	*builder
	x    Value
	axis int
}

func featuresOf(b *builder, in *hlo.Instruction, operands []Value) (features, []Value) {
	operands = each(operands, func(v Value) Value { return b.cast(v, widened(in.Operands[0].Shape.DType)) })
	return features{b, operands[0], int(in.FeatureIndex)}, operands
}

func (f features) along(fn prim.Operation, x, perFeature Value) Value {
	return f.apply(fn, x, perFeature.broadcast(x.Dims, f.axis))
}

func (f features) sum(x Value) Value {
	if x.Count() == 0 {
		return f.number(x.DType, 0).broadcast([]int{x.Dims[f.axis]})
	}
	return f.reduce(combiner{known: prim.OpAdd}, []Value{x}, hlo.OtherAxes(len(x.Dims), []int{f.axis}))[0]
}

func (f features) mean(x Value) Value {
	return f.apply(prim.OpDiv, f.sum(x), f.number(x.DType, float64(x.Count()/max(x.Dims[f.axis], 1))))
}

func (f features) inverseDeviation(in *hlo.Instruction, variance Value) Value {
	return f.apply(prim.OpRsqrt, f.apply(prim.OpAdd, variance, f.number(variance.DType, float64(in.Epsilon))))
}

func lowerBatchNorm(b *builder, in *hlo.Instruction, operands []Value) []Value {
	f, x := featuresOf(b, in, operands)
	training := len(x) == 3
	if training {
		mean := f.mean(f.x)
		centred := f.along(prim.OpSub, f.x, mean)
		x = append(x, mean, f.mean(b.apply(prim.OpMul, centred, centred)))
	}
	scale, offset, mean, variance := x[1], x[2], x[3], x[4]
	factor := b.apply(prim.OpMul, scale, f.inverseDeviation(in, variance))
	y := f.along(prim.OpAdd, f.along(prim.OpMul, f.along(prim.OpSub, f.x, mean), factor), offset)
	return b.castTo(in.Shape, []Value{y, mean, variance}[:in.Shape.NumLeaves()])
}

func lowerBatchNormGrad(b *builder, in *hlo.Instruction, operands []Value) []Value {
	f, x := featuresOf(b, in, operands)
	scale, inverse, gradient := x[1], f.inverseDeviation(in, x[3]), x[4]
	normalised := f.along(prim.OpMul, f.along(prim.OpSub, f.x, x[2]), inverse)
	weighted := b.apply(prim.OpMul, gradient, normalised)
	centred := f.along(prim.OpSub, gradient, f.mean(gradient))
	residual := b.apply(prim.OpSub, centred, f.along(prim.OpMul, normalised, f.mean(weighted)))
	ofInput := f.along(prim.OpMul, residual, b.apply(prim.OpMul, scale, inverse))
	return b.castTo(in.Shape, []Value{ofInput, f.sum(weighted), f.sum(gradient)})
}
