package fourier

import (
	"math"
	"math/bits"
	"math/cmplx"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// plan holds the tables for transforms of one length. It does not change, so threads share it.
type plan struct {
	*simd.Walks
	n int
	// room is how many points the buffers need.
	room int

	// A length whose factors are all radixes takes a pass for each.
	passes []pass
	// A long line, which has no others to fill the lanes, is seen as a matrix of this height. Its columns are
	// transformed, its elements multiplied by the twiddles, and its rows transformed.
	height   int
	twiddles []complex128
	// Any other length is a convolution with a chirp, which is computed at a longer one (Bluestein's algorithm).
	padded               *plan
	chirp, chirpSpectrum []complex128
}

type pass struct {
	radix    int
	twiddles []complex128
}

// Lines up to shortLine get a lane each however few they are, and those above longLine never do.
const shortLine, longLine = 1024, 4096

// planFor returns the plan for that many lines side by side.
func planFor(n, lines int) *plan {
	if wide := simd.ActiveWalks(); n <= shortLine || n <= longLine && 2*lines >= wide.Lanes {
		return planWith(wide, n)
	}
	return planWith(simd.SingleWalks(), n)
}

func planWith(walks *simd.Walks, n int) *plan {
	return remembered(key{n, walks, simd.Active()}, func() (*plan, int) {
		p := &plan{Walks: walks, n: n, room: n + 1}
		switch radixes, smooth := radixesOf(n); {
		case !smooth:
			p.prepareChirp()
			return p, n + 2*p.padded.n
		case walks != simd.ActiveWalks():
			p.prepareMatrix()
		default:
			p.preparePasses(radixes)
		}
		return p, n
	})
}

// radixesOf returns the radixes that divide n, and reports whether they make up all of it.
func radixesOf(n int) (radixes []int, smooth bool) {
	for _, radix := range simd.Radixes {
		for ; n%radix == 0; n /= radix {
			radixes = append(radixes, radix)
		}
	}
	return radixes, n == 1
}

func (p *plan) preparePasses(radixes []int) {
	roots, steps := rootsOf(p.n), 1
	for _, radix := range radixes {
		runs := p.n / steps / radix
		twiddles := buffer.Make[complex128](runs * (radix - 1))
		for i := range twiddles {
			twiddles[i] = roots(i / (radix - 1) * (i%(radix-1) + 1) * steps)
		}
		p.passes, steps = append(p.passes, pass{radix, twiddles}), steps*radix
	}
}

func (p *plan) prepareMatrix() {
	for p.height = int(math.Sqrt(float64(p.n))); p.n%p.height != 0; {
		p.height--
	}
	roots, width := rootsOf(p.n), p.n/p.height
	p.twiddles = buffer.Make[complex128](p.n)
	for row := range p.height {
		for col := range width {
			p.twiddles[row*width+col] = roots(row * col)
		}
	}
}

// quickLength returns the least length from n up that is a power of two times 1, 3, 5, 9 or 15.
func quickLength(n int) int {
	best := math.MaxInt
	for _, odd := range []int{1, 3, 5, 9, 15} {
		best = min(best, odd<<bits.Len(uint((n-1)/odd)))
	}
	return best
}

func (p *plan) prepareChirp() {
	n, length := p.n, quickLength(2*p.n-1)
	p.padded, p.room = planWith(p.Walks, length), length
	p.chirp, p.chirpSpectrum = buffer.Make[complex128](n), buffer.Make[complex128](length)
	roots := rootsOf(2 * n)
	for k, square := 0, 0; k < n; k, square = k+1, (square+2*k+1)%(2*n) {
		p.chirp[k] = roots(square)
		scaled := cmplx.Conj(p.chirp[k]) * complex(1/float64(length), 0)
		p.chirpSpectrum[k], p.chirpSpectrum[(length-k)%length] = scaled, scaled
	}
	parts := slicex.As[float64](p.chirpSpectrum)
	alongAxis(parallel.Team{}.Serial(), parts, parts, length, 1, false)
}
