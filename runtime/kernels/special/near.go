package special

import (
	"math"
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/mapping"
	"libtfgo/runtime/op"
)

// This file sums the power series of many arguments at once. Each has a fixed number of terms, which is enough for
// float64 within its range.

// nearZero is a function on vectors, for the arguments from low to high.
type nearZero struct {
	low, high float64
	fill      func(dst []float64, b *block)
}

// withSeries defines an op of seriesLoops.
func withSeries(name string, anywhere func(float64) float64, prepare func() nearZero) op.Def {
	return mapping.Shaped(name, tensor.Floats, op.ShapeUnchanged, seriesLoops(anywhere, prepare))
}

// seriesLoops leave to anywhere the arguments that are out of range.
func seriesLoops(anywhere func(float64) float64, prepare func() nearZero) mapping.Formula {
	return mapping.Formula{Double: func() *prim.Loop {
		near := prepare()
		below, above := math.Nextafter(near.low, math.Inf(-1)), math.Nextafter(near.high, math.Inf(1))
		return mostlyOnVectors{1, prim.CostFunction / 2, func(dst []float64, b *block) {
			near.fill(dst, b)
			b.keepWhere(dst, below, b.x, above)
		}, func(x, _, _ float64) float64 { return anywhere(x) }}.loop(fullPrecision)
	}}
}

// terms returns the first terms of series(ratio).
func terms(count int, ratio func(k float64) float64) []float64 {
	all := append(make([]float64, 0, count), 1)
	for k := 1; k < count; k++ {
		all = append(all, all[k-1]*ratio(float64(k)))
	}
	return all
}

// polynomial has its coefficients in groups, the highest first.
type polynomial [][simd.HornerSteps]float64

// polynomialOf takes coefficients that start with the lowest.
func polynomialOf(coefficients []float64) polynomial {
	p := make(polynomial, prim.DivideUp(len(coefficients), simd.HornerSteps))
	all := slicex.As[float64](p)
	copy(all, coefficients)
	slices.Reverse(all)
	return p
}

// evaluate sets dst to a polynomial in b.power.
func (b *block) evaluate(dst []float64, p polynomial) {
	clear(dst)
	for i := range p {
		simd.ActiveWalks().Horner(dst, b.power, &p[i])
	}
}

// decay multiplies dst by exp(-by).
func (b *block) decay(dst, by []float64) {
	b.Neg(b.spare, by)
	b.Exp(b.spare, b.spare)
	b.Mul(dst, dst, b.spare)
}

func (n order) besselTerms(count int) []float64 {
	return terms(count, func(k float64) float64 { return 1 / (4 * k * (k + float64(n))) })
}

func (n order) nearI() nearZero {
	coefficients, half := polynomialOf(n.besselTerms(24)), []float64{0.5}
	return nearZero{-8, 8, func(dst []float64, b *block) {
		b.Square(b.power, b.x)
		b.evaluate(dst, coefficients)
		if n == 1 {
			b.Mul(dst, dst, b.x)
			b.Mul(dst, dst, half)
		}
	}}
}

func (n order) nearScaledI() nearZero {
	plain := n.nearI()
	return nearZero{plain.low, plain.high, func(dst []float64, b *block) {
		plain.fill(dst, b)
		b.Abs(b.power, b.x)
		b.decay(dst, b.power)
	}}
}

// nearK has the sum of order.k in two parts, of which one is multiplied by log(x).
func (n order) nearK() nearZero {
	const count = 14
	logged, plain, weight := order(0).besselTerms(count), make([]float64, count), math.Ln2-eulerGamma
	for i, term := range logged {
		k := float64(i)
		plain[i], logged[i] = term*weight, -term
		if n == 1 {
			plain[i], logged[i] = term*(1-2*k*weight), 2*k*term
		}
		weight += 1 / (k + 1)
	}
	plainPart, loggedPart := polynomialOf(plain), polynomialOf(logged)
	return nearZero{math.SmallestNonzeroFloat64, seriesK, func(dst []float64, b *block) {
		b.Square(b.power, b.x)
		b.evaluate(dst, plainPart)
		b.evaluate(b.spare, loggedPart)
		b.Log(b.power, b.x)
		b.MulAdd(dst, b.spare, b.power, dst)
		if n == 1 {
			b.Div(dst, dst, b.x)
		}
	}}
}

func (n order) nearScaledK() nearZero {
	plain := n.nearK()
	return nearZero{plain.low, plain.high, func(dst []float64, b *block) {
		plain.fill(dst, b)
		b.Exp(b.spare, b.x)
		b.Mul(dst, dst, b.spare)
	}}
}

func nearDawson() nearZero {
	coefficients := polynomialOf(terms(30, func(k float64) float64 { return (2*k - 1) / (k * (2*k + 1)) }))
	return nearZero{-2, 2, func(dst []float64, b *block) {
		b.Square(b.power, b.x)
		b.evaluate(dst, coefficients)
		b.Mul(dst, dst, b.x)
		b.decay(dst, b.power)
	}}
}

func nearExponentialIntegral() nearZero {
	rest := terms(29, func(k float64) float64 { return k / ((k + 1) * (k + 1)) })
	coefficients := polynomialOf(append([]float64{eulerGamma}, rest...))
	return nearZero{0, 4, func(dst []float64, b *block) {
		copy(b.power, b.x)
		b.evaluate(dst, coefficients)
		b.Log(b.spare, b.x)
		b.Add(dst, dst, b.spare)
	}}
}

// nearFresnel sums the even terms of fresnel's series for the real part, 0, and the odd ones for the imaginary part, 1.
func nearFresnel(part float64) func() nearZero {
	return func() nearZero {
		coefficients := polynomialOf(terms(20, func(k float64) float64 {
			index := 2*k + part
			return -math.Pi * math.Pi / 4 * (2*index - 3) / ((2*index + 1) * index * (index - 1))
		}))
		first := []float64{math.Pi / 6}
		return nearZero{-2, 2, func(dst []float64, b *block) {
			b.Square(b.spare, b.x)
			b.Square(b.power, b.spare)
			b.evaluate(dst, coefficients)
			b.Mul(dst, dst, b.x)
			if part == 1 {
				b.Mul(b.spare, b.spare, first)
				b.Mul(dst, dst, b.spare)
			}
		}}
	}
}
