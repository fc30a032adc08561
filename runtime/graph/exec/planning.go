package exec

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/optimize"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

const (
	// maxPlans is how many plans a program keeps. The last one is general: it assumes nothing about the sizes in which the
	// other plans differ.
	maxPlans = 8
	// A variable stops counting as a constant once it has outdated maxWastedPlans in a row within worthwhileRuns runs.
	maxWastedPlans = 2
	worthwhileRuns = 8
	// It gets another try after firstPause runs, and each time after twice as many.
	firstPause = 128
)

// assumption is what a plan takes for granted of an argument.
type assumption struct {
	shape tensor.Partial
	// hasElements is set if no size may be zero.
	hasElements bool
	// handle is the resource that the argument must name, or nil if any will do.
	handle *resource.Handle
}

// churn records which variables change too often to be built into plans.
type churn struct {
	// wasted counts the plans in a row that each variable has outdated early, by the ID of the node that names it.
	wasted map[int]int
	pauses int
}

func (c *churn) isVolatile(node int) bool { return c.wasted[node] >= maxWastedPlans }

// note records which variables outdated the retired plans, to stop treating those that change often as constants.
func (c *churn) note(retired []retiredPlan) {
	longestRun, expired := map[int]int64{}, false
	for _, plan := range retired {
		expired = expired || plan.expired
		for _, guard := range plan.guards {
			if !guard.Holds() {
				longestRun[guard.Reader] = max(longestRun[guard.Reader], plan.runs)
			}
		}
	}
	if expired {
		c.pauses = min(c.pauses+1, 32)
		for node := range c.wasted {
			c.wasted[node] = maxWastedPlans - 1
		}
	}
	for node, runs := range longestRun {
		if c.wasted == nil {
			c.wasted = map[int]int{}
		}
		c.wasted[node]++
		if runs >= worthwhileRuns {
			delete(c.wasted, node)
		}
	}
	if len(c.wasted) == 0 {
		c.pauses = 0
	}
}

// lifetime returns the number of runs after which a new plan gives the volatile variables another try, or zero.
func (c *churn) lifetime() int64 {
	for node := range c.wasted {
		if c.isVolatile(node) {
			return firstPause << c.pauses
		}
	}
	return 0
}

// planFor returns a plan that suits the arguments, which the caller must release.
// A new one assumes only what it shares with the plans in like.
func (p *Program) planFor(env *op.Env, args []*tensor.Tensor, like ...*plan) (*plan, error) {
	if err := p.checkArgs(args); err != nil {
		return nil, err
	}
	if plan := p.plans.find(env, args); plan != nil {
		return plan, nil
	}
	p.planning.Lock()
	defer p.planning.Unlock()
	if plan := p.plans.find(env, args); plan != nil {
		return plan, nil
	}
	p.plans.retireOutdated()
	retired := p.plans.takeRetired()
	defer releaseRetired(retired) // Once the new plan has taken what it can use.
	p.churn.note(retired)
	assumed, only := p.assume(args), env.Device
	if others := p.plans.all(); len(others) == maxPlans {
		like = others
	}
	for _, other := range like {
		only = other.relax(assumed, only)
	}
	fresh, err := p.newPlan(env, args, assumed, only)
	if err != nil {
		return nil, err
	}
	fresh.users.Store(2)
	p.plans.add(fresh)
	p.plans.retireOutdated() // A write while the plan was being made has found nothing to retire.
	return fresh, nil
}

func (p *Program) specializes() bool { return optimize.Enabled() && !p.Once }

// freezes reports whether the variable that a node of the body names may count as a constant.
func (p *Program) freezes(node int) bool {
	return !p.effects.unknown && !p.churn.isVolatile(node)
}

func (p *Program) assume(args []*tensor.Tensor) []assumption {
	assumed := make([]assumption, len(args))
	for i, arg := range args {
		if p.specializes() {
			assumed[i].shape = tensor.Ranked(slices.Clone(arg.Shape()))
			assumed[i].hasElements = arg.Count() > 0
		}
		if p.specializes() && p.freezes(p.body.Args[i].ID) {
			assumed[i].handle = resource.OnlyHandle(arg)
		}
	}
	return assumed
}

// newPlan specialises the body. Only is the device that the plan is for, or nil for any.
func (p *Program) newPlan(
	env *op.Env, args []*tensor.Tensor, assumed []assumption, only *device.Device,
) (*plan, error) {
	result := &plan{body: p.body, assumed: assumed, device: only, lifetime: p.churn.lifetime(), allowed: env.Precision}
	if !p.effects.trains() {
		result.precision = env.Precision
	}
	foldingEnv := &op.Env{Team: env.Team, Device: env.Device, Resources: env.Resources, Precision: result.precision}
	result.lease = p.runtime.weights.NewLease(foldingEnv, p.plans.retireOutdated)
	err := status.Try(func() {
		if p.specializes() {
			p.specialize(result, foldingEnv, args, p.calleesFor(env, result.lease))
		}
		result.compile(p.runtime, false)
	})
	result.lease.Close()
	if err != nil {
		result.lease.Release()
		return nil, err
	}
	return result, nil
}

func (p *Program) specialize(result *plan, env *op.Env, args []*tensor.Tensor, callees optimize.Callees) {
	options := optimize.Options{
		Args: make([]op.Static, len(args)), Env: env, Lease: result.lease, Waits: p.effects.waits,
		HasElements: slicex.Map(result.assumed, func(a assumption) bool { return a.hasElements }),
		Bound:       p.bound, Callees: callees,
		Unsteady: slicex.Map(p.effects.unsteady, func(n *graph.Node) int { return n.ID }),
		Frozen:   func(node int) bool { return result.device != nil && p.freezes(node) },
		OnOwnDevice: func(request string) bool {
			placed, _ := p.runtime.place(request)
			return placed == env.Device
		},
	}
	for i, a := range result.assumed {
		options.Args[i].Shape = a.shape
		if a.handle != nil {
			options.Args[i].Value = args[i]
		}
	}
	result.body = p.body.Copy()
	optimize.Specialize(result.body, options)
	status.Check(env.Team.Cancel.Err())
}
