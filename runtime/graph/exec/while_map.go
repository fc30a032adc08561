package exec

import (
	"slices"
	"sync/atomic"
	"time"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/optimize"
	"libtfgo/runtime/op"
)

// The rounds of a loop such as map_fn's each compute some items from a counter, and only add those to lists or sums.
// The items of several rounds are computed side by side, and then added in order.

const (
	// A round must take minRoundTime to repay a second thread.
	minRoundTime = 10 * time.Microsecond
	// maxRoundsTogether bounds the items that wait for their round.
	maxRoundsTogether = 128
)

// mapping holds the parts of such a loop.
type mapping struct {
	// counters are the variables to which each round adds 1.
	counters []int
	// items gives count results, and rest is the body without them.
	items, rest *part
	count       int
	together    int
	// pays is set if the last rounds that were timed took long enough.
	pays atomic.Bool
}

// collectingOps may read what earlier rounds have computed.
var collectingOps = []string{"TensorListSetItem", "Add", "AddV2", "Identity", "NoOp"}

// takeOutItems gives the loop a mapping if it has that form.
func (s *splitter) takeOutItems(carried []graph.Output) {
	m := &mapping{together: min(int(s.while.Attrs["parallel_iterations"].GetI()), maxRoundsTogether)}
	m.counters = slices.DeleteFunc(slices.Clone(s.loop.carried), func(i int) bool { return !s.countsUp(i) })
	collects := func(variable int) bool { return !s.invariant[variable] && !slices.Contains(m.counters, variable) }
	if m.together < 2 || slices.ContainsFunc(s.loop.cond.reads, collects) || !optimize.CallsOnlyRead(s.callees, s.while) {
		return
	}
	isLate := s.followers(collects)
	var wanted []graph.Output
	for _, n := range s.body.body.Nodes {
		switch {
		case !isLate[n.ID]:
		case n.Role == graph.Arg:
			wanted = append(wanted, s.body.body.Results[s.variableOf[n]])
		case slices.Contains(collectingOps, n.Op()):
			wanted = append(wanted, n.Inputs...)
		default:
			return
		}
	}
	var items []*graph.Node
	for _, o := range wanted {
		if n := source(o).Node; !isLate[n.ID] && n.Role == graph.Kernel && !slices.Contains(items, n) {
			items = append(items, n)
		}
	}
	if items == nil || slices.ContainsFunc(items, func(n *graph.Node) bool { return len(n.Types) > 1 }) {
		return
	}
	m.items, m.rest, m.count = s.earlyPart(items, isLate), s.excerpt(carried, items), len(items)
	s.loop.mapping = m
}

// followers says, by ID, which nodes of the body depend on the chosen variables.
func (s *splitter) followers(isChosen func(variable int) bool) []bool {
	follows := make([]bool, len(s.body.body.Nodes))
	for _, n := range s.body.body.Nodes {
		variable, isVariable := s.variableOf[n]
		follows[n.ID] = isVariable && isChosen(variable) ||
			slices.ContainsFunc(n.Inputs, func(input graph.Output) bool { return follows[input.Node.ID] }) ||
			slices.ContainsFunc(n.Controls, func(control *graph.Node) bool { return follows[control.ID] })
	}
	return follows
}

// earlyPart returns a part that gives the items, and makes every check of the body that is not late.
func (s *splitter) earlyPart(items []*graph.Node, isLate []bool) *part {
	body := copyGiving(s.body, firstOutputs(items))
	for _, n := range body.Nodes {
		for _, control := range n.Controls {
			control.Kept = true
		}
	}
	for _, n := range body.Nodes {
		n.Kept = n.Kept && !isLate[n.ID]
	}
	body.Prune()
	return s.newPart(s.body, body)
}

// preparedRound holds, as its results, the items of a round that is still to come.
type preparedRound struct {
	repeater
	took time.Duration
	err  error
}

// preparedRounds are those of one run of a loop. The rounds from next up to end have been computed.
type preparedRounds struct {
	rounds    []*preparedRound
	next, end int
}

// advanceMapping is advance for a loop with a mapping. The first round may have had to plan, so the second is timed.
func (r *rounds) advanceMapping(round int) {
	switch {
	case r.takeItems():
		r.runBody(&r.after)
	case round == 1:
		start := time.Now()
		r.runBody(&r.step)
		r.mapping.pays.Store(time.Since(start) >= minRoundTime)
	default:
		r.runBody(&r.step)
	}
}

// takeItems puts the items of this round among the values. If it reports false, the round must run the whole body,
// which also reports whatever is wrong.
func (r *rounds) takeItems() bool {
	p := &r.prepared
	if p.next == p.end && (!r.mapping.pays.Load() || r.env.Team.Size() == 1 || !r.prepareRounds()) {
		return false
	}
	round := p.rounds[p.next]
	p.next++
	copy(r.values[r.variables:], round.results)
	clear(round.results)
	return round.err == nil
}

// prepareRounds computes the items of this round and the next ones. It reports false if this is the last.
func (r *rounds) prepareRounds() bool {
	p := &r.prepared
	count := r.countRoundsLeft()
	if count < 2 {
		return false
	}
	for i := range count {
		if i == len(p.rounds) {
			p.rounds = append(p.rounds, &preparedRound{repeater: repeater{part: r.mapping.items}})
		}
		r.loadLater(&p.rounds[i].repeater, i)
	}
	r.env.Team.Tasks(count, func(_, i int) {
		round, start := p.rounds[i], time.Now()
		round.err = round.run(r.env)
		round.took = time.Since(start)
	})
	var took time.Duration
	for _, round := range p.rounds[:count] {
		took += round.took
	}
	r.mapping.pays.Store(took >= time.Duration(count)*minRoundTime)
	p.next, p.end = 0, count
	return true
}

// countRoundsLeft includes this one, and stops at as many as may run together.
func (r *rounds) countRoundsLeft() (count int) {
	if slices.ContainsFunc(r.mapping.counters, func(i int) bool { return r.values[i].Rank() > 0 }) {
		return 1
	}
	for count = 1; count < r.mapping.together; count++ {
		r.loadLater(&r.test, count)
		if r.test.run(r.env) != nil || !op.Truth(r.test.results[0]) {
			break
		}
	}
	return count
}

// loadLater loads a part that reads no collected value, for the round that comes so many after this one.
func (r *rounds) loadLater(part *repeater, later int) {
	part.load(r.values)
	for i, variable := range part.reads {
		if slices.Contains(r.mapping.counters, variable) {
			counter := status.Must(tensor.New(tensor.Int32, nil))
			tensor.Data[int32](counter)[0] = tensor.Data[int32](part.args[i])[0] + int32(later) //nolint:gosec // It is small.
			part.args[i].Release()
			part.args[i] = counter
		}
	}
}
