package eager

import (
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/exec"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/collective"
	"libtfgo/runtime/state/rendezvous"
	"libtfgo/runtime/state/resource"
)

// Task is where a context runs. A new context is a task of its own, without a server.
type Task struct {
	Devices     device.Set
	Resources   *resource.Manager
	Rendezvous  *rendezvous.Step
	Collectives *collective.Task
	// Cluster is nil if the context runs no ops on other tasks.
	Cluster Cluster
	// Leave, if set, is called when the context is closed or enters another task.
	Leave func()
}

// site is a Task, ready to run ops. It never changes.
type site struct {
	devices   device.Set
	cluster   Cluster
	leave     func()
	functions exec.Runtime
	env       op.Env
}

// Enter moves the context into a task, after the ops that have been queued. Its functions and handles stay usable.
func (c *Context) Enter(t Task) {
	s := &site{devices: t.Devices, cluster: t.Cluster, leave: t.Leave}
	s.functions.Library, s.functions.Devices, s.functions.SoftPlacement = &c.library, t.Devices, &c.SoftPlacement
	s.env = op.Env{
		Functions: &s.functions, Team: c.team, Closing: &c.closing, Stats: &c.Stats, Files: c.files,
		Resources: t.Resources, Rendezvous: t.Rendezvous, Collectives: t.Collectives,
		Setup: &op.Setup{Config: c.Options.Config, Library: &c.library},
	}
	if t.Cluster != nil {
		s.env.Functions = t.Cluster
	}
	c.awaitQueued()
	if old := c.site.Swap(s); old != nil {
		c.kernels.forget(func(k *kernel) bool { return k.Signature.IsFunction })
		old.close()
	}
}

// Leave makes the context a task of its own again.
func (c *Context) Leave() { c.Enter(*c.own.Load()) }

func (s *site) close() {
	s.functions.Close()
	if s.leave != nil {
		s.leave()
	}
}

func (s *site) allDevices() device.Set {
	if s.cluster != nil {
		return s.cluster.Devices()
	}
	return s.devices
}

func (s *site) isLocal(d *device.Device) bool {
	return d.Name.AddressSpace() == s.devices[0].Name.AddressSpace()
}

// Devices returns the devices of this task.
func (c *Context) Devices() device.Set { return c.site.Load().devices }

// AllDevices returns the devices of the whole cluster, this task's first.
func (c *Context) AllDevices() device.Set { return c.site.Load().allDevices() }

// Cluster returns the cluster that the context runs ops on, or nil.
func (c *Context) Cluster() Cluster { return c.site.Load().cluster }

// Env returns the environment of the context's ops, with no device set.
func (c *Context) Env() op.Env { return c.site.Load().env }

// Library returns the context's functions.
func (c *Context) Library() *graph.Library { return &c.library }
