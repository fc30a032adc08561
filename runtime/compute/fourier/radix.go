package fourier

import (
	"math"
	"math/cmplx"
)

// radixFFT is Stockham's transform in steps of four, for a length that is a power of two. Those are the lengths that
// sound is analysed at, and it is several times as quick as gonum's.
type radixFFT struct {
	// roots holds exp(-2*pi*i*k/n).
	roots, spare []complex128
}

func isPowerOfTwo(n int) bool { return n&(n-1) == 0 }

func newRadixFFT(n int) *radixFFT {
	f := &radixFFT{make([]complex128, n), make([]complex128, n)}
	for k := range f.roots {
		f.roots[k] = cmplx.Rect(1, -2*math.Pi*float64(k)/float64(n))
	}
	return f
}

func turnRight(z complex128) complex128 { return complex(imag(z), -real(z)) }

// forward transforms a line of the full length, or of half of it, in place.
func (f *radixFFT) forward(line []complex128) {
	src, dst, quarter := line, f.spare[:len(line)], len(line)/4
	run := 1 // The number of transforms that are interleaved.
	for ; run <= quarter; run *= 4 {
		step := len(f.roots) / len(line)
		as, bs, cs, ds := src[:quarter], src[quarter:][:quarter], src[2*quarter:][:quarter], src[3*quarter:][:quarter]
		for start := 0; start < quarter; start += run {
			w1, w2, w3 := f.roots[start*step], f.roots[2*start*step], f.roots[3*start*step]
			for i := start; i < min(start+run, quarter); i++ {
				sum, difference, otherSum, turned := as[i]+cs[i], as[i]-cs[i], bs[i]+ds[i], turnRight(bs[i]-ds[i])
				at := 3*start + i
				dst[at], dst[at+run] = sum+otherSum, w1*(difference+turned)
				dst[at+2*run], dst[at+3*run] = w2*(sum-otherSum), w3*(difference-turned)
			}
		}
		src, dst = dst, src
	}
	if run == len(line) {
		copy(line, src)
		return
	}
	for i, a := range src[:run] {
		line[i], line[i+run] = a+src[i+run], a-src[i+run]
	}
}

// untangle takes the transform of real samples that were packed in pairs as complex numbers, and turns it into the
// spectrum of the samples themselves. With a direction of -1, not 1, it does the reverse. It skips the first and the
// last frequency.
func (f *radixFFT) untangle(half []complex128, direction, scale float64) {
	last := len(half) - 1
	for k := 1; k <= last-k; k++ {
		a, b := half[k], cmplx.Conj(half[last-k])
		even, odd := a+b, turnRight(a-b)*complex(direction*real(f.roots[k]), imag(f.roots[k]))
		a, b = even+odd, even-odd
		half[k], half[last-k] = complex(scale*real(a), scale*imag(a)), complex(scale*real(b), -scale*imag(b))
	}
}

// forwardReal transforms two or more samples into the first half of their spectrum.
func (f *radixFFT) forwardReal(half []complex128, samples []float64) {
	pairs := half[:len(half)-1]
	for i := range pairs {
		pairs[i] = complex(samples[2*i], samples[2*i+1])
	}
	f.forward(pairs)
	f.untangle(half, 1, 0.5)
	half[0], half[len(pairs)] = complex(real(half[0])+imag(half[0]), 0), complex(real(half[0])-imag(half[0]), 0)
}

// inverseReal undoes forwardReal but for a factor of the length, and overwrites half.
func (f *radixFFT) inverseReal(samples []float64, half []complex128) {
	pairs := half[:len(half)-1]
	f.untangle(half, -1, 1)
	half[0] = complex(real(half[0])+real(half[len(pairs)]), real(half[0])-real(half[len(pairs)]))
	f.forward(pairs)
	for i := range pairs { // The inverse is the forward transform, reversed.
		pair := pairs[-i&(len(pairs)-1)]
		samples[2*i], samples[2*i+1] = real(pair), imag(pair)
	}
}
