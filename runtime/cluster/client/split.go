package client

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"libtfgo/internal/spawn"
	"libtfgo/proto/clusterpb"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/partition"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/exec"
	"libtfgo/runtime/op"
	"libtfgo/runtime/run/eager"
)

// split is a function that has been cut into a part for each task, ready to run.
type split struct {
	view    *view
	parts   []*part
	results int
	users   atomic.Int32
}

// part is the share of one task in a split function. It has a program if that is this task, and otherwise a worker. Its
// methods throw.
type part struct {
	*partition.Part
	program *exec.Program

	worker *worker
	mutex  sync.Mutex
	// registration is nil once the worker has the part.
	registration *clusterpb.RegisterFunctionOp
}

func (s *Scope) newSplit(view *view, function op.FuncRef, options partition.Options) (*split, error) {
	parts, err := partition.Split(function, options)
	if err != nil {
		return nil, err
	}
	made := &split{view: view}
	made.users.Store(1)
	for _, one := range parts {
		p := &part{Part: one}
		if err := status.Try(func() { s.prepare(p) }); err != nil {
			made.release()
			return nil, err
		}
		made.parts, made.results = append(made.parts, p), made.results+len(p.Results)
	}
	return made, nil
}

func (s *Scope) prepare(p *part) {
	name, library := p.Def.Signature.Name, &graph.Library{Parent: s.library}
	status.Check(library.Add(&tfpb.FunctionDefLibrary{Function: []*tfpb.FunctionDef{p.Def}}))
	if s.cluster.isLocal(p.Device) {
		body := status.Must(library.Instantiate(op.NewFuncRef(&tfpb.NameAttrList{Name: name})))
		p.program = status.Must(s.parts.Prepare(body, exec.Options{Name: name}))
		return
	}
	p.worker = status.Must(s.cluster.workerOf(p.Device))
	called := &tfpb.FunctionDefLibrary{Function: partition.Reachable(library, name, nil)[1:]}
	p.registration = &clusterpb.RegisterFunctionOp{FunctionDef: p.Def, IsComponentFunction: true, Library: called}
}

func (s *split) release() {
	if s.users.Add(-1) != 0 {
		return
	}
	for _, p := range s.parts {
		if p.program != nil {
			p.program.Release()
		} else if p.registration == nil {
			p.worker.later(removal(p.Def.Signature.Name), false)
		}
	}
}

// runSplit runs the parts of a function at once. It borrows inputs, whose ops must be done.
func (s *Scope) runSplit(
	caller *op.Env, function op.FuncRef, inputs []eager.Operand, id int64, gather bool,
) ([]eager.Operand, error) {
	made, err := s.splitOf(caller.Device, function, inputs, gather)
	if err != nil {
		return nil, err
	}
	defer made.release()
	c, failed, stepID := s.cluster, new(cancel.Manager), rand.Int64()
	defer failed.Follow(caller.Team.Cancel)()
	step := c.BeginStep(stepID)
	defer c.EndStep(stepID)

	outputs := make([]eager.Operand, made.results)
	run := func(p *part) {
		var results []eager.Operand
		err := status.Try(func() {
			env := *caller
			env.Device, env.Team.Cancel, env.Rendezvous, env.Functions = p.Device, failed, step, s
			if p.program != nil {
				results = p.runHere(&env, inputs)
			} else {
				results = p.runRemotely(&env, inputs, id)
			}
		})
		if err != nil {
			failed.Cancel(err)
			step.Abort(failed.Err())
		}
		for i, result := range results {
			outputs[p.Results[i]] = result
		}
	}
	var others spawn.Group
	for i, p := range made.parts {
		if i == len(made.parts)-1 {
			run(p)
		} else {
			others.Go(func() { run(p) })
		}
	}
	others.Wait()
	for _, p := range made.parts {
		if p.worker != nil {
			p.worker.later(&clusterpb.QueueItem{CleanupFunction: &clusterpb.CleanupFunctionOp{StepId: stepID}}, false)
		}
	}
	if err := failed.Err(); err != nil {
		eager.ReleaseOperands(outputs)
		return nil, err
	}
	return outputs, nil
}

func (p *part) runHere(env *op.Env, inputs []eager.Operand) []eager.Operand {
	args := make([]*tensor.Tensor, len(p.Args))
	for i, number := range p.Args {
		args[i] = inputs[number].Tensor
	}
	return runProgram(p.program, env, args)
}

func (p *part) register(cancelled *cancel.Manager) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.registration != nil {
		status.Check(p.worker.run(cancelled, &clusterpb.QueueItem{RegisterFunction: p.registration}))
		p.registration = nil
	}
}

func (p *part) runRemotely(env *op.Env, inputs []eager.Operand, id int64) []eager.Operand {
	w, c := p.worker, p.worker.cluster
	p.register(env.Team.Cancel)
	operation := &clusterpb.Operation{
		Id: id, Name: p.Def.Signature.Name, Device: p.Device.FullName, FuncStepId: env.Rendezvous.ID, IsFunction: true,
		IsComponentFunction: true,
	}
	for _, number := range p.Args {
		if h := handleOf(inputs[number]); h != nil {
			operation.OpInputs = append(operation.OpInputs, h.input())
		} else { // The handle of one of the worker's own resources.
			encoded := status.Must(c.host.Home.Encode(inputs[number].Tensor))
			operation.OpInputs = append(operation.OpInputs, &clusterpb.Operation_Input{Tensor: encoded})
		}
	}
	ctx, release := env.Team.Cancel.Context(context.Background())
	defer release()
	reply := new(clusterpb.RunComponentFunctionResponse)
	request := &clusterpb.RunComponentFunctionRequest{ContextId: c.ID, Operation: operation, OutputNum: p.Results}
	status.Check(w.call(ctx, "RunComponentFunction", request, reply))
	handles, outputs := make([]*handle, len(p.Results)), make([]eager.Operand, len(p.Results))
	for i, number := range p.Results {
		handles[i] = c.newHandle(w, p.Device, id, number, tensor.DType(p.Def.Signature.OutputArg[i].Type), succeeded())
		outputs[i] = handles[i].operand()
	}
	status.Check(w.describe(handles, reply.Shape, nil))
	return outputs
}
