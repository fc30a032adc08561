package exec

import (
	"slices"
	"sync"
	"sync/atomic"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/weights"
	"libtfgo/runtime/op"
)

// Program is a body that is ready to run, on any number of threads at once.
type Program struct {
	Options
	runtime *Runtime
	body    *graph.Body
	effects effects
	lease   *weights.Lease
	users   atomic.Int64
	plans   planList
	queue   parallel.Queue
	// bound holds the fixed values that the plan around a loop gives to a part of that loop, by the ID of the argument.
	bound map[int]*weights.Value
	// nesting counts the loops around such a part.
	nesting int

	// planning is held while a plan is made, and guards what follows.
	planning sync.Mutex
	churn    churn
}

// Release drops the caller's reference.
func (p *Program) Release() {
	if p.users.Add(-1) == 0 {
		p.plans.close()
		p.lease.Release()
	}
}

// Run returns a reference to each result. It takes over those of args that it sets to nil.
func (p *Program) Run(env *op.Env, args []*tensor.Tensor) ([]*tensor.Tensor, error) {
	if env.Depth > 0 || p.effects.waits {
		return p.run(env, args)
	}
	ticket, isShort := p.queue.Skip()
	if !isShort {
		return p.runInTurn(env, args)
	}
	defer ticket.End()
	return p.run(env, args)
}

// runInTurn is apart from Run so that only long runs pay for the closure. Another thread may call that, so it gets
// copies of what can lie on the caller's stack.
func (p *Program) runInTurn(env *op.Env, args []*tensor.Tensor) (results []*tensor.Tensor, err error) {
	defer status.Catch(&err)
	ownEnv, ownArgs := *env, slices.Clone(args)
	defer copy(args, ownArgs)
	p.queue.Run(env.Team.Cancel, func() { results, err = p.run(&ownEnv, ownArgs) })
	return results, err
}

func (p *Program) run(env *op.Env, args []*tensor.Tensor) ([]*tensor.Tensor, error) {
	plan, err := p.planFor(env, args)
	if err != nil {
		return nil, err
	}
	defer plan.release()
	if p.Name != "" && env.Depth == 0 && env.Stats.WantsGraphs() {
		env.Stats.AddFunction(plan, func() *tfpb.RunMetadata_FunctionGraphs {
			after := plan.body.Def()
			return &tfpb.RunMetadata_FunctionGraphs{
				PreOptimizationGraph: p.body.Def(), PostOptimizationGraph: after, PartitionGraphs: []*tfpb.GraphDef{after},
			}
		})
	}
	return plan.run(env, args)
}

// Describe returns the nodes that a run on args consists of.
func (p *Program) Describe(env *op.Env, args []*tensor.Tensor) (*tfpb.GraphDef, error) {
	plan, err := p.planFor(env, args)
	if err != nil {
		return nil, err
	}
	defer plan.release()
	return plan.body.Def(), nil
}

// ResultDevices returns the device on which each result is made, or nil for that of the caller.
func (p *Program) ResultDevices() []*device.Device {
	devices := make([]*device.Device, len(p.body.Results))
	for i, result := range p.body.Results {
		devices[i], _ = p.runtime.place(result.Node.Device)
	}
	return devices
}

func (p *Program) checkArgs(args []*tensor.Tensor) error {
	if len(args) != len(p.body.Args) {
		return status.Invalidf("the function %q takes %d inputs, got %d", p.Name, len(p.body.Args), len(args))
	}
	for i, arg := range p.body.Args {
		if err := p.checkArg(arg, args[i]); err != nil {
			return err
		}
	}
	return nil
}

func (p *Program) checkArg(arg *graph.Node, value *tensor.Tensor) error {
	switch want := arg.Types[0]; {
	case value.DType() == want:
		return nil
	case p.Name == "":
		return status.Invalidf("the feed for %s must be %v, got %v", arg.Name, want, value)
	default:
		return status.Invalidf("the input %q of the function %q must be %v, got %v", arg.Name, p.Name, want, value)
	}
}
