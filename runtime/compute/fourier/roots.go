package fourier

import (
	"math"
	"sync"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/compute/simd"
)

// root returns exp(-2πi*k/n), for k from 0 to n. It takes sines of no more than an eighth of a turn, which keeps the
// roots symmetric and those on the axes exact.
func root(k, n int) complex128 {
	quarters := (8*k + n) / (2 * n)
	sin, cos := math.Sincos(math.Pi / 2 * float64(4*k-quarters*n) / float64(n))
	return [...]complex128{complex(cos, -sin), complex(-sin, -cos), complex(-cos, sin), complex(sin, cos)}[quarters%4]
}

// rootsOf returns root for one n. For a large n it multiplies two roots from short tables, which is much quicker.
func rootsOf(n int) func(k int) complex128 {
	const fineBits = 10
	if n <= 8<<fineBits {
		return func(k int) complex128 { return root(k, n) }
	}
	fine, coarse := make([]complex128, 1<<fineBits), buffer.Make[complex128](n>>fineBits+1)
	for k := range fine {
		fine[k] = root(k, n)
	}
	for k := range coarse {
		coarse[k] = root(k<<fineBits, n)
	}
	return func(k int) complex128 { return coarse[k>>fineBits] * fine[k&(1<<fineBits-1)] }
}

// untangling returns the factors that turn the transform of n samples, paired up as complex numbers, into their own.
func untangling(n int) []complex128 {
	return remembered(key{n: n}, func() ([]complex128, int) {
		factors, roots := buffer.Make[complex128](n/2+1), rootsOf(n)
		for k := range factors {
			w := roots(k)
			factors[k] = complex(imag(w)/2, -real(w)/2)
		}
		return factors, len(factors)
	})
}

// key names a plan or, without walks, the untangling of a length.
type key struct {
	n     int
	walks *simd.Walks
	level simd.Level
}

// maxKeptFactors bounds the complex numbers in the tables that are kept for later calls: 16 MiB.
const maxKeptFactors = 1 << 20

var kept struct {
	sync.RWMutex
	tables  map[key]any
	factors int
}

// remembered returns the table that is kept for a key, or else makes it. Build also returns its size in factors.
func remembered[T any](k key, build func() (T, int)) T {
	const overhead = 32
	kept.RLock()
	table, found := kept.tables[k].(T)
	kept.RUnlock()
	if found {
		return table
	}
	table, factors := build()
	if factors > maxKeptFactors {
		return table
	}
	kept.Lock()
	defer kept.Unlock()
	if kept.tables == nil || kept.factors+factors > maxKeptFactors {
		kept.tables, kept.factors = map[key]any{}, 0
	}
	kept.tables[k] = table
	kept.factors += factors + overhead
	return table
}
