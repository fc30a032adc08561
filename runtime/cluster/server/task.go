package server

import (
	"cmp"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/address"
	"libtfgo/runtime/cluster/client"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/state/collective"
	"libtfgo/runtime/state/rendezvous"
	"libtfgo/runtime/state/resource"
)

// Task is one member of a cluster: its devices, their resources, and the server through which others use them.
type Task struct {
	Def  *clusterpb.ServerDef
	Name device.Name
	// Address is the task's own in Def, with the port that it got.
	Address string
	Devices device.Set
	Dialer  client.Dialer
	// Collectives belongs in the Env of every context that runs on the task's devices.
	Collectives collective.Task
	// Ranks are the tasks that collectives can reach.
	Ranks client.Ranks

	contexts  contexts
	steps     rendezvous.Steps
	resources resource.Manager
	listener  net.Listener
	stopped   chan struct{}
	custom    customTransport
	lastPull  atomic.Pointer[time.Time]

	mutex  sync.Mutex
	server *Server
}

var errStopped = status.Errorf(status.Cancelled, "the server has been stopped")

// NewTask opens the port of the task that def names. It answers once it is started, and must be closed.
func NewTask(def *clusterpb.ServerDef, files wire.TLSFiles) (_ *Task, err error) {
	defer status.Catch(&err)
	factory := status.Must(factoryFor(def.GetProtocol()))
	t := &Task{Def: def, Name: wire.TaskName(def.JobName, def.TaskIndex), stopped: make(chan struct{})}
	addresses := status.Must(wire.Addresses(def))
	own, listed := addresses[t.Name]
	if !listed {
		return nil, status.Invalidf("the cluster of the ServerDef has no task %d in a job %q", def.TaskIndex, def.JobName)
	}
	t.Devices = status.Must(device.NewSet(def.DefaultSessionConfig))
	for _, d := range t.Devices {
		d.Name.Job, d.Name.Task = t.Name.Job, t.Name.Task
		d.FullName = d.Name.String()
	}
	t.Dialer = status.Must(client.NewDialer(files))
	host, _, _ := net.SplitHostPort(own) // Listen reports a malformed address.
	if def.Port != 0 {
		own = net.JoinHostPort(host, strconv.Itoa(int(def.Port)))
	}
	t.listener = status.Must(address.Listen(own))
	t.Address = net.JoinHostPort(cmp.Or(host, "localhost"), strconv.Itoa(address.Port(t.listener)))
	t.Ranks.Learn(t.Dialer, addresses)
	leader := def.DefaultSessionConfig.GetExperimental().GetCollectiveGroupLeader()
	t.Collectives.Join(collective.Cluster{Devices: t.Devices, Leader: leader, Peers: &t.Ranks})
	if err := t.custom.open(factory, t); err != nil {
		_ = t.listener.Close() // Nothing has used it.
		return nil, err
	}
	return t, nil
}

// Start begins to answer calls. Later calls do nothing, until the task is stopped.
func (t *Task) Start() error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.isStopped() {
		return status.Errorf(status.FailedPrecondition, "the server of %v has been stopped, and cannot start again", t.Name)
	}
	if t.server == nil {
		if err := t.custom.start(); err != nil {
			return err
		}
		t.server = serve(t.listener, t.Dialer.Credentials, t.Dialer.Patience, t.workerService(), t.eagerService())
	}
	return nil
}

func (t *Task) isStopped() bool {
	select {
	case <-t.stopped:
		return true
	default:
		return false
	}
}

// Stop closes the port, ends the calls in progress and frees all that the task holds. Later calls do nothing.
func (t *Task) Stop() error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.isStopped() {
		return nil
	}
	if t.server != nil {
		t.finishPulls()
		t.server.Stop()
	}
	t.Collectives.Abort(errStopped)
	t.Ranks.Close()
	_ = t.listener.Close() // The server may have closed it.
	t.steps.Close(errStopped)
	t.contexts.closeAll()
	t.resources.Close()
	defer close(t.stopped)
	return t.custom.stop()
}

// Close stops and joins the task, and lets go of its custom transport.
func (t *Task) Close() error {
	defer t.custom.delete()
	return cmp.Or(t.Stop(), t.Join())
}

// Join waits until a task that has been started is stopped.
func (t *Task) Join() error {
	t.mutex.Lock()
	started := t.server != nil
	t.mutex.Unlock()
	if started {
		<-t.stopped
		return t.custom.join()
	}
	return nil
}

func (t *Task) home() wire.Home { return wire.Home{Devices: t.Devices, Resources: &t.resources} }

// RecvLocal returns a reference to the next tensor that this task sends under a key in a step, or nil for a dead one.
func (t *Task) RecvLocal(cancelled *cancel.Manager, step int64, keyText string) (_ *tensor.Tensor, err error) {
	defer status.Catch(&err)
	key := status.Must(rendezvous.ParseKey(keyText))
	source := status.Must(t.Devices.Find(key.Source))
	if key.Incarnation != source.Incarnation {
		return nil, status.Errorf(status.Aborted, "the key %q is for an earlier process: %v has been restarted",
			keyText, t.Name)
	}
	return t.steps.Recv(cancelled, step, key)
}
