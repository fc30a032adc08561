package client

import (
	"cmp"
	"context"
	"slices"

	"libtfgo/proto/clusterpb"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/partition"
	"libtfgo/runtime/op"
	"libtfgo/runtime/run/eager"
)

// job is an op of the eager runtime that is being carried out. Its methods throw.
type job struct {
	*eager.Request
	cluster   *Cluster
	cancelled *cancel.Manager
	// held are the references that the job needs until it is answered.
	held []eager.Operand
}

// Run implements eager.Cluster.
func (c *Cluster) Run(r *eager.Request) ([]eager.Operand, error) { return c.RunAs(c.newOpID(), r) }

// RunAs is Run for the op of the given id, under which other tasks keep its outputs.
func (c *Cluster) RunAs(id int64, r *eager.Request) (_ []eager.Operand, err error) {
	j := &job{Request: r, cluster: c, cancelled: r.Env.Team.Cancel}
	defer func() { eager.ReleaseOperands(j.held) }()
	defer status.Catch(&err)
	j.Inputs = slices.Clone(r.Inputs)
	for i, input := range j.Inputs {
		j.Inputs[i] = j.located(input)
	}
	switch {
	case r.Signature == nil && c.isLocal(r.Device):
		copied := j.fetched(j.Inputs[0], false).Retain()
		return []eager.Operand{{Device: r.Device, DType: r.Outputs[0], Tensor: copied}}, nil
	case r.Signature == nil:
		copied := j.handleOn(status.Must(c.workerOf(r.Device)), j.Inputs[0], false).operand().Retain()
		copied.Device = r.Device
		return []eager.Operand{copied}, nil
	case c.isLocal(r.Device):
		return j.callHere(id), nil
	}
	return j.runRemotely(id, status.Must(c.workerOf(r.Device))), nil
}

func (j *job) hold(operand eager.Operand) eager.Operand {
	j.held = append(j.held, operand)
	return operand
}

func (j *job) fetched(operand eager.Operand, mirror bool) *tensor.Tensor {
	return j.hold(eager.Operand{Tensor: status.Must(operand.Fetch(j.cancelled, mirror))}).Tensor
}

func (j *job) local(operand eager.Operand) eager.Operand {
	return eager.Operand{Device: j.Env.Device, DType: operand.DType, Tensor: j.fetched(operand, j.Mirror)}
}

// located returns the operand as a local tensor, or as a handle of this cluster whose worker is known. It waits or
// fetches if it must.
func (j *job) located(operand eager.Operand) eager.Operand {
	if operand.Remote == nil {
		return operand
	}
	if h, ok := operand.Remote.(*handle); ok && h.cluster == j.cluster {
		status.Check(h.settled(j.cancelled))
		if h.worker != nil {
			status.Check(context.Cause(h.worker.ctx))
			return h.operand()
		}
	}
	return j.local(operand)
}

// handleOf returns the handle of a located operand, or nil for a local tensor.
func handleOf(operand eager.Operand) *handle {
	h, _ := operand.Remote.(*handle)
	return h
}

// handleOn returns an operand, or a copy of it, on a worker. The job holds the result.
func (j *job) handleOn(w *worker, operand eager.Operand, mirror bool) *handle {
	source := handleOf(operand)
	if source != nil && source.worker == w {
		j.hold(operand.Retain())
		return source
	}
	h := mirrorsOf(operand, false).on(w)
	if h != nil {
		j.hold(h.operand())
		return h
	}
	on := j.Device
	if on.Name.Type != "CPU" && j.Signature != nil { // Another device may not be able to hold the dtype.
		anyCPU := device.Name{Job: w.name.Job, Task: w.name.Task, Type: "CPU", ID: device.Any}
		on = status.Must(j.cluster.Devices().Place(anyCPU, false))
	}
	h = j.cluster.newHandle(w, on, j.cluster.newOpID(), 0, operand.DType, newOutcome())
	if source == nil {
		j.push(operand.Tensor, h)
	} else {
		j.pull(source, h)
	}
	if mirror {
		mirrorsOf(operand, true).add(h)
	}
	return h
}

// track returns the function to call with the outcome of a request, for a caller that does not wait for it.
func (j *job) track() func(error) {
	if j.Sent != nil {
		return j.Sent()
	}
	return func(error) {}
}

// fill queues the request that produces the tensor of h. The job holds h from then on.
func (j *job) fill(h *handle, r *request) {
	answered := j.track()
	r.outcome, r.afterwards = h.outcome, func(err error) {
		defer answered(err)
		h.Release()
	}
	j.hold(h.operand()).Retain()
	h.worker.enqueue(r)
}

func (j *job) push(t *tensor.Tensor, to *handle) {
	message, content, err := j.cluster.host.Home.EncodeApart(t)
	status.Check(err)
	to.shape = slices.Clone(t.Shape())
	to.expected = tensor.Ranked(to.shape)
	item := &clusterpb.SendTensorOp{OpId: to.id, Tensors: []*tfpb.TensorProto{message}, DeviceName: to.device.FullName}
	j.fill(to, &request{item: &clusterpb.QueueItem{SendTensor: item}, content: content})
	if content != nil {
		status.Check(to.wait(j.cancelled)) // Until then the memory is being read, and it may be the caller's.
	}
}

// pull has one worker take a tensor straight from another.
func (j *job) pull(from, to *handle) {
	key, sent := from.send(to.device, func(error) {})
	if err := sent.wait(j.cancelled); err != nil {
		status.Throw(cmp.Or(from.settled(j.cancelled), err))
	}
	to.expected = from.knownShape()
	attrs := partition.TransferAttrs("tensor_type", to.dtype, from.device, to.device, key.Name)
	operation := &clusterpb.Operation{Id: to.id, Name: "_Recv", Attrs: attrs, Device: to.device.FullName}
	accept := func(reply *clusterpb.QueueResponse) error {
		return to.worker.describe([]*handle{to}, reply.GetShape(), nil)
	}
	j.fill(to, &request{item: &clusterpb.QueueItem{Operation: operation}, accept: accept})
}

// runRemotely queues the op on a worker.
func (j *job) runRemotely(id int64, w *worker) []eager.Operand {
	c, isFunction := j.cluster, j.Signature.IsFunction
	operation := &clusterpb.Operation{
		Id: id, Name: j.Signature.Name, Attrs: j.Values, Device: j.Device.FullName, IsFunction: isFunction,
	}
	reach := c.scope.reachOf(j.Signature.Name, j.Values)
	status.Check(w.register(j.cancelled, reach.functions))
	others := reach.tasks.Beyond(w.name)
	for _, input := range j.Inputs {
		h := handleOf(input)
		if isFunction && h != nil && h.worker != w && (h.dtype == tensor.Resource || c.lazy && !j.isMirrored(h, w)) {
			status.Check(h.wait(j.cancelled))
			others = append(others, h.worker.name)
			j.hold(input.Retain())
		} else {
			h = j.handleOn(w, input, j.Mirror)
		}
		operation.OpInputs = append(operation.OpInputs, h.input())
	}
	// An op that reaches into other tasks comes after what has been queued for those, and before what will be.
	status.Check(c.drain(j.cancelled, others))
	waits := len(others) > 0 || len(j.Outputs) == 0 && j.Sent == nil

	r := &request{outcome: newOutcome(), item: &clusterpb.QueueItem{Operation: operation}, mayPostpone: !waits}
	handles, outputs := make([]*handle, len(j.Outputs)), make([]eager.Operand, len(j.Outputs))
	for i, dtype := range j.Outputs {
		handles[i] = c.newHandle(w, j.Device, id, int32(i), dtype, r.outcome)
		handles[i].isFunctionResult = isFunction
		outputs[i] = j.hold(handles[i].operand()).Retain()
	}
	j.inferShapes(handles)
	held, answered := j.held, j.track()
	j.held = nil
	r.accept = func(reply *clusterpb.QueueResponse) error {
		return w.describe(handles, reply.GetShape(), reply.GetDevice())
	}
	r.afterwards = func(err error) {
		defer answered(err)
		eager.ReleaseOperands(held)
	}
	w.enqueue(r)
	if waits || r.isDone() {
		if err := r.wait(j.cancelled); err != nil {
			eager.ReleaseOperands(outputs)
			status.Throw(err)
		}
	}
	return outputs
}

// inferShapes gives the outputs the shapes that follow from those of the inputs. If the inputs do not suit the op, the
// worker will say so.
func (j *job) inferShapes(outputs []*handle) {
	if j.Instance == nil {
		return
	}
	inputs := make([]op.Static, len(j.Inputs))
	for i, input := range j.Inputs {
		if h := handleOf(input); h != nil {
			inputs[i].Shape = h.knownShape()
		} else {
			inputs[i].Shape = tensor.Ranked(slices.Clone(input.Tensor.Shape()))
		}
	}
	if inferred, err := j.Instance.Infer(inputs); err == nil {
		for i, h := range outputs {
			h.expected = inferred[i].Shape
		}
	}
}

func (j *job) isMirrored(h *handle, w *worker) bool {
	mirror := h.mirrors.on(w)
	if mirror != nil {
		j.hold(mirror.operand())
	}
	return mirror != nil
}

// describe stores in the handles the shapes and devices that the worker has replied with. Only the results of a
// function come with devices.
func (w *worker) describe(handles []*handle, shapes []*tfpb.TensorShapeProto, devices []string) (err error) {
	if len(shapes) != len(handles) {
		return status.Errorf(status.Internal, "%v replied with %d shapes for %d outputs", w.name, len(shapes), len(handles))
	}
	for i, h := range handles {
		h.shape, err = tensor.ShapeFromProto(shapes[i])
		if err != nil {
			return err
		}
		if h.isFunctionResult && i < len(devices) && devices[i] != "" {
			if err := h.moveTo(devices[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (h *handle) moveTo(name string) error {
	c := h.cluster
	on, err := c.Device(name)
	if err != nil {
		return err
	}
	h.device = on
	if !c.isLocal(on) {
		h.worker, err = c.workerOf(on)
		return err
	}
	h.worker = nil
	kept, err := c.Kept.Take(h.id, h.output)
	h.mirrors.local = kept.Tensor
	return err
}

// register sends the worker those of the functions that it lacks.
func (w *worker) register(cancelled *cancel.Manager, functions []*tfpb.FunctionDef) error {
	if len(functions) == 0 {
		return nil
	}
	w.registering.Lock()
	defer w.registering.Unlock()
	for _, function := range slices.Backward(functions) {
		if name := function.Signature.Name; !w.functions[name] {
			item := &clusterpb.QueueItem{RegisterFunction: &clusterpb.RegisterFunctionOp{FunctionDef: function}}
			if err := w.run(cancelled, item); err != nil {
				return err
			}
			w.functions[name] = true
		}
	}
	return nil
}

// unregister removes a function from the worker, after waiting for the queued ops, which may call it.
func (w *worker) unregister(name string) {
	w.registering.Lock()
	defer w.registering.Unlock()
	if w.functions[name] && w.drain(nil) == nil {
		delete(w.functions, name)
		_ = w.run(nil, removal(name)) // A task that does not answer has lost its functions, or will.
	}
}

func removal(name string) *clusterpb.QueueItem {
	return &clusterpb.QueueItem{RemoveFunction: &clusterpb.RemoveFunctionOp{FunctionName: name}}
}
