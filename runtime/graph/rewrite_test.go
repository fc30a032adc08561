package graph

import (
	"slices"
	"testing"

	"libtfgo/runtime/op"
)

func TestWhatReplacesAKeptNodeIsKept(t *testing.T) {
	neg := op.Lookup("Neg")
	effect := &Node{Role: Kernel, Signature: neg}
	target := &Node{Role: Kernel, Signature: neg, Schedule: Schedule{Kept: true}, Inputs: []Output{effect.Out(0)}}
	body := &Body{Nodes: []*Node{effect, {Role: Kernel, Signature: neg}, target}}
	body.Rewrite(func(n *Node, emit func(*Node)) *Replacement {
		if n == target {
			return Bypass(n, n.Inputs...)
		}
		emit(n)
		return nil
	})
	body.Prune()
	if !slices.Equal(body.Nodes, []*Node{effect}) {
		t.Errorf("%d nodes are left, want only the input of the target", len(body.Nodes))
	}
}
