package fourier

import (
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
)

// bundle is the lines that one thread transforms together, each in a lane of its own. See simd.Walks.
type bundle struct {
	*plan
	team parallel.Team
	// count is the number of lanes in use.
	count int
	// points holds the lines, and trades places with spare.
	points, spare []float64
	// signs is room for the factors of conjugate.
	signs []float64
}

// signCount is how many parts conjugate multiplies in one call. It is a whole number of points.
const signCount = 256

// eachBundle cuts each of some groups of lines into bundles, and calls body with the group and the first line of each.
func (p *plan) eachBundle(team parallel.Team, groups, lines int, body func(b *bundle, group, line int)) {
	perGroup, size := (lines+p.Lanes-1)/p.Lanes, 2*p.Lanes*p.room
	inner, outer := team.Serial(), team
	if groups*perGroup < team.Size() {
		inner, outer = outer, inner
	}
	outer.For(groups*perGroup, parallel.Grain(CostPerPoint*p.Lanes*p.room), func(start, end int) {
		scratch := buffer.NewScratch[float64](2*size + signCount)
		defer scratch.Free()
		b := bundle{plan: p, team: inner, points: scratch.Data[:size], spare: scratch.Data[size:][:size]}
		b.signs = scratch.Data[2*size:]
		for task := start; task < end; task++ {
			status.Check(team.Cancel.Err())
			line := task % perGroup * p.Lanes
			b.count = min(p.Lanes, lines-line)
			if b.count < p.Lanes {
				clear(b.points) // What the idle lanes hold could be subnormal, and slow.
			}
			body(&b, task/perGroup, line)
		}
	})
}

// first returns the first count points.
func (b *bundle) first(count int) []float64 { return b.points[:2*b.Lanes*count] }

// imagParts returns the imaginary parts of one point.
func (b *bundle) imagParts(point int) []float64 { return b.points[(2*point+1)*b.Lanes:][:b.Lanes] }

// forward transforms the lines, without scaling.
func (b *bundle) forward() { b.forwardBy(b.plan) }

func (b *bundle) forwardBy(p *plan) {
	switch {
	case p.padded != nil:
		b.convolve()
	case p.twiddles != nil:
		b.forwardAsMatrix(p)
	default:
		steps := 1
		for _, pass := range p.passes {
			b.Butterflies(pass.radix, b.spare, b.points, pass.twiddles, steps)
			b.points, b.spare, steps = b.spare, b.points, steps*pass.radix
		}
	}
}

func (b *bundle) forwardAsMatrix(p *plan) {
	height, width, wide := p.height, p.n/p.height, simd.ActiveWalks()
	points, spare, columns := b.points, b.spare, layout{point: width, line: 1}
	transform(b.team, planWith(wide, height), 1, width, side[float64]{points, columns}, side[float64]{points, columns},
		false)
	b.team.For(p.n, parallel.Grain(4), func(start, end int) { p.Turn(points[2*start:], p.twiddles[start:end]) })
	transform(b.team, planWith(wide, width), 1, height,
		side[float64]{spare, layout{point: height, line: 1}}, side[float64]{points, layout{point: 1, line: width}}, false)
	b.points, b.spare = spare, points
}

func (b *bundle) convolve() {
	b.Turn(b.points, b.chirp)
	clear(b.first(b.padded.n)[len(b.first(b.n)):])
	b.forwardBy(b.padded)
	b.Turn(b.points, b.chirpSpectrum)
	b.conjugate(b.padded.n, 1) // Between two conjugations, the forward transform is the inverse.
	b.forwardBy(b.padded)
	b.conjugate(b.n, 1)
	b.Turn(b.points, b.chirp)
}

// conjugate conjugates the first count points, and multiplies them by a scale.
func (b *bundle) conjugate(count int, scale float64) {
	points, multiply := b.first(count), simd.Slices().Float64.Mul
	signs := b.signs[:min(signCount, len(points))]
	for lane := range b.Lanes {
		signs[lane], signs[b.Lanes+lane] = scale, -scale
	}
	for done := 2 * b.Lanes; done < len(signs); {
		done += copy(signs[done:], signs[:done])
	}
	for part := range slices.Chunk(points, signCount) {
		multiply(part, part, signs[:len(part)])
	}
}

// untangle applies simd's Untangle to the first points.
func (b *bundle) untangle(factors []complex128) {
	b.Untangle(b.spare, b.points, factors)
	b.points, b.spare = b.spare, b.points
}

// readRows puts the first count numbers of rows, which start stride apart, in every step-th vector of the points.
func readRows[T tensor.Float](b *bundle, step int, rows []T, stride, count int) {
	if b.Lanes*step == 1 {
		convert(b.points[:count], rows)
	} else {
		simd.TransposeFloats(b.points, b.Lanes*step, rows, stride, count, b.count)
	}
}

// writeRows undoes readRows.
func writeRows[T tensor.Float](b *bundle, step int, rows []T, stride, count int) {
	if b.Lanes*step == 1 {
		convert(rows[:count], b.points)
	} else {
		simd.TransposeFloats(rows, stride, b.points, b.Lanes*step, b.count, count)
	}
}

func convert[D, S tensor.Float](dst []D, src []S) {
	prim.Conversion(tensor.DTypeOf[D](), tensor.DTypeOf[S]()).Run(
		prim.SliceSpan(dst), prim.Operands{prim.SliceSpan(src[:len(dst)])})
}
