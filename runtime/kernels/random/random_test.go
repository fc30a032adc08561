package random

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	_ "libtfgo/runtime/kernels/variable"
	. "libtfgo/runtime/op/optest"
	"libtfgo/runtime/state/resource"
)

var (
	seed  = Ints(1, 2)
	seeds = Attrs{"seed": 1, "seed2": 2}
)

// The vector is from the authors' Random123.
func TestPhilox(t *testing.T) {
	if got, want := new(philox).next(), (block{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}); got != want {
		t.Errorf("got %x, want %x", got, want)
	}
}

func TestSeedsGiveTensorFlowsNumbers(t *testing.T) {
	floats := Attrs{"seed": 1, "seed2": 2, "dtype": tensor.Float32}
	Check(t, []Case{
		{Op: "RandomUniform", Attrs: floats, In: []any{Ints(3)},
			Want: List{Floats(0.40639675, 0.8575996, 0.05539584)}},
		{Op: "RandomStandardNormal", Attrs: floats, In: []any{Ints(5)},
			Want: List{Floats(-1.0467793, 0.8397046, 1.2358364, 2.0637853, 0.3037427)}},
		{Op: "TruncatedNormal", Attrs: floats, In: []any{Ints(5)},
			Want: List{Floats(-1.0467793, 0.8397046, 1.2358364, 0.3037427, 0.38869092)}},
		{Op: "RandomUniformInt", Attrs: seeds, In: []any{Ints(5), Int(-9), Int(99)},
			Want: List{Ints(62, 98, -3, 80, 62)}},
		{Op: "RandomShuffle", Attrs: seeds, In: []any{Ints(0, 1, 2, 3, 4)},
			Want: List{Ints(4, 0, 2, 1, 3)}},
		{Op: "Multinomial", Attrs: seeds, In: []any{Shaped(Floats(0.0, 1.0, 0.5), 1, 3), Int(6)},
			Want: List{Shaped(tensor.Vector[int64](1, 1, 1, 1, 2, 2), 1, 6)}},
		{Op: "RandomPoissonV2", Attrs: seeds, In: []any{Ints(2), Floats(3.0, 30.0)},
			Want: List{Shaped(tensor.Vector[int64](2, 25, 2, 26), 2, 2)}},
		{Op: "StatelessRandomNormal", In: []any{Ints(3), Ints(1, 2)},
			Want: List{Floats(0.5441101, 0.20738031, 0.07356432)}},
		{Op: "StatelessRandomGetKeyCounter", In: []any{Ints(1, 2)},
			Want: List{tensor.Vector[uint64](10413732777507651514), tensor.Vector[uint64](0, 17830669156045600267)}},
		{Op: "LogUniformCandidateSampler", Attrs: Attrs{"seed": 1, "seed2": 2, "num_true": 1, "num_sampled": 3,
			"unique": true, "range_max": 50}, In: []any{Shaped(tensor.Vector[int64](4), 1, 1)},
			Want: List{tensor.Vector[int64](1, 4, 2), nil, nil}},
		{Op: "SampleDistortedBoundingBox", Attrs: seeds,
			In:   []any{Ints(40, 50, 3), Shaped(Floats(0.0, 0.0, 0.5, 0.5), 1, 1, 4)},
			Want: List{Ints(6, 1, 0), Ints(16, 16, -1), Shaped(Floats(0.15, 0.02, 0.55, 0.34), 1, 1, 4)}},
	})
}

func TestBadInput(t *testing.T) {
	key, counter := tensor.Vector[uint64](1), tensor.Vector[uint64](2, 3)
	one := tensor.Scalar[float32](1)
	Check(t, []Case{
		{Op: "StatelessRandomUniform", In: []any{Ints(2), Ints(1)}, Code: status.InvalidArgument, Says: "shape [2]"},
		{Op: "StatelessRandomUniform", In: []any{Ints(-2), seed}, Code: status.InvalidArgument, Says: "negative"},
		{Op: "StatelessRandomUniformV2", In: []any{Ints(2), key, counter, Int(2)},
			Code: status.InvalidArgument, Says: "ThreeFry"},
		{Op: "RandomUniformInt", In: []any{Ints(2), Int(3), Int(3)}, Code: status.InvalidArgument, Says: "3 and 3"},
		{Op: "StatelessRandomBinomial", In: []any{Ints(2), seed, Floats(1, 2, 3), one},
			Code: status.InvalidArgument, Says: "[3]"},
		{Op: "StatelessParameterizedTruncatedNormal", In: []any{Ints(2), seed, one, one, one, one},
			Code: status.InvalidArgument, Says: "from 1 to 1"},
		{Op: "UniformCandidateSampler", Attrs: Attrs{"num_true": 1, "num_sampled": 3, "unique": true, "range_max": 2},
			In: []any{tensor.Of[int64](tensor.Shape{1, 1}, 0)}, Code: status.InvalidArgument, Says: "3 distinct"},
	})
}

func TestMoments(t *testing.T) {
	const count = 20000
	s, shape, number := NewScript(t), Ints(count), tensor.Scalar[float64]
	bounded := func(low, high float64) []any { return []any{number(0), number(1), number(low), number(high)} }
	for _, c := range []struct {
		op              string
		attrs           Attrs
		parameters      []any
		mean, deviation float64
	}{
		{"StatelessRandomUniform", Attrs{"dtype": tensor.Float16}, nil, 0.5, 0.2887},
		{"StatelessRandomNormal", Attrs{"dtype": tensor.Float64}, nil, 0, 1},
		{"StatelessTruncatedNormal", nil, nil, 0, 0.8796},
		{"StatelessRandomGammaV2", nil, []any{number(0.25)}, 0.25, 0.5},
		{"StatelessRandomPoisson", Attrs{"dtype": tensor.Int32}, []any{number(4)}, 4, 2},
		{"StatelessRandomPoisson", Attrs{"dtype": tensor.Int32}, []any{number(400)}, 400, 20},
		{"StatelessRandomBinomial", nil, []any{number(10000), number(0.1)}, 1000, 30},
		{"StatelessParameterizedTruncatedNormal", nil, bounded(-1, 1), 0, 0.5396},
		{"StatelessParameterizedTruncatedNormal", nil, bounded(0, math.Inf(1)), 0.7979, 0.6028},
		{"StatelessParameterizedTruncatedNormal", nil, bounded(-50, -10), -10.0981, 0.0972},
	} {
		samples := s.Do(c.op, c.attrs, append([]any{shape, seed}, c.parameters...)...)
		checkMoments(t, c.op, samples, c.mean, c.deviation)
	}
	samples := s.Do("ParameterizedTruncatedNormal", seeds, Ints(1, count), Floats(5), Floats(2), Floats(3), Floats(7))
	checkMoments(t, "ParameterizedTruncatedNormal", samples, 5, 2*0.5396)
	samples = s.Do("StatefulRandomBinomial", nil, newState(s), philoxID, shape, number(100), number(0.25))
	checkMoments(t, "StatefulRandomBinomial", samples, 25, math.Sqrt(100*0.25*0.75))
}

func checkMoments(t *testing.T, name string, samples *tensor.Tensor, wantMean, wantDeviation float64) {
	t.Helper()
	mean, deviation := stat.MeanStdDev(tensor.Data[float64](As(tensor.Float64, samples)), nil)
	meanFits := math.Abs(mean-wantMean) <= 4*wantDeviation/math.Sqrt(float64(samples.Count()))
	t.Logf("%s has mean %v and deviation %v, want %v and %v", name, mean, deviation, wantMean, wantDeviation)
	Shows(t, meanFits && math.Abs(deviation/wantDeviation-1) <= 0.06, true, name)
}

var philoxID = tensor.Scalar[int64](1)

// newState returns a generator's variable, with the counter 5, 6 and the key 7.
func newState(s *Script) *tensor.Tensor {
	attrs := Attrs{"dtype": tensor.Int64, "shape": tensor.Partial{}, "shared_name": resource.AnonymousName}
	state := s.Do("VarHandleOp", attrs)
	s.Do("AssignVariableOp", nil, state, tensor.Vector[int64](5, 6, 7))
	return state
}

// The numbers and counters are those of TensorFlow 2.19.1, which runs StatefulStandardNormal only as its V2.
func TestGeneratorsGiveTensorFlowsNumbers(t *testing.T) {
	s, shape, long := NewScript(t), Ints(3), tensor.Scalar[int64]
	normals := Floats(-1.2876658, 1.199022, 0.86798567)
	bits := tensor.Vector[uint64](3778315770679474632, 16006226723579863624, 16216318533108757183)
	for _, c := range []struct {
		op      string
		in      []any
		want    *tensor.Tensor
		counter int64
	}{
		{"StatefulStandardNormal", []any{shape}, normals, 773},
		{"StatefulStandardNormalV2", []any{philoxID, shape}, normals, 773},
		{"StatefulTruncatedNormal", []any{philoxID, shape}, normals, 773},
		{"StatefulUniformFullInt", []any{philoxID, shape}, bits, 773},
		{"StatefulUniformInt", []any{philoxID, shape, long(-9), long(99)}, tensor.Vector[int64](51, 31, 70), 773},
		{"RngSkip", []any{philoxID, long(2)}, nil, 517},
	} {
		state := newState(s)
		got := s.Do(c.op, nil, append([]any{state}, c.in...)...)
		if c.want != nil {
			Equal(t, got, c.want, 1e-6)
		}
		Equal(t, Held(state), tensor.Vector(c.counter, 6, 7), 0)
	}
}

func TestThreadsDoNotChangeTheNumbers(t *testing.T) {
	shared, alone := NewScript(t), NewScript(t)
	alone.Env.Team.Limit = 1
	for _, name := range []string{"StatelessRandomNormal", "StatelessTruncatedNormal"} {
		alone.Gives(shared.Do(name, nil, Ints(50001), seed), name, nil, Ints(50001), seed)
	}
}

func TestGeneratorVariableMovesOn(t *testing.T) {
	s := NewScript(t)
	state := s.Do("VarHandleOp", Attrs{"dtype": tensor.Int64, "shape": tensor.Partial{}, "shared_name": "state"})
	s.Do("AssignVariableOp", nil, state, tensor.Vector[int64](-1, 5, 7))
	s.Gives(tensor.Vector[int64](-1, 5, 7), "RngReadAndSkip", nil, state, Int(1), tensor.Scalar[uint64](2))
	want := s.Do("StatelessRandomUniformV2", nil, Ints(3), tensor.Vector[uint64](7), tensor.Vector[uint64](511, 6), Int(1))
	s.Gives(want, "StatefulUniform", nil, state, tensor.Scalar[int64](1), tensor.Vector[int64](3))
	s.Gives(tensor.Vector[int64](511+3*256, 6, 7), "ReadVariableOp", Attrs{"dtype": tensor.Int64}, state)
}

func TestUnseededOpsDiffer(t *testing.T) {
	s := NewScript(t)
	for name, dtype := range map[string]tensor.DType{
		"RandomUniform": tensor.Float32, "NonDeterministicInts": tensor.Int64,
	} {
		draw := func() []byte { return s.Do(name, Attrs{"dtype": dtype}, Ints(8)).Bytes() }
		first := draw()
		repeats := slices.Equal(first, draw())
		Shows(t, repeats, false, name)
	}
}

// The counters are those of TensorFlow 2.19.1.
func TestBinomialMovesTheGeneratorAsTensorFlowDoes(t *testing.T) {
	s := NewScript(t)
	for _, c := range []struct {
		shape, counts, chances *tensor.Tensor
		counter                int64
	}{
		{Ints(3), Iota(), Iota(), 76805},
		{Ints(), Iota(), Iota(), 51205},
		{Ints(0), Iota(), Iota(), 38405},
		{Ints(3, 0), Iota(0), Iota(), 5},
		{Ints(4, 2), Iota(2), Iota(), 179205},
		{Ints(7, 2, 3), Iota(2, 1), Floats(0.25, 0.5, 0.75), 768005},
	} {
		state := newState(s)
		s.Do("StatefulRandomBinomial", nil, state, philoxID, c.shape, c.counts, c.chances)
		Equal(t, Held(state), tensor.Vector(c.counter, 6, 7), 0)
	}
}
