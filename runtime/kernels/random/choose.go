package random

import (
	"math"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "Multinomial", Types: op.Types{"T": tensor.Floats}, New: multinomial(seeded)},
		op.Def{Name: "StatelessMultinomial", Types: op.Types{"T": tensor.Floats}, New: multinomial(stateless)},
		op.Def{Name: "RandomShuffle", New: shuffling(seeded)},
		op.Def{Name: "StatelessShuffle", New: shuffling(keyed)},
	)
}

func shapeOfMultinomial(s *op.Shapes) {
	logits := s.Ranked(0, 2)
	s.Set(0, logits[0], tensor.Unknown)
	samples := int(op.Scalar[int32](s, 1))
	if samples < 0 || logits[1] == 0 {
		status.Refusef("cannot draw %d samples from %d classes", samples, logits[1])
	}
	s.Set(0, logits[0], samples)
}

// firstAbove is a binary search without a branch, which random values would defeat.
func firstAbove(sums []float64, value float64) (at int) {
	for count := len(sums) + 1; count > 1; count -= count / 2 {
		at += count / 2 * (1 - prim.OneIf(sums[at+count/2-1] > value))
	}
	return at
}

func multinomial(newSource newSource) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		src := newSource(a)
		shape := func(s *op.Shapes) {
			src.check(s)
			shapeOfMultinomial(s)
		}
		return op.Kernel{Shape: shape, Run: func(c *op.Call) {
			batch, classes, samples := c.In(0).Dim(0), c.In(0).Dim(1), c.Int(1)
			reserved := 2 * batch * ((samples + 3) &^ 3)
			chosen := c.Temp(tensor.Int64, batch, samples)
			fillTensor(c.Team(), chosen, src.take(c, uint64(reserved)*blocksPerSample), uniformSamplers[tensor.Float64])
			logits := tensor.Data[float64](c.Converted(c.In(0), tensor.Float64))
			c.Team().For(batch, parallel.Grain(32*(classes+samples)), func(start, end int) {
				sums := buffer.NewScratch[float64](classes)
				defer sums.Free()
				for row := start; row < end; row++ {
					total := accumulate(sums.Data, logits[row*classes:][:classes])
					draws := tensor.Data[int](chosen)[row*samples:][:samples]
					for i, u := range slicex.As[float64](draws) {
						draws[i] = firstAbove(sums.Data, u*total)
					}
				}
			})
			c.SetOut(0, c.Converted(chosen, c.OutType(0)))
		}}
	}
}

// accumulate stores the running sums of the classes' weights, and returns the last. Only finite logits have weight.
func accumulate(sums, logits []float64) (total float64) {
	r := simd.Floats[float64]()
	top := r.Greatest(logits)
	if !(top <= math.MaxFloat64) {
		for class, logit := range logits {
			sums[class] = math.Inf(-1)
			if logit <= math.MaxFloat64 {
				sums[class] = logit
			}
		}
		logits, top = sums, r.Greatest(sums)
	}
	r.Sub(sums, logits, []float64{max(top, -math.MaxFloat64)})
	r.Exp(sums, sums)
	for class, weight := range sums {
		total += weight
		sums[class] = total
	}
	return total
}

func shuffling(newSource newSource) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		src := newSource(a)
		shape := func(s *op.Shapes) {
			src.check(s)
			op.ShapeUnchanged(s)
		}
		return op.Kernel{Shape: shape, Run: func(c *op.Call) {
			in := c.In(0)
			if in.Count() <= 1 || in.Dim(0) <= 1 {
				c.SetOut(0, in)
				return
			}
			order, words := tensor.Data[int](c.Temp(tensor.Int64, in.Dim(0))), c.Temp(tensor.Uint32, in.Dim(0)-1)
			fillTensor(c.Team(), words, src.take(c, uint64(words.Count()+3)/4), anyBits(c))
			distances := tensor.Data[uint32](words)
			c.Team().For(len(distances), blockGrain, func(start, end int) {
				for i := start; i < end; i++ {
					order[i], distances[i] = i, uint32(uint64(distances[i])%uint64(len(order)-i))
				}
			})
			order[len(distances)] = len(distances)
			for i, word := range distances {
				other := i + int(word)
				order[i], order[other] = order[other], order[i]
			}
			emit.Rows(c, 0, in, order)
		}}
	}
}
