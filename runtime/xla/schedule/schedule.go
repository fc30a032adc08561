// Package schedule turns a lowered graph into steps. It drops dead nodes, fuses elementwise ones into loops, and gives
// each temporary an offset in one block of memory.
package schedule

import (
	"slices"

	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/xla/lower"
	"libtfgo/runtime/xla/program"
)

// note is what scheduling has found out about a node.
type note struct {
	uses    []use
	group   *group
	storage *storage
}

// notes has a note for each node.
type notes map[*lower.Node]*note

func (all notes) of(n *lower.Node) *note {
	if all[n] == nil {
		all[n] = new(note)
	}
	return all[n]
}

// group is the nodes of one step. A group of several is a fusion, which works on rows of equal width: each of its
// nodes has either one element for each row, or one for each place in the rows.
type group struct {
	nodes       []*lower.Node // Users first, until groups is done.
	rank        int           // Rises towards the start of the region.
	rows, width int
}

// use is one reading of a node. The results of a region have no group.
type use struct {
	lower.Value
	group *group
}

// maxGroupNodes bounds the temporaries of a fusion.
const maxGroupNodes = 256

// groups drops the nodes that no result needs and fuses the others, from the last to the first: a node joins the
// earliest step that reads it, if that step can compute it on the way.
func (all notes) groups(r *lower.Region) (groups []*group) {
	addUses := func(values []lower.Value, g *group) {
		for _, v := range values {
			if v.Node.Region == r {
				all.of(v.Node).uses = append(all.of(v.Node).uses, use{v, g})
			}
		}
	}
	addUses(r.Results, nil)
	for _, n := range slices.Backward(r.Nodes) {
		if len(all.of(n).uses) == 0 || n.Kernel == lower.Given {
			continue
		}
		if n.Kernel == program.While {
			all.dropDeadState(n)
		}
		var earliest *group
		for _, u := range all.of(n).uses {
			if u.group != nil && (earliest == nil || u.group.rank > earliest.rank) {
				earliest = u.group
			}
		}
		g := earliest
		if g == nil || !g.admit(n, all.of(n).uses) {
			g = &group{rank: len(groups), rows: n.Count, width: foldWidth(n)}
			groups = append(groups, g)
		}
		all.of(n).group, g.nodes = g, append(g.nodes, n)
		addUses(n.Inputs, g)
	}
	slices.Reverse(groups)
	for _, g := range groups {
		slices.Reverse(g.nodes)
	}
	return groups
}

// dropDeadState removes from a loop the state that no user of the loop, nor its test, depends on.
func (all notes) dropDeadState(n *lower.Node) {
	test, body := n.Blocks[0], n.Blocks[1]
	placeOf, needed, seen := map[*lower.Node]int{}, make([]bool, len(n.Parts)), map[*lower.Node]bool{}
	pending := slices.Clone(test.Results)
	for i, part := range n.Parts {
		placeOf[test.Given[i]], placeOf[body.Given[i]] = i, i
		if len(all.of(part).uses) > 0 {
			pending = append(pending, lower.Value{Node: body.Given[i]})
		}
	}
	for len(pending) > 0 {
		next := pending[len(pending)-1].Node
		pending = pending[:len(pending)-1]
		if seen[next] || next.Region != test && next.Region != body {
			continue
		}
		seen[next], pending = true, append(pending, next.Inputs...)
		if i, isState := placeOf[next]; isState {
			needed[i], pending = true, append(pending, body.Results[i])
		}
	}
	n.Inputs, n.Parts = keepMarked(n.Inputs, needed), keepMarked(n.Parts, needed)
	body.Results = keepMarked(body.Results, needed)
	test.Given, body.Given = keepMarked(test.Given, needed), keepMarked(body.Given, needed)
}

// keepMarked also keeps the items that come after the marks.
func keepMarked[T any](items []T, marks []bool) (kept []T) {
	for i, item := range items {
		if i >= len(marks) || marks[i] {
			kept = append(kept, item)
		}
	}
	return kept
}

func isFusible(n *lower.Node) bool { return n.Kernel == program.Map || n.Kernel == lower.Fold }

// foldWidth returns how many elements give one of n's.
func foldWidth(n *lower.Node) int {
	if n.Kernel != lower.Fold {
		return 1
	}
	return n.Inputs[0].Count() / n.Count
}

// admit reports whether n can join g, and then cuts g into the rows that n needs.
func (g *group) admit(n *lower.Node, uses []use) bool {
	if !isFusible(n) || !isFusible(g.nodes[0]) || len(g.nodes) >= maxGroupNodes || g.rows*g.width == 1 {
		return false
	}
	rows, width := g.rows, g.width
	for _, u := range uses {
		if u.group != g || u.IsWhole() {
			continue
		}
		repeats, ok := u.RepeatsEach()
		if !ok || width > 1 && width != repeats || u.Count() != rows*width {
			return false
		}
		rows, width = n.Count, repeats
	}
	if folded := foldWidth(n); folded > 1 {
		if n.Count != rows || width > 1 && width != folded {
			return false
		}
		width = folded
	}
	if width > loop.MaxRow {
		return false
	}
	g.rows, g.width = rows, width
	return true
}

// diesIn reports whether n is read once by g, and by nothing after it.
func (all notes) diesIn(n *lower.Node, g *group) bool {
	readings := 0
	for _, u := range all.of(n).uses {
		if u.group == nil || u.group.rank < g.rank {
			return false
		}
		if u.group == g {
			readings++
		}
	}
	return readings == 1
}

// leavesGroup reports whether n has to be stored.
func (all notes) leavesGroup(n *lower.Node) bool {
	return slices.ContainsFunc(all.of(n).uses, func(u use) bool { return u.group != all.of(n).group })
}
