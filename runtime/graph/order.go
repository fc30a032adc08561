package graph

import (
	"container/heap"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

// unit is a node, or a whole loop as its surroundings see it.
type unit struct {
	node  *Node
	frame *Frame
	// Of the units that are ready, the one with the lowest delay and then the lowest rank runs.
	delay, rank int
	waiting     int
	next        []*unit
}

// delayOf ranks the nodes that are ready to run. Reads of a variable go before writes, and ops that may wait go last.
func delayOf(n *Node) int {
	switch traits := op.TraitsOf(n.Op()); {
	case traits&op.Blocks != 0:
		return 2
	case traits&op.Mutates != 0:
		return 1
	}
	return 0
}

type unitQueue []*unit

func (q unitQueue) Len() int { return len(q) }

func (q unitQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }

func (q unitQueue) Less(i, j int) bool {
	return q[i].delay < q[j].delay || q[i].delay == q[j].delay && q[i].rank < q[j].rank
}

func (q *unitQueue) Push(u any) { *q = append(*q, u.(*unit)) } //nolint:forcetypeassert // Only units are pushed.

func (q *unitQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// order returns the nodes with each after its inputs, and those of each loop together.
func order(nodes []*Node, successors [][]*Node) ([]*Node, error) {
	units, loops, members := make([]unit, len(nodes)), map[*Frame]*unit{}, map[*Frame][]*unit{}
	for i, n := range nodes {
		units[i] = unit{node: n, delay: delayOf(n), rank: i}
		members[n.Frame] = append(members[n.Frame], &units[i])
		if n.Role == Enter && loops[n.Enters] == nil {
			loops[n.Enters] = &unit{frame: n.Enters, rank: i}
			members[n.Frame] = append(members[n.Frame], loops[n.Enters])
		}
	}
	link := func(from, to *unit) { from.next, to.waiting = append(from.next, to), to.waiting+1 }
	for i, n := range nodes {
		from := &units[i]
		switch n.Role {
		case Enter:
			link(from, loops[n.Enters])
			continue
		case Exit:
			from = loops[n.Frame]
		}
		for _, next := range successors[i] {
			link(from, &units[next.ID])
		}
	}
	sorted := make([]*Node, 0, len(nodes))
	var emit func(frame *Frame)
	emit = func(frame *Frame) {
		ready := unitQueue(slices.DeleteFunc(members[frame], func(u *unit) bool { return u.waiting > 0 }))
		for heap.Init(&ready); len(ready) > 0; {
			u := ready[0]
			heap.Pop(&ready)
			if u.node != nil {
				sorted = append(sorted, u.node)
			} else {
				emit(u.frame)
			}
			for _, next := range u.next {
				next.waiting--
				if next.waiting == 0 {
					heap.Push(&ready, next)
				}
			}
		}
	}
	emit(nil)
	if len(sorted) < len(nodes) {
		stuck := slices.IndexFunc(units, func(u unit) bool { return u.waiting > 0 })
		return nil, status.Invalidf("%v is part of a loop that needs its own result before it starts", nodes[stuck])
	}
	return sorted, nil
}
