// Package collective runs all-reduce, gather, all-to-all and broadcast over a group of devices. Keys, sections and
// trees are TensorFlow's, so any member may be stock TensorFlow. All data moves by one means: the producer posts a
// tensor in its own task, and the consumer pulls it.
package collective

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
)

// Member is a device as other tasks know it.
type Member struct {
	Name        string
	Incarnation uint64
}

// Peers calls the other tasks of a cluster. A task that is not in the cluster is INVALID_ARGUMENT. A patient call waits
// for the task to come up, and the others fail while it is down or frozen.
type Peers interface {
	Devices(ctx context.Context, task string, patient bool) ([]Member, error)
	CompleteGroup(ctx context.Context, leader string, request GroupRequest, patient bool) ([]Member, error)
	CompleteInstance(ctx context.Context, leader string, request InstanceRequest) (sourceRank int, err error)
	// Pull fills into with the bytes that the task posts. On error it leaves into alone.
	Pull(ctx context.Context, task string, request PullRequest, into []byte) error
}

// Cluster is what a task knows of its own devices and of the other tasks.
type Cluster struct {
	// Devices are the task's own.
	Devices device.Set
	// Leader names the task that forms groups. If it is empty, each task forms its own.
	Leader string
	// Peers is nil in a task without a server.
	Peers Peers
}

// Task is the collective state of one context, session or server. The zero value can form groups of its own devices.
type Task struct {
	// aborted ends the collective ops, for good.
	aborted cancel.Manager

	mutex     sync.Mutex
	cluster   Cluster
	steps     map[int64]*step
	groups    map[int32]*group
	firstSeen map[string][]Member // By task.
	pulls     recentIDs
}

// Join sets the task's devices and peers.
func (t *Task) Join(cluster Cluster) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.cluster = cluster
}

func (t *Task) place() Cluster {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.cluster
}

// Abort fails the task's collective ops, now and from now on, and the calls that peers make for theirs.
// The first reason stays.
func (t *Task) Abort(reason error) {
	t.aborted.Cancel(abortError(reason))
	s := t.holdStep(opStep)
	defer t.releaseStep(s)
	s.abort(t.aborted.Err())
}

func abortError(reason error) error {
	if reason == nil {
		return status.Errorf(status.Aborted, "collective ops are aborted")
	}
	return status.Errorf(status.CodeOf(reason), "collective ops are aborted: %v", reason)
}

// CheckPeer returns nil if a task answers and has not restarted since it was first seen. A timeout of 0 is none.
func (t *Task) CheckPeer(ctx context.Context, task string, timeout time.Duration) error {
	cluster := t.place()
	if cluster.isOwn(task) {
		return nil
	}
	if cluster.Peers == nil {
		return errNoCluster(task)
	}
	if timeout > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeout(ctx, timeout)
		defer stop()
	}
	devices, err := cluster.Peers.Devices(ctx, task, false)
	if err != nil {
		return err
	}
	return t.remember(task, devices)
}

func errNoCluster(task string) error {
	return status.Invalidf("the task %q is not in the cluster: there is no server", task)
}

func (c Cluster) isOwn(task string) bool {
	return len(c.Devices) > 0 && c.Devices[0].Name.AddressSpace().String() == task
}

// local returns the task's own device of that full name.
func (c Cluster) local(name string) (*device.Device, error) {
	for _, d := range c.Devices {
		if d.FullName == name {
			return d, nil
		}
	}
	return nil, status.Invalidf("%q is not the full name of a device of this task", name)
}

// remember notes the incarnations of a task's devices, and fails if one has changed.
func (t *Task) remember(task string, devices []Member) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.firstSeen == nil {
		t.firstSeen = map[string][]Member{}
	}
	for _, now := range devices {
		if first, seen := named(t.firstSeen[task], now.Name); !seen {
			t.firstSeen[task] = append(t.firstSeen[task], now)
		} else if first != now {
			return errRestarted(now.Name)
		}
	}
	return nil
}

func errRestarted(name string) error {
	return status.Errorf(status.FailedPrecondition,
		"the process of %s has restarted: the device has another incarnation", name)
}

// incarnation returns the incarnation that a device of another task had when it was first seen.
func (t *Task) incarnation(ctx context.Context, peers Peers, task, name string) (uint64, error) {
	t.mutex.Lock()
	found, seen := named(t.firstSeen[task], name)
	t.mutex.Unlock()
	if seen {
		return found.Incarnation, nil
	}
	devices, err := peers.Devices(ctx, task, true)
	if err != nil {
		return 0, err
	}
	if found, seen = named(devices, name); !seen {
		return 0, status.Errorf(status.NotFound, "%s has no device %q", task, name)
	}
	return found.Incarnation, t.remember(task, devices)
}

func named(members []Member, name string) (Member, bool) {
	if i := slices.IndexFunc(members, func(m Member) bool { return m.Name == name }); i >= 0 {
		return members[i], true
	}
	return Member{}, false
}

// causeOf returns why ctx has ended, with a status code, or nil.
func causeOf(ctx context.Context) error {
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, context.Canceled):
		return cancel.ErrCancelled
	case errors.Is(cause, context.DeadlineExceeded):
		return status.Errorf(status.DeadlineExceeded, "the deadline of the call has passed")
	default:
		return cause
	}
}

// explain replaces the error of a call that ctx has cut short with the reason for that.
func explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	return cmp.Or(causeOf(ctx), err)
}
