package prim

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// Parts are row-major matrices that stand side by side, in place of their concatenation.
type Parts[T simd.Factor] struct {
	Data [][]T
	// Widths has the columns of each part. They are multiples of Unit, and the larger that is the better.
	Widths []int
	Unit   int
}

// RunOnParts is Run for a packed B and no batch, with the parts in place of A. For a narrow B, each part
// must fill whole words.
func (p Product[T]) RunOnParts(team parallel.Team, parts Parts[T]) {
	depth := 0
	for i, width := range parts.Widths {
		if width%parts.Unit != 0 || len(parts.Data[i]) != p.C.Rows*width {
			panic("a part of the left factor has the wrong size")
		}
		depth += width
	}
	p.describeB()
	if depth != p.B.Rows || p.C.Cols != p.B.Cols {
		panic("the parts of the left factor do not suit the right one")
	}
	m := newMultiplier(p)
	defer m.recycle()
	m.parts = parts
	if p.Narrow == nil {
		m.segments, m.segmentDepth = depth/parts.Unit, parts.Unit
	}
	m.run(team)
}

// locate fills the table with the address of each segment of each of the block's rows.
func (p *Parts[T]) locate(table []uintptr, b *block, s depthSlice) {
	part, column := 0, s.segment*p.Unit
	for i := range s.count {
		for column >= p.Widths[part] {
			part, column = part+1, column-p.Widths[part]
		}
		first := addressIn(p.Data[part], b.row*p.Widths[part]+column+s.offset)
		fillAddresses(table[i*b.rows:][:b.rows], first, p.Widths[part]*bytesOf[T]())
		column += p.Unit
	}
}
