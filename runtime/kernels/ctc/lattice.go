package ctc

import (
	"math"
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
)

// lattice is all the ways in which the steps of one sequence can spell its labels. It holds probabilities as their
// logarithms, in a row for each step with an element for each state.
type lattice struct {
	in              scores
	sequence, steps int
	states          []int
	mergesRepeats   bool
}

// moves has what a path gains by each way of going from one step to the next, which is zero or impossible. It may
// always go on to the next state.
type moves struct {
	// stay is by the state, and skip by the state that the path leaves for the next but one.
	stay, skip, spare []float64
}

func (l lattice) moves() moves {
	width := len(l.states)
	m := moves{buffer.Make[float64](width), buffer.Make[float64](max(width-2, 0)), buffer.Make[float64](width)}
	for state := range l.states {
		isBlank := state%2 == 0
		if !isBlank && !l.mergesRepeats {
			m.stay[state] = impossible
		}
		if state < len(m.skip) && (isBlank || l.mergesRepeats && l.states[state] == l.states[state+2]) {
			m.skip[state] = impossible
		}
	}
	return m
}

// follow fills a row from that of the step before or, going back, from that of the step after.
func (m moves) follow(to, from []float64, goesBack bool) {
	r, add := simd.Floats[float64](), prim.OpLogAddExp.For(tensor.Float64)
	apart := func(distance int) (targets, sources []float64) {
		if goesBack {
			return to[:len(to)-distance], from[distance:]
		}
		return to[distance:], from[:len(from)-distance]
	}
	r.Add(to, from, m.stay)
	if len(to) == 1 {
		return
	}
	targets, sources := apart(1)
	prim.Apply(add, targets, targets, sources)
	targets, sources = apart(2)
	r.Add(m.spare[:len(sources)], sources, m.skip)
	prim.Apply(add, targets, targets, m.spare)
}

// loss returns minus the logarithm of the probability of the labels, and fills in the sequence's part of the gradient.
func (l lattice) loss(team parallel.Team, gradient []float64) float64 {
	if l.steps == 0 {
		return 0
	}
	width, moves := len(l.states), l.moves()
	scratch := buffer.NewScratch[float64](l.steps*(width+1) + 2*width)
	defer scratch.Free()
	row := func(index int) []float64 { return scratch.Data[l.steps+index*width:][:width] }
	norms, ahead, spare := scratch.Data[:l.steps], row(l.steps), row(l.steps+1)
	slopesAt := func(step int) []float64 { return gradient[l.in.at(step, l.sequence):][:l.in.classes] }
	onlyPossible(row(0), 0, 2)
	for step := range norms {
		status.Check(team.Cancel.Err())
		norms[step] = softmax(slopesAt(step), l.in.row(step, l.sequence))
		if step > 0 {
			moves.follow(row(step), row(step-1), false)
		}
		l.addScores(row(step), step, norms[step])
	}
	total := impossible
	for _, ending := range row(l.steps - 1)[max(width-2, 0):] {
		total = logAdd(total, ending)
	}
	if total == impossible {
		return -total
	}
	onlyPossible(ahead, width-2, width)
	for step, norm := range slices.Backward(norms) {
		status.Check(team.Cancel.Err())
		l.subtractShares(slopesAt(step), row(step), ahead, total)
		l.addScores(ahead, step, norm)
		moves.follow(spare, ahead, true)
		ahead, spare = spare, ahead
	}
	return -total
}

// onlyPossible makes certain the states from start to end, and the others impossible.
func onlyPossible(row []float64, start, end int) {
	for state := range row {
		row[state] = impossible
	}
	clear(row[max(start, 0):min(end, len(row))])
}

// softmax fills shares, and returns the logarithm of what it divides by.
func softmax(shares, logits []float64) float64 {
	r := simd.Floats[float64]()
	greatest := r.Greatest(logits)
	sum := r.ExpSum(shares, logits, []float64{greatest})
	r.Div(shares, shares, []float64{sum})
	return greatest + math.Log(sum)
}

func (l lattice) addScores(row []float64, step int, norm float64) {
	logits := l.in.row(step, l.sequence)
	for state, class := range l.states {
		row[state] += logits[class] - norm
	}
}

// subtractShares takes from each class the share of all paths that are in its states at a step. It overwrites behind.
func (l lattice) subtractShares(slopes, behind, ahead []float64, total float64) {
	for state, rest := range ahead {
		behind[state] += rest - total
	}
	simd.Floats[float64]().Exp(behind, behind)
	for state, class := range l.states {
		slopes[class] -= behind[state]
	}
}
