package factor

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
)

// basis is a real matrix whose neighbouring rows are rotated. Sweeps of rotations wait until there are many, and then
// each strip of columns meets them all while it is in the cache.
type basis struct {
	// Matrix is filled in by finish. Until then each strip has memory of its own, since a core also fetches the lines
	// beside those that it uses, and would take them from the core that has the next strip.
	Matrix[float64]
	strips    []Matrix[float64]
	team      parallel.Team
	sweeps    []sweep
	rotations []simd.Rotation
}

// sweep is count rotations, which go from the first row in a direction of 1 or -1.
type sweep struct{ first, direction, count int }

// cacheLine is the float64 in a line of the cache, and a multiple of the lanes at every level.
const cacheLine = 8

// newBasis returns the identity.
func (w *Work[T]) newBasis(n int) *basis {
	const waitingSweeps, stripLines = 32, 8
	b := &basis{
		Matrix: MatrixOf(Room[float64](w, n*n), n, n), team: w.team, rotations: Room[simd.Rotation](w, waitingSweeps*n)[:0],
	}
	lines, threads := prim.DivideUp(n, cacheLine), w.team.Size()
	count := min(prim.DivideUp(lines, stripLines*threads)*threads, lines)
	for i := range count {
		start, end := lines*i/count*cacheLine, lines*(i+1)/count*cacheLine
		strip := MatrixOf(Room[float64](w, n*(end-start)), n, end-start)
		b.strips = append(b.strips, strip.setIdentityColumns(start))
	}
	return b
}

// add returns room for the rotations of a sweep, which the caller fills.
func (b *basis) add(s sweep) []simd.Rotation {
	if len(b.rotations)+s.count > cap(b.rotations) {
		b.rotate()
	}
	start := len(b.rotations)
	b.sweeps, b.rotations = append(b.sweeps, s), b.rotations[:start+s.count]
	return b.rotations[start:]
}

// rotate applies the sweeps that wait.
func (b *basis) rotate() {
	walks := simd.ActiveWalks()
	b.team.Tasks(len(b.strips), func(_, i int) {
		strip, rotations := b.strips[i], b.rotations
		for _, s := range b.sweeps {
			walks.Rotate(strip.Data, s.first*strip.Cols, s.direction*strip.Cols, strip.Cols, rotations[:s.count])
			rotations = rotations[s.count:]
		}
	})
	b.sweeps, b.rotations = b.sweeps[:0], b.rotations[:0]
}

// finish puts the result in the matrix.
func (b *basis) finish() {
	b.rotate()
	start := 0
	for _, strip := range b.strips {
		cols := min(strip.Cols, b.Cols-start)
		b.Block(0, start, b.Rows, cols).Set(strip.Block(0, 0, b.Rows, cols))
		start += cols
	}
}
