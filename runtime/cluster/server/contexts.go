package server

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	"libtfgo/internal/spawn"
	"libtfgo/proto/clusterpb"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/client"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/run/eager"
	"libtfgo/runtime/state/rendezvous"
	"libtfgo/runtime/state/resource"
)

// maxKeepAlive keeps a time that a client asks for within a time.Duration.
const maxKeepAlive = 1 << 32

// served is a context in which other tasks run ops.
type served struct {
	*eager.Context
	cluster *client.Cluster
	// isOwn is set for the context of this task's own program, which others may use but not close.
	isOwn bool
	// isolated holds the resources of a context that shares none.
	isolated resource.Manager
	calls    sync.WaitGroup
	lastCall atomic.Pointer[time.Time]
	expiry   *time.Timer

	mutex     sync.Mutex
	functions map[string]*registration
}

// contexts holds the contexts of a task by id.
type contexts struct {
	// changing is held while one is created or closed.
	changing sync.Mutex
	mutex    sync.Mutex
	byID     map[uint64]*served
}

func (t *Task) eagerService() *grpc.ServiceDesc {
	return &grpc.ServiceDesc{ServiceName: wire.EagerService, Methods: []grpc.MethodDesc{
		unary("CreateContext", t.createContext),
		unary("UpdateContext", t.updateContext),
		unary("KeepAlive", t.keepAlive),
		unary("WaitQueueDone", t.keepAlive), // Nothing is ever left to do when a request has been answered.
		unary("CloseContext", t.closeContext),
		unary("Enqueue", t.enqueue),
		unary("RunComponentFunction", t.runComponentFunction),
	}, Streams: []grpc.StreamDesc{
		{StreamName: "StreamingEnqueue", Handler: t.streamingEnqueue, ServerStreams: true, ClientStreams: true},
	}}
}

// use returns a context, which cannot be closed until the caller has called calls.Done.
func (c *contexts) use(id uint64) (*served, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	s := c.byID[id]
	if s == nil {
		return nil, status.Errorf(status.Aborted,
			"there is no context %d here: it was closed or has expired, or this task has been restarted", id)
	}
	s.calls.Add(1)
	s.lastCall.Store(new(time.Now()))
	return s, nil
}

func (c *contexts) add(s *served) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.byID == nil {
		c.byID = map[uint64]*served{}
	}
	s.lastCall.Store(new(time.Now()))
	c.byID[s.cluster.ID] = s
}

func (c *contexts) all() []*served {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Collect(maps.Values(c.byID))
}

func (c *contexts) find(id uint64) *served {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.byID[id]
}

// close ends the calls in a context and frees it, unless that has been done. The caller must hold c.changing.
func (c *contexts) close(s *served) {
	if c.find(s.cluster.ID) != s {
		return
	}
	c.mutex.Lock()
	delete(c.byID, s.cluster.ID)
	c.mutex.Unlock()
	s.cluster.Closing.Cancel(status.Errorf(status.Aborted, "the context %d has been closed", s.cluster.ID))
	s.calls.Wait()
	for _, function := range s.functions {
		function.drop()
	}
	if s.expiry != nil {
		s.expiry.Stop()
	}
	if !s.isOwn {
		s.Close()
		s.isolated.Close()
	}
}

func (c *contexts) closeAll() {
	c.changing.Lock()
	defer c.changing.Unlock()
	for _, s := range c.all() {
		c.close(s)
	}
}

// expireAfter closes a context once it has had no call for that long. The caller must hold c.changing.
func (c *contexts) expireAfter(s *served, life time.Duration) {
	s.expiry = spawn.After(life, func() {
		c.changing.Lock()
		defer c.changing.Unlock()
		if left := life - time.Since(*s.lastCall.Load()); left > 0 && c.find(s.cluster.ID) == s {
			s.expiry.Reset(left)
		} else {
			c.close(s)
		}
	})
}

func (t *Task) host(resources *resource.Manager) client.Host {
	home := wire.Home{Devices: t.Devices, Resources: resources}
	pull := func(cancelled *cancel.Manager, from *client.Peer, step *rendezvous.Table, key rendezvous.Key,
		dtype tensor.DType,
	) (_ *tensor.Tensor, err error) {
		defer status.Catch(&err)
		if delivery := t.Carry(cancelled, step, key, dtype, from.Address); !delivery.Declined {
			return delivery.Value, delivery.Err
		}
		return from.RecvTensor(cancelled, home, step.ID, key)
	}
	return client.Host{Name: t.Name, Home: home, Steps: &t.steps, Dialer: t.Dialer, Pull: pull}
}

func (t *Task) createContext(_ context.Context, request *clusterpb.CreateContextRequest) (any, error) {
	def := request.ServerDef
	if name := wire.TaskName(def.GetJobName(), def.GetTaskIndex()); name != t.Name {
		return nil, status.Invalidf("the context is meant for %v, but this is %v", name, t.Name)
	}
	t.contexts.changing.Lock()
	defer t.contexts.changing.Unlock()
	if old := t.contexts.find(request.ContextId); old != nil && (old.isOwn || request.ContextViewId < old.cluster.View()) {
		return nil, status.Invalidf("the context %d is at view %d, and cannot be replaced by one at view %d",
			request.ContextId, old.cluster.View(), request.ContextViewId)
	}
	for _, old := range t.contexts.all() {
		if !old.isOwn && (request.ClearExistingContexts || old.cluster.ID == request.ContextId) {
			t.contexts.close(old)
		}
	}
	config := def.GetDefaultSessionConfig()
	local, err := eager.NewContext(eager.Options{Policy: eager.Silent, Config: &tfpb.ConfigProto{
		AllowSoftPlacement:        config.GetAllowSoftPlacement(),
		IntraOpParallelismThreads: t.Def.GetDefaultSessionConfig().GetIntraOpParallelismThreads(),
	}})
	if err != nil {
		return nil, err
	}
	s, resources := &served{Context: local}, &t.resources
	if config.GetIsolateSessionState() {
		resources = &s.isolated
	}
	s.cluster = client.NewCluster(t.host(resources), local, request.ContextId)
	local.Enter(t.place(s.cluster))
	t.learnRanks(def)
	if err := s.cluster.Adopt(request.ContextViewId, def, request.ClusterDeviceAttributes); err != nil {
		local.Close()
		return nil, err
	}
	t.contexts.add(s)
	if request.KeepAliveSecs > 0 {
		t.contexts.expireAfter(s, time.Duration(min(request.KeepAliveSecs, maxKeepAlive))*time.Second)
	}
	return &clusterpb.CreateContextResponse{DeviceAttributes: wire.Describe(t.Devices)}, nil
}

// place returns the eager.Task for a context of the cluster, with this task's collectives.
func (t *Task) place(cluster *client.Cluster) eager.Task {
	entered := cluster.Task()
	entered.Collectives = &t.Collectives
	return entered
}

func (t *Task) updateContext(_ context.Context, request *clusterpb.UpdateContextRequest) (any, error) {
	s, err := t.contexts.use(request.ContextId)
	if err != nil {
		return nil, err
	}
	defer s.calls.Done()
	if view := s.cluster.View(); request.ContextViewId != view+1 || s.isOwn {
		return nil, status.Invalidf("the context %d is at view %d, and cannot go to view %d",
			request.ContextId, view, request.ContextViewId)
	}
	t.learnRanks(request.ServerDef)
	err = s.cluster.Adopt(request.ContextViewId, request.ServerDef, request.ClusterDeviceAttributes)
	return &clusterpb.UpdateContextResponse{DeviceAttributes: wire.Describe(t.Devices)}, err
}

func (t *Task) keepAlive(_ context.Context, request *clusterpb.KeepAliveRequest) (any, error) {
	s, err := t.contexts.use(request.ContextId)
	if err != nil {
		return nil, err
	}
	defer s.calls.Done()
	return &clusterpb.KeepAliveResponse{ContextViewId: s.cluster.View()}, nil
}

func (t *Task) closeContext(_ context.Context, request *clusterpb.CloseContextRequest) (any, error) {
	t.contexts.changing.Lock()
	defer t.contexts.changing.Unlock()
	if s := t.contexts.find(request.ContextId); s != nil && !s.isOwn && request.ContextViewId >= s.cluster.View() {
		t.contexts.close(s)
	}
	return new(clusterpb.Empty), nil
}
