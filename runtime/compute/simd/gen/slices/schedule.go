package main

import "slices"

// step is one node for one vector, with its operands in registers of type R.
type step[R any] struct {
	node
	// at is the node's place in the formula, and vector counts through the bundle.
	at     value
	vector int
	in     []R
	// last says of each operand whether no later step reads it. One that is given twice is marked once.
	last []bool
}

// lastReaders returns, for each value, the last node that reads it on the way to the results, or 0 if none does.
func (e *formula) lastReaders() []value {
	readers := make([]value, len(e.nodes))
	for _, result := range e.results {
		readers[result] = value(len(e.nodes))
	}
	for v, n := range slices.Backward(e.nodes) {
		if !n.hasResult() {
			readers[v] = value(v)
		}
		for _, arg := range n.args {
			if readers[v] > 0 {
				readers[arg] = max(readers[arg], value(v))
			}
		}
	}
	return readers
}

// interleave emits a formula for several vectors, a node at a time, so that the CPU has independent work while it
// waits for one. The vectors share each constant, which is loaded when it is first needed. Inputs holds the registers
// of each input, and emit returns that of a step's result. The registers of each result follow those of the one before.
func interleave[R any](e *formula, inputs [][]R, emit func(step[R]) R) []R {
	width, readers := 1, e.lastReaders()
	if len(inputs) > 0 {
		width = len(inputs[0])
	}
	registers := slices.Concat(inputs, make([][]R, len(e.nodes)-len(inputs)))
	for v, n := range e.nodes {
		if len(n.args) == 0 && n.operation != opFetch || readers[v] == 0 {
			continue
		}
		for _, arg := range n.args {
			if registers[arg] == nil {
				registers[arg] = slices.Repeat([]R{emit(step[R]{node: e.nodes[arg], at: value(v)})}, width)
			}
		}
		for i := range width {
			s := step[R]{node: n, at: value(v), vector: i}
			for k, arg := range n.args {
				stillShared := e.isConstant(arg) && i < width-1
				s.in = append(s.in, registers[arg][i])
				s.last = append(s.last, readers[arg] == value(v) && !stillShared && slices.Index(n.args, arg) == k)
			}
			registers[v] = append(registers[v], emit(s))
		}
	}
	var results []R
	for _, result := range e.results {
		results = append(results, registers[result]...)
	}
	return results
}

// registersFor returns how many registers interleave needs at once for that many vectors.
func (e *formula) registersFor(inputs, width int) int {
	peak, _ := e.busiest(inputs, width)
	return peak
}

// busiest is registersFor, and also returns the first node that needs so many.
func (e *formula) busiest(inputs, width int) (peak int, at value) {
	live := inputs * width
	peak = live
	interleave(e, slices.Repeat([][]struct{}{make([]struct{}, width)}, inputs), func(s step[struct{}]) struct{} {
		if s.hasResult() {
			live++
		}
		if live > peak {
			peak, at = live, s.at
		}
		for _, last := range s.last {
			if last {
				live--
			}
		}
		return struct{}{}
	})
	return peak, at
}

// pool hands out the first of its registers that is free, so that it never uses more than registersFor says.
type pool[R comparable] struct {
	all  []R
	busy map[R]bool
}

func newPool[R comparable](count int, register func(index int) R) *pool[R] {
	p := &pool[R]{busy: map[R]bool{}}
	for i := range count {
		p.all = append(p.all, register(i))
	}
	return p
}

func (p *pool[R]) take() R {
	r := p.all[slices.IndexFunc(p.all, func(r R) bool { return !p.busy[r] })]
	p.busy[r] = true
	return r
}

// finish frees the operands that a step has read for the last time, but not its result, which it returns.
func (p *pool[R]) finish(s step[R], result R) R {
	for i, r := range s.in {
		if s.last[i] && r != result {
			delete(p.busy, r)
		}
	}
	return result
}

func (p *pool[R]) free(r R) { delete(p.busy, r) }

func (p *pool[R]) freeAll() { clear(p.busy) }
