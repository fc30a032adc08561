package random

import (
	"math/rand/v2"
	"sync/atomic"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

// source is where an op gets its generator: from attributes, a seed, a key and a counter, or a variable.
type source struct {
	// check is the source's part of the shape rule.
	check func(*op.Shapes)
	// take returns the generator for a run that uses up to that many blocks.
	take func(c *op.Call, blocks uint64) philox
}

type newSource func(*op.Attrs) source

func inputAt(a *op.Attrs, name string) int {
	at, _ := a.Inputs(name)
	return at
}

// startAt returns the generator for the attributes seed and seed2. If both are zero, it starts at a random place.
func startAt(seed, seed2 int) philox {
	if seed == 0 && seed2 == 0 {
		return philox{key: rand.Uint64(), high: rand.Uint64()}
	}
	return philox{key: uint64(seed), high: uint64(seed2)}
}

// Words returns a function that gives the next word of the stream for the attributes seed and seed2. The function is
// not safe for concurrent use.
func Words(seed, seed2 int) func() uint32 { return (&words{philox: startAt(seed, seed2)}).word }

// seeded keeps its state in the kernel.
func seeded(a *op.Attrs) source {
	start := startAt(a.Int("seed"), a.Int("seed2"))
	var used atomic.Uint64
	return source{func(*op.Shapes) {}, func(_ *op.Call, blocks uint64) philox {
		return start.skip(used.Add(blocks) - blocks)
	}}
}

func checkLength(s *op.Shapes, i, length int) {
	if shape := s.Ranked(i, 1); !tensor.SizesMatch(shape[0], length) {
		status.Refusef("%s must have shape [%d], got %v", s.Name(i), length, shape)
	}
}

func stateless(a *op.Attrs) source {
	at := inputAt(a, "seed")
	return source{func(s *op.Shapes) { checkLength(s, at, 2) }, func(c *op.Call, _ uint64) philox {
		if !c.In(at).DType().Is(tensor.Indexes) {
			status.Refusef("seed must be int32 or int64, got %v", c.In(at).DType())
		}
		seed := c.Ints(at)
		return fromSeed(uint64(seed[0]), uint64(seed[1]))
	}}
}

// The numbers of the algorithms.
const (
	algorithmPhilox = iota + 1
	algorithmThreeFry
	algorithmAutomatic
)

func checkAlgorithm(s *op.Shapes, i int) {
	s.Ranked(i, 0)
	if !s.Running() {
		return
	}
	switch algorithm := s.Int(i); algorithm {
	case algorithmPhilox, algorithmAutomatic:
	case algorithmThreeFry:
		status.Refusef("the algorithm ThreeFry exists only under XLA: use Philox")
	default:
		status.Refusef("%s is %d, and must be 1 (Philox) or 3 (automatic)", s.Name(i), algorithm)
	}
}

// keyed takes a key, a counter and an algorithm, which are neighbouring inputs.
func keyed(a *op.Attrs) source {
	at := inputAt(a, "key")
	check := func(s *op.Shapes) {
		checkLength(s, at, 1)
		checkAlgorithm(s, at+2)
		if counter := s.Ranked(at+1, 1); s.Running() && counter[0] < 2 {
			status.Refusef("counter must have at least 2 elements, got shape %v", counter)
		}
	}
	return source{check, func(c *op.Call, _ uint64) philox {
		counter := op.In[uint64](c, at+1)
		return philox{op.In[uint64](c, at)[0], counter[0], counter[1]}
	}}
}

// stateSize is the number of int64s in a generator's variable: the counter's halves, then the key.
const stateSize = 3

// inVariable is the source of tf.random.Generator. Its inputs start with the variable and the algorithm.
func inVariable(a *op.Attrs) source {
	hasAlgorithm := a.Op() != "StatefulStandardNormal"
	check := func(s *op.Shapes) {
		if hasAlgorithm {
			checkAlgorithm(s, 1)
		}
	}
	return source{check, func(c *op.Call, blocks uint64) (g philox) {
		status.Must(resource.Get[*resource.Variable](c.Handle(0))).Update(func(value *tensor.Tensor) {
			if value.DType() != tensor.Int64 || value.Rank() != 1 || value.Count() < stateSize {
				status.Refusef("a generator's state must be a vector of at least %d int64s, got %v", stateSize, value)
			}
			state := tensor.Data[uint64](value)
			g = philox{state[2], state[0], state[1]}
			after := g.skip(blocks)
			state[0], state[1] = after.low, after.high
		})
		return g
	}}
}
