package client

import (
	"slices"
	"strings"
	"sync"

	"libtfgo/internal/limits"
	"libtfgo/internal/slicex"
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
	// whole runs the functions that stay in this task. parts runs this task's parts of the functions that are split.
	whole, parts exec.Runtime
	reaches      sync.Map

	mutex  sync.Mutex
	splits map[string]*split
	closed bool
}

// reach lists the functions that an op or a function may call, and the tasks that their nodes ask for.
type reach struct {
	functions []*tfpb.FunctionDef
	tasks     partition.Tasks
	isLocal   bool
}

// NewScope returns the scope of a library. The caller must close it.
func (c *Cluster) NewScope(library *graph.Library) *Scope {
	s := &Scope{cluster: c, library: library}
	for _, runtime := range []*exec.Runtime{&s.whole, &s.parts} {
		runtime.Library, runtime.Devices, runtime.SoftPlacement = library, c.host.Home.Devices, &c.context.SoftPlacement
	}
	s.parts.KeepsCalls = true
	return s
}

// Close drops all that has been prepared, and keeps nothing that is prepared later.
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
	outputs, err := s.runSplit(env, function, localOperands(env.Device, args), s.cluster.newOpID(), true)
	return slicex.Map(outputs, func(output eager.Operand) *tensor.Tensor { return output.Tensor }), err
}

// Definition implements op.Definitions.
func (s *Scope) Definition(name string) *tfpb.FunctionDef { return s.whole.Definition(name) }

// localOperands returns the tensors as operands on a device of this task, with no new references.
func localOperands(on *device.Device, tensors []*tensor.Tensor) []eager.Operand {
	return slicex.Map(tensors, func(t *tensor.Tensor) eager.Operand {
		return eager.Operand{Device: on, DType: t.DType(), Tensor: t}
	})
}

// CallHere runs a part that another task has placed here. Unlike Call, it never splits the function further.
func (s *Scope) CallHere(env *op.Env, function op.FuncRef, args []*tensor.Tensor) ([]*tensor.Tensor, error) {
	if s.staysHere(function, args) {
		return s.whole.Call(env, function, args)
	}
	return s.parts.Call(env, function, args)
}

// callHere runs a function that has been placed on a device of this task.
func (j *job) callHere(id int64) []eager.Operand {
	s, function, env := j.cluster.scope, j.Function(), j.Env
	env.Device = j.Device
	others := s.reachOf(function.Name, function.Attrs).tasks.Beyond(j.cluster.host.Name)
	args := make([]*tensor.Tensor, len(j.Inputs))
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
		return status.Must(s.runSplit(&env, function, j.Inputs, id, false))
	}
	program := status.Must(s.whole.Function(function))
	defer program.Release()
	outputs := runProgram(program, &env, args)
	if len(j.cluster.host.Home.Devices) > 1 {
		for i, on := range program.ResultDevices() {
			if on != nil {
				outputs[i].Device = on
			}
		}
	}
	return outputs
}

// runProgram runs a program, and throws. It leaves the caller's references to args alone, but clears the slice.
func runProgram(program *exec.Program, env *op.Env, args []*tensor.Tensor) []eager.Operand {
	for _, arg := range args {
		arg.Retain()
	}
	defer tensor.ReleaseAll(args)
	return localOperands(env.Device, status.Must(program.Run(env, args)))
}

// splitOf returns the parts of a function for inputs on given devices. The caller must release them.
func (s *Scope) splitOf(
	home *device.Device, function op.FuncRef, inputs []eager.Operand, gather bool,
) (_ *split, err error) {
	c, view := s.cluster, s.cluster.view.Load()
	options := partition.Options{
		Library: s.library, Devices: view.devices, Home: home, Soft: c.context.SoftPlacement.Load(), Gather: gather,
	}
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
