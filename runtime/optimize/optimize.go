// Package optimize rewrites a body so that it gives the same results sooner. Inline applies to every run of a body.
// Specialize applies to runs with given shapes, for as long as the variables that it read stay as they are.
package optimize

import (
	"os"
	"sync"

	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// Enabled reports whether TFGO_OPTIMIZE leaves the optimiser on.
var Enabled = sync.OnceValue(func() bool { return os.Getenv("TFGO_OPTIMIZE") != "0" })

// Options are what Specialize may rely on.
type Options struct {
	// Args holds the shape of each argument, and the Value of those resources that will be the same in every run.
	Args []op.Static
	// Freeze lets the variables that the body reads count as constants. The body must not change any variable.
	Freeze bool
	// Env runs the ops that are folded. Lease keeps their results.
	Env   *op.Env
	Lease *Lease
	// OnOwnDevice reports whether a node that asks for a device runs on that of Env.
	OnOwnDevice func(request string) bool
}

// Specialize rewrites a body whose nodes have their Value or Instance. The result is right while the guards hold.
func Specialize(body *graph.Body, options Options) Guards {
	standIns := standIns{}
	guards := fold(body, options, standIns)
	shareSubexpressions(body)
	for _, pass := range []func(*fuser){fuseLayerNorms, fuseAttention, fuseLayers, fuseChains} {
		body.Prune()
		pass(newFuser(body, options, standIns))
	}
	body.Prune()
	for _, n := range body.Nodes {
		standIns.fill(n)
	}
	return guards
}
