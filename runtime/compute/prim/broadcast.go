package prim

import (
	"slices"
	"unsafe"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
)

// Map fills dst with the loop's results. An operand has as many elements as dst, or a shape that broadcasts to dst's.
// One that has as many may share dst's memory. Small work makes no Go allocation.
func Map(team parallel.Team, loop *Loop, dst *tensor.Tensor, operands ...*tensor.Tensor) {
	count := dst.Count()
	if count == 0 {
		return
	}
	var in Operands
	direct := count <= alwaysSerial
	for i, operand := range operands {
		in[i] = wholeSpan(operand)
		direct = direct && (in[i].Count == count || in[i].Count == 1)
	}
	if direct {
		loop.Run(wholeSpan(dst), in)
		return
	}
	var room [inlineMapAxes]mapAxis
	axes := appendMapAxes(room[:0], dst, operands)
	if moves, suits := movesOver(axes); suits && loop.TakesRows() {
		mapRows(team, loop, dst, in, axes[0].size, moves)
		return
	}
	plan := planMap(loop, dst, operands, axes)
	if grain := parallel.Grain(loop.Cost); count < 2*grain {
		plan.run(axes, 0, plan.blocks)
	} else {
		plan.share(team, slices.Clone(axes), max(grain*plan.blocks/count, 1))
	}
}

const (
	// alwaysSerial elements are too few to share out, whatever they cost.
	alwaysSerial  = 64
	inlineMapAxes = 6
	// A loop is called on at least about minMapRun elements. Operands that are neither contiguous nor constant over
	// so many are first written out, for a block of at most mapBlock, which stays in the first cache.
	minMapRun = 1024
	mapBlock  = 2048
	// A row of longMapRow elements is worth a call of its own if the alternative is to write out a value for each row.
	longMapRow = 24
)

// mapAxis has, for each operand, a stride in elements, which is zero where it is broadcast.
type mapAxis struct {
	size    int
	strides [MaxOperands]int
}

// appendMapAxes lists the axes innermost first, and merges neighbours along which the same operands are broadcast.
func appendMapAxes(axes []mapAxis, dst *tensor.Tensor, operands []*tensor.Tensor) []mapAxis {
	var room [MaxOperands][inlineMapAxes]int
	var strides [MaxOperands][]int
	for i, operand := range operands {
		shape := operand.Shape()
		if operand.Count() == dst.Count() {
			shape = dst.Shape()
		}
		strides[i] = shape.BroadcastStrides(slices.Grow(room[i][:0], dst.Rank())[:dst.Rank()])
	}
	for index, size := range slices.Backward(dst.Shape()) {
		if size == 1 {
			continue
		}
		axis, merges := mapAxis{size: size}, len(axes) > 0
		for i := range operands {
			axis.strides[i] = strides[i][index]
			merges = merges && (axis.strides[i] == 0) == (axes[len(axes)-1].strides[i] == 0)
		}
		if merges {
			axes[len(axes)-1].size *= axis.size
		} else {
			axes = append(axes, axis)
		}
	}
	return axes
}

// layout is how an operand lies over one block of the result.
type layout uint8

const (
	contiguous layout = 1 << iota
	constant
	scattered = contiguous | constant
)

// mapPlan cuts the result into blocks along the axis numbered cut. A block has take indexes of that axis, and every
// index of the axes inside it.
type mapPlan struct {
	loop    *Loop
	dst     Span
	dstSize int
	in      Operands
	sizes   [MaxOperands]int
	layouts [MaxOperands]layout

	cut, inner, take int
	perLine, blocks  int // Blocks along the axis cut, and in all.
	scratchBytes     int // For each scattered operand.
}

func planMap(loop *Loop, dst *tensor.Tensor, operands []*tensor.Tensor, axes []mapAxis) mapPlan {
	p := mapPlan{loop: loop, dst: wholeSpan(dst), dstSize: dst.DType().Stride(), inner: 1}
	byRow := false
	for i, operand := range operands {
		p.in[i], p.sizes[i] = wholeSpan(operand), operand.DType().Stride()
		byRow = byRow || axes[0].size >= longMapRow && axes[0].strides[i] == 0 && operand.Count() > 1
	}
	for !byRow && p.cut < len(axes)-1 && p.inner*axes[p.cut].size < minMapRun {
		p.inner *= axes[p.cut].size
		p.cut++
	}
	for i := range operands {
		for _, axis := range axes[:p.cut+1] {
			if axis.strides[i] == 0 {
				p.layouts[i] |= constant
			} else {
				p.layouts[i] |= contiguous
			}
		}
		if p.layouts[i] == scattered {
			p.scratchBytes = max(p.scratchBytes, min(mapBlock, dst.Count())*p.sizes[i])
		}
	}
	length := axes[p.cut].size
	p.take = parallel.Grain(loop.Cost)
	if p.cut > 0 {
		p.take = max(min(p.take, mapBlock)/p.inner, 1)
	}
	p.perLine = (length + p.take - 1) / p.take
	p.blocks = dst.Count() / (length * p.inner) * p.perLine
	return p
}

// share spreads the blocks over threads. It is separate from Map so that only large work allocates the closure.
func (p mapPlan) share(team parallel.Team, axes []mapAxis, grain int) {
	team.For(p.blocks, grain, func(start, end int) { p.run(axes, start, end) })
}

// run computes the blocks from start to end.
func (p *mapPlan) run(axes []mapAxis, start, end int) {
	var scratch buffer.Scratch[byte]
	if p.scratchBytes > 0 {
		scratch = buffer.NewScratch[byte](p.loop.Arity * p.scratchBytes)
		defer scratch.Free()
	}
	along, outer := &axes[p.cut], axes[p.cut+1:]
	line, index := start/p.perLine, start%p.perLine*p.take
	offsets, linesLeft := lineOffsets(outer, line)
	var in, written Operands // Written records what the scratch memory already holds, to avoid writing it again.
	for range end - start {
		take := min(p.take, along.size-index)
		count := take * p.inner
		for i := range p.loop.Arity {
			from := p.in[i].part(offsets[i]+index*along.strides[i], count, p.sizes[i])
			switch p.layouts[i] {
			case contiguous:
				in[i] = from
			case constant:
				in[i] = Span{from.Data, 1}
			default:
				in[i] = SliceSpan(scratch.Data).part(i, count, p.scratchBytes)
				if written[i].Data != from.Data || written[i].Count < count {
					p.writeOut(in[i].Data, from.Data, i, axes[:p.cut+1], take, p.inner)
					written[i] = from
				}
			}
		}
		p.loop.Run(p.dst.part((line*along.size+index)*p.inner, count, p.dstSize), in)
		index += take
		if index < along.size {
			continue
		}
		line, index, linesLeft = line+1, 0, linesLeft-1
		if linesLeft == 0 {
			offsets, linesLeft = lineOffsets(outer, line)
			continue
		}
		for i := range p.loop.Arity {
			offsets[i] += outer[0].strides[i]
		}
	}
}

// lineOffsets returns where each operand starts for one index of the outer axes, and how many indexes the innermost
// of those has from there on.
func lineOffsets(outer []mapAxis, line int) (offsets [MaxOperands]int, left int) {
	left = 1
	for k := range outer {
		index := line % outer[k].size
		line /= outer[k].size
		if k == 0 {
			left = outer[k].size - index
		}
		for i := range offsets {
			offsets[i] += index * outer[k].strides[i]
		}
	}
	return offsets, left
}

// writeOut lays out operand i over count indexes of the last axis, each of inner elements. There are two axes or more.
// Strings and objects move as plain bytes: the operand keeps alive what they point to.
func (p *mapPlan) writeOut(dst, src unsafe.Pointer, i int, axes []mapAxis, count, inner int) {
	size, last := p.sizes[i], len(axes)-1
	rows := copyAxis{count, inner * size, axes[last].strides[i] * size}
	switch cols := (copyAxis{inner, size, axes[0].strides[i] * size}); {
	case last > 1:
		below := axes[last-1].size
		for row := range count {
			p.writeOut(unsafe.Add(dst, row*rows.dst), unsafe.Add(src, row*rows.src), i, axes[:last], below, inner/below)
		}
	case cols.src == 0:
		moversBySize[size].repeats(dst, src, rows, cols)
	default:
		moversBySize[size].runs(dst, src, rows, cols)
	}
}
