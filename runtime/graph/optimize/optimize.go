// Package optimize rewrites a body so that it gives the same results sooner. Inline applies to every run of a body.
// Specialize applies to runs with given shapes, for as long as the variables that it read stay as they are.
package optimize

import (
	"os"
	"sync"

	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/weights"
	"libtfgo/runtime/op"
)

// Enabled reports whether TFGO_OPTIMIZE leaves the optimiser on.
var Enabled = sync.OnceValue(func() bool { return os.Getenv("TFGO_OPTIMIZE") != "0" })

// Options are what Specialize may rely on.
type Options struct {
	// Args holds the shape of each argument, and the Value of those resources that will be the same in every run.
	Args []op.Static
	// Frozen reports whether the variable that a node names may count as a constant. The body must not change it.
	// The node is given by its ID, which is also the Reader of the guards.
	Frozen func(node int) bool
	// Env runs the ops that are folded. Lease keeps their results.
	Env   *op.Env
	Lease *weights.Lease
	// OnOwnDevice reports whether a node that asks for a device runs on that of Env.
	OnOwnDevice func(request string) bool
}

// Specialize rewrites a body whose nodes have their Value or Instance. The result is right while the lease holds.
func Specialize(body *graph.Body, options Options) {
	fixed := &fixedValues{lease: options.Lease, values: map[graph.Output]*weights.Value{}}
	fold(body, options, fixed)
	shareSubexpressions(body)
	for _, pass := range []func(*fuser){fuseLayerNorms, fuseAttention, fuseLayers, fuseChains} {
		body.Prune()
		pass(newFuser(body, options.Env, fixed))
	}
	body.Prune()
	fixed.settle(body)
	body.Prune()
}
