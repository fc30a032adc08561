package exec

import (
	"slices"
	"sync"
	"sync/atomic"

	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/weights"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/rendezvous"
	"libtfgo/runtime/state/resource"
)

// plan is a body as steps that pass tensors through numbered slots. The last step to read a slot takes the tensor
// out of it, so that its kernel may overwrite it and its memory is free for the next step.
type plan struct {
	body    *graph.Body
	assumed []assumption
	device  *device.Device
	lease   *weights.Lease
	// allowed is the precision of the runs that the plan is for, and precision the one that it and its callees use.
	allowed, precision layer.Precision
	// lifetime, unless it is zero, is the number of runs after which the plan is made anew.
	lifetime int64

	steps   []step
	args    []slot
	results []operand
	slots   int
	// unordered is set if steps may run out of order. The slots outside loops then keep their tensors to the end.
	unordered bool
	stateful  bool
	transfers bool

	users, runs atomic.Int64
	states      sync.Pool
}

// slot is the index of a tensor in a run. An empty slot is a dead edge: the branch of a Switch that was not taken.
type slot int32

const noSlot slot = -1

// operand says where a step finds an input.
type operand struct {
	constant *tensor.Tensor
	slot     slot
	last     bool
	// reference is set if the slot holds a reference variable, whose value is wanted.
	reference bool
}

// step runs one node, a whole loop, or a fan.
type step struct {
	node             *graph.Node
	device           *device.Device
	inputs, controls []operand
	outputs          []slot
	// signal is filled when the node has run, for the control edges that leave it.
	signal slot
	loop   *loop
	fan    *fan
	// key identifies the tensor that a Send or a Recv transfers.
	key *rendezvous.Key
}

type loop struct {
	steps []step
	// entries and exits are the Enter and Exit nodes.
	entries, exits []*graph.Node
	// invariants keep their tensors through all rounds.
	invariants []slot
	// carried are the slots that NextIteration fills. Each is followed by the slot that the next round reads.
	carried []slot
	// hash is the hash of the loop's name.
	hash uint64
	// nodes is the number of nodes in the body if the loop, or one inside it, receives tensors, and otherwise zero. Such a
	// loop runs its steps in any order, and empties the scratch slots after each round.
	nodes   int
	scratch []slot
}

func (l *loop) receives() bool { return l.nodes > 0 }

// waits reports whether the step may wait for another.
func (s *step) waits() bool {
	if s.loop != nil {
		return s.loop.receives()
	}
	return s.node.Blocks()
}

func (p *plan) retain() bool {
	for {
		if users := p.users.Load(); users == 0 || p.users.CompareAndSwap(users, users+1) {
			return users != 0
		}
	}
}

func (p *plan) release() {
	if p.users.Add(-1) == 0 {
		p.lease.Release()
	}
}

func (p *plan) hasExpired() bool { return p.lifetime > 0 && p.runs.Load() >= p.lifetime }

func (p *plan) isCurrent() bool { return p.lease.Holds() && !p.hasExpired() }

func (p *plan) suits(env *op.Env, args []*tensor.Tensor) bool {
	for i, a := range p.assumed {
		if !a.shape.Admits(args[i].Shape()) || a.hasElements && args[i].Count() == 0 ||
			a.handle != nil && a.handle != resource.OnlyHandle(args[i]) {
			return false
		}
	}
	return p.allowed == env.Precision && (p.device == nil || p.device == env.Device)
}

// relax weakens the assumptions for a new plan, and its choice of device, to those that this plan shares.
func (p *plan) relax(assumed []assumption, only *device.Device) *device.Device {
	for i, a := range p.assumed {
		assumed[i].shape = assumed[i].shape.Relax(a.shape)
		assumed[i].hasElements = assumed[i].hasElements && a.hasElements
		if assumed[i].handle != a.handle {
			assumed[i].handle = nil
		}
	}
	if only != p.device {
		return nil
	}
	return only
}

// compiler numbers the slots. It works backwards, so the first use that it sees of an output is the last.
type compiler struct {
	*plan
	slotOf map[graph.Output]slot
	// scratch has an entry for each loop that receives.
	scratch map[*graph.Frame][]slot
}

func (p *plan) compile(r *Runtime, staged bool) {
	c, waits := compiler{p, map[graph.Output]slot{}, map[*graph.Frame][]slot{}}, 0
	for _, n := range p.body.Nodes {
		p.stateful = p.stateful || n.Signature.IsStateful || len(n.Functions()) > 0 || n.IsForeign()
		if n.Frame == nil && n.Blocks() {
			waits++
		}
		p.transfers = p.transfers || n.Transfers()
		for frame := n.Frame; n.Role == graph.Recv && frame != nil; frame = frame.Parent {
			c.scratch[frame] = nil
		}
	}
	p.unordered = staged || waits > 1 || len(c.scratch) > 0
	p.results = make([]operand, len(p.body.Results))
	for i, result := range slices.Backward(p.body.Results) {
		p.results[i] = c.use(result, nil, result.DType().IsRef())
	}
	steps := make([]step, len(p.body.Nodes))
	for i, n := range slices.Backward(p.body.Nodes) {
		s := &steps[i]
		s.node, s.device = n, status.Must(r.place(n.Device))
		if n.Transfers() {
			s.key = new(op.TransferKey(n.Attrs))
		}
		s.inputs = make([]operand, len(n.Inputs))
		for _, control := range n.Controls {
			if control.Guarded {
				s.controls = append(s.controls, c.use(control.Out(graph.ControlIndex), n.Frame, false))
			}
		}
		slices.Reverse(s.controls)
		for j, input := range slices.Backward(n.Inputs) {
			s.inputs[j] = c.use(input, n.Frame, input.DType().IsRef() && !n.InTypes[j].IsRef())
		}
	}
	for _, arg := range p.body.Args {
		p.args = append(p.args, c.filled(arg.Out(0)))
	}
	c.nest(steps)
	if !p.unordered {
		p.steps = withFans(p.steps, p.slots)
	}
}

func (c compiler) use(o graph.Output, frame *graph.Frame, reference bool) operand {
	switch n := o.Node; {
	case n.Role == graph.Const && !n.Guarded:
		return operand{constant: n.Value}
	case n.Role == graph.Arg && o.Index == graph.ControlIndex:
		o.Index = 0
	}
	s, seen := c.slotOf[o]
	if !seen {
		if o.Node.Role == graph.NextIteration {
			c.slots++
		}
		s = slot(c.slots)
		c.slotOf[o] = s
		c.slots++
	}
	last := !seen && !o.Node.IsInvariant()
	if scratch, receives := c.scratch[frame]; receives && last {
		c.scratch[frame], last = append(scratch, s), false
	}
	return operand{slot: s, reference: reference, last: last && (frame != nil || !c.unordered)}
}

// filled returns the slot that a node puts an output in, or noSlot if nothing uses it.
func (c compiler) filled(o graph.Output) slot {
	s, used := c.slotOf[o]
	switch {
	case !used:
		return noSlot
	case o.Node.Role == graph.NextIteration:
		return s - 1
	}
	return s
}

func (c compiler) newLoop(frame *graph.Frame) *loop {
	l := &loop{hash: rendezvous.HashLoop(frame.Name)}
	if scratch, receives := c.scratch[frame]; receives {
		l.nodes, l.scratch = len(c.body.Nodes), scratch
	}
	return l
}

// nest gives the steps their outputs, and moves those of each loop into a step of their own.
func (c compiler) nest(steps []step) {
	root := &loop{}
	loops := map[*graph.Frame]*loop{nil: root}
	for _, s := range steps {
		n := s.node
		if n.Role == graph.Arg || !n.Guarded && n.Role != graph.Kernel {
			continue
		}
		s.signal = c.filled(n.Out(graph.ControlIndex))
		for i := range n.Types {
			s.outputs = append(s.outputs, c.filled(n.Out(i)))
		}
		l := loops[n.Frame]
		if l != root && len(l.steps) == 0 {
			parent := loops[n.Frame.Parent]
			parent.steps = append(parent.steps, step{loop: l})
		}
		l.steps = append(l.steps, s)
		used := slices.DeleteFunc(append([]slot{s.signal}, s.outputs...), func(s slot) bool { return s == noSlot })
		switch n.Role {
		case graph.Enter:
			if loops[n.Enters] == nil {
				loops[n.Enters] = c.newLoop(n.Enters)
			}
			inner := loops[n.Enters]
			inner.entries = append(inner.entries, n)
			if n.IsInvariant() {
				inner.invariants = append(inner.invariants, used...)
			}
		case graph.Exit:
			l.exits = append(l.exits, n)
		case graph.NextIteration:
			l.carried = append(l.carried, used...)
		}
	}
	c.steps = root.steps
}
