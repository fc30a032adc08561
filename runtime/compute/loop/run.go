package loop

import (
	"slices"
	"unsafe"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
)

// Run computes the loop, given the address of the first element of each port. A port that is written may share its
// memory with one of the same view that is read. Small work makes no Go allocation. Run throws if the team is
// cancelled.
func (l *Layout) Run(team parallel.Team, addresses []unsafe.Pointer) {
	if l.blocks < 2*l.grain || team.Size() == 1 {
		l.runBlocks(team, addresses, 0, l.blocks)
		return
	}
	share(team, *l, slices.Clone(addresses))
}

// RunBlock is Run on the calling thread for up to BlockElements without rows, in ports that are dense or uniform. It
// spares them the making of a layout.
func (p *Program) RunBlock(count int, addresses []unsafe.Pointer) {
	slotBytes := alignUp(count * p.widest)
	var scratch buffer.Block
	if p.temporaries() > 0 {
		scratch = status.Must(buffer.Alloc(p.temporaries() * slotBytes))
		defer scratch.Free()
	}
	var spanRoom [inlineSlots]prim.Span
	spans := slicex.Resized(spanRoom[:], p.slots)
	p.begin(spans, addresses, scratch.Pointer(), slotBytes)
	for i := range p.ports {
		if p.ports[i].Level != Uniform {
			spans[i].Count = count
		}
	}
	for i := range p.steps {
		s := &p.steps[i]
		spans[s.Dst].Count = count
		s.run(spans)
	}
}

// share is apart from Run so that only large work pays for the closure.
func share(team parallel.Team, l Layout, addresses []unsafe.Pointer) {
	team.For(l.blocks, l.grain, func(start, end int) { l.runBlocks(team, addresses, start, end) })
}

// block is the part of the arrays that the steps are working on.
type block struct {
	// It has count elements from first on, which are in so many lines from line on.
	first, count int
	line, lines  int
}

// extent returns the first value and the number of values that a port of some level has in the block.
func (b *block) extent(level Level) (first, count int) {
	if level == PerRow {
		return b.line, b.lines
	}
	return b.first, b.count
}

// blockAt returns a block and, after SumGroups, the first element of its partial sums.
func (l *Layout) blockAt(index int) (b block, firstSum int) {
	if l.groupLines > 0 {
		return l.summedBlock(index)
	}
	line, column := index/l.perLine*l.blockLines, index%l.perLine*l.piece
	b = block{first: line*l.lineLength + column, line: line, lines: min(l.blockLines, l.lines-line)}
	b.count = b.lines * min(l.piece, l.lineLength-column)
	return b, 0
}

// inlineSlots are enough for most loops, whose spans then stay on the stack.
const inlineSlots = 24

func (l *Layout) runBlocks(team parallel.Team, addresses []unsafe.Pointer, start, end int) {
	var scratch buffer.Block
	if l.scratchSlots > 0 || l.hasRows {
		scratch = status.Must(buffer.Alloc(l.scratchSlots*l.slotBytes + buffer.Alignment)) // The last part is for a divisor.
		defer scratch.Free()
	}
	var spanRoom [inlineSlots]prim.Span
	spans := slicex.Resized(spanRoom[:], l.slots)
	var sources []prim.Span
	if l.strided != nil {
		sources = slicex.Resized(make([]prim.Span, inlineSlots), len(l.ports))
	}
	l.begin(spans, addresses, scratch.Pointer(), l.slotBytes)
	for index := start; index < end; index++ {
		status.Check(team.Cancel.Err())
		b, firstSum := l.blockAt(index)
		if b.lines <= 0 {
			continue
		}
		flushes := false
		for i := range l.ports {
			port := &l.ports[i]
			first, count := b.extent(port.Level)
			if l.groupLines > 0 && i == len(l.ports)-1 {
				first = firstSum
			}
			switch {
			case port.Level == Uniform:
			case l.strided == nil || !l.strided[i].isStrided:
				spans[i] = prim.Span{Data: unsafe.Add(addresses[i], first*port.size), Count: count}
			case l.strided[i].isReused:
				spans[i] = prim.Span{Data: addresses[i], Count: l.lineLength}
			default:
				spans[i] = l.fetch(i, first, count, addresses[i], scratch.Pointer(), &sources[i])
				flushes = flushes || port.written
			}
		}
		l.compute(spans, &b, scratch.Pointer())
		if flushes {
			l.flush(spans, addresses, &b)
		}
	}
}

// begin fills the spans that are the same for all blocks, and computes the uniform values.
func (p *Program) begin(spans []prim.Span, addresses []unsafe.Pointer, scratch unsafe.Pointer, slotBytes int) {
	for i := range p.ports {
		spans[i] = prim.Span{Data: addresses[i], Count: 1}
	}
	first := len(p.ports) + copy(spans[len(p.ports):], p.constants)
	for slot := first; slot < p.slots; slot++ {
		spans[slot] = prim.Span{Data: unsafe.Add(scratch, (slot-first)*slotBytes), Count: 1}
	}
	for i := range p.once {
		s := &p.once[i]
		s.run(spans)
	}
}

// operands repeats the last argument to fill up. Callers build prim.Operands from these where they pass it, since a
// copy of one would wait for all the stores before it.
func (s *step) operands(spans []prim.Span) (a, b, c, d prim.Span) {
	last := len(s.Args) - 1
	return spans[s.Args[0]], spans[s.Args[min(1, last)]], spans[s.Args[min(2, last)]], spans[s.Args[last]]
}

// run is for operands that need no repeating.
func (s *step) run(spans []prim.Span) {
	a, b, c, d := s.operands(spans)
	s.loop.Run(spans[s.Dst], prim.Operands{a, b, c, d})
}

// compute runs the steps on one block.
func (l *Layout) compute(spans []prim.Span, b *block, scratch unsafe.Pointer) {
	for i := range l.steps {
		s := &l.steps[i]
		dst := &spans[s.Dst]
		dst.Count = b.lines
		switch {
		case s.Mode == EachElement:
			dst.Count = b.count
			l.computeElements(s, spans, b)
		case s.Mode == Fold || s.Mode == Average:
			s.loop.Fold(*dst, spans[s.Args[0]])
			if s.Mode == Average {
				l.divideByWidth(*dst, s.Result, unsafe.Add(scratch, l.scratchSlots*l.slotBytes))
			}
		case s.Mode == Spread && !l.byRows:
			dst.Count = b.count
			repeated := prim.Plane{Data: spans[s.Args[0]].Data, RowStride: 1}
			prim.MovePlane(s.size, b.lines, l.lineLength, prim.DensePlane(dst.Data, l.lineLength), repeated)
		default: // The steps that read a spread value take one for each row.
			s.run(spans)
		}
	}
}

func (l *Layout) computeElements(s *step, spans []prim.Span, of *block) {
	moves, repeats := s.moves(spans, of, l.byRows)
	a, b, c, d := s.operands(spans)
	dst := spans[s.Dst]
	switch {
	case !repeats:
		s.loop.Run(dst, prim.Operands{a, b, c, d})
	case s.loop.TakesRows():
		s.loop.RunRows(dst, a, b, c, l.lineLength, moves)
	default:
		s.runByRows(dst, &prim.Operands{a, b, c, d}, of.lines, l.lineLength)
	}
}

// moves says how the operands go through a block, and whether any has one value for each row, or one row for all.
func (s *step) moves(spans []prim.Span, b *block, byRows bool) (moves simd.Moves, repeats bool) {
	if b.lines == 1 {
		return 0, false
	}
	for i, arg := range s.Args {
		switch count := spans[arg].Count; {
		case s.spread[i] && byRows:
			moves, repeats = moves|simd.AcrossRows<<(2*i), true
		case count == b.count:
			moves |= (simd.AlongRow | simd.AcrossRows) << (2 * i)
		case count > 1:
			moves, repeats = moves|simd.AlongRow<<(2*i), true
		}
	}
	return moves, repeats
}

// runByRows calls the routine for each row, with the one value of each spread argument.
func (s *step) runByRows(dst prim.Span, in *prim.Operands, rows, width int) {
	var advances [prim.MaxOperands]int
	for i := range s.Args {
		switch {
		case s.spread[i]:
			in[i].Count, advances[i] = 1, s.sizes[i]
		case in[i].Count > 1:
			in[i].Count, advances[i] = width, width*s.sizes[i]
		}
	}
	dst.Count = width
	for row := 1; ; row++ {
		s.loop.Run(dst, *in)
		if row == rows {
			return
		}
		dst.Data = unsafe.Add(dst.Data, width*s.size)
		for i := range in {
			in[i].Data = unsafe.Add(in[i].Data, advances[i])
		}
	}
}

// divideByWidth puts the divisor in room, which is scratch memory.
func (l *Layout) divideByWidth(sums prim.Span, dtype tensor.DType, room unsafe.Pointer) {
	if dtype == tensor.Float32 {
		*(*float32)(room) = float32(l.lineLength)
	} else {
		*(*float64)(room) = float64(l.lineLength)
	}
	prim.OpDiv.For(dtype).Run(sums, prim.Operands{sums, {Data: room, Count: 1}})
}
