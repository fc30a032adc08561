package fourier

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
)

// An even number of samples is transformed as half as many complex numbers, and then untangled. An odd number gets
// imaginary parts of zero.

// rowsToSpectra transforms each row of n samples.
func rowsToSpectra[T tensor.Float](team parallel.Team, spectra, samples []T, n int) {
	rows, half := len(samples)/n, n/2
	width := 2 * (half + 1)
	if n%2 == 1 {
		planFor(n, rows).eachBundle(team, 1, rows, func(b *bundle, _, row int) {
			clear(b.first(n))
			readRows(b, 2, samples[row*n:], n, n)
			b.forward()
			clear(b.imagParts(0))
			writeRows(b, 1, spectra[row*width:], width, width)
		})
		return
	}
	factors := untangling(n)
	planFor(half, rows).eachBundle(team, 1, rows, func(b *bundle, _, row int) {
		readRows(b, 1, samples[row*n:], n, n)
		b.forward()
		copy(b.points[len(b.first(half)):], b.first(1))
		b.untangle(factors)
		clear(b.imagParts(0))
		clear(b.imagParts(half))
		writeRows(b, 1, spectra[row*width:], width, width)
	})
}

// rowsToSamples undoes rowsToSpectra. It ignores the imaginary parts that a spectrum of real samples cannot have.
func rowsToSamples[T tensor.Float](team parallel.Team, samples, spectra []T, n int) {
	rows, half := len(samples)/n, n/2
	width := 2 * (half + 1)
	if n%2 == 1 { // Each frequency but the first also stands for its mirror image, which has the same real part.
		planFor(n, rows).eachBundle(team, 1, rows, func(b *bundle, _, row int) {
			readRows(b, 1, spectra[row*width:], width, width)
			clear(b.imagParts(0))
			clear(b.first(n)[len(b.first(half+1)):])
			b.conjugate(1, 0.5)
			b.conjugate(half+1, 2/float64(n))
			b.forward()
			writeRows(b, 2, samples[row*n:], n, n)
		})
		return
	}
	factors := untangling(n)
	planFor(half, rows).eachBundle(team, 1, rows, func(b *bundle, _, row int) {
		readRows(b, 1, spectra[row*width:], width, width)
		clear(b.imagParts(0))
		clear(b.imagParts(half))
		b.conjugate(half+1, 1)
		b.untangle(factors)
		b.forward()
		b.conjugate(half, 1/float64(half))
		writeRows(b, 1, samples[row*n:], n, n)
	})
}
