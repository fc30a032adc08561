package optest

import (
	"bytes"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// Floats returns a float32 vector.
func Floats(values ...float32) *tensor.Tensor { return tensor.Vector(values...) }

// Ints returns an int32 vector.
func Ints(values ...int32) *tensor.Tensor { return tensor.Vector(values...) }

// Int returns an int32 scalar.
func Int(value int32) *tensor.Tensor { return tensor.Scalar(value) }

// Shaped returns t in another shape.
func Shaped(t *tensor.Tensor, dims ...int) *tensor.Tensor { return t.View(0, dims) }

// Iota returns a float32 tensor that holds 0, 1, 2 and so on.
func Iota(dims ...int) *tensor.Tensor {
	return generate(dims, func(i int) float32 { return float32(i) })
}

// Random returns a float32 tensor of normally distributed values.
func Random(seed uint64, dims ...int) *tensor.Tensor {
	random := rand.New(rand.NewPCG(seed, 0))
	return generate(dims, func(int) float32 { return float32(random.NormFloat64()) })
}

func generate(dims []int, value func(int) float32) *tensor.Tensor {
	t := status.Must(tensor.New(tensor.Float32, dims))
	for i := range t.Count() {
		tensor.Data[float32](t)[i] = value(i)
	}
	return t
}

// As returns a copy of t in another numeric dtype.
func As(dtype tensor.DType, t *tensor.Tensor) *tensor.Tensor {
	converted := status.Must(tensor.New(dtype, t.Shape()))
	prim.Convert(parallel.Team{}, converted, t)
	return converted
}

// Equal fails the test unless got has the dtype, shape and values of want. See Case.Tolerance.
func Equal(t TB, got, want *tensor.Tensor, tolerance float64) {
	t.Helper()
	coverage.noteComparison(got, want)
	switch dtype := want.DType(); {
	case got.DType() != dtype || !got.Shape().Equal(want.Shape()):
		t.Errorf("got %v, want %v", got, want)
	case dtype == tensor.String:
		if g, w := tensor.Data[string](got), tensor.Data[string](want); !slices.Equal(g, w) {
			t.Errorf("got %q, want %q", g, w)
		}
	case dtype.Is(tensor.Objects):
		if !slices.Equal(tensor.Data[tensor.Object](got), tensor.Data[tensor.Object](want)) {
			t.Errorf("%v holds other objects than expected", got)
		}
	case dtype.Is(tensor.Floats | tensor.Complexes):
		equalNumbers(t, got, want, tolerance)
	case bytes.Equal(got.Bytes(), want.Bytes()):
	case dtype.Is(tensor.Integers):
		t.Errorf("got %v, want %v", got.AppendInts(nil), want.AppendInts(nil))
	default:
		t.Errorf("got the bytes %v, want %v", got.Bytes(), want.Bytes())
	}
}

func equalNumbers(t TB, got, want *tensor.Tensor, tolerance float64) {
	t.Helper()
	got, want = As(tensor.Complex128, got), As(tensor.Complex128, want)
	defer tensor.ReleaseAll(List{got, want})
	isNaN := func(z complex128) bool { return math.IsNaN(real(z)) || math.IsNaN(imag(z)) }
	for i, w := range tensor.Data[complex128](want) {
		g := tensor.Data[complex128](got)[i]
		near := !cmplx.IsInf(w) && cmplx.Abs(g-w) <= tolerance*max(1, cmplx.Abs(w))
		if g != w && !near && (!isNaN(g) || !isNaN(w)) {
			t.Errorf("element %d of %v is %v, want %v", i, want.Shape(), g, w)
			return
		}
	}
}
