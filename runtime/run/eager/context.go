// Package eager runs ops one at a time, as they are called: on the caller's thread, or in order on an executor's queue.
package eager

import (
	"cmp"
	"sync"
	"sync/atomic"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/observe/stats"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/collective"
	"libtfgo/runtime/state/rendezvous"
	"libtfgo/runtime/state/resource"
)

// Options are what a context is made from.
type Options struct {
	Config    *tfpb.ConfigProto
	Async     bool
	Policy    Policy
	Mirroring Mirroring
	// CopyRemoteInputs copies the inputs of a function to where it is called, and not just to where they are used.
	CopyRemoteInputs bool
}

// Context holds the devices, resources, functions and kernels that eager ops share. It is safe for concurrent use.
type Context struct {
	// Options are those that the context was made from.
	Options Options
	Stats   stats.Collector
	// SoftPlacement lets an op run on the first device when it asks for one that does not exist.
	SoftPlacement atomic.Bool
	// LogPlacement writes the device of each op to stderr.
	LogPlacement atomic.Bool

	library   graph.Library
	site      atomic.Pointer[site]
	own       atomic.Pointer[Task]
	team      parallel.Team
	files     *fileio.Access
	executor  *Executor
	kernels   kernelCache
	resources resource.Manager
	closing   cancel.Manager

	admitting sync.Mutex // Keeps an op from being queued while Close starts to wait.
	queued    sync.WaitGroup
}

var errDeleted = status.Errorf(status.Cancelled, "the context has been deleted")

// NewContext returns a context, which must be closed.
func NewContext(options Options) (*Context, error) {
	if err := cmp.Or(simd.CheckSetting(), buffer.ReadLimit()); err != nil {
		return nil, err
	}
	devices, err := device.NewSet(options.Config)
	if err != nil {
		return nil, err
	}
	files, err := fileio.NewAccess("")
	if err != nil {
		return nil, err
	}
	c := &Context{Options: options, files: files, executor: NewExecutor(options.Async)}
	c.SoftPlacement.Store(options.Config.GetAllowSoftPlacement())
	c.LogPlacement.Store(options.Config.GetLogDevicePlacement())
	c.team = parallel.NewTeam(int(options.Config.GetIntraOpParallelismThreads()))
	own := Task{
		Devices: devices, Resources: &c.resources, Rendezvous: &rendezvous.Step{Table: new(rendezvous.Table)},
		Collectives: new(collective.Task),
	}
	own.Collectives.Join(collective.Cluster{Devices: devices})
	c.own.Store(&own)
	c.Enter(own)
	return c, nil
}

// Close waits for the queued ops, after cancelling those that wait on others, and destroys the resources.
func (c *Context) Close() {
	c.closing.Cancel(errDeleted)
	c.Leave()
	c.own.Load().Rendezvous.Abort(errDeleted)
	c.resources.Close()
	c.site.Load().functions.Close()
	c.ClearCaches()
}

func (c *Context) awaitQueued() {
	c.admitting.Lock()
	defer c.admitting.Unlock()
	c.queued.Wait()
}

// admit counts an op as queued, unless the context is closing.
func (c *Context) admit() error {
	if err := c.closing.Err(); err != nil {
		return err
	}
	c.admitting.Lock()
	defer c.admitting.Unlock()
	err := c.closing.Err()
	if err == nil {
		c.queued.Add(1)
	}
	return err
}

// ClearCaches forgets every kernel, and with them the state of seeded random ops.
func (c *Context) ClearCaches() {
	c.kernels.forget(func(*kernel) bool { return true })
	c.forgetFunctions("")
}

func (c *Context) forgetFunctions(removed string) {
	s := c.site.Load()
	s.functions.Reset()
	if s.cluster != nil {
		s.cluster.Forget(removed)
	}
}

// Resources returns the manager that the context's ops share.
func (c *Context) Resources() *resource.Manager { return &c.resources }

// Signature returns the signature of an op or function. It does not keep name.
func (c *Context) Signature(name string) (*op.Signature, error) { return c.library.Signature(name) }

// AsyncWait waits for the context's executor and the thread's, and returns and clears their first error.
func (c *Context) AsyncWait(thread *Thread) (first error) {
	for _, executor := range []*Executor{c.executor, thread.Executor(c)} {
		if err := executor.Wait(); err != nil {
			executor.ClearError()
			if first == nil {
				first = err
			}
		}
	}
	if cluster := c.Cluster(); cluster != nil {
		cluster.Wait()
	}
	return first
}
