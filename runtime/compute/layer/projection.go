package layer

import (
	"math"
	"sync"

	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
)

// Projections are the layers that give an attention its queries, its keys and its values, in that order.
type Projections struct {
	Whole [3]*Projection
	// cuts maps a number of groups to the result of inGroups.
	cuts sync.Map
}

// inGroups cuts the channels of the layers into equal parts.
func (p *Projections) inGroups(count int) [][3]*Projection {
	if known, found := p.cuts.Load(count); found {
		return known.([][3]*Projection)
	}
	groups := make([][3]*Projection, count)
	for group := range groups {
		for i, l := range p.Whole {
			groups[group][i] = l.columns(group, l.Channels/count)
		}
	}
	p.cuts.Store(count, groups)
	return groups
}

// Projection is a dense layer that only scales and shifts its sums. So some of its channels can be computed alone, and
// the length of a row of its input bounds its results.
type Projection struct {
	DenseLayer
	// line has the slope and the offset of that bound.
	line func() (slope, offset float64)
}

// NewProjection is NewDenseLayer for a finish that IsLinear.
func NewProjection(weights *prim.Packed[float32], finish Finish) *Projection {
	l := NewDenseLayer(weights, finish)
	return &Projection{*l, sync.OnceValues(l.boundingLine)}
}

// columns returns the layer for the nth part of the channels. The weights must split by that width.
func (p *Projection) columns(nth, width int) *Projection {
	part := *p
	part.Channels, part.weights = width, p.weights.Columns(nth, width)
	for _, values := range [...]*[]float32{&part.epilogue.Shifts, &part.epilogue.Scales, &part.epilogue.Bias} {
		if *values != nil {
			*values = (*values)[nth*width:][:width]
		}
	}
	return &part
}

// reach returns a bound on the results, and on each step towards them, for rows of up to that length. It is NaN or
// infinite if any of them may be.
func (p *Projection) reach(length float64) float64 {
	slope, offset := p.line()
	return slope*length + offset
}

// boundingLine uses that a dot product is no larger than the product of the lengths.
func (l *DenseLayer) boundingLine() (slope, offset float64) {
	for c, squares := range prim.ColumnSquares(l.weights) {
		size := func(values []float32) float64 {
			if values == nil {
				return 0
			}
			return math.Abs(float64(values[c]))
		}
		scale := max(size(l.epilogue.Scales), 1)
		slope = max(slope, scale*lengthOf(squares))
		offset = max(offset, scale*size(l.epilogue.Shifts)+size(l.epilogue.Bias))
	}
	return slope, offset
}

// longestRow returns the greatest Euclidean length. It is NaN if an element is.
func longestRow(m prim.Matrix[float32]) float64 {
	var greatest float32
	for row := range m.Rows {
		greatest = max(greatest, simd.Floats[float32]().SumSquares(m.Data[row*m.RowStride:][:m.Cols]))
	}
	return lengthOf(greatest)
}

func lengthOf(squares float32) float64 {
	const lostToUnderflow = 1e-14 // Of up to a billion squares.
	return math.Sqrt(float64(squares)) + lostToUnderflow
}
