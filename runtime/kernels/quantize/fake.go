package quantize

import (
	"math"
	"slices"
	"strings"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/mapping"
	"libtfgo/runtime/op"
)

func init() {
	for _, source := range []string{"Args", "Vars", "VarsPerChannel"} {
		name := "FakeQuantWithMinMax" + source
		op.Register(op.Def{Name: name, New: newFakeQuant}, op.Def{Name: name + "Gradient", New: newFakeQuant})
	}
}

// fakeQuant rounds floats to levels of which one is exactly zero.
type fakeQuant struct {
	levels
	// x is the number of the input to be rounded: 0, or 1 in a gradient, whose first input is dy.
	x          int
	perChannel bool
	// low and high hold the range, if attributes give it. If not, the two inputs after x do.
	low, high []float32
}

func newFakeQuant(a *op.Attrs) op.Kernel {
	bits := a.Int("num_bits")
	if bits < 2 || bits > 16 {
		status.Refusef("num_bits must be from 2 to 16, got %d", bits)
	}
	k := fakeQuant{levels: levels{0, math.Ldexp(1, bits) - 1}, perChannel: strings.Contains(a.Op(), "PerChannel")}
	if a.Bool("narrow_range") {
		k.least = 1
	}
	if a.Has("min") {
		k.low, k.high = []float32{a.Float("min")}, []float32{a.Float("max")}
		if !(k.low[0] < k.high[0]) {
			status.Refusef("min must be less than max, got %v and %v", k.low[0], k.high[0])
		}
	}
	if strings.HasSuffix(a.Op(), "Gradient") {
		k.x = 1
		return op.Kernel{Shape: k.shape, Run: k.runGradient}
	}
	kernel := op.Kernel{Shape: k.shape, Run: k.run}
	if k.low != nil {
		kernel.Formula = k.formula
	}
	return kernel
}

func (k fakeQuant) shape(s *op.Shapes) {
	s.SetPartial(0, mapping.Common(s, 0, k.x+1))
	if k.low != nil {
		return
	}
	rank := 0
	if k.perChannel {
		rank = 1
	}
	for i := 1; i <= 2; i++ {
		shape := s.Ranked(k.x+i, rank)
		if i < s.NumOutputs() {
			s.Set(i, shape...)
		}
	}
	if k.perChannel {
		checkRanges(s, k.x, len(s.AtLeast(k.x, 1))-1, k.x+1)
	}
}

// grid has, for each channel, the ends of its range, the step between levels, its inverse, and the number of
// steps from zero to the first level.
type grid struct{ low, high, step, perUnit, first []float32 }

// start returns a pipeline over x, and the grid of each channel.
func (k fakeQuant) start(c *op.Call) (*channelwise[float32], grid) {
	lows, highs, axis := k.low, k.high, wholeTensor
	if lows == nil {
		lows, highs = op.In[float32](c, k.x+1), op.In[float32](c, k.x+2)
	}
	if k.perChannel {
		axis = c.In(k.x).Rank() - 1
	}
	return over[float32](c, c.In(k.x), axis), k.gridOf(lows, highs)
}

// gridOf shifts each range so that zero is one of its levels. A range from 0 to 0 has not been learnt yet, and its grid
// is all zeros.
func (k fakeQuant) gridOf(lows, highs []float32) grid {
	all, least, greatest := columns[float32](5, len(lows)), float32(k.least), float32(k.greatest)
	g := grid{all[0], all[1], all[2], all[3], all[4]}
	for i, low := range lows {
		if low == 0 && highs[i] == 0 {
			continue
		}
		g.step[i], g.perUnit[i] = (highs[i]-low)/(greatest-least), (greatest-least)/(highs[i]-low)
		zero := float32(math.Round(float64(min(max(least-low/g.step[i], least), greatest))))
		g.low[i], g.high[i], g.first[i] = (least-zero)*g.step[i], (greatest-zero)*g.step[i], least-zero
	}
	return g
}

// snap adds the steps that move x to the nearest level. Operand adds a value for each channel to the loop.
func (g grid) snap(b *loop.Builder, x loop.Value, operand func([]float32) loop.Value) loop.Value {
	low := operand(g.low)
	x = b.Apply(prim.OpClamp, x, low, operand(g.high))
	if slices.ContainsFunc(g.low, func(low float32) bool { return low != 0 }) {
		x = b.Apply(prim.OpSub, x, low)
	}
	return b.Apply(prim.OpSnap, x, operand(g.perUnit), operand(g.first), operand(g.step))
}

func (k fakeQuant) formula(b *loop.Builder, inputs []loop.Value) loop.Value {
	number := func(values []float32) loop.Value { return b.Number(tensor.Float32, float64(values[0])) }
	return k.gridOf(k.low, k.high).snap(b, inputs[0], number)
}

func (k fakeQuant) run(c *op.Call) {
	x, g := k.start(c)
	x.result = g.snap(&x.builder, x.result, func(values []float32) loop.Value { return x.input(x.spread(values)) })
	x.into(c.OutReusing(0, 0))
}

// runGradient passes dy to x within the range, and to the nearer end outside it.
func (k fakeQuant) runGradient(c *op.Call) {
	x, g := k.start(c)
	for i, step := range g.step {
		if step == 0 && g.perUnit[i] == 0 {
			g.low[i], g.high[i] = float32(math.Inf(-1)), float32(math.Inf(1))
		}
	}
	dy, dx := c.In(0), c.Out(0)
	if k.low == nil {
		x.gate(dx, dy, g.low, g.high, func(x, low, _ float32) bool { return x < low })
		x.reduce(prim.OpAdd, c.Out(1), dx)
		x.gate(dx, dy, g.low, g.high, func(x, _, high float32) bool { return x > high })
		x.reduce(prim.OpAdd, c.Out(2), dx)
	}
	x.gate(dx, dy, g.low, g.high, inRange)
}
