package factor

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// basis is a real matrix whose neighbouring rows are rotated. Sweeps of rotations wait until there are many, and then
// each strip of columns meets them all while it is in the cache.
type basis struct {
	Matrix[float64]
	team      parallel.Team
	sweeps    []sweep
	rotations []simd.Rotation
}

// sweep is count rotations, which go from the first row in a direction of 1 or -1.
type sweep struct{ first, direction, count int }

// cacheLine is the float64 in a line of the cache, and a multiple of the lanes at every level.
const cacheLine = 8

// newBasis returns the identity. A row takes an odd number of cache lines, so that a strip uses all of the cache.
func (w *Work[T]) newBasis(n int) *basis {
	const waitingSweeps = 32
	stride := ((n+cacheLine-1)/cacheLine | 1) * cacheLine
	whole := MatrixOf(Room[float64](w, n*stride), n, stride).SetIdentity()
	return &basis{
		Matrix: whole.Block(0, 0, n, n), team: w.team, rotations: Room[simd.Rotation](w, waitingSweeps*n)[:0],
	}
}

// add returns room for the rotations of a sweep, which the caller fills.
func (b *basis) add(s sweep) []simd.Rotation {
	if len(b.rotations)+s.count > cap(b.rotations) {
		b.finish()
	}
	start := len(b.rotations)
	b.sweeps, b.rotations = append(b.sweeps, s), b.rotations[:start+s.count]
	return b.rotations[start:]
}

// finish applies the sweeps that wait.
func (b *basis) finish() {
	const stripLines = 8
	walks, lines, threads := simd.ActiveWalks(), (b.Cols+cacheLine-1)/cacheLine, b.team.Size()
	strips := min(((lines-1)/(stripLines*threads)+1)*threads, lines)
	b.team.Tasks(strips, func(_, strip int) {
		start, end, rotations := lines*strip/strips*cacheLine, lines*(strip+1)/strips*cacheLine, b.rotations
		for _, s := range b.sweeps {
			walks.Rotate(b.Data, s.first*b.Stride+start, s.direction*b.Stride, end-start, rotations[:s.count])
			rotations = rotations[s.count:]
		}
	})
	b.sweeps, b.rotations = b.sweeps[:0], b.rotations[:0]
}
