package prim

import (
	"math/bits"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// A small result gives threads little to share, and each would read all of one factor. A deep sum is then cut into
// parts, which are added up in the end. The shape alone sets them, so the result does not depend on the threads.

// maxSumParts is the most parts of a sum.
const maxSumParts = 32

// sumParts has compute fill so many copies of out, one after the other, and sets out to their sum.
func sumParts[T simd.Factor](team parallel.Team, out []T, parts int, compute func(sums []T)) {
	if parts == 1 {
		compute(out)
		return
	}
	sums := buffer.NewScratch[T](parts * len(out))
	defer sums.Free()
	compute(sums.Data)
	team.For(len(out), max(parallel.Grain(parts), buffer.Alignment), func(start, end int) {
		total := sums.Data[start:]
		for part := 1; part < parts; part++ {
			addRuns(out[start:end], total, sums.Data[part*len(out)+start:])
			total = out[start:]
		}
	})
}

// minPartDepth repays adding a part, and maxPartedResult is the most elements that threads cannot share well.
const minPartDepth, maxPartedResult = 1024, 4096

// isBare reports whether the product is just that of two matrices where they lie.
func (p *Product[T]) isBare() bool {
	return p.Packed == nil && p.Narrow == nil && p.isPlain() && p.Then == nil
}

func (p *Product[T]) suitsDepthParts() bool {
	size := p.C.Rows * p.C.Cols
	return len(p.Batch.Shape) == 0 && p.A.Cols >= 4*minPartDepth && size > 0 && size <= maxPartedResult &&
		size*p.A.Cols >= 8*TaskProducts && p.C.span() == size && p.B.byRows() && p.isBare()
}

func (p Product[T]) runDepthParts(team parallel.Team) {
	parts := 1 << (bits.Len(uint(min(p.A.Cols/minPartDepth, maxSumParts))) - 1)
	size, depth, rest := p.C.Rows*p.C.Cols, p.A.Cols/parts, p.A.Cols%parts
	sumParts(team, p.C.Data[:size], parts+min(rest, 1), func(sums []T) {
		multiply := func(part, parts, depth, first int) {
			m := newMultiplier(Product[T]{
				C: MatrixOf(sums[part*size:], p.C.Rows, p.C.Cols),
				A: p.A.Block(0, first, p.A.Rows, depth), B: p.B.Block(first, 0, depth, p.B.Cols),
				Batch: Batch{
					Shape: []int{parts}, A: []int{depth * p.A.ColStride}, B: []int{depth * p.B.RowStride}, C: []int{size},
				},
			})
			defer m.recycle()
			m.run(team)
		}
		multiply(0, parts, depth, 0)
		if rest > 0 {
			multiply(parts, 1, rest, parts*depth)
		}
	})
}
