package client

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"libtfgo/proto/clusterpb"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/partition"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/op"
	"libtfgo/runtime/run/eager"
	"libtfgo/runtime/state/rendezvous"
)

// Host is the task that a Cluster is in.
type Host struct {
	Name   device.Name
	Home   wire.Home
	Steps  *rendezvous.Steps
	Dialer Dialer
	// Pull fetches a tensor from a peer, through RecvTensor or the task's custom transport.
	Pull func(
		cancelled *cancel.Manager, from *Peer, step *rendezvous.Table, key rendezvous.Key, dtype tensor.DType,
	) (*tensor.Tensor, error)
}

// Cluster is the other tasks as one context sees them. The client's context has one, and so has each that it creates
// on a worker, all with the same ID. It implements eager.Cluster and rendezvous.Peers.
type Cluster struct {
	ID   uint64
	Kept Kept
	// Closing is cancelled when the cluster or its context is closed.
	Closing cancel.Manager

	host       Host
	context    *eager.Context
	lazy       bool
	scope      *Scope
	step       *rendezvous.Step
	view       atomic.Pointer[view]
	lastOp     atomic.Int64
	copyPrefix uint64
	steps      sync.Map // Its keys are the ids of the steps that have begun here.
	unfollow   func()

	changing sync.Mutex
	// stopKeepingAlive is set only in the client's cluster, once it leads.
	stopKeepingAlive func()
}

// view lists the members of the cluster. It never changes: each change of the members makes a view with the next
// number.
type view struct {
	number  uint64
	devices device.Set
	byName  map[string]*device.Device
	workers map[device.Name]*worker
}

var errClosed = status.Errorf(status.Cancelled, "the context has been deleted, or has left the cluster")

// NewCluster returns a cluster of this task alone, which must be closed.
func NewCluster(host Host, context *eager.Context, id uint64) *Cluster {
	c := &Cluster{ID: id, host: host, context: context, lazy: !context.Options.CopyRemoteInputs, copyPrefix: rand.Uint64()}
	c.lastOp.Store(1<<62 | rand.Int64()>>2) // Far from the ids of the client, and of other workers.
	c.scope, c.step = c.NewScope(context.Library()), c.BeginStep(int64(id))
	c.view.Store(c.newView(0, nil, nil))
	c.Closing.Notify(c.hangUp)
	c.unfollow = c.Closing.Follow(context.Env().Closing)
	return c
}

// Task returns the devices and services that the cluster's context is to use. Pass it to Context.Enter.
func (c *Cluster) Task() eager.Task {
	return eager.Task{
		Devices: c.host.Home.Devices, Resources: c.host.Home.Resources, Rendezvous: c.step, Cluster: c, Leave: c.Close,
	}
}

// Home returns the encoder and decoder of this task's tensors.
func (c *Cluster) Home() wire.Home { return c.host.Home }

func (c *Cluster) hangUp() {
	for _, w := range c.view.Load().workers {
		w.end(errClosed)
	}
}

// Close ends what waits for other tasks, and frees all that the cluster holds. The client closes its contexts on the
// workers.
func (c *Cluster) Close() {
	c.Closing.Cancel(errClosed)
	c.unfollow()
	c.changing.Lock()
	defer c.changing.Unlock()
	c.hangUp()
	if c.stopKeepingAlive != nil {
		c.stopKeepingAlive()
		c.closeContexts(c.view.Load().number, slices.Collect(maps.Values(c.view.Load().workers)))
	}
	for id := range c.steps.Range {
		c.EndStep(id.(int64))
	}
	c.scope.Close()
	c.Kept.close()
}

func (c *Cluster) newView(number uint64, devices device.Set, workers map[device.Name]*worker) *view {
	v := &view{
		number: number, devices: slices.Clone(c.host.Home.Devices), byName: map[string]*device.Device{}, workers: workers,
	}
	for _, d := range devices {
		if workers[d.Name.AddressSpace()] != nil {
			v.devices = append(v.devices, d)
		}
	}
	for _, d := range v.devices {
		v.byName[d.FullName] = d
	}
	return v
}

// change makes next the current view, and disconnects from the workers that are not in it.
func (c *Cluster) change(next *view) {
	for name, w := range c.view.Swap(next).workers {
		if next.workers[name] != w {
			w.end(status.Errorf(status.Aborted,
				"%v has been removed from the cluster or replaced, and its tensors are gone", name))
		}
	}
	if c.Closing.Err() != nil {
		c.hangUp()
	}
}

// Adopt switches to the view that the client has sent. If no devices are described, only the view's number changes.
func (c *Cluster) Adopt(number uint64, def *clusterpb.ServerDef, described []*clusterpb.DeviceAttributes) (err error) {
	defer status.Catch(&err)
	c.changing.Lock()
	defer c.changing.Unlock()
	old := c.view.Load()
	if len(described) == 0 {
		c.change(c.newView(number, old.devices, old.workers))
		return nil
	}
	addresses := status.Must(wire.Addresses(def))
	devices := status.Must(wire.Devices(described))
	workers := map[device.Name]*worker{}
	for _, d := range devices {
		task, before := d.Name.AddressSpace(), old.byName[d.FullName]
		if address, listed := addresses[task]; listed && task != c.host.Name && workers[task] == nil {
			workers[task] = old.workers[task]
			if before == nil || before.Incarnation != d.Incarnation || workers[task].address != address {
				workers[task] = c.newWorker(task, address)
			}
		}
	}
	c.change(c.newView(number, devices, workers))
	return nil
}

// View returns the number of changes that the cluster has been through.
func (c *Cluster) View() uint64 { return c.view.Load().number }

// Devices implements eager.Cluster.
func (c *Cluster) Devices() device.Set { return c.view.Load().devices }

// Device returns the first device that a name matches.
func (c *Cluster) Device(name string) (*device.Device, error) {
	v := c.view.Load()
	if d := v.byName[name]; d != nil {
		return d, nil
	}
	return v.devices.Find(name)
}

// IsLocal implements rendezvous.Peers.
func (c *Cluster) IsLocal(name string) bool {
	d := c.view.Load().byName[name]
	return d != nil && c.isLocal(d)
}

func (c *Cluster) isLocal(d *device.Device) bool { return d.Name.AddressSpace() == c.host.Name }

func (c *Cluster) workerOf(d *device.Device) (*worker, error) {
	if w := c.view.Load().workers[d.Name.AddressSpace()]; w != nil {
		return w, nil
	}
	return nil, status.Invalidf("%s is in no other task of the cluster", d.FullName)
}

func (c *Cluster) newOpID() int64 { return c.lastOp.Add(1) }

// Owner implements eager.Cluster.
func (*Cluster) Owner(t *tensor.Tensor) *device.Device { return wire.Owner(t) }

// Call implements op.Functions.
func (c *Cluster) Call(env *op.Env, function op.FuncRef, args []*tensor.Tensor) ([]*tensor.Tensor, error) {
	return c.scope.Call(env, function, args)
}

// Definition implements op.Definitions.
func (c *Cluster) Definition(name string) *tfpb.FunctionDef { return c.scope.Definition(name) }

// Wait implements eager.Cluster.
func (c *Cluster) Wait() { _ = c.drain(nil, partition.Tasks{device.Anywhere}) } // It fails only if it is cancelled.

func (c *Cluster) drain(cancelled *cancel.Manager, tasks partition.Tasks) error {
	if len(tasks) == 0 {
		return nil
	}
	for name, w := range c.view.Load().workers {
		if tasks.Include(name) {
			if err := w.drain(cancelled); err != nil {
				return err
			}
		}
	}
	return nil
}

// Added implements eager.Cluster.
func (c *Cluster) Added() { c.scope.reaches.Clear() }

// Scope returns the scope in which the context's own functions run.
func (c *Cluster) Scope() *Scope { return c.scope }

// Forget implements eager.Cluster.
func (c *Cluster) Forget(removed string) {
	c.scope.Reset()
	if removed != "" {
		for _, w := range c.view.Load().workers {
			w.unregister(removed)
		}
	}
}

// BeginStep returns the rendezvous of a step, which lasts until EndStep or Close.
func (c *Cluster) BeginStep(id int64) *rendezvous.Step {
	c.steps.Store(id, nil)
	return &rendezvous.Step{Table: c.host.Steps.Begin(id), Peers: c}
}

// EndStep drops what is left of a step.
func (c *Cluster) EndStep(id int64) {
	c.steps.Delete(id)
	c.host.Steps.End(id)
}

// Pull implements rendezvous.Peers.
func (c *Cluster) Pull(
	cancelled *cancel.Manager, step *rendezvous.Table, key rendezvous.Key, dtype tensor.DType,
) (value *tensor.Tensor, err error) {
	defer status.Catch(&err)
	w := status.Must(c.workerOf(status.Must(c.Device(key.Source))))
	value, err = c.host.Pull(cancelled, status.Must(w.peer()), step, key, dtype)
	return value, w.explain(err)
}

// Resolve returns a reference to the tensor of a handle that another task has sent.
func (c *Cluster) Resolve(sent *clusterpb.RemoteTensorHandle) (eager.Operand, error) {
	on, err := c.Device(sent.Device)
	if c.IsLocal(sent.OpDevice) || err == nil && c.isLocal(on) {
		return c.Kept.Get(sent.OpId, sent.OutputNum)
	}
	if err != nil {
		return eager.Operand{}, err
	}
	w, err := c.workerOf(on)
	if err != nil {
		return eager.Operand{}, err
	}
	h := c.newHandle(w, on, sent.OpId, sent.OutputNum, tensor.DType(sent.Dtype), succeeded())
	h.borrowed = true
	return h.operand(), nil
}

// Keep stores an output for the task that has asked for the op, and takes over the reference. An output that is in
// another task is kept there already, so Keep only drops its handle.
func (c *Cluster) Keep(id int64, output int32, operand eager.Operand) {
	if h := handleOf(operand); h != nil {
		h.borrowed = true
		h.Release()
	} else {
		c.Kept.Put(id, output, operand)
	}
}
