package reshard

import (
	"fmt"
	"slices"
	"sync"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/state/resource"
	"libtfgo/runtime/xla/service"
)

// Host is a context's link to its service, kept among its resources. It is where the ops of replicas meet.
type Host struct {
	*Cache

	mutex sync.Mutex
	// open has, for each program, the meetings that some replica has yet to attend, oldest first.
	open map[service.Digest][]*meeting
}

// hostKey has no device, so no op can name it.
var hostKey = resource.Key{Name: "local_service"}

// Kind implements resource.Resource.
func (*Host) Kind() string { return "local service" }

// Close implements resource.Resource. Ops that wait are ended by their context.
func (*Host) Close() {}

// Attach gives a context its service, once.
func Attach(resources *resource.Manager, cache *Cache) (err error) {
	defer status.Catch(&err)
	handle, scalar := resources.Handle(hostKey)
	defer scalar.Release()
	made := &Host{Cache: cache, open: map[service.Digest][]*meeting{}}
	host, err := resource.GetOrCreate(handle, func() *Host { return made })
	if err == nil && host != made {
		return status.Errorf(status.AlreadyExists, "the context has a local service already")
	}
	return err
}

// HostOf returns what Attach has stored, or FAILED_PRECONDITION.
func HostOf(resources *resource.Manager) (_ *Host, err error) {
	defer status.Catch(&err)
	handle, scalar := resources.Handle(hostKey)
	defer scalar.Release()
	host, err := resource.Get[*Host](handle)
	if err != nil {
		return nil, status.Errorf(status.FailedPrecondition,
			"there is no local service: give the context one with TFE_ContextSetLocalService")
	}
	return host, nil
}

// meeting is one run of a replicated program. The nth op of each replica attends the nth meeting.
type meeting struct {
	launches []*service.Launch
	attended []bool
	absent   int
	// settled is set when the run starts, or when it no longer can.
	settled bool
	err     error
	done    chan struct{}
}

// attend returns the oldest meeting that lacks the replica, and counts it in. The caller holds the mutex.
func (h *Host) attend(program *service.Executable, replica int) *meeting {
	digest, count := program.Digest(), program.Replicas()
	at := slices.IndexFunc(h.open[digest], func(m *meeting) bool { return !m.attended[replica] })
	if at < 0 {
		at = len(h.open[digest])
		h.open[digest] = append(h.open[digest], &meeting{
			launches: make([]*service.Launch, count), attended: make([]bool, count), absent: count, done: make(chan struct{}),
		})
	}
	m := h.open[digest][at]
	m.attended[replica] = true
	m.absent--
	if m.absent == 0 {
		h.forget(digest, m)
	}
	return m
}

// forget removes a meeting from the open ones. The caller holds the mutex.
func (h *Host) forget(digest service.Digest, m *meeting) {
	h.open[digest] = slices.DeleteFunc(h.open[digest], func(other *meeting) bool { return other == m })
	if len(h.open[digest]) == 0 {
		delete(h.open, digest)
	}
}

// callOff fails a meeting that has not started. The caller holds the mutex.
func (m *meeting) callOff(replica int, cause error) {
	if !m.settled {
		m.settled, m.err = true, fmt.Errorf("replica %d: %w", replica, cause)
		close(m.done)
	}
}

// excuse tells the other replicas of a program, now or when they come, that this one has failed.
func (h *Host) excuse(program *service.Executable, replica int, cause error) {
	if program.Replicas() == 1 || replica >= program.Replicas() {
		return
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.attend(program, replica).callOff(replica, cause)
}

// meet waits for the other replicas, and returns the outcome of their run. The last to come starts it.
func (h *Host) meet(program *service.Executable, replica int, launch *service.Launch, stop *cancel.Manager) error {
	if program.Replicas() == 1 {
		return service.Execute(launch)
	}
	h.mutex.Lock()
	m := h.attend(program, replica)
	m.launches[replica] = launch
	starts := m.absent == 0 && !m.settled
	m.settled = m.settled || starts
	h.mutex.Unlock()
	if starts {
		m.err = service.Execute(m.launches...)
		close(m.done)
		return m.err
	}
	// The ops that have not come may have been cancelled before they began, so the meeting is not kept for them.
	defer stop.Notify(func() {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		h.forget(program.Digest(), m)
		m.callOff(replica, stop.Err())
	})()
	<-m.done
	return m.err
}
