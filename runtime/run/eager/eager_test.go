package eager

import (
	"strings"
	"sync"
	"testing"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// The tests give three of TensorFlow's signatures kernels of their own, on float scalars. LeakyRelu adds alpha, Sqrt
// fails, and Identity waits for the gate.
var (
	gate   = make(chan struct{})
	builds int
)

func init() {
	op.Register(
		op.Def{Name: "LeakyRelu", New: func(a *op.Attrs) op.Kernel {
			builds++
			alpha := a.Float("alpha")
			return op.Kernel{Shape: op.ShapeUnchanged, Run: func(c *op.Call) {
				op.Out[float32](c, 0)[0] = op.In[float32](c, 0)[0] + alpha
			}}
		}},
		op.Def{Name: "Sqrt", New: op.Fixed(op.ShapeUnchanged, func(*op.Call) {
			status.Throw(status.Errorf(status.DataLoss, "torn"))
		})},
		op.Def{Name: "Identity", New: op.Fixed(op.ShapeUnchanged, func(c *op.Call) {
			<-gate
			c.SetOut(0, c.In(0))
		})},
	)
}

// fixture is a context with one thread's settings.
type fixture struct {
	t *testing.T
	*Context
	thread Thread
	cancel *cancel.Manager
}

func newFixture(t *testing.T, async bool) *fixture {
	config := &tfpb.ConfigProto{DeviceCount: map[string]int32{"CPU": 2}}
	f := &fixture{t: t, Context: status.Must(NewContext(Options{Config: config, Async: async, Policy: Silent}))}
	t.Cleanup(f.Close)
	return f
}

func scalar(x float32) Value { return NewValue(tensor.Scalar(x), device.Host) }

// try takes over the reference to input.
func (f *fixture) try(name string, input Value, alpha float32) (Value, error) {
	var o Op
	status.Check(o.Reset(f.Context, name))
	o.AddInput(input)
	o.Cancel = f.cancel
	if alpha != 0 {
		o.SetFloat("alpha", alpha)
	}
	results, err := o.Execute(&f.thread, nil, 1)
	if err != nil {
		return Value{}, err
	}
	return results[0], nil
}

func (f *fixture) add(input Value, alpha float32) Value {
	return status.Must(f.try("LeakyRelu", input, alpha))
}

func (f *fixture) gated(x float32) Value { return status.Must(f.try("Identity", scalar(x), 0)) }

func (f *fixture) expect(v Value, want float32) {
	f.t.Helper()
	if got := tensor.Data[float32](status.Must(v.Tensor()))[0]; got != want {
		f.t.Errorf("got %v, want %v", got, want)
	}
	v.Release()
}

func (f *fixture) expectFailure(v Value, want status.Code) {
	f.t.Helper()
	if _, err := v.Tensor(); status.CodeOf(err) != want {
		f.t.Errorf("got %v, want %v", err, want)
	}
	v.Release()
}

func TestKernelsAreBuiltOnceForEachSetOfAttributes(t *testing.T) {
	f, before := newFixture(t, false), builds
	const distinct = 3 * recentKernels
	for range 2 {
		for i := 1; i <= distinct; i++ {
			f.expect(f.add(scalar(1), float32(i)), float32(1+i))
		}
	}
	f.ClearCaches()
	f.expect(f.add(scalar(1), 1), 2)
	if builds-before != distinct+1 {
		t.Errorf("%d kernels were built, want %d", builds-before, distinct+1)
	}
}

func TestTheKernelCacheIsBounded(t *testing.T) {
	f := newFixture(t, false)
	for i := range maxCacheBytes/bytesPerKernel + 100 {
		f.add(scalar(0), float32(i)).Release()
	}
	if kept := len(f.kernels.all); kept > maxCacheBytes/bytesPerKernel {
		t.Errorf("%d kernels are kept", kept)
	}
}

func TestAFailedOpReleasesItsInputs(t *testing.T) {
	f, before := newFixture(t, false), buffer.InUse()
	for name, says := range map[string]string{
		"Sqrt": "torn", "Exp": "no kernel for Exp", "AddV2": "expected 2 inputs", "Cast": "DstT",
	} {
		if _, err := f.try(name, scalar(1), 0); err == nil ||
			!strings.Contains(err.Error(), says) || buffer.InUse() != before {
			t.Errorf("%s gave %v, and left %d bytes", name, err, buffer.InUse()-before)
		}
	}
}

func TestPlacementPolicies(t *testing.T) {
	f := newFixture(t, false)
	for policy, want := range map[Policy]status.Code{
		Silent: status.OK, Explicit: status.InvalidArgument, SilentForInt32: status.InvalidArgument,
	} {
		f.thread.SetPolicy(f.Context, policy)
		result, err := f.try("LeakyRelu", NewValue(tensor.Scalar[float32](1), f.Devices()[1]), 1)
		result.Release()
		if status.CodeOf(err) != want {
			t.Errorf("policy %d gave %v, want %v", policy, err, want)
		}
	}
}

func TestAnErrorPoisonsTheQueueUntilItIsCleared(t *testing.T) {
	f := newFixture(t, true)
	early := f.gated(1)
	bad, discarded := status.Must(f.try("Sqrt", scalar(1), 0)), f.add(scalar(1), 1)
	gate <- struct{}{}
	f.expect(early, 1)
	f.expectFailure(discarded, status.DataLoss)
	if _, err := f.try("LeakyRelu", scalar(1), 1); status.CodeOf(err) != status.DataLoss {
		t.Errorf("a new op gave %v", err)
	}
	f.executor.ClearError()
	f.expect(f.add(scalar(1), 1), 2)
	f.expectFailure(f.add(bad, 1), status.DataLoss)
}

func TestExecutorsUseEachOthersResults(t *testing.T) {
	f := newFixture(t, true)
	value := f.gated(0)
	executors := []*Executor{NewExecutor(true), NewExecutor(true), f.executor}
	for i := range 300 {
		f.thread.SetExecutor(f.Context, executors[i%len(executors)])
		value = f.add(value, 1)
	}
	gate <- struct{}{}
	f.thread.SetExecutor(f.Context, NewExecutor(false))
	f.expect(f.add(value, 1), 301)
}

func TestCancellingEndsOpsThatWaitForAnInput(t *testing.T) {
	f := newFixture(t, true)
	held := f.gated(1)
	f.cancel = new(cancel.Manager)
	queued := f.add(held.Retain(), 1)
	f.thread.SetExecutor(f.Context, NewExecutor(false))
	go f.cancel.Cancel(cancel.ErrCancelled)
	if _, err := f.try("LeakyRelu", held.Retain(), 1); status.CodeOf(err) != status.Cancelled {
		t.Errorf("the op on the caller's thread gave %v", err)
	}
	f.expectFailure(queued, status.Cancelled)
	gate <- struct{}{}
	f.expect(held, 1)
}

func TestClosingRacesWithNewOps(t *testing.T) {
	for range 50 {
		f := newFixture(t, true)
		f.add(scalar(0), 1).Release()
		var closing sync.WaitGroup
		closing.Go(f.Close)
		for {
			result, err := f.try("LeakyRelu", scalar(1), 1)
			if err != nil {
				if status.CodeOf(err) != status.Cancelled {
					t.Errorf("an op in a closed context gave %v", err)
				}
				break
			}
			f.expect(result, 2)
		}
		closing.Wait()
	}
}

func TestTheEnvironmentCapsAContextsThreads(t *testing.T) {
	t.Setenv("TF_NUM_INTRAOP_THREADS", "3")
	for configured, want := range map[int32]int{0: 3, 5: 5} {
		c := status.Must(NewContext(Options{Config: &tfpb.ConfigProto{IntraOpParallelismThreads: configured}}))
		if got := c.Env().Team.Limit; got != want {
			t.Errorf("with %d threads in the config the limit is %d, want %d", configured, got, want)
		}
		c.Close()
	}
}
