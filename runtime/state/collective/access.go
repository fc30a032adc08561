package collective

import (
	"context"
	"sync"

	"libtfgo/internal/spawn"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Access is TensorFlow's CollectiveRemoteAccessDistributed: transfers in one step, which never block. Each takes over
// a reference to its tensor, and calls done exactly once, on any thread and with no lock held.
type Access struct {
	task    *Task
	step    *step
	closing cancel.Manager

	admitting sync.Mutex // Keeps a transfer from starting while Close starts to wait.
	pending   sync.WaitGroup
}

// Source is where a transfer comes from.
type Source struct {
	Device, Task string
	// Local takes the bytes from this task's table, whatever Task says.
	Local bool
}

// Access returns access to a step, which must be closed.
func (t *Task) Access(step int64) *Access {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	s := t.holdStepLocked(step)
	s.accesses++
	return &Access{task: t, step: s}
}

// Close cancels the pending transfers, and waits for their callbacks.
func (a *Access) Close() {
	a.closing.Cancel(status.Errorf(status.Cancelled, "the remote access object has been deleted"))
	a.admitting.Lock()
	a.task.mutex.Lock()
	a.step.accesses--
	a.task.mutex.Unlock()
	a.admitting.Unlock()
	a.pending.Wait()
	a.task.releaseStep(a.step)
}

// Abort fails the transfers of the step, now and later. A nil reason is ABORTED.
func (a *Access) Abort(reason error) {
	if a.step.id == opStep {
		a.task.Abort(reason)
	} else {
		a.step.abort(abortError(reason))
	}
}

// Post offers the bytes of t under key, until one consumer has taken them.
func (a *Access) Post(key, from string, t *tensor.Tensor, interrupt *cancel.Manager, done func(error)) {
	if either, end, ok := a.begin(t, []string{from}, interrupt, done); ok {
		a.step.meet(key, &party{data: t.Bytes(), done: end}, either)
	}
}

// Receive fills t with the bytes that the source posts under key. On error it leaves t alone.
func (a *Access) Receive(from Source, key, to string, t *tensor.Tensor, interrupt *cancel.Manager, done func(error)) {
	locals := []string{to}
	if from.Local {
		locals = append(locals, from.Device)
	}
	either, end, ok := a.begin(t, locals, interrupt, done)
	switch {
	case !ok:
	case from.Local:
		a.step.meet(key, &party{take: copyInto(t.Bytes(), key), done: end}, either)
	default:
		ctx, stop := either.Context(context.Background())
		spawn.Go(func() {
			defer stop()
			end(status.Try(func() { status.Check(a.task.pull(ctx, a.step, key, from.Task, from.Device, to, t.Bytes())) }))
		})
	}
}

// begin counts a transfer as pending. It returns a manager that is cancelled by interrupt or Close, and the function
// that ends the transfer. If the transfer cannot start, begin calls done and reports false.
func (a *Access) begin(
	t *tensor.Tensor, locals []string, interrupt *cancel.Manager, done func(error),
) (_ *cancel.Manager, end func(error), ok bool) {
	err := a.check(t, locals)
	if err == nil {
		err = a.admit()
	}
	if err != nil {
		t.Release()
		done(err)
		return nil, nil, false
	}
	either := new(cancel.Manager)
	leaveCaller, leaveAccess := either.Follow(interrupt), either.Follow(&a.closing)
	return either, func(err error) {
		defer a.pending.Done()
		leaveCaller()
		leaveAccess()
		t.Release()
		done(err)
	}, true
}

func (a *Access) admit() error {
	a.admitting.Lock()
	defer a.admitting.Unlock()
	err := a.closing.Err()
	if err == nil {
		a.pending.Add(1)
	}
	return err
}

func (a *Access) check(t *tensor.Tensor, locals []string) error {
	if !t.DType().Is(tensor.Plain) {
		return status.Invalidf("only plain bytes can be transferred, and the tensor is %v", t)
	}
	for _, name := range locals {
		if _, err := a.task.place().local(name); err != nil {
			return err
		}
	}
	return nil
}
