package client

import (
	"slices"
	"strings"
	"sync"

	"libtfgo/internal/limits"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/partition"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/exec"
	"libtfgo/runtime/op"
	"libtfgo/runtime/run/eager"
)

// Scope runs the functions of one library, wherever their nodes are. It implements op.Functions.
type Scope struct {
	cluster *Cluster
	library *graph.Library
	// whole runs the functions that stay in this task, and parts what this task has of the others.
	whole, parts exec.Runtime
	reaches      sync.Map

	mutex  sync.Mutex
	splits map[string]*split
	closed bool
}

// reach is what an op or function may run, and where.
type reach struct {
	functions []*tfpb.FunctionDef
	tasks     partition.Tasks
	isLocal   bool
}

// NewScope returns the scope of a library, which must be closed in the end.
func (c *Cluster) NewScope(library *graph.Library) *Scope {
	s := &Scope{cluster: c, library: library}
	for _, runtime := range []*exec.Runtime{&s.whole, &s.parts} {
		runtime.Library, runtime.Devices, runtime.SoftPlacement = library, c.host.Home.Devices, &c.context.SoftPlacement
	}
	s.parts.KeepsCalls = true
	return s
}

// Close is the last Reset.
func (s *Scope) Close() {
	s.whole.Close()
	s.parts.Close()
	s.mutex.Lock()
	s.closed = true
	s.mutex.Unlock()
	s.Reset()
}

// Reset drops all that has been prepared.
func (s *Scope) Reset() {
	s.reaches.Clear()
	s.whole.Reset()
	s.parts.Reset()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.dropSplits()
}

func (s *Scope) dropSplits() {
	for _, old := range s.splits {
		old.release()
	}
	s.splits = nil
}

func namesFunction(attrs op.Values) bool {
	for _, value := range attrs {
		if value.GetFunc() != nil || len(value.GetList().GetFunc()) > 0 {
			return true
		}
	}
	return false
}

func (s *Scope) reachOf(name string, attrs op.Values) *reach {
	byName := len(attrs) == 0 || !namesFunction(attrs)
	if known, ok := s.reaches.Load(name); ok && byName {
		return known.(*reach)
	}
	r := &reach{functions: partition.Reachable(s.library, name, attrs)}
	r.tasks = partition.Requested(r.functions)
	r.isLocal = len(r.tasks.Beyond(s.cluster.host.Name)) == 0
	if byName {
		s.reaches.Store(name, r)
	}
	return r
}

func (s *Scope) staysHere(function op.FuncRef, args []*tensor.Tensor) bool {
	return !slices.ContainsFunc(args, func(t *tensor.Tensor) bool { return t == nil || wire.Owner(t) != nil }) &&
		s.reachOf(function.Name, function.Attrs).isLocal
}

// Call implements op.Functions. The results come to this task.
func (s *Scope) Call(env *op.Env, function op.FuncRef, args []*tensor.Tensor) ([]*tensor.Tensor, error) {
	if s.staysHere(function, args) || env.Depth >= limits.CallDepth { // The runtime reports the depth.
		return s.whole.Call(env, function, args)
	}
	defer tensor.ReleaseAll(args)
	inputs := make([]eager.Operand, len(args))
	for i, arg := range args {
		inputs[i] = eager.Operand{Device: env.Device, DType: arg.DType(), Tensor: arg}
	}
	outputs, err := s.runSplit(env, function, inputs, s.cluster.newOpID(), true)
	results := make([]*tensor.Tensor, len(outputs))
	for i, output := range outputs {
		results[i] = output.Tensor
	}
	return results, err
}

// CallHere is Call for a part that another task has placed here, whatever it calls.
func (s *Scope) CallHere(env *op.Env, function op.FuncRef, args []*tensor.Tensor) ([]*tensor.Tensor, error) {
	if s.staysHere(function, args) {
		return s.whole.Call(env, function, args)
	}
	return s.parts.Call(env, function, args)
}

// callHere runs a function whose home is in this task.
func (j *job) callHere(id int64) ([]eager.Operand, error) {
	s, function, env := j.cluster.scope, j.Function(), j.Env
	env.Device = j.Device
	others, args := s.reachOf(function.Name, function.Attrs).tasks.Beyond(j.cluster.host.Name), make([]*tensor.Tensor, len(j.Inputs))
	for i, input := range j.Inputs {
		if h := handleOf(input); h != nil {
			mirror := j.hold(eager.Operand{Tensor: h.mirrors.here(nil)}).Tensor
			if h.dtype != tensor.Resource && (mirror != nil || !j.cluster.lazy) {
				j.Inputs[i] = j.local(input)
			} else {
				status.Check(h.wait(j.cancelled))
				others = append(others, h.worker.name)
			}
		} else if owner := wire.Owner(input.Tensor); owner != nil {
			others = append(others, owner.Name.AddressSpace())
		}
		args[i] = j.Inputs[i].Tensor
	}
	if !s.staysHere(function, args) {
		status.Check(j.cluster.drain(j.cancelled, others))
		return s.runSplit(&env, function, j.Inputs, id, false)
	}
	program := status.Must(s.whole.Function(function))
	defer program.Release()
	outputs, err := runProgram(program, &env, args)
	if err == nil && len(j.cluster.host.Home.Devices) > 1 {
		for i, on := range program.ResultDevices() {
			if on != nil {
				outputs[i].Device = on
			}
		}
	}
	return outputs, err
}

// runProgram borrows args, and changes the slice.
func runProgram(program *exec.Program, env *op.Env, args []*tensor.Tensor) ([]eager.Operand, error) {
	for _, arg := range args {
		arg.Retain()
	}
	defer tensor.ReleaseAll(args)
	results, err := program.Run(env, args)
	outputs := make([]eager.Operand, len(results))
	for i, result := range results {
		outputs[i] = eager.Operand{Device: env.Device, DType: result.DType(), Tensor: result}
	}
	return outputs, err
}

// splitOf returns the parts of a function for inputs on given devices. The caller must release them.
func (s *Scope) splitOf(home *device.Device, function op.FuncRef, inputs []eager.Operand, gather bool) (_ *split, err error) {
	c, view := s.cluster, s.cluster.view.Load()
	options := partition.Options{Library: s.library, Devices: view.devices, Home: home, Soft: c.context.SoftPlacement.Load(), Gather: gather}
	key := []string{function.Key, home.FullName}
	for _, input := range inputs {
		on := home
		if h := handleOf(input); h != nil {
			on, err = c.Device(h.device.FullName)
		} else if owner := wire.Owner(input.Tensor); owner != nil {
			on, err = c.Device(owner.FullName)
		}
		if err != nil {
			return nil, err
		}
		options.Args, key = append(options.Args, on), append(key, on.FullName)
	}
	if gather {
		key = append(key, "gather")
	}
	text := strings.Join(key, ";")
	s.mutex.Lock()
	defer s.mutex.Unlock()
	known := s.splits[text]
	if known == nil || known.view != view {
		fresh, err := s.newSplit(view, function, options)
		if err != nil || s.closed {
			return fresh, err
		}
		if known != nil || len(s.splits) >= limits.CachedSplits {
			s.dropSplits()
		}
		if s.splits == nil {
			s.splits = map[string]*split{}
		}
		s.splits[text], known = fresh, fresh
	}
	known.users.Add(1)
	return known, nil
}
