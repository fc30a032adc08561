package fourier

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/cmplxs"
	gonum "gonum.org/v1/gonum/dsp/fourier"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

func randomPoints(count int) []complex128 {
	random, points := rand.New(rand.NewPCG(1, uint64(count))), make([]complex128, count)
	for i := range points {
		points[i] = complex(float64(float32(random.NormFloat64())), float64(float32(random.NormFloat64())))
	}
	return points
}

func converted[D, S tensor.Complex](values []S) (results []D) {
	for _, value := range values {
		results = append(results, D(value))
	}
	return results
}

// byGonum transforms the last axes of an array, a line at a time.
func byGonum(values []complex128, shape tensor.Shape, axes int) []complex128 {
	values = slices.Clone(values)
	for axis := len(shape) - axes; axis < len(shape); axis++ {
		n, step := shape[axis], shape[axis+1:].Count()
		fft, line := gonum.NewCmplxFFT(n), make([]complex128, n)
		for i := range len(values) / n {
			first := values[i/step*n*step+i%step:]
			for k := range line {
				line[k] = first[k*step]
			}
			for k, value := range fft.Coefficients(line, line) {
				first[k*step] = value
			}
		}
	}
	return values
}

func checkTransforms[R tensor.Float, C tensor.Complex](t *testing.T, shape tensor.Shape, axes int, tolerance float64) {
	points, n := randomPoints(shape.Count()), shape[len(shape)-1]
	samples, reals := make([]R, len(points)), make([]complex128, len(points))
	for i, z := range points {
		samples[i], reals[i] = R(real(z)), complex(real(z), 0)
	}
	spectrum := byGonum(points, shape, axes)
	var half []complex128
	for row := range slices.Chunk(byGonum(reals, shape, axes), n) {
		half = append(half, row[:n/2+1]...)
	}
	simd.ForEachLevel(func(level simd.Level) {
		same := func(what string, got, want []complex128) {
			if !(cmplxs.Distance(got, want, 2) <= tolerance*cmplxs.Norm(want, 2)) {
				t.Errorf("%s of %d axes of %v is wrong for %T at level %v", what, axes, shape, R(0), level)
			}
		}
		got := converted[C](points)
		Complex(parallel.Team{}, got, got, shape, axes, false)
		same("the transform", converted[complex128](got), spectrum)
		Complex(parallel.Team{}, got, converted[C](spectrum), shape, axes, true)
		same("the inverse", converted[complex128](got), points)
		Real(parallel.Team{}, got[:len(half)], samples, shape, axes)
		same("the real transform", converted[complex128](got[:len(half)]), half)
		back, wide := make([]R, len(samples)), make([]complex128, len(samples))
		InverseReal(parallel.Team{}, back, converted[C](half), shape, axes)
		for i, sample := range back {
			wide[i] = complex(float64(sample), 0)
		}
		same("the real inverse", wide, reals)
	})
}

// The lengths take each radix, the chirp and the matrix, with lanes that are full and that are not.
func TestTransformsMatchGonum(t *testing.T) {
	before := buffer.InUse()
	check := func(axes int, shape ...int) {
		checkTransforms[float32, complex64](t, shape, axes, 3e-7)
		checkTransforms[float64, complex128](t, shape, axes, 1e-12)
	}
	for n := 1; n <= 40; n++ {
		check(1, 11, n)
	}
	for _, n := range []int{400, 143, 1031, 2062, 4096, 2 * 3 * 5 * 7 * 11, 20000, 17 * 512} {
		check(1, 1, n)
		check(1, 5, n)
	}
	check(2, 2, 12, 19)
	check(2, 1100, 3)
	check(3, 2, 5, 17, 16)
	if leaked := buffer.InUse() - before; leaked != 0 {
		t.Errorf("%d bytes leaked", leaked)
	}
}

func TestOneLineDoesNotSpoilAnother(t *testing.T) {
	const rows, n = 16, 20
	samples, spectra := make([]float32, rows*n), make([]complex64, rows*(n/2+1))
	samples[3*n] = float32(math.NaN())
	Real(parallel.Team{}, spectra, samples, tensor.Shape{rows, n}, 1)
	for i, z := range spectra {
		if spoiled := i/(n/2+1) == 3; spoiled == (z == 0) {
			t.Fatalf("element %d is %v", i, z)
		}
	}
}

func BenchmarkSpectra(b *testing.B) {
	const rows, n = 200, 400
	samples, spectra := slicex.As[float64](randomPoints(rows*n/2)), make([]complex128, rows*(n/2+1))
	b.Run("own", func(b *testing.B) {
		for b.Loop() {
			Real(parallel.Team{}.Serial(), spectra, samples, tensor.Shape{rows, n}, 1)
		}
	})
	b.Run("gonum", func(b *testing.B) {
		fft := gonum.NewFFT(n)
		for b.Loop() {
			for row := range rows {
				fft.Coefficients(spectra[row*(n/2+1):][:n/2+1], samples[row*n:][:n])
			}
		}
	})
}
