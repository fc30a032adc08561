package compile

import (
	"slices"

	"libtfgo/runtime/compute/loop"
)

// group is the nodes of one step. Several are a fusion, which works on rows of a width: each of its nodes has an
// element for each of the rows, or for each place in them.
type group struct {
	nodes       []*node // Users first, until schedule is done.
	rank        int     // Rises towards the start of the region.
	rows, width int
}

// use is one reading of a node. The results of a region have no group.
type use struct {
	value
	group *group
}

// maxGroupNodes bounds the temporaries of a fusion.
const maxGroupNodes = 256

// schedule drops the nodes that no result needs and fuses the others, from the last to the first: a node joins the
// earliest step that reads it, if that step can compute it on the way.
func schedule(r *region) (groups []*group) {
	note := func(values []value, g *group) {
		for _, v := range values {
			if v.node.region == r {
				v.node.uses = append(v.node.uses, use{v, g})
			}
		}
	}
	note(r.results, nil)
	for _, n := range slices.Backward(r.nodes) {
		if len(n.uses) == 0 || n.kernel == kernelGiven {
			continue
		}
		if n.kernel == kernelWhile {
			n.dropDeadState()
		}
		var earliest *group
		for _, u := range n.uses {
			if u.group != nil && (earliest == nil || u.group.rank > earliest.rank) {
				earliest = u.group
			}
		}
		n.group = earliest
		if earliest == nil || !earliest.admit(n) {
			n.group = &group{rank: len(groups), rows: n.count, width: n.foldWidth()}
			groups = append(groups, n.group)
		}
		n.group.nodes = append(n.group.nodes, n)
		note(n.inputs, n.group)
	}
	slices.Reverse(groups)
	for _, g := range groups {
		slices.Reverse(g.nodes)
	}
	return groups
}

// dropDeadState removes from a loop the state that no user of the loop, nor its test, depends on.
func (n *node) dropDeadState() {
	test, body := n.blocks[0], n.blocks[1]
	placeOf, needed, seen := map[*node]int{}, make([]bool, len(n.parts)), map[*node]bool{}
	pending := slices.Clone(test.results)
	for i, part := range n.parts {
		placeOf[test.given[i]], placeOf[body.given[i]] = i, i
		if len(part.uses) > 0 {
			pending = append(pending, value{node: body.given[i]})
		}
	}
	for len(pending) > 0 {
		next := pending[len(pending)-1].node
		pending = pending[:len(pending)-1]
		if seen[next] || next.region != test && next.region != body {
			continue
		}
		seen[next], pending = true, append(pending, next.inputs...)
		if i, isState := placeOf[next]; isState {
			needed[i], pending = true, append(pending, body.results[i])
		}
	}
	n.inputs, n.parts, body.results = keepMarked(n.inputs, needed), keepMarked(n.parts, needed), keepMarked(body.results, needed)
	test.given, body.given = keepMarked(test.given, needed), keepMarked(body.given, needed)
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

func (n *node) isFusible() bool { return n.kernel == kernelMap || n.kernel == kernelFold }

// foldWidth returns how many elements give one of n's.
func (n *node) foldWidth() int {
	if n.kernel != kernelFold {
		return 1
	}
	return n.inputs[0].Count() / n.count
}

// admit reports whether n can join g, and then cuts g into the rows that n needs.
func (g *group) admit(n *node) bool {
	if !n.isFusible() || !g.nodes[0].isFusible() || len(g.nodes) >= maxGroupNodes || g.rows*g.width == 1 {
		return false
	}
	rows, width := g.rows, g.width
	for _, u := range n.uses {
		if u.group != g || u.isWhole() {
			continue
		}
		repeats, ok := u.repeatsEach()
		if !ok || width > 1 && width != repeats || u.Count() != rows*width {
			return false
		}
		rows, width = n.count, repeats
	}
	if folded := n.foldWidth(); folded > 1 {
		if n.count != rows || width > 1 && width != folded {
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

// repeatsEach reports whether v is all of its node's elements in order, each several times over.
func (v value) repeatsEach() (times int, ok bool) {
	m := v.merged()
	times, stride := m.Innermost()
	if stride != 0 {
		return 0, false
	}
	outer := len(m.Dims) - 1
	return times, v.with(m.Dims[:outer], m.Strides[:outer]).isWhole()
}

// diesIn reports whether n is read once by g, and by nothing after it.
func (n *node) diesIn(g *group) bool {
	readings := 0
	for _, u := range n.uses {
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
func (n *node) leavesGroup() bool {
	return slices.ContainsFunc(n.uses, func(u use) bool { return u.group != n.group })
}
