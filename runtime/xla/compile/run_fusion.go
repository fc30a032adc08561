package compile

import (
	"unsafe"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/prim"
)

const (
	// blockElements go through all the instructions of a fusion together. A few such blocks fit in the first cache.
	blockElements = 1024
	// A line of longLine elements is worth its own calls of the loops, if that spares writing out an operand.
	longLine = 192
)

// fusion runs elementwise loops and reductions of rows a block at a time, so that only its results leave the cache.
// The elements form lines, which are the rows if it has any. A block is some whole lines, or a piece of one.
type fusion struct {
	ports []port
	code  []boundInstruction
	slots int

	lines, lineLength          int
	blockLines, piece, perLine int
	slotBytes, scratchSlots    int
	blocks, grain              int
}

// port is an operand of a fusion.
type port struct {
	*operand
	size          int
	dense, perRow bool
	// scratch numbers the slot of scratch memory into which it is written out, where need be.
	scratch int
}

type boundInstruction struct {
	instruction
	loop *prim.Loop
	size int
}

func bindFusion(s *step) routine {
	rows, width := s.params[0], s.params[1]
	u := &fusion{slots: len(s.operands), lines: rows, lineLength: width}
	cost, widest := 0, 0
	for _, in := range readInstructions(s.params) {
		bound := boundInstruction{instruction: in, loop: in.function.loop(in.result, in.operand), size: in.result.Size()}
		if in.mode != spreading {
			cost += bound.loop.Cost
		}
		u.code, u.slots, widest = append(u.code, bound), max(u.slots, in.dst+1), max(widest, bound.size, in.operand.Size())
	}
	u.scratchSlots = u.slots - len(s.operands)
	shortestRun := rows * width
	for i := range s.operands {
		o := &s.operands[i]
		p := port{operand: o, size: o.dtype.Size(), dense: o.isDense(), perRow: o.count() < rows*width, scratch: u.scratchSlots}
		if run, stride := o.innermost(); len(o.dims) > 1 || stride != 0 && stride != 1 {
			shortestRun, u.scratchSlots = min(shortestRun, run), u.scratchSlots+1
		}
		u.ports = append(u.ports, p)
	}
	u.piece = width
	if width == 1 {
		u.lines, u.lineLength = rows/shortestRun, shortestRun
		pieces := (shortestRun + blockElements - 1) / blockElements
		u.piece = min(alignUp((shortestRun+pieces-1)/pieces), shortestRun)
	}
	u.blockLines = 1
	if u.lineLength < longLine {
		u.blockLines = min(blockElements/u.lineLength, u.lines)
	}
	u.perLine = (u.lineLength + u.piece - 1) / u.piece
	u.blocks = (u.lines + u.blockLines - 1) / u.blockLines * u.perLine
	u.slotBytes, u.grain = alignUp(u.blockLines*u.piece*widest), parallel.Grain(u.blockLines*u.piece*cost)
	if u.blocks < 2*u.grain {
		return func(f *frame) { u.run(f, 0, u.blocks) }
	}
	return func(f *frame) { f.team.For(u.blocks, u.grain, func(start, end int) { u.run(f, start, end) }) }
}

// run computes the blocks from start to end.
func (u *fusion) run(f *frame, start, end int) {
	var scratch buffer.Scratch[byte]
	if u.scratchSlots > 0 {
		scratch = buffer.NewScratch[byte](u.scratchSlots * u.slotBytes)
		defer scratch.Free()
	}
	var room [32]prim.Span
	spans := room[:]
	if u.slots > len(room) {
		spans = make([]prim.Span, u.slots)
	}
	for block := start; block < end; block++ {
		status.Check(f.team.Cancel.Err())
		line, column := block/u.perLine*u.blockLines, block%u.perLine*u.piece
		lines := min(u.blockLines, u.lines-line)
		count := lines * min(u.piece, u.lineLength-column)
		for i := range u.ports {
			p, first, length := &u.ports[i], line*u.lineLength+column, count
			if p.perRow {
				first, length = line, lines
			}
			if p.dense {
				spans[i] = prim.Span{Data: unsafe.Add(f.at(p.operand), first*p.size), Count: length}
			} else {
				spans[i] = p.fetch(f.at(p.operand), first, length, scratch.Data, u.slotBytes)
			}
		}
		u.compute(spans, scratch.Pointer(), lines, count)
	}
}

// compute runs the instructions on one block.
func (u *fusion) compute(spans []prim.Span, scratch unsafe.Pointer, lines, count int) {
	for i := range u.code {
		in := &u.code[i]
		dst := &spans[in.dst]
		if temporary := in.dst - len(u.ports); temporary >= 0 {
			dst.Data, dst.Count = unsafe.Add(scratch, temporary*u.slotBytes), count
			if in.mode == perRow || in.mode == folding {
				dst.Count = lines
			}
		}
		switch first := spans[in.args[0]]; in.mode {
		case folding:
			in.loop.Fold(*dst, first)
		case spreading:
			if lines == 1 {
				dst.Count = 1
				moveBytes(dst.Data, first.Data, in.size)
			} else {
				prim.PackPlane(dst.Data, first.Data, in.size, lines, u.lineLength, in.size, 0)
			}
		default:
			last := len(in.args) - 1
			in.loop.Run(*dst, prim.Operands{first, spans[in.args[min(1, last)]], spans[in.args[last]]})
		}
	}
}

// fetch returns count elements of a strided operand from first on. It writes them out only if they are neither
// neighbours nor all the same.
func (p *port) fetch(data unsafe.Pointer, first, count int, scratch []byte, slotBytes int) prim.Span {
	run, stride := p.innermost()
	if first%run+count <= run && (stride == 0 || stride == 1) {
		return prim.Span{Data: unsafe.Add(data, p.distanceTo(first)*p.size), Count: 1 + (count-1)*stride}
	}
	packed := unsafe.Pointer(&scratch[p.scratch*slotBytes])
	for done := 0; done < count; {
		at, rows, rowStride := first+done, 1, 0
		columns := min(run-at%run, count-done)
		if outer := len(p.dims) - 2; columns == run && outer >= 0 {
			rows, rowStride = min((count-done)/run, p.dims[outer]-at/run%p.dims[outer]), p.strides[outer]
		}
		prim.PackPlane(unsafe.Add(packed, done*p.size), unsafe.Add(data, p.distanceTo(at)*p.size), p.size, rows, columns, rowStride*p.size, stride*p.size)
		done += rows * columns
	}
	return prim.Span{Data: packed, Count: count}
}
