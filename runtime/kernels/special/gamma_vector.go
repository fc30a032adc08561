package special

import (
	"math"

	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
)

// This file has the relatives of the gamma function for many arguments of ordinary size at once. The hardest in a
// block sets the number of terms.

// ordinary bounds those arguments.
const ordinary = 16

func binary(fill func([]float64, *block), anywhere func(x, y float64) float64) mostlyOnVectors {
	return mostlyOnVectors{2, prim.CostFunction, fill, func(x, y, _ float64) float64 { return anywhere(x, y) }}
}

// greatestBelow returns the greatest of the values that are below a limit, or zero.
func (b *block) greatestBelow(limit float64, values []float64) float64 {
	b.WhereGreater(b.spare, b.number(limit), values, values, b.number(0))
	return max(b.Greatest(b.spare), 0)
}

// lowerGammas has the sum of lowerSeries, from its last term back and as one fraction.
func lowerGammas(dst []float64, b *block) {
	shape, x, below := b.x, b.y, b.power
	greatest, terms := b.greatestBelow(ordinary, x), 1.0
	for term, sum := 1.0, 1.0; term > b.precision*sum; terms++ {
		term *= greatest / terms
		sum += term
	}
	b.Add(below, shape, b.number(terms))
	copy(dst, below)
	for k := terms - 1; k > 0; k-- {
		b.Add(b.spare, shape, b.number(k))
		b.Mul(below, below, b.spare)
		b.MulAdd(dst, x, dst, below)
	}
	b.Div(dst, dst, below)

	b.Add(b.spare, shape, b.number(1))
	simd.Slices().LogGamma(b.spare, b.spare)
	b.Log(b.power, x)
	b.Mul(b.power, b.power, shape)
	b.Sub(b.spare, b.spare, b.power)
	b.Add(b.power, b.spare, x)
	b.decay(dst, b.power)
	b.Min(dst, dst, b.number(1))
	b.keepWhere(dst, 0, shape, ordinary)
	b.keepWhere(dst, 0, x, ordinary)
}

// upperGammas gives up where the difference has lost digits that matter.
func upperGammas(dst []float64, b *block) {
	const leastWithAllDigits = 0.1
	finer := *b
	finer.precision = fullPrecision
	lowerGammas(dst, &finer)
	b.Sub(dst, b.number(1), dst)
	b.keepWhere(dst, leastWithAllDigits*fullPrecision/b.precision, dst, 2)
}

// bernoulliShares are the Bernoulli numbers B(2j), over (2j)!, from j = 1 on.
var bernoulliShares = [...]float64{
	1.0 / 6 / 2, -1.0 / 30 / 24, 1.0 / 42 / 720, -1.0 / 30 / 40320, 5.0 / 66 / 3628800, -691.0 / 2730 / 479001600,
	7.0 / 6 / 87178291200, -3617.0 / 510 / 20922789888000, 43867.0 / 798 / 6402373705728000,
	-174611.0 / 330 / 2432902008176640000,
}

// zetas adds the first terms, and takes the rest from the Euler-Maclaurin formula.
func zetas(dst []float64, b *block) {
	x, q, next, factor, rest := b.x, b.y, b.more[0], b.more[1], b.more[2]
	terms, pow := 12.0, simd.Slices().Pow64
	if b.precision > fullPrecision {
		terms, pow = 5, simd.Slices().WidePow
	}
	clear(dst)
	b.Neg(factor, x)
	for k := 0.0; ; k++ {
		b.Add(next, q, b.number(k))
		pow(b.power, next, factor)
		if k == terms {
			break
		}
		b.Add(dst, dst, b.power)
	}
	b.Square(factor, next)
	b.Reciprocal(factor, factor)
	clear(rest)
	for j := len(bernoulliShares); j > 0; j-- {
		for _, offset := range [...]int{2*j - 1, 2 * j} {
			b.Add(b.spare, x, b.number(float64(offset)))
			b.Mul(rest, rest, b.spare)
		}
		b.MulAdd(rest, rest, factor, b.number(bernoulliShares[j-1]))
	}
	b.Div(b.spare, x, next)
	b.MulAdd(rest, rest, b.spare, b.number(0.5))
	b.Sub(b.spare, x, b.number(1))
	b.Div(b.spare, next, b.spare)
	b.Add(rest, rest, b.spare)
	b.MulAdd(dst, rest, b.power, dst)
	b.keepWhere(dst, 1, x, ordinary)
	b.keepWhere(dst, 1e-3, q, 1e3)
}

func polygammas(dst []float64, b *block) {
	if b.Least(b.x) == 0 && b.Greatest(b.x) == 0 {
		simd.Slices().Digamma(dst, b.y)
		return
	}
	orders := b.z
	copy(orders, b.x)
	b.Add(b.x, orders, b.number(1))
	zetas(dst, b)
	previous, factor := math.NaN(), math.NaN()
	for i, n := range orders {
		if n != previous {
			previous, factor = n, polygammaFactor(n)
		}
		dst[i] *= factor
	}
}

// incompleteBetas has the usual continued fraction, from its last term back. That converges slowly for an x beyond
// the mean, where the function is mirrored.
func incompleteBetas(dst []float64, b *block) {
	first, second, x, rest := b.more[0], b.more[1], b.more[2], b.more[3]
	isMirrored := func(i int) bool { return b.z[i]*(b.x[i]+b.y[i]+2) > b.x[i]+1 }
	for i := range dst {
		first[i], second[i], x[i], rest[i] = b.x[i], b.y[i], b.z[i], 1-b.z[i]
		if isMirrored(i) {
			first[i], second[i], x[i], rest[i] = b.y[i], b.x[i], rest[i], x[i]
		}
	}
	root := math.Sqrt(1 - b.greatestBelow((ordinary+1.0)/(ordinary+2), x))
	const firstPairs = 10 // After these, the error falls at a steady rate.
	pairs := firstPairs + math.Ceil(math.Log(b.precision)/math.Log((1-root)/(1+root))/2)
	addTerm := func(offset float64) {
		b.Mul(b.spare, b.spare, x)
		b.Div(b.spare, b.spare, dst)
		b.Add(dst, first, b.number(offset))
		b.Sub(dst, dst, b.spare)
	}
	b.Add(dst, first, b.number(2*pairs))
	for m := pairs; m > 0; m-- {
		b.MulAdd(b.spare, second, b.number(-m), b.number(m*m))
		addTerm(2*m - 1)
		b.Add(b.power, first, b.number(m-1))
		b.Add(b.spare, b.power, second)
		b.Mul(b.spare, b.spare, b.power)
		addTerm(2*m - 2)
	}

	b.Log(x, x)
	b.Log(rest, rest)
	b.Mul(x, x, first)
	b.MulAdd(x, rest, second, x)
	b.Add(rest, first, second)
	for _, values := range [...][]float64{first, second, rest} {
		simd.Slices().LogGamma(values, values)
	}
	b.Sub(rest, rest, first)
	b.Sub(rest, rest, second)
	b.Add(x, x, rest)
	b.Exp(x, x)
	b.Div(dst, x, dst)
	for i := range dst {
		if isMirrored(i) {
			dst[i] = 1 - dst[i]
		}
	}
	b.keepWhere(dst, 0.01, b.x, ordinary)
	b.keepWhere(dst, 0.01, b.y, ordinary)
	b.keepWhere(dst, 0, b.z, 1)
}
