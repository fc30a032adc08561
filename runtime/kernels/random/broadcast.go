package random

import (
	"math"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

// These ops have TensorFlow's distributions, and not its numbers.
func init() {
	op.Register(
		op.Def{Name: "StatefulRandomBinomial", Traits: op.Mutates, New: broadcasting(binomialVariable, 2, binomial)},
		op.Def{Name: "StatelessRandomBinomial", New: broadcasting(stateless, 2, binomial)},
		op.Def{Name: "ParameterizedTruncatedNormal", New: broadcasting(seeded, 4, boundedNormal)},
		op.Def{Name: "StatelessParameterizedTruncatedNormal", New: broadcasting(stateless, 4, boundedNormal)},
	)
}

// binomialVariable is inVariable, but moves the counter as far as TensorFlow does, which is further than the samples
// need. Whatever the generator draws next is then the same as in TensorFlow.
func binomialVariable(a *op.Attrs) source {
	const blocksPerUnit, unitsPerDistribution = 50 * blocksPerSample, 3
	variable, counts := inVariable(a), inputAt(a, "counts")
	return source{variable.check, func(c *op.Call, _ uint64) philox {
		distributions := c.Broadcast(c.Shape(counts), c.Shape(counts+1)).Count()
		units := uint64(c.OutShape(0).Count()) + unitsPerDistribution*uint64(distributions)
		return variable.take(c, units*blocksPerUnit)
	}}
}

// parameters are those of one sample.
type parameters = [4]float64

// broadcasting is the New of an op whose last count inputs are parameters that broadcast to the output. With a seeded
// source they are scalars, or vectors along the output's first axis.
func broadcasting(newSource newSource, count int, sample func(*stream, parameters) float64) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		src, shapeAt, leading := newSource(a), inputAt(a, "shape"), a.Has("seed2")
		aligned := func(s *op.Shapes, i int, out tensor.Shape) tensor.Shape {
			shape := s.Shape(i)
			if leading && len(shape) > 1 {
				status.Refusef("%s must be a scalar or a vector, got shape %v", s.Name(i), shape)
			}
			for leading && len(shape) < len(out) {
				shape = append(shape[:len(shape):len(shape)], 1)
			}
			return shape
		}
		shape := func(s *op.Shapes) {
			src.check(s)
			out := shapeArgument(s, shapeAt)
			s.Set(0, out...)
			for i := s.NumInputs() - count; i < s.NumInputs(); i++ {
				if !s.Broadcast(aligned(s, i, out), out).Compatible(out) {
					status.Refusef("%s of shape %v does not broadcast to the shape %v", s.Name(i), s.Shape(i), out)
				}
			}
		}
		return op.Kernel{Shape: shape, Run: func(c *op.Call) {
			out, columns := c.OutShape(0), make([][]float64, count)
			for k := range columns {
				i := c.NumInputs() - count + k
				column := c.Converted(c.In(i), tensor.Float64)
				if column.Count() > 1 {
					given := c.Reshaped(column, aligned(&c.Shapes, i, out)...)
					column = c.Temp(tensor.Float64, out...)
					prim.Map(c.Team(), prim.Conversion(tensor.Float64, tensor.Float64), column, given)
				}
				columns[k] = tensor.Data[float64](column)
			}
			drawEach(c, src, func(s *stream, g philox, i int) float64 {
				var p parameters
				for k, column := range columns {
					p[k] = column[min(i, len(column)-1)]
				}
				*s = stream{philox: g.skip(uint64(i) * blocksPerSample)}
				return sample(s, p)
			})
		}}
	}
}

// largest holds the greatest float64 that converts to each integer dtype.
var largest = tensor.Table[float64]{tensor.Int32: math.MaxInt32, tensor.Int64: math.MaxInt64 - 1023}

// drawEach fills output 0 by calling draw for each element i. Draw starts a stream for that element at some distance
// after g, and keeps it in s, which a thread reuses to avoid allocation.
func drawEach(c *op.Call, src source, draw func(s *stream, g philox, i int) float64) {
	wide, limit := c.Temp(tensor.Float64, c.OutShape(0)...), largest[c.OutType(0)]
	values := tensor.Data[float64](wide)
	g := src.take(c, uint64(len(values))*blocksPerSample)
	c.Team().For(len(values), parallel.Grain(prim.CostSeries), func(start, end int) {
		s := new(stream)
		for i := start; i < end; i++ {
			values[i] = draw(s, g, i)
			if limit > 0 {
				values[i] = min(values[i], limit)
			}
		}
	})
	c.SetOut(0, c.Converted(wide, c.OutType(0)))
}

// boundedNormal takes a mean, a standard deviation and two bounds.
func boundedNormal(s *stream, p parameters) float64 {
	mean, deviation := p[0], p[1]
	low, high := (p[2]-mean)/deviation, (p[3]-mean)/deviation
	if valid := deviation > 0 && p[2] < p[3] && low <= high && !math.IsInf(mean+deviation, 0); !valid {
		status.Refusef("the standard deviation must be positive and the minimum below the maximum, "+
			"got mean %v, deviation %v and the range from %v to %v", mean, deviation, p[2], p[3])
	}
	if -low > high {
		low, high, deviation = -high, -low, -deviation
	}
	return min(max(mean+deviation*normalBetween(s, low, high), p[2]), p[3])
}

// normalBetween picks among the proposals of Robert (1995), so that at least a third of the draws are accepted.
// High is no nearer to zero than low.
func normalBetween(s *stream, low, high float64) float64 {
	if low == high {
		return low
	}
	for nearest := max(low, 0); ; {
		switch {
		case (high-nearest)*(high/2+nearest/2) <= 1:
			if x := low + (high-low)*s.uniform(); s.uniform() <= math.Exp((nearest-x)*(nearest/2+x/2)) {
				return x
			}
		case low <= 0:
			if x := s.normal(); x >= low && x <= high {
				return x
			}
		default:
			rate := low/2 + math.Hypot(low/2, 1)
			if x := low - math.Log(1-s.uniform())/rate; x <= high && s.uniform() <= math.Exp(-(x-rate)*(x-rate)/2) {
				return x
			}
		}
	}
}
