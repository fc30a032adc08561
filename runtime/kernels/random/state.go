package random

import (
	"crypto/rand"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "StatelessRandomGetAlg", New: op.Fixed(op.ShapesScalar, runGetAlgorithm)},
		op.Def{Name: "StatelessRandomGetKeyCounter", New: newGetKeyCounter},
		op.Def{Name: "StatelessRandomGetKeyCounterAlg", New: newGetKeyCounter},
		op.Def{Name: "RngSkip", Traits: op.Mutates, New: newSkip},
		op.Def{Name: "RngReadAndSkip", Traits: op.Mutates, New: newSkip},
		op.Def{Name: "NonDeterministicInts", Types: op.Types{"dtype": wideIntegers},
			New: op.Fixed(shapeOfEntropy, runEntropy)},
	)
}

const wideIntegers = tensor.Indexes | 1<<tensor.Uint32 | 1<<tensor.Uint64

func shapeOfEntropy(s *op.Shapes) { s.Set(0, shapeArgument(s, 0)...) }

func runEntropy(c *op.Call) { status.Must(rand.Read(c.Out(0).Bytes())) }

// runGetAlgorithm stores the number of the Philox algorithm in the last output.
func runGetAlgorithm(c *op.Call) {
	op.Out[int32](c, c.NumOutputs()-1)[0] = algorithmPhilox
}

func newGetKeyCounter(a *op.Attrs) op.Kernel {
	src := stateless(a)
	shape := func(s *op.Shapes) {
		src.check(s)
		s.Set(0, 1)
		s.Set(1, 2)
		if s.NumOutputs() > 2 {
			s.Set(2)
		}
	}
	return op.Kernel{Shape: shape, Run: func(c *op.Call) {
		g := src.take(c, 0)
		op.Out[uint64](c, 0)[0] = g.key
		copy(op.Out[uint64](c, 1), []uint64{g.low, g.high})
		if c.NumOutputs() > 2 {
			runGetAlgorithm(c)
		}
	}}
}

func newSkip(a *op.Attrs) op.Kernel {
	src := inVariable(a)
	shape := func(s *op.Shapes) {
		src.check(s)
		s.Ranked(2, 0)
		if s.NumOutputs() > 0 {
			s.Set(0, stateSize)
		}
	}
	return op.Kernel{Shape: shape, Run: func(c *op.Call) {
		g := src.take(c, uint64(c.Int(2))*blocksPerSample)
		if c.NumOutputs() > 0 {
			copy(op.Out[uint64](c, 0), []uint64{g.low, g.high, g.key})
		}
	}}
}
