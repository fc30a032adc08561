package collective

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"libtfgo/internal/spawn"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/state/rendezvous"
)

// Call is one device's part in a collective.
type Call struct {
	Device                           *device.Device
	GroupKey, GroupSize, InstanceKey int32
	// Round tells the iterations of a graph's loop apart.
	rendezvous.Round
	// Stateless lets the instance key be used again with another shape.
	Stateless bool
	// Timeout, if positive, bounds the whole collective.
	Timeout time.Duration
	// Cancelling Team ends this call. Unlike a failure, it does not abort later calls.
	Team parallel.Team
}

// run is a Call in progress.
type run struct {
	Call
	task   *Task
	step   *step
	ctx    context.Context
	fail   context.CancelCauseFunc
	group  *group
	rank   int
	source int
	prefix string
	watch  watch
}

// run resolves the group and the instance, and then runs body. Any failure aborts the task, and is thrown.
func (t *Task) run(call Call, kind Kind, out *tensor.Tensor, isSource bool, body func(*run)) {
	if call.GroupSize < 1 {
		status.Refusef("group_size must be positive, not %d", call.GroupSize)
	}
	r := &run{Call: call, task: t, step: t.holdStep(opStep)}
	defer t.releaseStep(r.step)
	r.prefix = fmt.Sprintf("%d:%d:%d:%d", call.GroupKey, call.InstanceKey, call.Frame, call.Iteration)
	r.ctx, r.fail = context.WithCancelCause(context.Background())
	defer r.fail(nil)
	defer t.aborted.Notify(func() { r.fail(t.aborted.Err()) })()
	defer call.Team.Cancel.Notify(func() { r.fail(call.Team.Cancel.Err()) })()
	if call.Timeout > 0 {
		defer spawn.After(call.Timeout, func() {
			r.fail(status.Errorf(status.DeadlineExceeded, "instance %d of group %d has timed out after %v",
				call.InstanceKey, call.GroupKey, call.Timeout))
		}).Stop()
	}
	defer spawn.After(watchInterval, r.watchPeers).Stop()
	err := explain(r.ctx, status.Try(func() {
		status.Check(r.resolve(kind, out, isSource))
		body(r)
	}))
	if err != nil && call.Team.Cancel.Err() == nil {
		earlier := t.aborted.Err()
		t.Abort(err)
		err = cmp.Or(earlier, err)
	}
	status.Check(err)
}

func (r *run) resolve(kind Kind, out *tensor.Tensor, isSource bool) (err error) {
	self := Member{r.Device.FullName, r.Device.Incarnation}
	r.group, err = r.task.resolveGroup(r.ctx, GroupRequest{r.GroupKey, r.GroupSize, self})
	if err != nil {
		return err
	}
	r.rank = r.group.rankNamed(self.Name)
	if err := r.task.rememberGroup(r.group); err != nil || r.Stateless {
		return err
	}
	if kind == Broadcast && r.task.place().leader() == "" { // The leader waits for every member to ask.
		for rank := range r.group.ranks {
			defer r.expect(rank)()
		}
	}
	r.source, err = r.task.resolveInstance(r.ctx, r.group, InstanceRequest{
		GroupKey: r.GroupKey, GroupSize: r.GroupSize, Key: r.InstanceKey,
		Kind: kind, DType: out.DType(), Shape: out.Shape(), Device: self.Name, IsSource: isSource,
	})
	return err
}

// rememberGroup notes the incarnations of a group's members, once.
func (t *Task) rememberGroup(g *group) error {
	g.remembering.Do(func() {
		for _, r := range g.ranks {
			g.restarted = cmp.Or(g.restarted, t.remember(r.task, []Member{r.Member}))
		}
	})
	return g.restarted
}

func (r *run) isLocal(rank int) bool { return r.group.ranks[rank].task == r.group.ranks[r.rank].task }

// send waits until a rank has taken t. It throws, as does receive. Lasting promises that t will not change, so that it
// may be sent without a copy after send has returned. That is false of most inputs, which the caller may refill.
func (r *run) send(key string, to int, t *tensor.Tensor, lasting bool) {
	defer r.expect(to)()
	producer := &party{data: t.Bytes()}
	if lasting {
		producer.owner = t
	}
	status.Check(r.step.await(r.ctx, r.prefix+key, producer))
}

func (r *run) receive(key string, from int, t *tensor.Tensor) {
	key = r.prefix + key
	if r.isLocal(from) {
		status.Check(r.step.await(r.ctx, key, &party{take: copyInto(t.Bytes(), key)}))
		return
	}
	defer r.expect(from)()
	source := r.group.ranks[from]
	status.Check(r.task.pull(r.ctx, r.step, key, source.task, source.Name, r.Device.FullName, t.Bytes()))
}

// together runs count parts at once. The first to throw ends the others, and its error is thrown.
func (r *run) together(count int, part func(i int)) {
	var running spawn.Group
	var once sync.Once
	var first error
	try := func(i int) {
		if err := status.Try(func() { part(i) }); err != nil {
			once.Do(func() { first = err })
			r.fail(err)
		}
	}
	for i := 1; i < count; i++ {
		running.Go(func() { try(i) })
	}
	if count > 0 {
		try(0)
	}
	running.Wait()
	status.Check(first)
}

// elements returns a new reference to count elements of t, as a vector.
func elements(t *tensor.Tensor, start, count int) *tensor.Tensor {
	return t.View(start, tensor.Shape{count})
}

// copyUnlessSame makes out hold the elements of in.
func copyUnlessSame(out, in *tensor.Tensor) {
	if out.Pointer() != in.Pointer() {
		copy(out.Bytes(), in.Bytes())
	}
}
