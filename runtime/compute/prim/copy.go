package prim

import (
	"fmt"
	"slices"
	"unsafe"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
)

// Strided picks elements of a tensor: index i is element Offset + i[0]*Strides[0] + i[1]*Strides[1] and so on.
// A stride may be zero, which repeats, or negative, which reverses. As a source, the zero value picks only zeros.
type Strided struct {
	Tensor  *tensor.Tensor
	Offset  int
	Strides []int
}

// Whole picks every element of t, in its own shape.
func Whole(t *tensor.Tensor) Strided { return Strided{Tensor: t, Strides: t.Shape().Strides()} }

// Copy sets dst to src at every index of shape. Both have one dtype, which may be any. No element may be picked
// twice by dst, or by both.
func Copy(team parallel.Team, shape tensor.Shape, dst, src Strided) {
	if slices.Contains(shape, 0) {
		return
	}
	var room [inlineCopyAxes]copyAxis
	element, to, from := moverOf(dst.Tensor.DType()), dst.start(shape), src.start(shape)
	if src.Tensor == nil {
		src.Strides = nil
	}
	axes := mergeCopyAxes(appendCopyAxes(room[:0], shape, dst.Strides, src.Strides, element.size))
	job, outer := planCopy(element, axes)
	if len(outer) == 0 && job.rows.size*job.cols.size*job.element.size < 2*copyGrainBytes {
		job.move(to, from, job.rows, job.cols)
		return
	}
	job.run(team, to, from, slices.Clone(outer))
}

// Transpose fills dst with src, such that axis i of the result is axis order[i] of src. Only dst's memory is used,
// not its shape.
func Transpose(team parallel.Team, dst, src *tensor.Tensor, order []int) {
	shape, strides, own := make(tensor.Shape, len(order)), make([]int, len(order)), src.Shape().Strides()
	for i, axis := range order {
		shape[i], strides[i] = src.Dim(axis), own[axis]
	}
	Copy(team, shape, Strided{Tensor: dst, Strides: shape.Strides()}, Strided{Tensor: src, Strides: strides})
}

// Fill sets every element of dst to the first of value or, if value is nil, to zero.
func Fill(team parallel.Team, dst, value *tensor.Tensor) {
	Copy(team, tensor.Shape{dst.Count()}, Strided{Tensor: dst, Strides: []int{1}},
		Strided{Tensor: value, Strides: []int{0}})
}

// Pad fills dst with src, which starts at the index before, and with the first of value around it. A nil value is zero.
func Pad(team parallel.Team, dst, src, value *tensor.Tensor, before []int) {
	if src.Count() == 0 {
		Fill(team, dst, value)
		return
	}
	PadStrided(team, dst.Shape(), Whole(dst), src.Shape(), Whole(src), value, before)
}

// PadStrided is Pad for the elements that dst picks at each index of outer, and src at each index of inner.
func PadStrided(
	team parallel.Team, outer tensor.Shape, dst Strided,
	inner tensor.Shape, src Strided, value *tensor.Tensor, before []int,
) {
	border, slab := Strided{Tensor: value, Strides: make([]int, len(before))}, slices.Clone(outer)
	for axis, size := range inner {
		slab[axis] = before[axis]
		Copy(team, slab, dst, border)
		dst.Offset += before[axis] * dst.Strides[axis]
		slab[axis] = outer[axis] - before[axis] - size
		Copy(team, slab, Strided{dst.Tensor, dst.Offset + size*dst.Strides[axis], dst.Strides}, border)
		slab[axis] = size
	}
	Copy(team, slab, dst, src)
}

// zeroElement is zeroed memory that is large enough for an element of any dtype.
var zeroElement [4]uint64

// start returns the address of the first element picked. Checking both ends here lets the loops go without checks.
func (s Strided) start(shape tensor.Shape) unsafe.Pointer {
	if s.Tensor == nil {
		return unsafe.Pointer(&zeroElement)
	}
	lowest, highest := s.Offset, s.Offset
	for axis, size := range shape {
		reach := (size - 1) * s.Strides[axis]
		lowest, highest = lowest+min(reach, 0), highest+max(reach, 0)
	}
	if lowest < 0 || highest >= s.Tensor.Count() {
		panic(fmt.Sprintf("a copy reaches elements %d to %d of %s", lowest, highest, s.Tensor.String()))
	}
	return unsafe.Add(s.Tensor.Pointer(), s.Offset*s.Tensor.DType().Stride())
}

// copyAxis is one loop of a copy. Its strides are in bytes.
type copyAxis struct{ size, dst, src int }

// inlineCopyAxes is the rank up to which planning a copy allocates nothing.
const inlineCopyAxes = 8

// appendCopyAxes lists the axes that have several indexes, in the order in which the destination lies in memory.
func appendCopyAxes(axes []copyAxis, shape tensor.Shape, dst, src []int, elementSize int) []copyAxis {
	for i, size := range shape {
		if size == 1 {
			continue
		}
		axis := copyAxis{size: size, dst: dst[i] * elementSize}
		if src != nil {
			axis.src = src[i] * elementSize
		}
		axes = append(axes, axis)
		for at := len(axes) - 1; at > 0 && max(axes[at-1].dst, -axes[at-1].dst) < max(axis.dst, -axis.dst); at-- {
			axes[at], axes[at-1] = axes[at-1], axis
		}
	}
	return axes
}

// mergeCopyAxes joins neighbours that one loop can walk.
func mergeCopyAxes(axes []copyAxis) []copyAxis {
	merged := axes[:0]
	for _, axis := range axes {
		last := len(merged) - 1
		if last >= 0 && merged[last].dst == axis.size*axis.dst && merged[last].src == axis.size*axis.src {
			axis.size *= merged[last].size
			merged = merged[:last]
		}
		merged = append(merged, axis)
	}
	return merged
}

func popCopyAxis(axes []copyAxis) (rest []copyAxis, last copyAxis) {
	if len(axes) == 0 {
		return nil, copyAxis{size: 1}
	}
	return axes[:len(axes)-1], axes[len(axes)-1]
}

// planeCopy is the two innermost loops of a copy, and the function that runs them.
type planeCopy struct {
	element    *mover
	move       planeMover
	rows, cols copyAxis
	transposes bool
}

// planCopy chooses the plane, and returns the axes that are left.
func planCopy(element *mover, axes []copyAxis) (planeCopy, []copyAxis) {
	axes, cols := popCopyAxis(axes)
	if cols.dst == element.size && cols.src == element.size {
		if wide := element.widened(cols.size); wide != nil {
			element = wide
			axes, cols = popCopyAxis(axes)
		}
	}
	job := planeCopy{element: element, move: element.strided, cols: cols}
	across := slices.IndexFunc(axes, func(axis copyAxis) bool { return axis.src == element.size })
	switch {
	case cols.dst != element.size:
	case cols.src == element.size:
		job.move = element.runs
	case cols.src == 0 && cols.size > shortRun:
		job.move = element.repeats
	case cols.src == -element.size && element.size == 4 && cols.size >= minReversedRun:
		job.move = moveReversed32
	case across >= 0 && cols.src > 0 && axes[across].dst > 0:
		job.move, job.rows, job.transposes = element.transposed, axes[across], true
		return job, slices.Delete(axes, across, across+1)
	}
	axes, job.rows = popCopyAxis(axes)
	return job, axes
}

const (
	// copyGrainBytes is the least that is worth moving on another thread.
	copyGrainBytes = 64 << 10
	// minReversedRun is the shortest row that repays a call of a vector routine.
	minReversedRun = 16
	// transposeBlockCols is the width of a block of a transpose, whose source rows must stay in cache together.
	transposeBlockCols = 128
	// transposeRowMultiple keeps the edges of blocks off the tiles and cache lines.
	transposeRowMultiple = 64
)

// blockShape returns the rows and columns of the pieces into which threads divide a plane.
func (p planeCopy) blockShape() (rows, cols int) {
	elements := copyGrainBytes / p.element.size
	if !p.transposes {
		cols = min(p.cols.size, elements)
		return min(p.rows.size, elements/cols), cols
	}
	cols = min(p.cols.size, transposeBlockCols)
	return min(p.rows.size, max(elements/cols/transposeRowMultiple, 1)*transposeRowMultiple), cols
}

// isTiny reports whether moving the plane takes less time than finding it.
func (p planeCopy) isTiny() bool {
	const elements, longRun = 64, 8
	return p.rows.size*p.cols.size <= elements && (p.transposes || p.cols.size < longRun)
}

// together returns a copy whose columns are the planes of p along an axis. It moves each element of many at once.
func (p planeCopy) together(along copyAxis) planeCopy {
	const cachedBytes = 8 << 10
	planes := max(cachedBytes/(p.rows.size*p.cols.size*p.element.size), 1)
	move := func(dst, src unsafe.Pointer, _, along copyAxis) {
		for first := 0; first < along.size; first += planes {
			line := copyAxis{min(planes, along.size-first), along.dst, along.src}
			for row := range p.rows.size {
				to, from := first*along.dst+row*p.rows.dst, first*along.src+row*p.rows.src
				p.element.strided(unsafe.Add(dst, to), unsafe.Add(src, from), p.cols, line)
			}
		}
	}
	whole := *p.element
	whole.size *= p.rows.size * p.cols.size
	return planeCopy{element: &whole, move: move, rows: copyAxis{size: 1}, cols: along}
}

// run moves the plane at every index of the outer axes.
func (p planeCopy) run(team parallel.Team, to, from unsafe.Pointer, outer []copyAxis) {
	if p.isTiny() && len(outer) > 0 && outer[len(outer)-1].size >= p.rows.size*p.cols.size {
		p, outer = p.together(outer[len(outer)-1]), outer[:len(outer)-1]
	}
	blockRows, blockCols := p.blockShape()
	down, across := (p.rows.size+blockRows-1)/blockRows, (p.cols.size+blockCols-1)/blockCols
	blocks := down * across
	for _, axis := range outer {
		blocks *= axis.size
	}
	team.For(blocks, copyGrainBytes/(blockRows*blockCols*p.element.size), func(start, end int) {
		for block := start; block < end; block++ {
			rest, col, row := block/(across*down), block%across*blockCols, block/across%down*blockRows
			dstAt, srcAt := row*p.rows.dst+col*p.cols.dst, row*p.rows.src+col*p.cols.src
			for _, axis := range slices.Backward(outer) {
				rest, dstAt, srcAt = rest/axis.size, dstAt+rest%axis.size*axis.dst, srcAt+rest%axis.size*axis.src
			}
			rows, cols := p.rows, p.cols
			rows.size, cols.size = min(blockRows, rows.size-row), min(blockCols, cols.size-col)
			p.move(unsafe.Add(to, dstAt), unsafe.Add(from, srcAt), rows, cols)
		}
	})
}
