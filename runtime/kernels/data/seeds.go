package data

import (
	"math/rand/v2"
	"sync"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/kernels/random"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

func init() {
	op.Register(
		op.Def{Name: "AnonymousSeedGenerator", New: op.Fixed(op.ShapesScalar, runSeedGenerator)},
		op.Def{Name: "DummySeedGenerator", New: op.Fixed(op.ShapesScalar, runEmptyHandle)},
		op.Def{Name: "DeleteSeedGenerator", New: op.Fixed(op.ShapesScalar, runDelete)},
	)
}

// seeds gives each pass over a dataset its stream of random words.
type seeds struct {
	first, second int
	mutex         sync.Mutex
	// draw gives the seeds of each pass. It is nil if all passes have first and second.
	draw func() uint32
}

// newSeeds takes two zeros to mean seeds of its own choice.
func newSeeds(first, second int, vary bool) *seeds {
	if first == 0 && second == 0 {
		first, second = rand.Int(), rand.Int()
	}
	s := &seeds{first: first, second: second}
	if vary {
		s.draw = random.Words(first, second)
	}
	return s
}

// Kind implements resource.Resource.
func (*seeds) Kind() string { return "seed generator" }

// Close implements resource.Resource.
func (*seeds) Close() {}

func (s *seeds) nextStream() func() uint32 {
	if s.draw == nil {
		return random.Words(s.first, s.second)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return random.Words(int(s.draw()), int(s.draw()))
}

// seeds returns the generator that the op is given or, if there is none, one from its inputs seed and seed2.
func (b *builder) seeds(vary bool) *seeds {
	if b.has("seed_generator") {
		given, err := resource.Get[*seeds](b.call.Handle(b.ranges["seed_generator"][0]))
		if status.CodeOf(err) != status.NotFound || !b.has("seed") {
			return status.Must(given, err)
		}
	}
	return newSeeds(b.int("seed"), b.int("seed2"), vary)
}

func runSeedGenerator(c *op.Call) {
	first, second := op.Scalar[int](&c.Shapes, 0), op.Scalar[int](&c.Shapes, 1)
	vary := op.Scalar[bool](&c.Shapes, 2)
	status.Must(resource.GetOrCreate(publishAnonymous(c), func() *seeds { return newSeeds(first, second, vary) }))
}
