package fourier

import (
	"math"
	"math/bits"
	"math/cmplx"
	"sync"

	"gonum.org/v1/gonum/dsp/fourier"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

// plan computes the discrete Fourier transforms of one length, without scaling, on one thread at a time.
type plan struct {
	// line and samples are the transforms' inputs and outputs.
	line    []complex128
	samples []float64

	radix      *radixFFT
	complexFFT *fourier.CmplxFFT
	realFFT    *fourier.FFT

	// Gonum's time grows with the prime factors of the length. Where they are large, the transform is computed as a
	// convolution with a chirp, at a power of two (Bluestein's algorithm).
	chirp, chirpSpectrum, padded []complex128
}

const (
	// maxFactorSum is the sum of a length's prime factors above 5 at which a convolution becomes quicker.
	maxFactorSum = 40
	// planBytes bounds the memory of a plan, for each point.
	planBytes = 320
	// Plans are kept for reuse for at most maxKeptLengths different lengths, none above maxKeptLength.
	maxKeptLengths, maxKeptLength = 64, 1 << 16
)

var kept struct {
	sync.Mutex
	plans map[int]*sync.Pool
}

// withPlan lends a plan of length n to use.
func withPlan(n int, use func(*plan)) {
	if n > maxKeptLength {
		use(newPlan(n))
		return
	}
	kept.Lock()
	pool := kept.plans[n]
	if pool == nil {
		if len(kept.plans)%maxKeptLengths == 0 {
			kept.plans = map[int]*sync.Pool{}
		}
		pool = &sync.Pool{New: func() any { return newPlan(n) }}
		kept.plans[n] = pool
	}
	kept.Unlock()
	p := pool.Get().(*plan)
	use(p)
	pool.Put(p)
}

func hasLargeFactors(n int) bool {
	sum := 0
	for factor := 2; factor <= maxFactorSum; factor++ {
		for ; n%factor == 0; n /= factor {
			if factor > 5 {
				sum += factor
			}
		}
	}
	return n > 1 || sum > maxFactorSum
}

func newPlan(n int) *plan {
	status.Check(buffer.Check(n, planBytes))
	p := &plan{line: make([]complex128, n), samples: make([]float64, n)}
	if n > 1 && isPowerOfTwo(n) {
		p.radix = newRadixFFT(n)
	}
	if !hasLargeFactors(n) {
		return p
	}
	length := 1 << bits.Len(uint(2*n-2))
	p.radix = newRadixFFT(length)
	p.chirp, p.chirpSpectrum, p.padded = make([]complex128, n), make([]complex128, length), make([]complex128, length)
	for k := range n {
		p.chirp[k] = cmplx.Rect(1, -math.Pi*float64(k*k%(2*n))/float64(n)) // Reduced first, so large k lose no accuracy.
		scaled := cmplx.Conj(p.chirp[k]) * complex(1/float64(length), 0)
		p.chirpSpectrum[k], p.chirpSpectrum[(length-k)%length] = scaled, scaled
	}
	p.radix.forward(p.chirpSpectrum)
	return p
}

// forward transforms line in place.
func (p *plan) forward() {
	switch {
	case p.chirp != nil:
		p.convolve()
	case p.radix != nil:
		p.radix.forward(p.line)
	default:
		if p.complexFFT == nil {
			p.complexFFT = fourier.NewCmplxFFT(len(p.line))
		}
		p.complexFFT.Coefficients(p.line, p.line)
	}
}

func (p *plan) convolve() {
	for k, value := range p.line {
		p.padded[k] = value * p.chirp[k]
	}
	clear(p.padded[len(p.line):])
	p.radix.forward(p.padded)
	for k, value := range p.padded {
		p.padded[k] = value * p.chirpSpectrum[k]
	}
	p.radix.forward(p.padded) // The forward transform, read in reverse, is the inverse.
	for k := range p.line {
		p.line[k] = p.padded[-k&(len(p.padded)-1)] * p.chirp[k]
	}
}

// half returns the part of line that determines the spectrum of real samples.
func (p *plan) half() []complex128 { return p.line[:len(p.line)/2+1] }

func (p *plan) real() *fourier.FFT {
	if p.realFFT == nil {
		p.realFFT = fourier.NewFFT(len(p.samples))
	}
	return p.realFFT
}

// forwardReal transforms samples into half.
func (p *plan) forwardReal() {
	switch {
	case p.chirp != nil:
		for k, sample := range p.samples {
			p.line[k] = complex(sample, 0)
		}
		p.convolve()
	case p.radix != nil:
		p.radix.forwardReal(p.half(), p.samples)
	default:
		p.real().Coefficients(p.half(), p.samples)
	}
}

// inverseReal transforms half into samples.
func (p *plan) inverseReal() {
	switch {
	case p.chirp != nil: // The inverse is the forward transform of the reversed spectrum.
		for k, n := 1, len(p.line); k < n-k; k++ {
			p.line[k], p.line[n-k] = cmplx.Conj(p.line[k]), p.line[k]
		}
		p.convolve()
		for k, value := range p.line {
			p.samples[k] = real(value)
		}
	case p.radix != nil:
		p.radix.inverseReal(p.samples, p.half())
	default:
		p.real().Sequence(p.samples, p.half())
	}
}
