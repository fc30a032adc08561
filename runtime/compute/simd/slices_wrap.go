package simd

import (
	"math"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/tensor"
)

// sliceInstallers replace the Go twins with the assembly of each level that this architecture has.
var sliceInstallers [numLevels]func(*SliceRoutines)

func (s *SliceRoutines) install(level Level) {
	if sliceInstallers[level] == nil {
		return
	}
	single, double := s.Float32, s.Float64
	sliceInstallers[level](s)
	s.Float32.takeAnyAngle(&single)
	s.Float64.takeAnyAngle(&double)
}

func (r *FloatRoutines[T]) takeAnyAngle(plain *FloatRoutines[T]) {
	r.Sin, r.Cos, r.Tan = r.anyAngle(r.Sin, plain.Sin), r.anyAngle(r.Cos, plain.Cos), r.anyAngle(r.Tan, plain.Tan)
}

// maxQuickAngle is as far as three float32 parts of pi reduce an angle accurately.
const maxQuickAngle = 1 << 17

// anyAngle returns a loop that uses quick for the angles within maxQuickAngle, and plain for the others.
func (r *FloatRoutines[T]) anyAngle(quick, plain func(dst, x []T)) func(dst, x []T) {
	const block = 1024
	areQuick := func(angles []T) bool {
		return r.SumSquares(angles) <= maxQuickAngle*maxQuickAngle/2 ||
			r.Greatest(angles) <= maxQuickAngle && r.Least(angles) >= -maxQuickAngle
	}
	return func(dst, x []T) {
		for start := 0; start < len(dst); start += block {
			end := min(start+block, len(dst))
			if angles := x[start:end]; areQuick(angles) {
				quick(dst[start:end], angles)
				continue
			}
			for i := start; i < end; i++ {
				if x[i] <= maxQuickAngle && x[i] >= -maxQuickAngle {
					quick(dst[i:i+1], x[i:i+1])
				} else {
					plain(dst[i:i+1], x[i:i+1])
				}
			}
		}
	}
}

// formatGranule divides the length of what assembly converts between formats. The plain loop does the rest.
const formatGranule = 32

func withTail1[D, T any](whole, plain func([]D, []T)) func([]D, []T) {
	return func(dst []D, x []T) {
		n := len(dst) &^ (formatGranule - 1)
		if n > 0 {
			whole(dst[:n], x)
		}
		plain(dst[n:], x[n:])
	}
}

func withTail2[D, T any](whole, plain func([]D, []T, []T)) func([]D, []T, []T) {
	return func(dst []D, x, y []T) {
		n, end := len(dst)&^(formatGranule-1), len(dst)
		if n > 0 {
			whole(dst[:n], x, y)
		}
		plain(dst[n:], Part(x, n, end), Part(y, n, end))
	}
}

func withTail3[T, C any](whole, plain func([]T, []C, []T, []T)) func([]T, []C, []T, []T) {
	return func(dst []T, x []C, y, z []T) {
		n, end := len(dst)&^(formatGranule-1), len(dst)
		if n > 0 {
			whole(dst[:n], x, y, z)
		}
		plain(dst[n:], Part(x, n, end), Part(y, n, end), Part(z, n, end))
	}
}

// mendedBlock is how many results are searched for NaN at a time.
const mendedBlock = 512

// mended2 returns a loop that uses quick, and then exact for the elements that quick gave NaN for. A result is one
// number of type P, or two.
func mended2[P tensor.Float, D, T any](quick, exact func(dst []D, x, y []T)) func(dst []D, x, y []T) {
	return func(dst []D, x, y []T) {
		if len(dst) < formatGranule {
			exact(dst, x, y)
			return
		}
		scratch := buffer.NewScratch[D](min(len(dst), mendedBlock)) // Exact needs the operands, which dst may be.
		defer scratch.Free()
		sum := Floats[P]().Sum
		for start := 0; start < len(dst); start += mendedBlock {
			end := min(start+mendedBlock, len(dst))
			results := scratch.Data[:end-start]
			quick(results, Part(x, start, end), Part(y, start, end))
			if parts := slicex.As[P](results); math.IsNaN(float64(sum(parts))) {
				perResult := len(parts) / len(results)
				for i := range results {
					first, last := parts[i*perResult], parts[(i+1)*perResult-1]
					if first != first || last != last { //nolint:gocritic // NaN.
						exact(results[i:i+1], Part(x, start+i, start+i+1), Part(y, start+i, start+i+1))
					}
				}
			}
			copy(dst[start:], results)
		}
	}
}

// mended1 is mended2 for one operand.
func mended1[P tensor.Float, D, T any](quick, exact func(dst []D, x []T)) func(dst []D, x []T) {
	both := mended2[P](func(dst []D, x, _ []T) { quick(dst, x) }, func(dst []D, x, _ []T) { exact(dst, x) })
	return func(dst []D, x []T) { both(dst, x, x) }
}
