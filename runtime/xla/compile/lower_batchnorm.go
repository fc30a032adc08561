package compile

import "libtfgo/runtime/xla/hlo"

// features does the arithmetic of a batch norm on an array and on values for each index of one of its axes.
type features struct {
	*builder
	x    value
	axis int
}

func featuresOf(b *builder, in *hlo.Instruction, operands []value) (features, []value) {
	operands = each(operands, func(v value) value { return b.cast(v, widened(in.Operands[0].Shape.DType)) })
	return features{b, operands[0], int(in.FeatureIndex)}, operands
}

func (f features) along(fn function, x, perFeature value) value {
	return f.apply(fn, x, perFeature.broadcast(x.Dims, f.axis))
}

func (f features) sum(x value) value {
	if x.Count() == 0 {
		return f.number(x.dtype, 0).broadcast([]int{x.Dims[f.axis]})
	}
	return f.reduce(combiner{known: fnAdd}, []value{x}, hlo.OtherAxes(len(x.Dims), []int{f.axis}))[0]
}

func (f features) mean(x value) value {
	return f.apply(fnDiv, f.sum(x), f.number(x.dtype, float64(x.Count()/max(x.Dims[f.axis], 1))))
}

func (f features) inverseDeviation(in *hlo.Instruction, variance value) value {
	return f.apply(fnRsqrt, f.apply(fnAdd, variance, f.number(variance.dtype, float64(in.Epsilon))))
}

func lowerBatchNorm(b *builder, in *hlo.Instruction, operands []value) []value {
	f, x := featuresOf(b, in, operands)
	training := len(x) == 3
	if training {
		mean := f.mean(f.x)
		centred := f.along(fnSub, f.x, mean)
		x = append(x, mean, f.mean(b.apply(fnMul, centred, centred)))
	}
	scale, offset, mean, variance := x[1], x[2], x[3], x[4]
	y := f.along(fnAdd, f.along(fnMul, f.along(fnSub, f.x, mean), b.apply(fnMul, scale, f.inverseDeviation(in, variance))), offset)
	return b.castTo(in.Shape, []value{y, mean, variance}[:in.Shape.NumLeaves()])
}

func lowerBatchNormGrad(b *builder, in *hlo.Instruction, operands []value) []value {
	f, x := featuresOf(b, in, operands)
	scale, inverse, gradient := x[1], f.inverseDeviation(in, x[3]), x[4]
	normalised := f.along(fnMul, f.along(fnSub, f.x, x[2]), inverse)
	weighted := b.apply(fnMul, gradient, normalised)
	residual := b.apply(fnSub, f.along(fnSub, gradient, f.mean(gradient)), f.along(fnMul, normalised, f.mean(weighted)))
	return b.castTo(in.Shape, []value{f.along(fnMul, residual, b.apply(fnMul, scale, inverse)), f.sum(weighted), f.sum(gradient)})
}
