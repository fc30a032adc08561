package loop

import "libtfgo/runtime/compute/prim"

// Program is code whose routines have been chosen for this CPU. Any number of threads may run it at once.
type Program struct {
	ports     []programPort
	constants []prim.Span
	// once are the steps that compute uniform values, and steps the others.
	once, steps []step
	slots       int
	// widest is the largest size of an element, and cost the time for one as parallel.Grain counts it.
	widest, cost int
	hasRows      bool
	// spreadsInFull is set if a routine reads a value for each row that cannot take many rows at once.
	spreadsInFull bool
}

type programPort struct {
	Port
	size    int
	written bool
	// whole is set if a routine reads the port that cannot take one element for all: a fold, or one of one operand.
	whole bool
	// wholeBlock is set if a routine reads the port that cannot take one row for all.
	wholeBlock bool
}

type step struct {
	Instruction
	loop *prim.Loop
	size int
	// sizes has the size of an element for each argument.
	sizes [prim.MaxOperands]int
	// spread marks the arguments that a Spread has written.
	spread [prim.MaxOperands]bool
}

// Bind chooses the routines. Each instruction must have one.
func Bind(code Code) *Program {
	p := &Program{slots: len(code.Ports) + len(code.Constants)}
	for _, port := range code.Ports {
		p.ports = append(p.ports, programPort{Port: port, size: port.DType.Size()})
		p.widest = max(p.widest, port.DType.Size())
		p.hasRows = p.hasRows || port.Level == PerRow
	}
	for _, constant := range code.Constants {
		p.constants = append(p.constants, prim.Span{Data: prim.SliceSpan(constant).Data, Count: 1})
	}
	isSpread := map[int]bool{}
	for _, in := range code.Instructions {
		s := step{Instruction: in, loop: in.Loop(), size: in.Result.Size()}
		for i, arg := range in.Args {
			s.sizes[i], s.spread[i] = in.Operand.Size(), isSpread[arg]
			takesRows := in.Mode == EachElement && s.loop.TakesRows()
			p.spreadsInFull = p.spreadsInFull || s.spread[i] && !takesRows
			if arg < len(p.ports) {
				port := &p.ports[arg]
				port.whole = port.whole || len(in.Args) == 1
				port.wholeBlock = port.wholeBlock || !takesRows
			}
		}
		if in.Operation == prim.OpSelect {
			s.sizes[0] = 1
		}
		if in.Dst < len(p.ports) {
			p.ports[in.Dst].written = true
		}
		isSpread[in.Dst] = in.Mode == Spread
		p.add(s)
	}
	return p
}

func (p *Program) add(s step) {
	p.slots = max(p.slots, s.Dst+1)
	p.widest = max(p.widest, s.size, s.Operand.Size())
	if s.Mode == Once {
		p.once = append(p.once, s)
		return
	}
	p.steps = append(p.steps, s)
	p.hasRows = p.hasRows || s.Mode != EachElement
	if s.Mode != EachRow {
		p.cost += s.loop.Cost
	}
}

// Cost returns the time for one element, as parallel.Grain counts it.
func (p *Program) Cost() int { return p.cost }

// ElementSize returns the bytes in one element of a port.
func (p *Program) ElementSize(port int) int { return p.ports[port].size }
