package eager

import (
	"fmt"
	"sync"
	"sync/atomic"

	"libtfgo/internal/limits"
	"libtfgo/internal/spawn"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/observe/telemetry"
	"libtfgo/runtime/op"
)

// Executor runs ops in the order of their calls. An asynchronous one has a goroutine only while it has work.
type Executor struct {
	async bool

	mutex           sync.Mutex
	changed         sync.Cond
	queue           []*task
	bytes           int
	accepted, ended uint64
	unanswered      int
	err             error
}

// task is a queued op.
type task struct {
	outcome
	settled      atomic.Bool
	context      *Context
	kernel       *kernel
	mirroring    Mirroring
	request      *Request // In place of a kernel.
	cluster      Cluster
	env          op.Env
	inputs       []Value
	outputs      []future
	bytes        int
	stopWatching func()
}

// NewExecutor returns an executor, which needs no closing.
func NewExecutor(async bool) *Executor {
	e := &Executor{async: async}
	e.changed.L = &e.mutex
	return e
}

// Async reports whether the executor has a queue.
func (e *Executor) Async() bool { return e.async }

// Wait returns once the ops that were accepted before it have ended, with the executor's error.
func (e *Executor) Wait() error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for last := e.accepted; e.ended < last || e.unanswered > 0; {
		e.changed.Wait()
	}
	return e.err
}

// ClearError lets the executor accept ops again.
func (e *Executor) ClearError() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.err = nil
}

// sent counts work that another task has yet to answer. An error passed to answered becomes the executor's.
func (e *Executor) sent() (answered func(error)) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.unanswered++
	return func(err error) {
		e.mutex.Lock()
		defer e.mutex.Unlock()
		e.unanswered--
		if e.err == nil {
			e.err = err
		}
		e.changed.Broadcast()
	}
}

// enqueue takes over a task, and appends its pending outputs to results.
func (e *Executor) enqueue(t *task, deviceOf func(output int) *device.Device, results []Value) ([]Value, error) {
	if err := t.context.admit(); err != nil {
		releaseAll(t.inputs)
		return results, err
	}
	t.done = make(chan struct{})
	for _, input := range t.inputs {
		if input.ready != nil {
			t.bytes += len(input.ready.Bytes())
		}
	}
	before := len(results)
	for i := range t.outputs {
		output := &t.outputs[i]
		output.outcome = &t.outcome
		output.refs.Store(2) // One is the task's.
		results = append(results, Value{Device: deviceOf(i), future: output})
	}
	cancelled := t.env.Team.Cancel
	t.stopWatching = cancelled.Notify(func() { t.settle(nil, t.labelled(cancelled.Err())) })
	if err := e.accept(t); err != nil {
		t.end(nil, err)
		return results[:before], fmt.Errorf("an earlier op failed, and the executor's error has not been cleared: %w", err)
	}
	return results, nil
}

func (e *Executor) accept(t *task) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for e.err == nil && (len(e.queue) >= limits.QueuedOps || e.bytes >= limits.QueuedBytes) {
		e.changed.Wait()
	}
	if e.err != nil {
		return e.err
	}
	if len(e.queue) == 0 {
		spawn.Go(func() {
			if err := status.Try(e.drain); err != nil {
				e.fail(err)
			}
		})
	}
	e.queue, e.bytes, e.accepted = append(e.queue, t), e.bytes+t.bytes, e.accepted+1
	return nil
}

// drain runs tasks until there are none. The running task stays at the head of the queue.
func (e *Executor) drain() {
	var call op.Call
	for more := true; more; {
		e.mutex.Lock()
		head := e.queue[0]
		e.mutex.Unlock()
		results, err := head.run(&call)
		if err != nil {
			telemetry.EagerOpFailed(err)
			e.fail(err)
			return
		}
		head.end(results, nil)
		if head.err != nil { // It was cancelled while it ran.
			e.fail(head.err)
			return
		}
		e.mutex.Lock()
		e.queue[0] = nil
		e.queue, e.bytes, e.ended = e.queue[1:], e.bytes-head.bytes, e.ended+1
		more = len(e.queue) > 0
		e.changed.Broadcast()
		e.mutex.Unlock()
	}
}

// fail ends every task with err. The executor has the error before any output does, so that a caller who learns of
// it from an output can clear it.
func (e *Executor) fail(err error) {
	e.mutex.Lock()
	discarded := e.queue
	e.queue, e.bytes, e.ended, e.err = nil, 0, e.accepted, err
	for _, t := range discarded {
		t.settle(nil, err)
	}
	e.changed.Broadcast()
	e.mutex.Unlock()
	for _, t := range discarded {
		t.end(nil, err)
	}
}

func (t *task) labelled(err error) error {
	if t.request != nil {
		return fmt.Errorf("%s: %w", t.request.name(), err)
	}
	return fmt.Errorf("%s: %w", t.kernel.Signature.Name, err)
}

func (t *task) run(call *op.Call) (_ []Operand, err error) {
	defer status.Catch(&err)
	if err := t.env.Team.Cancel.Err(); err != nil {
		return nil, t.labelled(err)
	}
	stopped := func() error { return t.err }
	if t.request != nil {
		return t.request.runOn(t.cluster, t.inputs, t.done, stopped)
	}
	inputs, err := takeTensors(nil, t.inputs, t.done, stopped, t.env.Team.Cancel, t.mirroring)
	if err != nil {
		return nil, err
	}
	outputs, results := make([]*tensor.Tensor, len(t.outputs)), make([]Operand, len(t.outputs))
	err = call.Run(t.kernel.Instance, &t.env, inputs, outputs)
	for i, output := range outputs {
		results[i].Tensor = output
	}
	return results, err
}

// settle gives the outputs their tensors or the error, and reports whether it was the first to do so.
func (t *task) settle(results []Operand, err error) bool {
	if t.settled.Swap(true) {
		return false
	}
	for i, result := range results {
		if result.Tensor != nil {
			result.Tensor.NoteHandle()
		}
		t.outputs[i].tensor, t.outputs[i].remote, t.outputs[i].device = result.Tensor, result.Remote, result.Device
	}
	t.err = err
	close(t.done)
	return true
}

// end settles the task and lets go of all that it holds. Later calls do nothing.
func (t *task) end(results []Operand, err error) {
	if t.context == nil {
		return
	}
	t.stopWatching()
	if !t.settle(results, err) {
		<-t.done
		ReleaseOperands(results)
	}
	t.context.queued.Done() // Before the releases: a deallocator may delete the context.
	t.context, t.env = nil, op.Env{}
	releaseAll(t.inputs)
	for i := range t.outputs {
		Value{future: &t.outputs[i]}.Release()
	}
}
