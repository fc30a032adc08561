package exec

import (
	"slices"
	"sync"
	"sync/atomic"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/device"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
	"libtfgo/runtime/optimize"
	"libtfgo/runtime/resource"
	"libtfgo/runtime/status"
	"libtfgo/runtime/tensor"
)

const (
	// maxPlans is how many plans a program keeps. The last one gives up on the sizes that keep changing.
	maxPlans = 8
	// A program stops treating variables as constants once maxWastedPlans in a row were outdated within
	// worthwhileRuns runs.
	maxWastedPlans = 2
	worthwhileRuns = 8
	// It tries again after firstPause runs, and each time after twice as many.
	firstPause = 128
)

// Program is a body that is ready to run, on any number of threads at once.
type Program struct {
	Options
	runtime *Runtime
	body    *graph.Body
	lease   optimize.Lease
	users   atomic.Int64
	plans   atomic.Pointer[[]*plan]

	planning    sync.Mutex
	mayFreeze   bool
	wastedPlans int
	pauses      int
}

// assumption is what a plan takes for granted of an argument.
type assumption struct {
	shape tensor.Partial
	// handle is the very resource, or nil for any.
	handle *resource.Handle
}

// Release drops the caller's reference.
func (p *Program) Release() {
	if p.users.Add(-1) == 0 {
		for _, plan := range p.currentPlans() {
			plan.release()
		}
		p.lease.Release()
	}
}

func (p *Program) currentPlans() []*plan {
	if plans := p.plans.Load(); plans != nil {
		return *plans
	}
	return nil
}

// Run returns a reference to each result. It takes over those of args that it sets to nil.
func (p *Program) Run(env *op.Env, args []*tensor.Tensor) ([]*tensor.Tensor, error) {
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

// planFor returns a plan that suits the arguments, which the caller must release.
func (p *Program) planFor(env *op.Env, args []*tensor.Tensor) (*plan, error) {
	if err := p.checkArgs(args); err != nil {
		return nil, err
	}
	if plan := p.find(env, args); plan != nil {
		return plan, nil
	}
	p.planning.Lock()
	defer p.planning.Unlock()
	if plan := p.find(env, args); plan != nil {
		return plan, nil
	}
	plans := p.withoutOutdatedPlans()
	p.plans.Store(&plans)
	assumed, only := p.assume(args), env.Device
	var replaced *plan
	if len(plans) == maxPlans {
		replaced = plans[maxPlans-1]
		plans = plans[:maxPlans-1]
		for _, other := range p.currentPlans() {
			only = other.relax(assumed, only)
		}
	}
	fresh, err := p.newPlan(env, args, assumed, only)
	if err != nil {
		return nil, err
	}
	fresh.users.Store(2)
	extended := append(slices.Clip(plans), fresh)
	if p.plans.Store(&extended); replaced != nil {
		replaced.release()
	}
	return fresh, nil
}

func (p *Program) find(env *op.Env, args []*tensor.Tensor) *plan {
	for _, plan := range p.currentPlans() {
		if plan.suits(env, args) && plan.isCurrent() && plan.retain() {
			return plan
		}
	}
	return nil
}

func (p *Program) withoutOutdatedPlans() []*plan {
	plans, runs := slices.Clone(p.currentPlans()), int64(-1)
	plans = slices.DeleteFunc(plans, func(plan *plan) bool {
		switch {
		case plan.isCurrent():
			return false
		case plan.lifetime > 0:
			p.wastedPlans, p.pauses = maxWastedPlans-1, min(p.pauses+1, 32)
		default:
			runs = max(runs, plan.runs.Load())
		}
		plan.release()
		return true
	})
	if runs >= worthwhileRuns {
		p.wastedPlans, p.pauses = 0, 0
	} else if runs >= 0 {
		p.wastedPlans++
	}
	return plans
}

func (p *Program) specializes() bool { return optimize.Enabled() && !p.Once }

func (p *Program) freezes() bool {
	return p.specializes() && p.mayFreeze && p.wastedPlans < maxWastedPlans
}

func (p *Program) assume(args []*tensor.Tensor) []assumption {
	assumed := make([]assumption, len(args))
	for i, arg := range args {
		if p.specializes() {
			assumed[i].shape = tensor.Ranked(slices.Clone(arg.Shape()))
		}
		if p.freezes() {
			assumed[i].handle = resource.OnlyHandle(arg)
		}
	}
	return assumed
}

// newPlan specialises the body. Only is the device that the plan is for, or nil for any.
func (p *Program) newPlan(env *op.Env, args []*tensor.Tensor, assumed []assumption, only *device.Device) (*plan, error) {
	result := &plan{body: p.body, assumed: assumed, device: only, lease: optimize.Lease{Memo: &p.runtime.memo}}
	if p.wastedPlans >= maxWastedPlans {
		result.lifetime = firstPause << p.pauses
	}
	err := status.Try(func() {
		if p.specializes() {
			options := optimize.Options{
				Args: make([]op.Static, len(args)), Freeze: p.freezes() && only != nil, Lease: &result.lease,
				Env: &op.Env{Team: env.Team, Device: env.Device, Resources: env.Resources},
				OnOwnDevice: func(request string) bool {
					placed, _ := p.runtime.place(request)
					return placed == env.Device
				},
			}
			for i, a := range assumed {
				if options.Args[i].Shape = a.shape; a.handle != nil {
					options.Args[i].Value = args[i]
				}
			}
			result.body = p.body.Copy()
			result.guards = optimize.Specialize(result.body, options)
			status.Check(env.Team.Cancel.Err())
		}
		result.compile(p.runtime, false)
	})
	if err != nil {
		result.lease.Release()
		return nil, err
	}
	return result, nil
}
