package grad

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	_ "libtfgo/runtime/kernels/all"
	"libtfgo/runtime/run/session"
)

// bench is a graph whose inputs are fed, so that its gradients can be compared with finite differences.
type bench struct {
	*builder
	t      *testing.T
	random *rand.Rand
	dtype  tensor.DType
	// shaped says whether the graph knows the shapes of the inputs.
	shaped bool
	xs     []value
	fed    []sample
}

type sample struct {
	shape    tensor.Shape
	elements []float64
}

func newBench(t *testing.T, dtype tensor.DType, shaped bool) *bench {
	g := graph.New()
	t.Cleanup(func() { g.Release() })
	b := &builder{graph: g, root: "forward", scope: "forward", counts: map[string]int{}}
	return &bench{builder: b, t: t, random: rand.New(rand.NewPCG(1, 2)), dtype: dtype, shaped: shaped}
}

// given adds an input with these elements.
func (b *bench) given(shape tensor.Shape, elements ...float64) value {
	x := b.op("Placeholder", attrs{"dtype": b.dtype, "shape": tensor.Partial{Dims: shape, Ranked: b.shaped}})
	b.xs, b.fed = append(b.xs, x), append(b.fed, sample{shape, elements})
	return x
}

// between adds an input whose elements are spread evenly over a range, in random order, so that no two nearly tie.
func (b *bench) between(low, high float64, shape ...int) value {
	count, shift := tensor.Shape(shape).Count(), 0.2+0.2*b.random.Float64()
	elements := make([]float64, count)
	for i, place := range b.random.Perm(count) {
		elements[i] = low + (high-low)*(float64(place)+shift)/float64(count)
	}
	return b.given(shape, elements...)
}

func (b *bench) x(shape ...int) value { return b.between(-2, 2, shape...) }

func (b *bench) complex(re, im value) value {
	return b.op("Complex", re, im, attrs{"Tout": tensor.Complex128})
}

func (b *bench) ints(shape tensor.Shape, elements ...int32) value {
	return b.constant(tensor.Of(shape, elements...))
}

func (b *bench) longs(shape tensor.Shape, elements ...int64) value {
	return b.constant(tensor.Of(shape, elements...))
}

func (b *bench) session() *session.Session {
	s := status.Must(session.New(b.graph, session.Options{}))
	b.t.Cleanup(s.Close)
	return s
}

func (b *bench) fetch(s *session.Session, fetches ...value) (samples []sample) {
	b.t.Helper()
	run := session.Run{Request: graph.Request{Feeds: b.xs, Fetches: fetches}}
	for _, fed := range b.fed {
		if b.dtype == tensor.Float64 {
			run.Values = append(run.Values, tensor.Of(fed.shape, fed.elements...))
		} else {
			run.Values = append(run.Values, tensor.Of(fed.shape, converted[float32](fed.elements)...))
		}
	}
	defer tensor.ReleaseAll(run.Values)
	results, _, err := s.Run(run)
	if err != nil {
		b.t.Fatal(err)
	}
	defer tensor.ReleaseAll(results)
	for _, result := range results {
		got := sample{shape: slices.Clone(result.Shape())}
		if result.DType() == tensor.Float64 {
			got.elements = slices.Clone(tensor.Data[float64](result))
		} else {
			got.elements = converted[float64](tensor.Data[float32](result))
		}
		samples = append(samples, got)
	}
	return samples
}

func converted[To, From tensor.Float](from []From) (to []To) {
	for _, x := range from {
		to = append(to, To(x))
	}
	return to
}

func (b *bench) gradients(ys, xs, seeds []value) []value {
	b.t.Helper()
	gradients, err := Add(b.graph, b.graph.UniqueScope("gradients"), ys, xs, seeds)
	if err != nil {
		b.t.Fatal(err)
	}
	return gradients
}

// check compares the gradient of a randomly weighted sum of the outputs with central differences, element by element.
func (b *bench) check(outputs ...value) {
	b.t.Helper()
	var ys, seeds []value
	for _, y := range outputs {
		if isComplex(y) {
			part := attrs{"Tout": tensor.Float64}
			ys = append(ys, b.op("Real", y, part), b.op("Imag", y, part))
		} else {
			ys = append(ys, y)
		}
	}
	s := b.session()
	weights := b.fetch(s, ys...)
	for i, weight := range weights {
		for j := range weight.elements {
			weight.elements[j] = b.random.NormFloat64()
		}
		seeds = append(seeds, b.cast(b.constant(tensor.Of(weight.shape, weight.elements...)), typeOf(ys[i])))
	}
	loss := func() (sum float64) {
		for i, y := range b.fetch(s, ys...) {
			for j, element := range y.elements {
				sum += element * weights[i].elements[j]
			}
		}
		return sum
	}
	step, tolerance := 1e-6, 1e-6
	if b.dtype == tensor.Float32 {
		step, tolerance = 2e-3, 5e-3
	}
	for i, gradient := range b.gradients(ys, b.xs, seeds) {
		if gradient == none {
			b.t.Fatalf("input %d has no gradient", i)
		}
		got, x := b.fetch(s, gradient)[0], b.fed[i]
		if !got.shape.Equal(x.shape) || typeOf(gradient) != b.dtype {
			b.t.Fatalf("the gradient of input %d is %v%v, want %v%v", i, typeOf(gradient), got.shape, b.dtype, x.shape)
		}
		for j, middle := range x.elements {
			x.elements[j] = middle + step
			above := loss()
			x.elements[j] = middle - step
			want := (above - loss()) / (2 * step)
			x.elements[j] = middle
			if !(math.Abs(got.elements[j]-want) <= tolerance*max(1, math.Abs(want))) {
				b.t.Fatalf("input %d, element %d: the gradient is %v, but finite differences give %v", i, j, got.elements[j], want)
			}
		}
	}
}

// expect checks the gradient of the sum of y by x.
func (b *bench) expect(y, x value, want ...float64) {
	b.t.Helper()
	b.expectIn(b.session(), y, x, want...)
}
