package graph

import (
	"slices"
	"testing"
)

func TestWhatReplacesAKeptNodeIsKept(t *testing.T) {
	effect := &Node{Role: Kernel}
	target := &Node{Role: Kernel, Schedule: Schedule{Kept: true}, Inputs: []Output{effect.Out(0)}}
	body := &Body{Nodes: []*Node{effect, {Role: Kernel}, target}}
	body.Rewrite(func(n *Node, emit func(*Node)) []Output {
		if n == target {
			return n.Inputs
		}
		emit(n)
		return nil
	})
	body.Prune()
	if !slices.Equal(body.Nodes, []*Node{effect}) {
		t.Errorf("%d nodes are left, want only the input of the target", len(body.Nodes))
	}
}
