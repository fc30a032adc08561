package main

import "slices"

// A long formula is mostly chains of steps that wait for each other, and is faster for four vectors than for
// two. Where the registers are too few for that, values that are not needed for a while wait on the stack.

// stepsPerMove is the fewest steps of a formula that repay one store or load.
const stepsPerMove = 3

// fitted returns a formula that needs no more than so many registers for a width, or nil.
func (e *formula) fitted(inputs, width, registers int) *formula {
	// The short formulas of float32 that take a root wait for that, however many vectors they have.
	steps, mayPark := 0, e.parks && (e.size > 4 || !e.has(opSqrt))
	for v, reader := range e.lastReaders() {
		if mayPark && reader > 0 && len(e.nodes[v].args) > 0 {
			steps++
		}
	}
	limit := len(e.nodes) + steps/stepsPerMove
	for len(e.nodes) <= limit {
		peak, at := e.busiest(inputs, width)
		if peak <= registers {
			return e
		}
		idle, reader := e.idlest(at)
		if reader == 0 {
			break
		}
		e = e.withParked(inputs, idle, reader)
	}
	return nil
}

// idlest returns the value that is held over a node and read latest, with its next reader. That is 0 if there is none.
func (e *formula) idlest(at value) (idle, reader value) {
	needed := e.lastReaders()
	for v := range at {
		next := at
		for int(next) < len(e.nodes) && (needed[next] == 0 || !slices.Contains(e.nodes[next].args, v)) {
			next++
		}
		if needed[v] > at && e.nodes[v].hasResult() && !e.isConstant(v) && next > max(at, reader) {
			idle, reader = v, next
		}
	}
	return idle, reader
}

// withParked returns a formula that stores a value as soon as it has it, and fetches it again for a reader. That may be
// the end of the formula.
func (e *formula) withParked(inputs int, idle, reader value) *formula {
	parked := &formula{target: e.target, places: e.places}
	place, isStored := e.nodes[idle].immediate, e.nodes[idle].operation == opFetch
	if !isStored {
		place = uint64(e.places)
		parked.places++
	}
	renamed := make([]value, len(e.nodes))
	rename := func(values []value) (others []value) {
		for _, v := range values {
			others = append(others, renamed[v])
		}
		return others
	}
	for v, n := range e.nodes {
		renamed[v] = parked.node(n.operation, n.immediate, rename(n.args)...)
		if !isStored && v == max(int(idle), inputs-1) {
			parked.node(opPark, place, renamed[idle])
		}
		if value(v+1) == reader {
			renamed[idle] = parked.node(opFetch, place)
		}
	}
	parked.results = rename(e.results)
	return parked
}
