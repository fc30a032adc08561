// Package optimize rewrites a body so that it gives the same results sooner, in runs with given shapes and for as
// long as the variables that it has built in stay as they are.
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
	// HasElements marks the arguments that are never empty.
	HasElements []bool
	// Bound holds, by ID, the values of the nodes with the role Arg that the body's list of arguments leaves out.
	Bound map[int]*weights.Value
	// Callees gives the functions that the body calls. With nil they stay calls.
	Callees Callees
	// Unsteady lists the nodes that name the variables which may change during a run. Frozen reports whether any other
	// variable may count as a constant. Nodes are given by their ID, which is also the Reader of the guards.
	Unsteady []int
	Frozen   func(node int) bool
	// Waits is set if an op may wait, so that others run out of order.
	Waits bool
	// Env runs the ops that are folded. Lease keeps their results.
	Env   *op.Env
	Lease *weights.Lease
	// OnOwnDevice reports whether a node that asks for a device runs on that of Env.
	OnOwnDevice func(request string) bool
}

// Specialize rewrites a body whose nodes have their Value or Instance. The result is right while the lease holds.
func Specialize(body *graph.Body, options Options) {
	fixed := &fixedValues{lease: options.Lease, values: map[graph.Output]*weights.Value{}}
	folded := fold(body, options, fixed)
	shareSubexpressions(body)
	for _, pass := range []func(*folder, *fuser){
		sinkTransposes, thinSequences, thinImages, poolBeforeConvolving, spellOutNorms,
	} {
		body.Prune()
		pass(folded, newFuser(body, options.Env, fixed))
	}
	runLoopsTogether(body, folded.readingLoops)
	for _, pass := range []func(*fuser){
		skipUnreadVectors, folded.fuseLookups, fuseAttention, fuseLayers, gatherFromPacked, packIntegers, fuseChains,
		fuseMoves,
	} {
		body.Prune()
		pass(newFuser(body, options.Env, fixed))
	}
	body.Prune()
	last := newFuser(body, options.Env, fixed)
	bindWeights(last)
	hideTrainedLayers(last)
	fixed.settle(body)
	folded.buildInHandles(body)
	body.Prune()
}
