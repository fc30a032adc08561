package capi

import (
	"cmp"
	"sync"

	"libtfgo/capi/handle"
	"libtfgo/internal/spawn"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

// kernelCall is a TF_OpKernelContext: one call of a kernel. It has references of its own, because a kernel that has
// not finished goes on after its run is cancelled.
type kernelCall struct {
	node     *kernelNode
	instance *op.Instance
	env      op.Env
	self     token
	// ended is closed when nothing is pending.
	ended chan struct{}

	mutex sync.Mutex
	// pending counts what the call waits for: the compute function, its done callback, and the deferred ops.
	pending, deferred int
	// abandoned is set once the run has stopped waiting, and so has no references to the inputs.
	abandoned bool
	failure   error
	inputs    []*tensor.Tensor
	outputs   []kernelOutput
	// held keeps the memory of tensors that the kernel may delete before the call ends.
	held []handle.Use
}

// kernelOutput is empty, a value, or a TF_Tensor of strings. Those can be read only once the kernel has written them.
type kernelOutput struct {
	value   *tensor.Tensor
	strings *cTensor
}

// kernelDone is a TF_AsyncOpKernelDoneCallback.
type kernelDone struct{ call *kernelCall }

var (
	kernelCalls = handle.NewTable[kernelCall]("TF_OpKernelContext")
	kernelDones = handle.NewTable[kernelDone]("TF_AsyncOpKernelDoneCallback")
)

// run calls the kernel and waits for it, unless the run is cancelled. It calls finish when the kernel has ended.
func (n *kernelNode) run(c *op.Call, instance *op.Instance, finish func()) {
	k := &kernelCall{
		node: n, instance: instance, env: *c.Env, ended: make(chan struct{}), pending: 1,
		inputs: make([]*tensor.Tensor, c.NumInputs()), outputs: make([]kernelOutput, c.NumOutputs()),
	}
	cleanUp := func() {
		k.free()
		finish()
	}
	defer func() {
		if !k.abandoned {
			cleanUp()
			return
		}
		spawn.Go(func() {
			<-k.ended
			cleanUp()
		})
	}()
	k.prepare(c)
	k.compute()
	k.await()
	status.Check(k.failure)
	for o := range k.outputs {
		c.SetOut(o, c.Own(k.result(o)))
	}
}

// prepare takes the inputs. A kernel sees the value of a reference variable.
func (k *kernelCall) prepare(c *op.Call) {
	for o, dtype := range k.instance.Outputs {
		if dtype.IsRef() {
			status.Throw(status.Unimplementedf("output %d is a reference, which a kernel in C cannot give", o))
		}
	}
	for i, input := range c.Inputs() {
		if k.instance.Inputs[i].IsRef() {
			k.inputs[i] = status.Must(resource.ReadRef(input))
		} else {
			k.inputs[i] = input.Retain()
		}
	}
}

func (k *kernelCall) compute() {
	k.self = kernelCalls.Add(k)
	if k.node.async {
		k.pending++
		callComputeAsync(k.node.compute, k.node.state, k.self, kernelDones.Add(&kernelDone{k}))
	} else {
		callCompute(k.node.compute, k.node.state, k.self)
	}
	defer k.lock()()
	k.settleOne()
}

// await returns when the call has ended, and throws if the run is cancelled before.
func (k *kernelCall) await() {
	select {
	case <-k.ended:
		return
	default:
	}
	cancelled := make(chan struct{})
	defer k.env.Team.Cancel.Notify(func() { close(cancelled) })()
	select {
	case <-k.ended:
	case <-cancelled:
		k.mutex.Lock()
		k.abandoned = true
		k.mutex.Unlock()
		status.Throw(k.env.Team.Cancel.Err())
	}
}

// lock returns what unlocks the call. It throws if the call has ended.
func (k *kernelCall) lock() (unlock func()) {
	k.mutex.Lock()
	if k.pending == 0 {
		k.mutex.Unlock()
		status.Refusef("the call of the kernel has ended")
	}
	return k.mutex.Unlock
}

// settleOne notes the end of one thing that the call waits for. The caller holds the lock.
func (k *kernelCall) settleOne() {
	k.pending--
	if k.pending == 0 {
		kernelCalls.TryDelete(k.self)
		close(k.ended)
	}
}

// result returns a reference to an output of a call that has ended, or throws if the kernel has not given it.
func (k *kernelCall) result(o int) *tensor.Tensor {
	switch output := k.outputs[o]; {
	case output.strings != nil:
		status.Check(k.checkOutput(o, output.strings.dtype))
		return output.strings.value()
	case output.value == nil:
		status.Throw(status.Errorf(status.Internal, "the kernel has neither set output %d nor reported a failure", o))
	}
	return k.outputs[o].value.Retain()
}

func (k *kernelCall) checkOutput(o int, dtype tensor.DType) error {
	if want := k.instance.Outputs[o]; dtype != want {
		return status.Invalidf("output %d must be %v, and the kernel has given %v", o, want, dtype)
	}
	return nil
}

func (k *kernelCall) free() {
	tensor.ReleaseAll(k.inputs)
	for _, output := range k.outputs {
		output.value.Release()
	}
	for _, use := range k.held {
		use.End()
	}
}

func TF_OpKernelContext_Failure(k *kernelCall, failure cStatus) {
	defer k.lock()()
	k.failure = cmp.Or(k.failure, failure.err())
}

func TF_RunAsyncOpKernelDoneCallback(done token) {
	k := consume(kernelDones, done, "done").call
	defer k.lock()()
	k.settleOne()
}

func TF_IncNumDeferredOps(k *kernelCall) {
	defer k.lock()()
	k.deferred++
	k.pending++
}

func TF_DecNumDeferredOps(k *kernelCall) {
	defer k.lock()()
	if k.deferred == 0 {
		status.Throw(status.Errorf(status.FailedPrecondition, "there has been no TF_IncNumDeferredOps for this call"))
	}
	k.deferred--
	k.settleOne()
}
