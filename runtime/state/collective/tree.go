package collective

import (
	"fmt"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// SendBroadcast gives value to every other member.
func (t *Task) SendBroadcast(call Call, value *tensor.Tensor) (err error) {
	defer status.Catch(&err)
	t.run(call, Broadcast, value, true, func(r *run) { r.broadcast(value) })
	return nil
}

// ReceiveBroadcast fills out with what one member sends.
func (t *Task) ReceiveBroadcast(call Call, out *tensor.Tensor) (err error) {
	defer status.Catch(&err)
	t.run(call, Broadcast, out, false, func(r *run) { r.broadcast(out) })
	return nil
}

// tree lists the rank at each position, and has its root at the position source.
type tree struct {
	number int
	ranks  []int
	source int
}

func newTree(number int, ranks []int, sourceRank int) tree {
	return tree{number, ranks, max(0, slices.Index(ranks, sourceRank))}
}

func (t tree) parent(position int) int {
	switch {
	case t.source == 0:
		return (position - 1) / 2
	case position < 2:
		return t.source
	}
	return position/2 - 1
}

// treesOf returns the trees that a rank is in: one over the tasks, then the one over its own task's devices.
func treesOf(rank int, tasks [][]int, source int) []tree {
	if len(tasks) == 1 {
		return []tree{newTree(0, tasks[0], source)}
	}
	var roots []int
	var own tree
	for i, ranks := range tasks {
		within := newTree(1+i, ranks, source)
		roots = append(roots, ranks[within.source])
		if slices.Contains(ranks, rank) {
			own = within
		}
	}
	if slices.Contains(roots, rank) {
		return []tree{newTree(0, roots, source), own}
	}
	return []tree{own}
}

func (r *run) broadcast(value *tensor.Tensor) {
	var sends []func()
	for _, t := range treesOf(r.rank, r.group.tasks(), r.source) {
		position := slices.Index(t.ranks, r.rank)
		for child, rank := range t.ranks {
			if child == t.source {
				continue
			}
			switch parent := t.parent(child); position {
			case child:
				r.receive(fmt.Sprintf(":%d:%d:%d", t.number, parent, child), t.ranks[parent], value)
			case parent:
				sends = append(sends, func() {
					r.send(fmt.Sprintf(":%d:%d:%d", t.number, parent, child), rank, value, r.rank != r.source)
				})
			}
		}
	}
	r.together(len(sends), func(i int) { sends[i]() })
}
