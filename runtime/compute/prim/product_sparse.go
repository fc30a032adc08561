package prim

import (
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
)

// One-hot features and counts of words are nearly all zeros. Each row of them needs only a few rows of the weights.

const (
	// Shorter rows than minSparseDepth are not worth a look.
	minSparseDepth = 256
	// A row is sparse if at most one of sparseShare elements is not zero. Picking a row of the weights takes as long as
	// about a dozen products with it.
	sparseShare = 32
)

// LooksSparse goes by three rows of a, whose elements lie together.
func LooksSparse(a Matrix[float32]) bool {
	if a.Cols < minSparseDepth {
		return false
	}
	isSparse := func(row int) bool { return findNonzeros(a.Data[row*a.RowStride:][:a.Cols], nil) <= a.Cols/sparseShare }
	return isSparse(0) && (a.Rows < 2 || isSparse(a.Rows-1)) && (a.Rows < 3 || isSparse(a.Rows/2))
}

// findNonzeros counts the elements that have any bit set, but stops soon after the row has too many to be sparse. It
// lists their places as far as there is room.
func findNonzeros(row []float32, places []int) (count int) {
	const run = 8
	bits := slicex.As[uint32](row)
	for start := 0; start < len(bits) && count <= len(bits)/sparseShare; start += run {
		some := bits[start:min(start+run, len(bits))]
		if len(some) == run && some[0]|some[1]|some[2]|some[3]|some[4]|some[5]|some[6]|some[7] == 0 {
			continue
		}
		for i, element := range some {
			if element != 0 && count < len(places) {
				places[count] = start + i
			}
			count += OneIf(element != 0)
		}
	}
	return count
}

// IsFinite reports whether a zero times any element is zero.
func IsFinite(p *Packed[float32]) bool { return AreFinite(p.memory.Data) }

// RunSparse is Run for one A that LooksSparse, and a Packed that IsFinite. The rows of C must follow each other.
func RunSparse(team parallel.Team, p Product[float32]) {
	most := p.A.Cols / sparseShare
	team.For(p.C.Rows, parallel.Grain(p.A.Cols+p.C.Cols*CostScalar), func(start, end int) {
		picked := newPackedFor(p.Packed.dense, most, p.C.Cols, 1)
		defer picked.Free()
		places, values := buffer.NewScratch[int](most), buffer.NewScratch[float32](most)
		defer places.Free()
		defer values.Free()
		for row := start; row < end; row++ {
			all := p.A.Data[row*p.A.RowStride:][:p.A.Cols]
			places.Data[0] = 0 // A row of zeros keeps one.
			count := max(findNonzeros(all, places.Data), 1)
			if count > most {
				p.onRows(row, end).Run(team.Serial())
				return
			}
			for i, place := range places.Data[:count] {
				values.Data[i] = all[place]
			}
			picked.pickRows(p.Packed, places.Data[:count])
			one := p.onRows(row, row+1)
			one.A, one.Packed = MatrixOf(values.Data, 1, count), picked
			one.Run(team.Serial())
		}
	})
}

// onRows returns the product for some rows of C. Its Then gets offsets from the first of those.
func (p Product[T]) onRows(start, end int) Product[T] {
	p.A, p.C = p.A.Block(start, 0, end-start, p.A.Cols), p.C.Block(start, 0, end-start, p.C.Cols)
	for _, like := range [...]*[]T{&p.Start, &p.Residual} {
		if *like != nil {
			*like = (*like)[start*p.C.RowStride:]
		}
	}
	return p
}

// pickRows makes p some rows of another with the same columns. It must have been made with room for them.
func (p *Packed[T]) pickRows(from *Packed[T], rows []int) {
	p.depth = len(rows)
	for col := 0; col < p.cols; col += p.panelWidth {
		to, panel, width := p.memory.Data[p.index(0, 0, col):], from.memory.Data[from.index(0, 0, col):], p.stride(col)
		for i, row := range rows {
			copy(to[i*width:], panel[row*width:][:width])
		}
	}
}
