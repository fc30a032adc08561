package random

import (
	"math"
	"unsafe"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

func init() {
	for _, family := range []struct {
		distribution distribution
		dtypes       tensor.Set
		// names holds the op for each source: seeded, stateless, keyed and inVariable. Some are empty.
		names [4]string
	}{
		{uniform, tensor.Floats, [...]string{
			"RandomUniform", "StatelessRandomUniform", "StatelessRandomUniformV2", "StatefulUniform",
		}},
		{normal, tensor.Floats, [...]string{
			"RandomStandardNormal", "StatelessRandomNormal", "StatelessRandomNormalV2", "StatefulStandardNormalV2",
		}},
		{normal, tensor.Floats, [...]string{3: "StatefulStandardNormal"}},
		{truncated, tensor.Floats, [...]string{
			"TruncatedNormal", "StatelessTruncatedNormal", "StatelessTruncatedNormalV2", "StatefulTruncatedNormal",
		}},
		{bounded, wideIntegers, [...]string{
			"RandomUniformInt", "StatelessRandomUniformInt", "StatelessRandomUniformIntV2", "StatefulUniformInt",
		}},
		{anyBits, wideIntegers, [...]string{
			1: "StatelessRandomUniformFullInt", "StatelessRandomUniformFullIntV2", "StatefulUniformFullInt",
		}},
	} {
		for kind, newSource := range []newSource{seeded, stateless, keyed, inVariable} {
			def := op.Def{
				Name: family.names[kind], Types: op.Types{"dtype": family.dtypes},
				New: filling(newSource, family.distribution),
			}
			if kind == len(family.names)-1 {
				def.Traits = op.Mutates
			}
			if def.Name != "" {
				op.Register(def)
			}
		}
	}
}

// A sampler fills blocks with elements of 4 or 8 bytes. First is the position of blocks[0] in the whole output.
type sampler func(g philox, first int, blocks []block)

// A distribution gives the sampler for a run.
type distribution func(c *op.Call) sampler

// shapeArgument returns the sizes that input i holds.
func shapeArgument(s *op.Shapes, i int) tensor.Shape {
	if s.Known(i) && !s.In(i).DType().Is(tensor.Indexes) {
		status.Refusef("%s must be int32 or int64, got %v", s.Name(i), s.In(i).DType())
	}
	return s.AsShape(i)
}

// blockGrain shares out work at about 20 ns a block.
var blockGrain = parallel.Grain(64)

func filling(newSource newSource, choose distribution) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		src, shapeAt := newSource(a), inputAt(a, "shape")
		shape := func(s *op.Shapes) {
			src.check(s)
			s.Set(0, shapeArgument(s, shapeAt)...)
		}
		return op.Kernel{Shape: shape, Run: func(c *op.Call) {
			sample, out := choose(c), c.Out(0)
			g := src.take(c, uint64(out.Count())*blocksPerSample)
			if !out.DType().Is(tensor.Halves) {
				fillTensor(c.Team(), out, g, sample)
				return
			}
			wide := c.Temp(tensor.Float32, out.Shape()...)
			fillTensor(c.Team(), wide, g, sample)
			prim.Convert(c.Team(), out, wide)
		}}
	}
}

const blockSize = int(unsafe.Sizeof(block{}))

func fillTensor(team parallel.Team, out *tensor.Tensor, g philox, sample sampler) {
	blocks := slicex.As[block](out.Bytes())
	team.For(len(blocks), blockGrain, func(start, end int) {
		for ; start < end; start += blockGrain { // Pieces that stay in the cache between a sampler's passes.
			sample(g, start, blocks[start:min(start+blockGrain, end)])
		}
	})
	if tail := out.Bytes()[len(blocks)*blockSize:]; len(tail) > 0 {
		last := make([]block, 1)
		sample(g, len(blocks), last)
		copy(tail, slicex.As[byte](last))
	}
}

// inPlace is the sampler that turns each block of the generator into one of the output.
func inPlace(transform func([]block)) sampler {
	return func(g philox, first int, blocks []block) {
		g.skip(uint64(first)).fill(blocks)
		transform(blocks)
	}
}

func anyBits(*op.Call) sampler { return inPlace(func([]block) {}) }

func toUnitDoubles(blocks []block) {
	values := slicex.As[[2]float64](blocks)
	for i, words := range blocks {
		values[i] = unitDoubles(words)
	}
}

// unitFloats makes numbers with only the mantissa bits that a narrower float has.
func unitFloats(mantissaBits uint) sampler {
	return inPlace(func(blocks []block) { toUnitFloats(slicex.As[uint32](blocks), 23-mantissaBits) })
}

// toUnitFloats is unitFloat for whole blocks of words, which it first shifts.
func toUnitFloats(words []uint32, shift uint) {
	r, pairs, values := simd.Slices(), slicex.As[uint64](words), slicex.As[float32](words)
	if shift > 0 {
		r.MulUint32(words, words, []uint32{1 << shift})
	}
	r.And(pairs, pairs, mantissas)
	r.Or(pairs, pairs, slicex.As[uint64](ones))
	r.Float32.Sub(values, values, ones[:1])
}

var mantissas, ones = []uint64{0x007fffff_007fffff}, []float32{1, 1}

var uniformSamplers = tensor.Table[sampler]{
	tensor.BFloat16: unitFloats(7), tensor.Float16: unitFloats(10),
	tensor.Float32: unitFloats(23), tensor.Float64: inPlace(toUnitDoubles),
}

func uniform(c *op.Call) sampler { return uniformSamplers[c.OutType(0)] }

func normal(c *op.Call) sampler {
	if c.OutType(0) == tensor.Float64 {
		return inPlace(toNormalDoubles)
	}
	return inPlace(toNormalFloats)
}

// truncation is the number of standard deviations beyond which samples are drawn again.
const truncation = 2

// truncatedOf gives each block of the output a stream of its own, of blocksPerSample words an element. Each round
// draws the next block of every stream whose output is not yet full.
func truncatedOf[T tensor.Float](toNormal func([]block)) sampler {
	type unfinished struct{ index, filled int32 }
	perBlock := len(slicex.As[T](make([]block, 1)))
	return func(g philox, first int, blocks []block) {
		open, drawn := buffer.NewScratch[unfinished](len(blocks)), buffer.NewScratch[block](len(blocks))
		defer open.Free()
		defer drawn.Free()
		for i := range open.Data {
			open.Data[i] = unfinished{index: int32(i)}
		}
		values, candidates := slicex.As[T](blocks), slicex.As[T](drawn.Data)
		for round, waiting := 0, open.Data; len(waiting) > 0; round++ {
			for i, u := range waiting {
				g.skip(uint64((first+int(u.index))*perBlock*blocksPerSample/len(block{}) + round)).fill(drawn.Data[i : i+1])
			}
			toNormal(drawn.Data[:len(waiting)])
			still := waiting[:0]
			for i, u := range waiting {
				out := values[int(u.index)*perBlock:][:perBlock]
				u.filled = keepNear(out, u.filled, candidates[i*perBlock:][:perBlock])
				if int(u.filled) < perBlock {
					still = append(still, u)
				}
			}
			waiting = still
		}
	}
}

// keepNear adds the candidates within the truncation to those in out, until it is full, and returns how many it has.
func keepNear[T tensor.Float](out []T, filled int32, candidates []T) int32 {
	for _, x := range candidates {
		if int(filled) < len(out) && math.Abs(float64(x)) < truncation {
			out[filled] = x
			filled++
		}
	}
	return filled
}

func truncated(c *op.Call) sampler {
	if c.OutType(0) == tensor.Float64 {
		return truncatedOf[float64](toNormalDoubles)
	}
	return truncatedOf[float32](toNormalFloats)
}

func remainders[T uint32 | uint64](low, high int) sampler {
	return inPlace(func(blocks []block) {
		values, span := slicex.As[T](blocks), prim.NewDivisor(uint64(T(high-low)))
		for i, word := range values {
			values[i] = T(low) + T(span.Remainder(uint64(word)))
		}
	})
}

// bounded draws integers between the last two inputs.
func bounded(c *op.Call) sampler {
	last := c.NumInputs() - 1
	c.Ranked(last-1, 0)
	c.Ranked(last, 0)
	low, high := c.Int(last-1), c.Int(last)
	ordered := low < high
	if c.OutType(0) == tensor.Uint64 {
		ordered = uint64(low) < uint64(high)
	}
	if !ordered && c.OutShape(0).Count() > 0 {
		status.Refusef("minval must be less than maxval, got %d and %d", low, high)
	}
	if c.OutType(0).Size() == 4 {
		return remainders[uint32](low, high)
	}
	return remainders[uint64](low, high)
}
