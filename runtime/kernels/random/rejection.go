package random

import (
	"math"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "RandomGamma", New: parameterized(seeded, gamma)},
		op.Def{Name: "StatelessRandomGammaV2", New: parameterized(stateless, gamma)},
		op.Def{Name: "StatelessRandomGammaV3", New: parameterized(keyed, gamma)},
		op.Def{Name: "RandomPoisson", New: parameterized(seeded, poisson)},
		op.Def{Name: "RandomPoissonV2", New: parameterized(seeded, poisson)},
		op.Def{Name: "StatelessRandomPoisson", New: parameterized(stateless, poisson)},
	)
}

// stream hands out the numbers that one sample needs. Each block makes two, of which the second is used first.
type stream struct {
	philox
	uniforms, normals spare
}

type spare struct {
	value float64
	held  bool
}

// pair returns the two uniform numbers of the next block.
func (s *stream) pair() (first, second float64) {
	a, b, c, d := simd.PhiloxBlock(s.key, s.low, s.high)
	s.philox = s.skip(1)
	return unitDouble(a, b), unitDouble(c, d)
}

// take reports whether the value is still to be used. If not, the caller must put the next there.
func (s *spare) take() bool {
	s.held = !s.held
	return !s.held
}

func (s *stream) uniform() (value float64) {
	if s.uniforms.take() {
		return s.uniforms.value
	}
	s.uniforms.value, value = s.pair()
	return value
}

func (s *stream) normal() (value float64) {
	if s.normals.take() {
		return s.normals.value
	}
	s.normals.value, value = normalDoubles(s.pair())
	return value
}

// parameterized is the New of an op whose first input is a shape and whose last holds a parameter for each
// distribution. With a seeded source, the output's shape is that shape followed by the parameters'. With any other
// source, the first input is the whole shape of the output.
func parameterized(newSource newSource, sample func(s *stream, parameter float64) float64) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		src, appends := newSource(a), a.Has("seed2")
		shape := func(s *op.Shapes) {
			src.check(s)
			last := s.NumInputs() - 1
			out := shapeArgument(s, 0)
			if appends {
				out = slices.Concat(out, s.Shape(last))
			}
			s.Set(0, out...)
			if given := s.Shape(last); len(given) > len(out) || !given.Compatible(out[len(out)-len(given):]) {
				status.Refusef("the shape %v must end with the shape of %s, %v", out, s.Name(last), given)
			}
		}
		return op.Kernel{Shape: shape, Run: func(c *op.Call) {
			parameters := tensor.Data[float64](c.Converted(c.In(c.NumInputs()-1), tensor.Float64))
			samples := c.OutShape(0).Count() / max(len(parameters), 1)
			drawEach(c, src, func(s *stream, g philox, i int) float64 {
				which := i % len(parameters)
				*s = stream{philox: g.skip(uint64(which*samples+i/len(parameters)) * blocksPerSample)}
				return sample(s, parameters[which])
			})
		}}
	}
}

// gamma is the method of Marsaglia and Tsang (2000).
func gamma(s *stream, alpha float64) float64 {
	switch {
	case alpha < 0 || math.IsNaN(alpha):
		return math.NaN()
	case math.IsInf(alpha, 1):
		return alpha
	case alpha == 1:
		return -math.Log(1 - s.uniform())
	}
	d := alpha - 1.0/3
	if alpha < 1 {
		d = alpha + 2.0/3
	}
	for c := 1.0 / 3 / math.Sqrt(d); ; {
		x := s.normal()
		v := 1 + c*x
		if v <= 0 {
			continue
		}
		v *= v * v
		if u, square := s.uniform(), x*x; u < 1-0.0331*square*square || math.Log(u) < square/2+d*(1-v+math.Log(v)) {
			if alpha < 1 {
				return d * v * math.Pow(s.uniform(), 1/alpha)
			}
			return d * v
		}
	}
}

// poisson multiplies uniform numbers for a small rate, and otherwise uses Hörmann's transformed rejection (1993).
func poisson(s *stream, rate float64) float64 {
	if math.IsNaN(rate) || math.IsInf(rate, 1) {
		return rate
	}
	if rate < 10 {
		count, threshold := 0.0, math.Exp(-rate)
		for product := s.uniform(); product > threshold; product *= s.uniform() {
			count++
		}
		return count
	}
	b := 0.931 + 2.53*math.Sqrt(rate)
	a, scale := -0.059+0.02483*b, 1.1239+1.1328/(b-3.4)
	for {
		u, v := s.uniform()-0.5, s.uniform()
		margin := 0.5 - math.Abs(u)
		k := math.Floor((2*a/margin+b)*u + rate + 0.43)
		if margin >= 0.07 && v <= 0.9277-3.6224/(b-2) {
			return k
		}
		if k < 0 || margin < 0.013 && v > margin {
			continue
		}
		logFactorial, _ := math.Lgamma(k + 1)
		if math.Log(v*scale/(a/(margin*margin)+b)) <= -rate+k*math.Log(rate)-logFactorial {
			return k
		}
	}
}
