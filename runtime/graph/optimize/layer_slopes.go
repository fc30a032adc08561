package optimize

import (
	"cmp"
	"math"
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/graph"
)

// A PReLU is spelt with ReLUs, sizes, maxima, selects and products. So each value is brought to one form instead, for
// each channel: what it multiplies the layer's result x by, on either side of zero.

// hinge is above*x where x is positive, and below*x where it is negative.
type hinge struct {
	above, below float64
	// top and bottom are its values at the two infinities, where terms may cancel to NaN.
	top, bottom float64
}

func (h hinge) times(factor float64) hinge {
	return hinge{h.above * factor, h.below * factor, h.top * factor, h.bottom * factor}
}

func (h hinge) plus(g hinge) hinge {
	return hinge{h.above + g.above, h.below + g.below, h.top + g.top, h.bottom + g.bottom}
}

func (h hinge) greater(g hinge) hinge {
	return hinge{max(h.above, g.above), min(h.below, g.below), max(h.top, g.top), max(h.bottom, g.bottom)}
}

// hingeRules give the hinge of an op from those of its operands.
var hingeRules = map[string]func(x, y hinge) hinge{
	"Neg":     func(x, _ hinge) hinge { return x.times(-1) },
	"Relu":    func(x, _ hinge) hinge { return x.greater(hinge{}) },
	"Abs":     func(x, _ hinge) hinge { return x.greater(x.times(-1)) },
	"Add":     hinge.plus,
	"AddV2":   hinge.plus,
	"Sub":     func(x, y hinge) hinge { return x.plus(y.times(-1)) },
	"Maximum": hinge.greater,
	"Minimum": func(x, y hinge) hinge { return x.times(-1).greater(y.times(-1)).times(-1) },
}

// hinges has the hinge of each channel, for the outputs that have them.
type hinges map[graph.Output][]hinge

// useSlopes reports whether a run of ops keeps the positive elements of x, and scales the others by channel. The finish
// then does that in one step.
func (l *layerMatch) useSlopes(x graph.Output, run []*graph.Node, perChannel func(graph.Output) []float32) bool {
	known := hinges{x: slices.Repeat([]hinge{{1, 1, math.Inf(1), math.Inf(-1)}}, l.channels)}
	for _, n := range run {
		if is(n, "Select", "SelectV2") {
			known[n.Out(0)] = known.ofSelect(n, x, perChannel)
		} else {
			known[n.Out(0)] = known.of(n, perChannel)
		}
	}
	channels := known[run[len(run)-1].Out(0)]
	slopes := slopesOf(channels)
	if slopes == nil {
		return false
	}
	var b loop.Builder
	b.Output(b.Apply(prim.OpLeakyRelu, b.Input(tensor.Float32, loop.PerElement), b.Input(tensor.Float32, loop.PerElement)))
	l.finish.Formula, l.finish.Operands = loop.Bind(b.Code()), [][]float32{slopes}
	l.finish.CancelsInfinity = math.IsNaN(channels[0].top)
	return true
}

// of returns the hinges of a node, or nil. PerChannel returns the numbers of a fixed output, or nil.
func (known hinges) of(n *graph.Node, perChannel func(graph.Output) []float32) []hinge {
	first, second := n.Inputs[0], n.Inputs[len(n.Inputs)-1]
	x, y, numbers := known[first], known[second], perChannel(second)
	if x == nil && is(n, "Mul", "Maximum", "Minimum") {
		x, y, numbers = y, nil, perChannel(first)
	}
	if areZeros(numbers) {
		y = make([]hinge, len(x))
	}
	results, rule := slices.Clone(x), hingeRules[n.Op()]
	for c := range results {
		switch {
		case is(n, "Mul") && numbers != nil:
			results[c] = x[c].times(float64(numbers[c]))
		case rule != nil && y != nil:
			results[c] = rule(x[c], y[c])
		default:
			return nil
		}
		// Large terms could overflow or cancel, where the one product that stands for them does not.
		const maxFactor = 16
		if !(max(math.Abs(results[c].above), math.Abs(results[c].below)) <= maxFactor) {
			return nil
		}
	}
	return results
}

func areZeros(numbers []float32) bool {
	return numbers != nil && !slices.ContainsFunc(numbers, func(number float32) bool { return number != 0 })
}

// ofSelect returns the hinges of a select by the sign of x, or nil.
func (known hinges) ofSelect(n *graph.Node, x graph.Output, perChannel func(graph.Output) []float32) []hinge {
	test, above, below := n.Inputs[0].Node, known[n.Inputs[1]], known[n.Inputs[2]]
	if is(test, "Less", "LessEqual") {
		above, below = below, above
	} else if !is(test, "Greater", "GreaterEqual") {
		return nil
	}
	if test.Inputs[0] != x || !areZeros(perChannel(test.Inputs[1])) || above == nil || below == nil {
		return nil
	}
	results := slices.Clone(above)
	for c := range results {
		results[c].below, results[c].bottom = below[c].below, below[c].bottom
	}
	return results
}

// slopesOf returns nil unless all the hinges keep positive values, and a layer can give their values at the infinities.
func slopesOf(channels []hinge) (slopes []float32) {
	for _, h := range channels {
		hasSameEnds := cmp.Compare(h.top, channels[0].top) == 0 && cmp.Compare(h.bottom, h.below*math.Inf(-1)) == 0
		if h.above != 1 || !hasSameEnds {
			return nil
		}
		slopes = append(slopes, float32(h.below))
	}
	return slopes
}
