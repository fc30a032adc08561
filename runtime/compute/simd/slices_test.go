package simd

import (
	"flag"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
)

var floatStep = flag.Uint64("float-step", 65521, "test every so-manyth float32; 1 tests them all")

// ulpBounds are the errors that FloatRoutines states.
var ulpBounds = map[string]float64{
	"Exp": 1.1, "Log": 1.1, "Rsqrt": 1.6, "Log1p": 1.6, "Sin": 1.6, "Cos": 1.6, "Elu": 1.6,
	"Expm1": 2.5, "Softplus": 2.5, "Selu": 2.5, "Tanh": 7,
	"Sinh": 3, "Cosh": 3, "Tan": 4, "Asin": 4, "Acos": 4, "Atan": 4, "Asinh": 4, "Acosh": 4, "Atanh": 4,
	"Sigmoid": 3, "Erf": 7, "Erfc": 7,
}

var edgeValues = []float64{0, math.Copysign(0, -1), 1, -1, 0.5, 2.5, 6, math.Inf(1), math.Inf(-1),
	math.NaN(), 1e-45, -1e-40,
	5e-324, 1e-310, 88.7, 88.8, -87.4, -103.9, -104.1, 709.7, 709.8, -745, -746, math.MaxFloat32, -math.MaxFloat32}

func routineNamed[T tensor.Float](routines *FloatRoutines[T], name string) func(dst, x []T) {
	return reflect.ValueOf(*routines).FieldByName(name).Interface().(func(dst, x []T))
}

// ulpsApart measures in the last place of T. A zero must have the right sign.
func ulpsApart[T tensor.Float](got T, want float64) float64 {
	rounded, gotNaN, wantNaN := T(want), math.IsNaN(float64(got)), math.IsNaN(want)
	switch {
	case gotNaN && wantNaN, got == rounded && math.IsInf(float64(got), 0):
		return 0
	case gotNaN, wantNaN, want == 0 && got == 0 && math.Signbit(want) != math.Signbit(float64(got)):
		return math.Inf(1)
	}
	digits, least := 53, -1074
	if tensor.DTypeOf[T]() == tensor.Float32 {
		digits, least = 24, -149
	}
	return math.Abs(float64(got)-want) / math.Ldexp(1, max(math.Ilogb(want)+1-digits, least))
}

func checkAccuracy[T tensor.Float](t *testing.T, x []T, slack float64) {
	exact := plainFloats[float64]()
	wide, want, got := make([]float64, len(x)), make([]float64, len(x)), make([]T, len(x))
	PlainConvert(wide, x)
	for name, bound := range ulpBounds {
		routineNamed(&exact, name)(want, wide)
		ForEachLevel(func(level Level) {
			routineNamed(Floats[T](), name)(got, x)
			worst, at := 0.0, 0
			for i := range x {
				if apart := ulpsApart(got[i], want[i]); !(apart <= worst) {
					worst, at = apart, i
				}
			}
			if !(worst <= bound+slack) {
				t.Errorf("%s at level %v: %T %v gives %v, %.2f ULP from %v", name, level, x[at], x[at], got[at], worst, want[at])
			}
		})
	}
}

func usualValues[T tensor.Float]() []T {
	random, x := rand.New(rand.NewPCG(1, 1)), make([]T, len(edgeValues))
	PlainConvert(x, edgeValues)
	for i := range 20000 {
		x = append(x, T(math.Ldexp(random.NormFloat64(), i%16-6)))
	}
	return x
}

func TestFloat32FunctionsKeepTheirStatedError(t *testing.T) {
	x := usualValues[float32]()
	for bits := uint64(0); bits < 1<<32; bits += *floatStep {
		if x = append(x, math.Float32frombits(uint32(bits))); len(x) == 1<<22 {
			checkAccuracy(t, x, 0)
			x = x[:0]
		}
	}
	checkAccuracy(t, x, 0)
}

func TestFloat64FunctionsKeepTheirStatedError(t *testing.T) {
	const errorOfPackageMath = 2
	checkAccuracy(t, usualValues[float64](), errorOfPackageMath)
}

func TestGatesKeepTheirStatedError(t *testing.T) {
	x := usualValues[float32]()
	got, want := make([]float32, len(x)), make([]float32, len(x))
	var exact SliceRoutines
	exact.installPlain()
	for _, name := range []string{"Swish", "Gelu", "GeluTanh", "HardSwish"} {
		of := func(s *SliceRoutines) func(dst, x []float32) {
			return reflect.ValueOf(*s).FieldByName(name).Interface().(func(dst, x []float32))
		}
		of(&exact)(want, x)
		ForEachLevel(func(level Level) {
			of(Slices())(got, x)
			for i, g := range got {
				if w := want[i]; g != w && (g == g || w == w) && !(math.Abs(float64(g-w)) <= 4e-7*math.Abs(float64(x[i]))+1e-44) {
					t.Fatalf("%s at level %v: %v gives %v, want %v", name, level, x[i], g, w)
				}
			}
		})
	}
}

func TestFunctionsAreExactAtTheirLimits(t *testing.T) {
	inf := float32(math.Inf(1))
	ForEachLevel(func(level Level) {
		for name, want := range map[string][]float32{"Exp": {0, 1, inf}, "Tanh": {-1, 0, 1}, "Erf": {-1, 0, 1},
			"Erfc": {2, 1, 0}, "Sigmoid": {0, 0.5, 1}, "Expm1": {-1, 0, inf}} {
			got := []float32{-inf, 0, inf}
			routineNamed(Floats[float32](), name)(got, got)
			if !slices.Equal(got, want) {
				t.Errorf("%s at level %v: got %v, want %v", name, level, got, want)
			}
		}
	})
}

func TestRationalFunctionsNeverPassOne(t *testing.T) {
	var x []float32
	for bits := math.Float32bits(3); bits < math.Float32bits(10); bits += uint32(min(*floatStep, 61)) {
		x = append(x, math.Float32frombits(bits))
	}
	got := make([]float32, len(x))
	ForEachLevel(func(level Level) {
		for _, name := range []string{"Tanh", "Erf"} {
			routineNamed(Floats[float32](), name)(got, x)
			if slices.Max(got) != 1 {
				t.Errorf("%s at level %v reaches %v", name, level, slices.Max(got))
			}
		}
	})
}

// randomOperand returns a slice of the given type. With edges, floats are sometimes special.
func randomOperand(random *rand.Rand, kind reflect.Type, length int, edges bool) reflect.Value {
	operand := reflect.MakeSlice(kind, length, length)
	for i := range length {
		switch element := operand.Index(i); {
		case element.Kind() == reflect.Array:
			reflect.Copy(element, randomOperand(random, reflect.SliceOf(kind.Elem().Elem()), 2, edges))
		case element.CanComplex():
			parts := randomOperand(random, reflect.TypeFor[[]float64](), 2, edges)
			element.SetComplex(complex(parts.Index(0).Float(), parts.Index(1).Float()))
		case element.CanFloat() && edges && random.IntN(4) == 0:
			element.SetFloat(edgeValues[random.IntN(10)])
		case element.CanFloat():
			element.SetFloat(random.NormFloat64() * 3)
		case element.CanInt() && edges && random.IntN(2) == 0:
			element.SetInt(random.Int64N(3) - 1)
		case element.CanInt() && edges && random.IntN(3) == 0:
			element.SetInt(random.Int64N(70)) // It may be the count of a shift.
		case element.CanUint() && edges && random.IntN(2) == 0:
			element.SetUint(1 + random.Uint64N(70))
		case element.CanInt():
			element.SetInt(int64(random.Uint64()))
		case element.CanUint():
			element.SetUint(random.Uint64())
		default:
			element.SetBool(random.IntN(2) == 0)
		}
	}
	return operand
}

func nearlyEqual(got, want reflect.Value, tolerance float64) bool {
	if got.Kind() == reflect.Array {
		return nearlyEqual(got.Index(0), want.Index(0), tolerance) && nearlyEqual(got.Index(1), want.Index(1), tolerance)
	}
	if got.CanComplex() {
		g, w := got.Complex(), want.Complex()
		return cmplx.Abs(g-w) <= tolerance*cmplx.Abs(w) && !cmplx.IsInf(w) ||
			nearlyEqual(reflect.ValueOf([2]float64{real(g), imag(g)}), reflect.ValueOf([2]float64{real(w), imag(w)}), tolerance)
	}
	if !got.CanFloat() {
		return got.Equal(want)
	}
	g, w := got.Float(), want.Float()
	return g == w || g != g && w != w || !math.IsInf(w, 0) && math.Abs(g-w) <= tolerance*max(1, math.Abs(w))
}

// compareWithTwin calls both on the same operands, with guard values around the result.
func compareWithTwin(t *testing.T, name string, routine, twin reflect.Value, length int, random *rand.Rand) {
	const guard = 16
	kind := routine.Type()
	args := make([]reflect.Value, kind.NumIn())
	for i := range args {
		count := length
		if len(args) > 2 && i > 0 && random.IntN(3) == 0 {
			count = 1
		}
		args[i] = randomOperand(random, kind.In(i), count,
			length%2 == 0 && !slices.Contains([]string{"Share", "ExpSum", "ToInt32", "ToUint8"}, name))
	}
	for i := 1; strings.HasSuffix(name, "Int52") && i < len(args); i++ {
		for k := range args[i].Len() {
			args[i].Index(k).SetInt(args[i].Index(k).Int()>>(13+random.IntN(50)) | 1)
		}
	}
	if name == "Product" { // Partial products must not overflow in any order.
		args[0] = args[0].Slice(0, min(length, 33))
	}
	var stored, returned [2]reflect.Value
	for side, function := range []reflect.Value{routine, twin} {
		stored[side] = randomOperand(rand.New(rand.NewPCG(0, 0)), kind.In(0), length+2*guard, false)
		if len(args) > 1 {
			args[0] = stored[side].Slice(guard, guard+length)
		}
		returned[side] = append(function.Call(args), reflect.ValueOf(0))[0]
		for i := 0; name == "WidePow" && i < length; i++ { // Only the range of float32 counts.
			args[0].Index(i).SetFloat(float64(float32(args[0].Index(i).Float())))
		}
	}
	tolerance := 0.0
	if ulpBounds[name] > 0 || slices.Contains([]string{
		"Sum", "SumSquares", "Product", "Share", "ExpSum", "Atan2", "WidePow", "Swish", "Gelu", "GeluTanh",
		"Quotient64",
	}, name) {
		tolerance = 2e-5
	}
	if _, isComplex := reflect.TypeFor[ComplexRoutines]().FieldByName(name); isComplex || name == "Pow64" ||
		name == "PointOfTurn" {
		tolerance = 2e-14
	}
	if _, isSpecial := reflect.TypeFor[SpecialRoutines]().FieldByName(name); isSpecial {
		tolerance = 1e-10 // The twins lose digits near a root.
	}
	if strings.HasPrefix(name, "Rough") {
		tolerance = 3e-9
	}
	if !nearlyEqual(returned[0], returned[1], tolerance) {
		t.Fatalf("%s of %d at level %v returns %v, want %v", name, length, Active(), returned[0], returned[1])
	}
	for i := range stored[0].Len() {
		if got, want := stored[0].Index(i), stored[1].Index(i); !nearlyEqual(got, want, tolerance) {
			t.Fatalf("%s of %d at level %v: element %d is %v, want %v", name, length, Active(), i-guard, got, want)
		}
	}
}

func compareAllWithTwins(t *testing.T, prefix string, routines, twins reflect.Value) {
	random := rand.New(rand.NewPCG(2, 2))
	for field, routine := range routines.Fields() {
		twin := twins.FieldByIndex(field.Index)
		if routine.Kind() == reflect.Struct {
			compareAllWithTwins(t, map[string]string{"Rough": "Rough"}[field.Name], routine, twin)
			continue
		}
		for _, length := range []int{
			0, 1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 32, 33, 48, 63, 64, 65, 100, 127, 128, 129, 300,
		} {
			compareWithTwin(t, prefix+field.Name, routine, twin, length, random)
		}
	}
}

func TestSliceRoutinesMatchTheirTwins(t *testing.T) {
	var twins SliceRoutines
	twins.installPlain()
	ForEachLevel(func(Level) { compareAllWithTwins(t, "", reflect.ValueOf(*Slices()), reflect.ValueOf(twins)) })
}

func TestPowersAndAnglesOfEveryPairOfEdges(t *testing.T) {
	var x, y []float32
	edges := append([]float64{2, -2, 3, -3, -0.5, -2.5, 1 << 24, -1 << 25, 1<<24 - 1}, edgeValues...)
	for _, a := range edges {
		for _, b := range edges {
			x, y = append(x, float32(a)), append(y, float32(b))
		}
	}
	wideX, wideY := make([]float64, len(x)), make([]float64, len(x))
	powers, angles := make([]float64, len(x)), make([]float32, len(x))
	exactPowers, wideAngles := make([]float64, len(x)), make([]float64, len(x))
	PlainConvert(wideX, x)
	PlainConvert(wideY, y)
	ForEachLevel(func(level Level) {
		Slices().WidePow(powers, wideX, wideY)
		Slices().Float32.Atan2(angles, y, x)
		Slices().Pow64(exactPowers, wideX, wideY)
		Slices().Float64.Atan2(wideAngles, wideY, wideX)
		for i := range x {
			want := math.Pow(wideX[i], wideY[i])
			errorOfPackageMath := 4 + 2*min(math.Abs(wideY[i])+math.Abs(math.Log(math.Abs(wideX[i]))), 1000)
			if !(ulpsApart(float32(powers[i]), want) <= 0.51) || ulpsApart(exactPowers[i], want) > errorOfPackageMath {
				t.Errorf("at level %v, %v to the %v is %v and %v, want %v", level, x[i], y[i], powers[i], exactPowers[i], want)
			}
			want = math.Atan2(wideY[i], wideX[i])
			if !(max(ulpsApart(angles[i], want), ulpsApart(wideAngles[i], want)) <= ulpBounds["Atan"]) {
				t.Errorf("at level %v, the angle of (%v, %v) is %v, want %v", level, x[i], y[i], angles[i], want)
			}
		}
	})
}

func TestPowersThatAreFloat64AreExact(t *testing.T) {
	var x, y, want []float64
	for base := 2.0; base < 3000; base++ {
		for n, power := 1.0, base; power < 1<<53; n, power = n+1, power*base {
			x, y, want = append(x, base, -base/8), append(y, n, n), append(want, power, power/math.Pow(-8, n))
		}
		x, y, want = append(x, base*base), append(y, 1.5), append(want, base*base*base)
	}
	got := make([]float64, len(x))
	ForEachLevel(func(level Level) {
		Slices().Pow64(got, x, y)
		for i := range got {
			if got[i] != want[i] && (level != Go || y[i] != 1.5) { // Package math rounds a root.
				t.Fatalf("at level %v, %v to the %v is %v, want %v", level, x[i], y[i], got[i], want[i])
			}
		}
	})
}

func TestIntegerDivisionOfEveryPairOfEdges(t *testing.T) {
	var x, y []uint32
	edges := []int32{1, -1, 2, -2, 3, 7, -7, 46341, math.MaxInt32, math.MaxInt32 - 1, math.MinInt32, math.MinInt32 + 1}
	for _, a := range append(edges, 0) {
		for _, b := range edges {
			x, y = append(x, uint32(a)), append(y, uint32(b))
		}
	}
	quotients, floors, rests := make([]uint32, len(x)), make([]uint32, len(x)), make([]uint32, len(x))
	ForEachLevel(func(level Level) {
		Slices().DivInt32(quotients, x, y)
		Slices().FloorDivInt32(floors, x, y)
		Slices().FloorModInt32(rests, x, y)
		for i := range x {
			a, b := int64(int32(x[i])), int64(int32(y[i]))
			rest := (a%b + b) % b
			if quotients[i] != uint32(a/b) || floors[i] != uint32((a-rest)/b) || rests[i] != uint32(rest) {
				t.Errorf("at level %v, %d over %d gives %#x, %#x and %#x", level, a, b, quotients[i], floors[i], rests[i])
			}
		}
	})
}

func TestHalvesRoundAsTheirElementsDo(t *testing.T) {
	var x []float32
	for high := range uint32(1 << 16) {
		for _, low := range []uint32{0, 0x1000, 0x1001, 0x3000, 0x8000, 0xffff} {
			x = append(x, math.Float32frombits(high<<16|low))
		}
	}
	halves, bfloats := make([]uint16, len(x)), make([]uint16, len(x))
	ForEachLevel(func(level Level) {
		Slices().ToHalf(halves, x)
		Slices().ToBFloat(bfloats, x)
		for i, v := range x {
			if halves[i] != uint16(tensor.ToF16(v)) || bfloats[i] != uint16(tensor.ToBF16(v)) {
				t.Fatalf("at level %v, %v rounds to the half %#x and the bfloat16 %#x", level, v, halves[i], bfloats[i])
			}
		}
	})
}

func BenchmarkSliceFunctions(b *testing.B) {
	x, dst := usualValues[float32]()[len(edgeValues):][:2048], make([]float32, 2048)
	for i := range x {
		x[i] = float32(math.Mod(float64(x[i]), 8))
	}
	for _, name := range []string{"Relu", "Rsqrt", "Exp", "Log", "Tanh", "Sigmoid", "Erf", "Erfc", "Sin"} {
		b.Run(name, func(b *testing.B) {
			routine := routineNamed(Floats[float32](), name)
			b.SetBytes(int64(4 * len(x)))
			for b.Loop() {
				routine(dst, x)
			}
		})
	}
}

// A rare value ends the short formula for the rest of a slice, so its place decides which formula the others meet.
func checkSameAfterRareValue[T tensor.Float](t *testing.T) {
	for _, change := range []func(T) T{
		func(x T) T { return x }, func(x T) T { return max(x, -x) }, func(x T) T { return max(x, -x) / 2048 },
	} {
		x := slicex.Map(usualValues[T]()[len(edgeValues):], func(x T) T { return change(x / 32) })
		alone, after := make([]T, len(x)), make([]T, len(x))
		withRare := append([]T{T(math.NaN())}, x[1:]...)
		ForEachLevel(func(level Level) {
			for name := range ulpBounds {
				routineNamed(Floats[T](), name)(alone, x)
				routineNamed(Floats[T](), name)(after, withRare)
				if slices.Compare(alone[1:], after[1:]) != 0 { // This takes NaN to equal NaN.
					t.Errorf("%s at level %v gives other %T values after a NaN", name, level, x[0])
				}
			}
		})
	}
}

func TestResultsDoNotDependOnTheirNeighbours(t *testing.T) {
	checkSameAfterRareValue[float32](t)
	checkSameAfterRareValue[float64](t)
}

func TestARareValueIsSeenInAnyPlace(t *testing.T) {
	for _, rare := range edgeValues {
		for _, place := range []int{0, 7, 19, 31, 47, 63, 100} {
			singles, doubles := slices.Repeat([]float32{1.5}, 130), slices.Repeat([]float64{1.5}, 130)
			singles[place], doubles[place] = float32(rare), rare
			checkAccuracy(t, singles, 0)
			checkAccuracy(t, doubles, 2)
		}
	}
}
