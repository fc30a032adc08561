package random

import (
	"math"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "UniformCandidateSampler", New: candidateSampler(uniformClasses)},
		op.Def{Name: "LogUniformCandidateSampler", New: candidateSampler(zipfClasses)},
		op.Def{Name: "AllCandidateSampler", New: newAllCandidates},
		op.Def{Name: "ComputeAccidentalHits", New: newAccidentalHits},
	)
}

// classes is a distribution over the classes of a sampled loss.
type classes struct {
	draw        func(*words) int
	probability func(class int) float32
}

func uniformClasses(count int) classes {
	return classes{
		func(w *words) int { return int(below(uint64(count), w.pair)) },
		func(int) float32 { return 1 / float32(count) },
	}
}

func zipfClasses(count int) classes {
	logRange := math.Log1p(float64(count))
	return classes{
		func(w *words) int {
			return int((uint64(math.Exp(unitDouble(w.word(), w.word())*logRange)) - 1) % uint64(count))
		},
		func(class int) float32 { return float32(math.Log((float64(class)+2)/(float64(class)+1)) / logRange) },
	}
}

func checkTrueClasses(s *op.Shapes, perExample int) tensor.Shape {
	shape := s.Ranked(0, 2)
	if !tensor.SizesMatch(shape[1], perExample) {
		status.Refusef("true_classes must have num_true = %d columns, got shape %v", perExample, shape)
	}
	return shape
}

func shapeOfCandidates(a *op.Attrs) func(*op.Shapes) {
	perExample, samples := a.Int("num_true"), a.Int("num_sampled")
	return func(s *op.Shapes) {
		s.Set(0, samples)
		s.Set(1, checkTrueClasses(s, perExample)[0], perExample)
		s.Set(2, samples)
	}
}

func candidateSampler(newClasses func(count int) classes) func(*op.Attrs) op.Kernel {
	const blocksPerCandidate = 512
	return func(a *op.Attrs) op.Kernel {
		src, count, unique := seeded(a), a.Int("range_max"), a.Bool("unique")
		distribution := newClasses(count)
		return op.Kernel{Shape: shapeOfCandidates(a), Run: func(c *op.Call) {
			sampled := op.Out[int](c, 0)
			for _, class := range op.In[int](c, 0) {
				if class < 0 || class >= count {
					status.Refusef("true_classes holds %d, which is not in the range [0, %d)", class, count)
				}
			}
			if unique && len(sampled) > count {
				status.Refusef("cannot draw %d distinct classes from %d", len(sampled), count)
			}
			w := &words{philox: src.take(c, uint64(len(sampled))*blocksPerCandidate)}
			tries := distribution.sample(c, w, sampled, unique)
			for o, listed := range [][]int{op.In[int](c, 0), sampled} {
				expected := op.Out[float32](c, 1+o)
				for i, class := range listed {
					p := distribution.probability(class)
					expected[i] = p * float32(tries)
					if tries > len(sampled) {
						expected[i] = float32(-math.Expm1(float64(tries) * math.Log1p(-float64(p))))
					}
				}
			}
		}}
	}
}

// sample fills dst, and returns how many draws that took.
func (d classes) sample(c *op.Call, w *words, dst []int, unique bool) (tries int) {
	const bytesPerEntry = 32
	status.Check(buffer.Check(len(dst), bytesPerEntry))
	for taken := map[int]bool{}; len(dst) > 0; tries++ {
		status.Check(c.Team().Cancel.Err())
		if class := d.draw(w); !taken[class] {
			dst[0], dst = class, dst[1:]
			if unique {
				taken[class] = true
			}
		}
	}
	return tries
}

func newAllCandidates(a *op.Attrs) op.Kernel {
	a.Ignore("unique", "seed", "seed2") // Each class is taken once.
	return op.Kernel{Shape: shapeOfCandidates(a), Run: func(c *op.Call) {
		for i := range op.Out[int](c, 0) {
			op.Out[int](c, 0)[i] = i
		}
		one := c.Own(tensor.Scalar[float32](1))
		prim.Fill(c.Team(), c.Out(1), one)
		prim.Fill(c.Team(), c.Out(2), one)
	}}
}

func newAccidentalHits(a *op.Attrs) op.Kernel {
	a.Ignore("seed", "seed2") // Nothing is drawn.
	perExample := a.Int("num_true")
	shape := func(s *op.Shapes) {
		checkTrueClasses(s, perExample)
		s.Ranked(1, 1)
		for o := range s.NumOutputs() {
			s.Set(o, tensor.Unknown)
		}
	}
	return op.Kernel{Shape: shape, Run: func(c *op.Call) {
		placeOf := map[int]int{}
		for place, class := range op.In[int](c, 1) {
			placeOf[class] = place
		}
		var examples, places []int
		for i, class := range op.In[int](c, 0) {
			if place, hit := placeOf[class]; hit {
				examples, places = append(examples, i/perExample), append(places, place)
			}
		}
		emit.Ints(c, 0, examples...)
		emit.Ints(c, 1, places...)
		prim.Fill(c.Team(), c.Allocate(2, len(places)), c.Own(tensor.Scalar[float32](-math.MaxFloat32)))
	}}
}
