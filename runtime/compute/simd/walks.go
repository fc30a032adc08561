package simd

import (
	"math"
	"math/cmplx"

	"libtfgo/internal/slicex"
)

// Radixes are the sizes of the butterflies. A length takes the fewest passes if they are tried in this order.
var Radixes = [...]int{4, 2, 3, 5, 7, 11, maxRadix}

const maxRadix = 13

// Walks holds the steps of Fourier transforms, of QR iterations and of power series, in float64.
//
// A transform works on Lanes lines at once. One point of them is Lanes real parts and then Lanes imaginary parts, so
// with one lane it is a complex128.
type Walks struct {
	Lanes int

	butterflies                    [maxRadix + 1]func(Walk)
	turn, untangle, rotate, horner func(Walk)

	transpose, transposeFromSingles, transposeToSingles func(Walk)
	unzip, unzipFromSingles, zip, zipToSingles          func(Walk)
}

// walks has the assembly of each level. The Go twins have one lane, and no routines here.
var walks = [numLevels]Walks{Go: {Lanes: 1}}

// ActiveWalks returns the routines of the active level.
func ActiveWalks() *Walks { return &walks[active] }

// SingleWalks returns the routines that have one lane.
func SingleWalks() *Walks { return &walks[Go] }

func (w *Walks) pointBytes() int { return 16 * w.Lanes }

func firstPart(factors []complex128) *float64 { return &slicex.As[float64](factors)[0] }

// Butterflies is one pass of Stockham's transform. Src is indexed as [radix][runs][steps] points, and dst, which lies
// apart from it, as [runs][radix][steps]. Each run has radix-1 twiddles, for all its outputs but the first.
func (w *Walks) Butterflies(radix int, dst, src []float64, twiddles []complex128, steps int) {
	runs := len(twiddles) / (radix - 1)
	count := 2 * w.Lanes * radix * runs * steps
	dst, src = dst[:count], src[:count]
	if w.Lanes == 1 {
		plainButterflies(radix, slicex.As[complex128](dst), slicex.As[complex128](src), twiddles, steps)
		return
	}
	leg := steps * w.pointBytes()
	w.butterflies[radix](Walk{
		Dst: &dst[0], Src: &src[0], Factors: firstPart(twiddles), Runs: runs, Steps: steps,
		DstLeg: leg, SrcLeg: runs * leg, DstSkip: (radix - 1) * leg,
	})
}

// Turn multiplies each of the first points by its factor.
func (w *Walks) Turn(points []float64, factors []complex128) {
	points = points[:2*w.Lanes*len(factors)]
	if w.Lanes == 1 {
		pairs := slicex.As[[2]float64](points)
		Slices().Float64.MulPairs(pairs, pairs, slicex.As[[2]float64](factors))
		return
	}
	w.turn(Walk{Dst: &points[0], Src: &points[0], Factors: firstPart(factors), Runs: len(factors), Steps: 1})
}

// Untangle sets a point of dst, which lies apart from src, for each factor. If a is the same point of src, and b is the
// conjugate of the one as far from the other end, that is (a+b)/2 + factor*(a-b).
func (w *Walks) Untangle(dst, src []float64, factors []complex128) {
	last := len(factors) - 1
	dst, src = dst[:2*w.Lanes*len(factors)], src[:2*w.Lanes*len(factors)]
	if w.Lanes > 1 {
		w.untangle(Walk{
			Dst: &dst[0], Src: &src[0], Factors: firstPart(factors), Runs: len(factors), Steps: 1,
			SrcLeg: last * w.pointBytes(), SrcLegSkip: -2 * w.pointBytes(),
		})
		return
	}
	to, from := slicex.As[complex128](dst), slicex.As[complex128](src)
	for k, factor := range factors {
		a, b := from[k], cmplx.Conj(from[last-k])
		to[k] = complex(real(a+b)/2, imag(a+b)/2) + factor*(a-b)
	}
}

// Rotation turns two numbers x and y into Cos*x + Sin*y and Cos*y - Sin*x.
type Rotation struct{ Cos, Sin float64 }

// Rotate applies the first rotation to two rows, the next to the second of them and a third, and so on. The rows start
// at first and lie step apart, which may be negative. Their width is a multiple of Lanes.
func (w *Walks) Rotate(matrix []float64, first, step, width int, rotations []Rotation) {
	_, _ = matrix[first:][width-1], matrix[first+len(rotations)*step:][width-1]
	if w.Lanes > 1 {
		skip := 8 * (step - width)
		w.rotate(Walk{
			Dst: &matrix[first], Src: &matrix[first], Factors: &rotations[0].Cos, Runs: len(rotations), Steps: width / w.Lanes,
			DstLeg: 8 * step, SrcLeg: 8 * step, DstSkip: skip, SrcSkip: skip,
		})
		return
	}
	for i, r := range rotations {
		xs, ys := matrix[first+i*step:][:width], matrix[first+(i+1)*step:][:width]
		for j, x := range xs {
			xs[j], ys[j] = r.Cos*x+r.Sin*ys[j], r.Cos*ys[j]-r.Sin*x
		}
	}
}

// HornerSteps is how many coefficients Horner takes.
const HornerSteps = 8

// Horner makes each sum sum*x + coefficient, for each coefficient in turn. The sums fill whole vectors.
func (w *Walks) Horner(sums, x []float64, coefficients *[HornerSteps]float64) {
	x = x[:len(sums)]
	if w.Lanes > 1 {
		w.horner(Walk{
			Dst: &sums[0], Src: &sums[0], SrcLeg: int(Address(x) - Address(sums)), Factors: &coefficients[0],
			Runs: 1, Steps: len(sums) / w.Lanes,
		})
		return
	}
	for i, sum := range sums {
		for _, coefficient := range coefficients {
			sum = sum*x[i] + coefficient
		}
		sums[i] = sum
	}
}

func turnRight(z complex128) complex128 { return complex(imag(z), -real(z)) }

func plainButterflies(radix int, dst, src, twiddles []complex128, steps int) {
	leg := len(src) / radix
	var roots [maxRadix]complex128
	for k := 1; k < radix && radix != 4; k++ {
		sin, cos := math.Sincos(2 * math.Pi * float64(k) / float64(radix))
		roots[k] = complex(cos, sin)
	}
	for run := range leg / steps {
		in, out, w := src[run*steps:], dst[run*radix*steps:], twiddles[run*(radix-1):][:radix-1]
		for i := range steps {
			switch radix {
			case 2:
				out[i], out[i+steps] = in[i]+in[i+leg], w[0]*(in[i]-in[i+leg])
			case 4:
				a, b, c, d := in[i], in[i+leg], in[i+2*leg], in[i+3*leg]
				sum, difference, otherSum, turned := a+c, a-c, b+d, turnRight(b-d)
				out[i], out[i+steps] = sum+otherSum, w[0]*(difference+turned)
				out[i+2*steps], out[i+3*steps] = w[1]*(sum-otherSum), w[2]*(difference-turned)
			default:
				plainOddButterfly(out[i:], in[i:], steps, leg, w, roots[:radix])
			}
		}
	}
}

// plainOddButterfly pairs each leg j with leg radix - j. Their sum meets only cosines, and their difference only sines.
func plainOddButterfly(out, in []complex128, outLeg, inLeg int, twiddles, roots []complex128) {
	radix := len(roots)
	out[0] = in[0]
	for k := 1; k <= radix/2; k++ {
		out[0] += in[k*inLeg] + in[(radix-k)*inLeg]
		even, odd := in[0], complex128(0)
		for j, angle := 1, k; j <= radix/2; j, angle = j+1, (angle+k)%radix {
			a, b, cos, sin := in[j*inLeg], in[(radix-j)*inLeg], real(roots[angle]), imag(roots[angle])
			even += complex(cos*real(a+b), cos*imag(a+b))
			odd += complex(sin*imag(a-b), -sin*real(a-b))
		}
		out[k*outLeg], out[(radix-k)*outLeg] = twiddles[k-1]*(even+odd), twiddles[radix-k-1]*(even-odd)
	}
}
