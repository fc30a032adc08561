package optimize

import (
	"math"
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/graph"
)

// absorbFollowing takes over the ops after the product for which the finish has a step.
func (l *layerMatch) absorbFollowing(f *fuser) {
	for next := f.soleUser(l.last().Node); next != nil; next = f.soleUser(next) {
		if !l.absorb(f, next) && !l.absorbAfterResidual(f, next) {
			break
		}
		l.group = append(l.group, next)
	}
	l.absorbClamps(f)
	l.absorbActivation(f)
}

// absorbAfterResidual makes room for n by letting the sums start from the residual, if that is the only step so far.
func (l *layerMatch) absorbAfterResidual(f *fuser, n *graph.Node) bool {
	finish := &l.finish
	hasEarlierSteps := finish.StartsFromResidual || finish.Shift != nil || finish.Scale != nil
	if l.name != "_Dense" || len(l.inputs) == 1 || hasEarlierSteps {
		return false
	}
	finish.StartsFromResidual = true
	if reshapes(n) || !l.absorb(f, n) {
		finish.StartsFromResidual = false
	}
	return finish.StartsFromResidual
}

// absorb makes the only user of the layer's result part of it, if the finish has a free step that does just the same.
func (l *layerMatch) absorb(f *fuser, n *graph.Node) bool {
	x := l.last()
	perChannel := func(o graph.Output) []float32 { return f.perChannel(o, x, l.channels) }
	switch {
	case len(l.inputs) > 1 && !l.finish.StartsFromResidual: // The residual is the last step before the activation.
	case reshapes(n):
		return true
	case is(n, "Add", "AddV2"):
		return l.add(perChannel(otherOperand(n, x))) || l.addResidual(otherOperand(n, x))
	case is(n, "Mul"):
		return l.multiply(perChannel(otherOperand(n, x)))
	case n.Inputs[0] != x:
	case is(n, "BiasAdd"):
		return channelsLast(n) && lastSize(n.Inputs[1]) == lastSize(x) && l.add(perChannel(n.Inputs[1]))
	case is(n, "Sub"):
		return l.add(mapped(perChannel(n.Inputs[1]), func(v float32) float32 { return -v }))
	case is(n, "RealDiv"):
		divisors := perChannel(n.Inputs[1])
		return !slices.ContainsFunc(divisors, func(v float32) bool { return !loop.HasExactInverse(v) }) &&
			l.multiply(mapped(divisors, func(v float32) float32 { return 1 / v }))
	case isInferringNorm(n):
		return f.usesOnlyOutput(n, 0) && l.normalize(slicex.Map(n.Inputs[1:], f.fixed.floats), n.Attrs["epsilon"].GetF())
	case is(n, "BatchNormWithGlobalNormalization"):
		return l.normalizeGlobally(f, n)
	}
	return false
}

func mapped(values []float32, change func(float32) float32) []float32 {
	for i, value := range values {
		values[i] = change(value)
	}
	return values
}

// add takes a value for each channel, or nil.
func (l *layerMatch) add(values []float32) bool {
	switch finish := &l.finish; {
	case values == nil || finish.Bias != nil:
		return false
	case finish.Shift == nil && finish.Scale == nil:
		finish.Shift = values
	default:
		finish.Bias = values
	}
	return true
}

// multiply takes a value for each channel, or nil.
func (l *layerMatch) multiply(values []float32) bool {
	if values == nil || l.finish.Scale != nil || l.finish.Bias != nil {
		return false
	}
	l.finish.Scale = values
	return true
}

// maxShiftInDeviations keeps the error of adding a bias to a mean far below the deviation of the data.
const maxShiftInDeviations = 16

// normalizeGlobally takes TensorFlow's first batch norm, which has its inputs in another order and may ignore gamma.
func (l *layerMatch) normalizeGlobally(f *fuser, n *graph.Node) bool {
	vectors := slicex.Map(n.Inputs[1:], f.fixed.floats)
	mean, variance, beta, gamma := vectors[0], vectors[1], vectors[2], vectors[3]
	if !n.Attrs["scale_after_normalization"].GetB() {
		gamma = slices.Repeat([]float32{1}, len(gamma))
	}
	return len(shapeOf(l.last()).Dims) == 4 &&
		l.normalize([][]float32{gamma, beta, mean, variance}, n.Attrs["variance_epsilon"].GetF())
}

// normalize takes a batch norm, given its fixed gamma, beta, mean and variance. A bias before it is added to its mean.
func (l *layerMatch) normalize(vectors [][]float32, epsilon float32) bool {
	if lastSize(l.last()) != l.channels || l.finish.Scale != nil || l.finish.Bias != nil {
		return false
	}
	if slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) != l.channels }) {
		return false
	}
	gamma, beta, mean, variance := vectors[0], vectors[1], vectors[2], vectors[3]
	finish := layer.Normalizing(gamma, beta, mean, variance, epsilon)
	for c, bias := range l.finish.Shift {
		deviation := math.Sqrt(float64(variance[c] + epsilon))
		if !(math.Abs(float64(bias)) <= maxShiftInDeviations*(deviation+math.Abs(float64(mean[c])))) {
			return false
		}
		finish.Shift[c] += bias
	}
	l.finish.Shift, l.finish.Scale, l.finish.Bias = finish.Shift, finish.Scale, finish.Bias
	return true
}

// addResidual takes a tensor that is expected to have the shape of the result.
func (l *layerMatch) addResidual(o graph.Output) bool {
	if len(l.inputs) > 1 || !shapeOf(o).Ranked || !slices.Equal(shapeOf(o).Dims, shapeOf(l.last()).Dims) {
		return false
	}
	l.inputs = append(l.inputs, o)
	return true
}
