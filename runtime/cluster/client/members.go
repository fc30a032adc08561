package client

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"libtfgo/internal/spawn"
	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/address"
	"libtfgo/runtime/cluster/wire"
)

const (
	// A client without a timeout waits for workers to come up for startupPatiences times Dialer.Patience.
	startupPatiences = 10
	// farewellTime is how long the client waits for a worker to close a context. One that stays open expires for lack of
	// keep-alive calls.
	farewellTime = 2 * time.Second
)

// Membership is the cluster that a client asks for.
type Membership struct {
	Def *clusterpb.ServerDef
	// KeepAlive is in seconds. Unless it is positive, contexts last until they are closed.
	KeepAlive int
	// Timeout bounds the whole change, if it is positive.
	Timeout time.Duration
	// ClearExisting has the workers close the contexts of all other clients.
	ClearExisting bool
}

// Check returns an error unless every task has an address.
func (m Membership) Check() error {
	addresses, err := wire.Addresses(m.Def)
	for name, text := range addresses {
		if err := address.Check(text); err != nil {
			return fmt.Errorf("%v: %w", name, err)
		}
	}
	return err
}

// onEach calls visit for all the workers at once, and returns the first error in their order.
func onEach(workers []*worker, visit func(i int, w *worker) error) error {
	errs := make([]error, len(workers))
	var calls spawn.Group
	for i, w := range workers {
		calls.Go(func() {
			if err := status.Try(func() { status.Check(visit(i, w)) }); err != nil {
				errs[i] = fmt.Errorf("%v: %w", w.name, err)
			}
		})
	}
	calls.Wait()
	return cmp.Or(errs...)
}

// Lead makes this context the client of a cluster, or changes the members of the cluster that it leads. Workers that
// stay keep their state. Those that have lost their context are replaced.
func (c *Cluster) Lead(m Membership) error {
	if err := m.Check(); err != nil {
		return err
	}
	if own := wire.TaskName(m.Def.JobName, m.Def.TaskIndex); own != c.host.Name {
		return status.Invalidf("the ServerDef is that of %v, but the context is in %v", own, c.host.Name)
	}
	c.changing.Lock()
	defer c.changing.Unlock()
	ctx, release := c.Closing.Context(context.Background())
	defer release()
	if m.Timeout <= 0 {
		m.Timeout = startupPatiences * c.host.Dialer.Patience
	}
	ctx, stopTimer := context.WithTimeout(ctx, m.Timeout)
	defer stopTimer()

	old, number := c.view.Load(), c.View()+1
	if c.stopKeepingAlive == nil {
		number = 0
		c.lastOp.Store(0)
	}
	addresses, _ := wire.Addresses(m.Def) // Check has read them.
	members := c.chooseWorkers(ctx, addresses, old)
	isKept := func(w *worker) bool { return old.workers[w.name] == w }
	added := slices.DeleteFunc(slices.Clone(members), isKept)
	next, err := c.awaitView(ctx, number, members, old)
	if err == nil {
		err = onEach(added, func(_ int, w *worker) error {
			def, devices, err := c.contextFor(m.Def, w, next)
			if err != nil {
				return err
			}
			w.keepAlive = time.Duration(m.KeepAlive) * time.Second / 2
			return w.call(ctx, "CreateContext", &clusterpb.CreateContextRequest{
				ServerDef: def, ClusterDeviceAttributes: devices, ContextId: c.ID, ContextViewId: number,
				KeepAliveSecs: int64(m.KeepAlive), LazyCopyRemoteFunctionInputs: true, ClearExistingContexts: m.ClearExisting,
			}, new(clusterpb.Empty))
		})
		if err != nil {
			c.closeContexts(number, added)
		}
	}
	if err != nil {
		for _, w := range added {
			w.end(err)
		}
		return err
	}
	// From here on the change is not undone. A worker that misses the update is replaced by the next call of Lead.
	err = onEach(slices.DeleteFunc(members, func(w *worker) bool { return !isKept(w) }), func(_ int, w *worker) error {
		def, devices, err := c.contextFor(m.Def, w, next)
		if err != nil {
			return err
		}
		request := &clusterpb.UpdateContextRequest{
			ServerDef: def, ClusterDeviceAttributes: devices, ContextId: c.ID, ContextViewId: number,
		}
		return w.call(ctx, "UpdateContext", request, new(clusterpb.Empty))
	})
	c.change(next)
	c.keepAlive()
	stays := func(w *worker) bool { return next.workers[w.name] == w }
	c.closeContexts(old.number, slices.DeleteFunc(slices.Collect(maps.Values(old.workers)), stays))
	return err
}

// chooseWorkers returns a worker for each other task, sorted by name. It reuses a worker of the old view if that still
// has its context.
func (c *Cluster) chooseWorkers(ctx context.Context, addresses map[device.Name]string, old *view) []*worker {
	var members []*worker
	for name, address := range addresses {
		if name != c.host.Name {
			members = append(members, c.newWorker(name, address))
		}
	}
	slices.SortFunc(members, func(a, b *worker) int {
		return cmp.Or(cmp.Compare(a.name.Job, b.name.Job), a.name.Task-b.name.Task)
	})
	_ = onEach(members, func(i int, w *worker) error { // A failure only means that the worker is replaced.
		if before := old.workers[w.name]; before != nil && before.address == w.address {
			reply := new(clusterpb.KeepAliveResponse)
			err := before.call(ctx, "KeepAlive", &clusterpb.KeepAliveRequest{ContextId: c.ID}, reply)
			if err == nil && reply.ContextViewId == old.number {
				members[i] = before
			}
		}
		return nil
	})
	return members
}

// awaitView returns the view of the members, after waiting for the new ones to come up and name their devices.
func (c *Cluster) awaitView(ctx context.Context, number uint64, members []*worker, old *view) (*view, error) {
	devices, workers := make([]device.Set, len(members)), map[device.Name]*worker{}
	for _, w := range members {
		workers[w.name] = w
	}
	err := onEach(members, func(i int, w *worker) (err error) {
		defer status.Catch(&err)
		isOthers := func(d *device.Device) bool { return d.Name.AddressSpace() != w.name }
		if old.workers[w.name] == w {
			devices[i] = slices.DeleteFunc(slices.Clone(old.devices), isOthers)
			return nil
		}
		described := status.Must(status.Must(w.peer()).Status(ctx, grpc.WaitForReady(true)))
		devices[i] = status.Must(wire.Devices(described))
		if j := slices.IndexFunc(devices[i], isOthers); j >= 0 {
			return status.Invalidf("the server at %s is another task: it has the device %s", w.address, devices[i][j].FullName)
		}
		return nil
	})
	return c.newView(number, slices.Concat(devices...), workers), err
}

// contextFor returns what a worker needs for its context: def with the worker as its task, and the devices that the
// worker's filters let it see.
func (c *Cluster) contextFor(def *clusterpb.ServerDef, w *worker, v *view) (
	own *clusterpb.ServerDef, _ []*clusterpb.DeviceAttributes, err error,
) {
	defer status.Catch(&err)
	own = proto.CloneOf(def)
	own.JobName, own.TaskIndex, own.Port = w.name.Job, int32(w.name.Task), 0
	var filters []device.Name
	for _, job := range def.GetClusterDeviceFilters().GetJobs() {
		for _, text := range job.Tasks[own.TaskIndex].GetDeviceFilters() {
			if job.Name == own.JobName {
				filters = append(filters, status.Must(device.ParseName(text)), w.name, c.host.Name)
			}
		}
	}
	isHidden := func(d *device.Device) bool {
		matches := func(filter device.Name) bool { return filter.Matches(d.Name) }
		return len(filters) > 0 && !slices.ContainsFunc(filters, matches)
	}
	return own, wire.Describe(slices.DeleteFunc(slices.Clone(v.devices), isHidden)), nil
}

// closeContexts asks the workers to close their contexts. It opens new connections, since the workers' own may be
// closed.
func (c *Cluster) closeContexts(view uint64, workers []*worker) {
	ctx, release := context.WithTimeout(context.Background(), farewellTime)
	defer release()
	_ = onEach(workers, func(_ int, w *worker) error { // A task that does not answer has lost its context, or will.
		peer, err := c.host.Dialer.Dial(w.address)
		if err != nil {
			return err
		}
		defer peer.Close()
		request := &clusterpb.CloseContextRequest{ContextId: c.ID, ContextViewId: view}
		return peer.Call(ctx, wire.EagerService, "CloseContext", request, new(clusterpb.Empty))
	})
}

// keepAlive starts a goroutine for each worker that calls it regularly, so that a frozen worker delays no other.
func (c *Cluster) keepAlive() {
	if c.stopKeepingAlive != nil {
		c.stopKeepingAlive()
	}
	ctx, stop := context.WithCancel(context.Background())
	c.stopKeepingAlive = stop
	for _, w := range c.view.Load().workers {
		if w.keepAlive > 0 {
			spawn.Go(func() { w.keepAliveUntil(ctx, w.keepAlive) })
		}
	}
}

func (w *worker) keepAliveUntil(ctx context.Context, interval time.Duration) {
	for ticks := time.Tick(interval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			// The next op reports it.
			_ = w.call(ctx, "KeepAlive", &clusterpb.KeepAliveRequest{ContextId: w.cluster.ID}, new(clusterpb.Empty))
		}
	}
}

// IsAlive reports whether the task of the given name answers.
func (c *Cluster) IsAlive(task string) (bool, error) {
	name, err := device.ParseName(task)
	name.Replica = max(name.Replica, 0)
	if err != nil || name.AddressSpace() == c.host.Name {
		return err == nil, err
	}
	w := c.view.Load().workers[name.AddressSpace()]
	if w == nil {
		return false, status.Invalidf("the cluster has no task %q", task)
	}
	peer, err := w.peer()
	if err != nil {
		return false, err
	}
	_, failure := peer.Status(w.ctx)
	return failure == nil, nil
}
