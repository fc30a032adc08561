package elementwise

import (
	"math"
	"testing"

	"libtfgo/internal/race"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	. "libtfgo/runtime/op/optest"
)

var (
	inf = float32(math.Inf(1))
	nan = float32(math.NaN())
)

func bools(values ...bool) *tensor.Tensor { return tensor.Vector(values...) }

func TestArithmetic(t *testing.T) {
	Check(t, []Case{
		{Op: "AddV2", In: []any{Iota(2, 1), Floats(10, 20, 30)}, Want: List{Shaped(Floats(10, 20, 30, 11, 21, 31), 2, 3)}},
		{Op: "AddV2", In: []any{Iota(0, 1), Iota(3)}, Want: List{Iota(0, 3)}},
		{Op: "AddV2", In: []any{Iota(2), Iota(3)}, Code: status.InvalidArgument, Says: "[2] and [3]"},
		{Op: "Add", In: []any{tensor.Vector("a", "b"), tensor.Scalar("é")}, Want: List{tensor.Vector("aé", "bé")}},
		{Op: "FloorDiv", In: []any{Ints(7, -7, math.MinInt32), Ints(2, 2, -1)}, Want: List{Ints(3, -4, math.MinInt32)}},
		{Op: "TruncateDiv", In: []any{Floats(7, -7), Floats(2)}, Want: List{Floats(3, -3)}},
		{Op: "FloorMod", In: []any{Floats(7, -7), Floats(-2, 2)}, Want: List{Floats(-1, 1)}},
		{Op: "Mod", In: []any{Ints(1), Ints(0)}, Code: status.InvalidArgument, Says: "division by zero"},
		{Op: "Pow", In: []any{Floats(-2, -2, 0, 4), Floats(3, 0.5, 0, -0.5)}, Want: List{Floats(-8, nan, 1, 0.5)}},
		{Op: "Pow", In: []any{Ints(2), Ints(-1)}, Code: status.InvalidArgument, Says: "negative power"},
		{Op: "Maximum", In: []any{Floats(1, nan, 3), Floats(2, 0, nan)}, Want: List{Floats(2, nan, nan)}},
		{Op: "LeftShift", In: []any{Ints(1), Ints(-1, 3, 99)}, Want: List{Ints(1, 8, math.MinInt32)}},
		{Op: "DivNoNan", In: []any{Floats(1, nan, 1), Floats(0, 0, 4)}, Want: List{Floats(0, 0, 0.25)}},
		{Op: "MulNoNan", In: []any{Floats(inf, 0), Floats(0, inf)}, Want: List{Floats(0, nan)}},
		{Op: "Xlogy", In: []any{Floats(0, 2), Floats(0, math.E)}, Want: List{Floats(0, 2)}, Tolerance: 1e-6},
		{Op: "Xlog1py", In: []any{Floats(0, 2), Floats(-1)}, Want: List{Floats(0, -inf)}},
		{Op: "Round", In: []any{Floats(0.5, 1.5, -2.5)}, Want: List{Floats(0, 2, -2)}},
		{Op: "Round", In: []any{Ints(3, -4)}, Want: List{Ints(3, -4)}},
		{
			Op: "LeakyRelu", Attrs: Attrs{"alpha": 0.5}, In: []any{As(tensor.Float16, Floats(-3, 3))},
			Want: List{As(tensor.Float16, Floats(-1.5, 3))},
		},
		{Op: "ComplexAbs", In: []any{tensor.Vector[complex64](3 + 4i)}, Want: List{Floats(5)}},
		{Op: "Complex", In: []any{Floats(1, 2), Floats(3)}, Want: List{tensor.Vector[complex64](1+3i, 2+3i)}},
		{Op: "Real", In: []any{tensor.Vector(1 + 2i)}, Code: status.NotFound, Says: "set Tout to double"},
	})
}

func TestComparisonsAndChoices(t *testing.T) {
	lenient := Attrs{"incompatible_shape_error": false}
	Check(t, []Case{
		{Op: "GreaterEqual", In: []any{Floats(1, 2, nan), Floats(2)}, Want: List{bools(false, true, false)}},
		{Op: "Equal", Attrs: lenient, In: []any{Iota(2), Iota(3)}, Want: List{tensor.Scalar(false)}},
		{Op: "NotEqual", Attrs: lenient, In: []any{Iota(2), Iota(3)}, Want: List{tensor.Scalar(true)}},
		{Op: "Equal", Attrs: lenient, In: []any{Iota(2), Floats(1)}, Want: List{bools(false, true)}},
		{
			Op: "ApproximateEqual", Attrs: Attrs{"tolerance": 0.5},
			In: []any{Floats(1, 1), Floats(1.5, 1.6)}, Want: List{bools(true, false)},
		},
		{Op: "LogicalAnd", In: []any{bools(true, false), bools(true)}, Want: List{bools(true, false)}},
		{
			Op: "Select", In: []any{bools(true, false), Iota(2, 2), Shaped(Floats(5, 6, 7, 8), 2, 2)},
			Want: List{Shaped(Floats(0, 1, 7, 8), 2, 2)},
		},
		{Op: "Select", In: []any{tensor.Scalar(false), Ints(1), Ints(2)}, Want: List{Ints(2)}},
		{Op: "Select", In: []any{bools(true), Iota(2), Iota(2)}, Code: status.InvalidArgument, Says: "each row"},
		{Op: "SelectV2", In: []any{bools(true), Floats(1, 2), Floats(3)}, Want: List{Floats(1, 2)}},
		{Op: "SelectV2", In: []any{bools(false), Floats(1, 2), Floats(3)}, Want: List{Floats(3, 3)}},
		{Op: "SelectV2", In: []any{bools(false, false), Floats(1), Floats(3, 4)}, Want: List{Floats(3, 4)}},
		{
			Op: "SelectV2", In: []any{bools(true, false), tensor.Scalar("a"), tensor.Scalar("b")},
			Want: List{tensor.Vector("a", "b")},
		},
		{
			Op: "ClipByValue", In: []any{Floats(-5, 0.5, 5, nan), tensor.Scalar[float32](0), Floats(1, 1, 2, 1)},
			Want: List{Floats(0, 0.5, 2, nan)},
		},
		{Op: "ClipByValue", In: []any{Iota(2), Iota(1), Iota(2)}, Code: status.InvalidArgument, Says: "clip_value_min"},
	})
}

func TestCast(t *testing.T) {
	const justBelowTwo = 1.999
	Check(t, []Case{
		{Op: "Cast", Attrs: Attrs{"DstT": tensor.Int32}, In: []any{Floats(-1.9, 2.9)}, Want: List{Ints(-1, 2)}},
		{Op: "Cast", Attrs: Attrs{"DstT": tensor.Bool}, In: []any{Floats(0, 0.1, nan)}, Want: List{bools(false, true, true)}},
		{
			Op: "Cast", Attrs: Attrs{"DstT": tensor.BFloat16},
			In: []any{Floats(justBelowTwo)}, Want: List{As(tensor.BFloat16, Floats(2))},
		},
		{
			Op: "Cast", Attrs: Attrs{"DstT": tensor.BFloat16, "Truncate": true},
			In: []any{Floats(justBelowTwo, nan)}, Want: List{As(tensor.BFloat16, Floats(2-0x1p-7, nan))},
		},
		{Op: "Cast", Attrs: Attrs{"DstT": tensor.String}, In: []any{tensor.Vector("a")}, Want: List{tensor.Vector("a")}},
		{
			Op: "Cast", Attrs: Attrs{"DstT": tensor.Float32}, In: []any{tensor.Vector("1")},
			Code: status.Unimplemented, Says: "string to float",
		},
	})
}

func TestGradientsMatchDifferences(t *testing.T) {
	const step = 1e-6
	s, points := NewScript(t), []float64{0.3, 1.7, 7, -0.4, -2}
	for name, takes := range map[string]string{
		"Tanh": "y dy", "Sigmoid": "y dy", "Sqrt": "y dy", "Rsqrt": "y dy", "Reciprocal": "y dy", "Inv": "y dy",
		"Relu": "dy x", "Relu6": "dy x", "LeakyRelu": "dy x",
		"Softplus": "dy x", "Softsign": "dy x", "Elu": "dy y", "Selu": "dy y",
	} {
		x, dy := tensor.Vector(points...), tensor.Vector(2.0, 2, 2, 2, 2)
		at := func(shift float64) *tensor.Tensor {
			return s.Do(name, nil, s.Do("AddV2", nil, x, tensor.Scalar(shift)))
		}
		want := s.Do("RealDiv", nil, s.Do("Sub", nil, at(step), at(-step)), tensor.Scalar(step))
		inputs := map[string][]any{"y dy": {at(0), dy}, "dy x": {dy, x}, "dy y": {dy, at(0)}}[takes]
		t.Run(name, func(t *testing.T) { Equal(t, s.Do(name+"Grad", nil, inputs...), want, 1e-6) })
	}
}

func TestGradientsAtTheirEdges(t *testing.T) {
	y, dy := tensor.Vector(1+2i), tensor.Vector(1+0i)
	Check(t, []Case{
		{Op: "SqrtGrad", In: []any{Floats(0, nan), Floats(0, 0)}, Want: List{Floats(0, 0)}},
		{Op: "RsqrtGrad", In: []any{Floats(inf), Floats(0)}, Want: List{Floats(0)}},
		{Op: "ReciprocalGrad", In: []any{y, dy}, Want: List{tensor.Vector(3 + 4i)}},
		{Op: "TanhGrad", In: []any{y, dy}, Want: List{tensor.Vector(4 - 4i)}},
		{Op: "Relu6Grad", In: []any{Ints(5, 5, 5), Ints(0, 3, 6)}, Want: List{Ints(0, 5, 0)}},
		{Op: "ReluGrad", In: []any{Iota(2), Iota(1)}, Code: status.InvalidArgument, Says: "same shape"},
		{Op: "TanhGrad", In: []any{Iota(2), Iota(1)}, Code: status.InvalidArgument, Says: "same number"},
	})
}

// TestEveryDeclaredDTypeRuns finds a set of dtypes that promises more than there are loops for.
func TestEveryDeclaredDTypeRuns(t *testing.T) {
	s := NewScript(t)
	for _, name := range op.Registered() {
		signature := op.Lookup(name)
		for dtype := range (op.Definition(name).Types["T"] & numbers).Members() {
			var inputs []any
			for range signature.InputArg {
				inputs = append(inputs, As(dtype, Floats(1, 2)))
			}
			if _, err := Try(t, s.Env, name, nil, inputs...); err != nil && status.CodeOf(err) != status.InvalidArgument {
				t.Errorf("%s of %v: %v", name, dtype, err)
			}
		}
	}
}

func TestSmallSumsDoNotAllocate(t *testing.T) {
	race.Skip(t)
	signature := op.Lookup("AddV2")
	values := status.Must(signature.Complete(op.Values{"T": op.Value(tensor.Float32)}))
	instance, env := status.Must(op.Instantiate(signature, values, "")), NewEnv()
	var call op.Call
	inputs, results := make(List, 2), make(List, 1)
	for _, pair := range []List{{Iota(4), Iota(4)}, {Iota(8, 50), Iota(50)}} {
		if count := testing.AllocsPerRun(100, func() {
			inputs[0], inputs[1] = pair[0].Retain(), pair[1].Retain()
			status.Check(call.Run(instance, env, inputs, results))
			tensor.ReleaseAll(results)
		}); count > 0 {
			t.Errorf("adding %v makes %v allocations", pair, count)
		}
	}
}
