package server

import (
	"slices"
	"sync"

	"libtfgo/internal/spawn"
	"libtfgo/internal/warn"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/state/rendezvous"
)

// Factory makes the custom transports of the servers whose protocol it accepts.
type Factory interface {
	Accepts(protocol string) bool
	NewTransport(task *Task) (Transport, error)
}

// Transport carries the tensors that a task pulls from others, in place of RecvTensor. A task calls each of the first
// four methods at most once, in order; Stop and Join only after Start has succeeded.
type Transport interface {
	Start() error
	Stop() error
	Join() error
	Delete()
	// BeginStep returns nil if the transport leaves all tensors to RecvTensor.
	BeginStep() Carrier
}

// Carrier is a Transport's part in one step.
type Carrier interface {
	// Receive does not wait, and calls done exactly once.
	Receive(step int64, key rendezvous.Key, sourceAddress string, done func(Delivery))
	// End is called when the step is over and nothing is left to deliver.
	End()
}

// Delivery ends a Receive. With no field set, the tensor is dead.
type Delivery struct {
	// Value is a reference for the receiver.
	Value *tensor.Tensor
	Err   error
	// Declined leaves the tensor to RecvTensor.
	Declined bool
}

var factories struct {
	sync.Mutex
	labels []string
	list   []Factory
}

// RegisterFactory adds a factory for good, unless there is one with that label.
func RegisterFactory(label string, factory Factory) {
	factories.Lock()
	defer factories.Unlock()
	if slices.Contains(factories.labels, label) {
		warn.Printf("a server factory %q is registered already; the new one is ignored", label)
		return
	}
	factories.labels, factories.list = append(factories.labels, label), append(factories.list, factory)
}

// factoryFor returns nil for plain gRPC.
func factoryFor(protocol string) (_ Factory, err error) {
	defer status.Catch(&err)
	if protocol == "grpc" {
		return nil, nil
	}
	factories.Lock()
	list := factories.list
	factories.Unlock()
	for _, factory := range list {
		if factory.Accepts(protocol) {
			return factory, nil
		}
	}
	return nil, status.Errorf(status.NotFound,
		"no server speaks the protocol %q of the ServerDef; the usual one is \"grpc\"", protocol)
}

// customTransport keeps a task's calls of its Transport in order. Without one, it does nothing.
type customTransport struct {
	Transport
	start, join func() error
	delete      func()
	started     bool // Under the task's mutex.

	mutex    sync.Mutex
	stopping bool
	steps    map[*rendezvous.Table]*carriedStep
	// lookups runs the calls of RecvLocalAsync.
	lookups spawn.Group
	// carriers counts the steps whose Carrier has yet to end.
	carriers sync.WaitGroup
}

type carriedStep struct {
	carrier func() Carrier
	// busy counts the calls of Receive, and the deliveries that are due.
	busy sync.WaitGroup
}

func (c *customTransport) open(factory Factory, task *Task) (err error) {
	if factory == nil {
		c.start, c.join, c.delete = func() error { return nil }, func() error { return nil }, func() {}
		return nil
	}
	c.steps = map[*rendezvous.Table]*carriedStep{}
	c.start = sync.OnceValue(func() error {
		err := c.Start()
		c.started = err == nil
		return err
	})
	c.join = sync.OnceValue(func() error { return c.Join() })
	c.delete = sync.OnceFunc(c.deleteAfterCarriers)
	c.Transport, err = factory.NewTransport(task)
	return err
}

func (c *customTransport) deleteAfterCarriers() {
	c.carriers.Wait()
	c.Delete()
}

// stop stops the transport. The task's steps must have ended.
func (c *customTransport) stop() error {
	c.mutex.Lock()
	c.stopping = true
	c.mutex.Unlock()
	c.lookups.Wait()
	if !c.started {
		return nil
	}
	return c.Stop()
}

// RecvLocalAsync is RecvLocal for a transport, which must not wait. Done gets the reference.
func (t *Task) RecvLocalAsync(step int64, key string, done func(*tensor.Tensor, error)) {
	t.custom.mutex.Lock()
	stopping := t.custom.stopping
	if !stopping {
		t.custom.lookups.Go(func() { done(t.RecvLocal(nil, step, key)) })
	}
	t.custom.mutex.Unlock()
	if stopping {
		done(nil, errStopped)
	}
}

// Carry asks the task's custom transport for a tensor of the task at sourceAddress. If the delivery is declined, as
// it always is without such a transport, the caller uses RecvTensor. Cancelled must follow the end of the step.
func (t *Task) Carry(
	cancelled *cancel.Manager, step *rendezvous.Table, key rendezvous.Key, dtype tensor.DType, sourceAddress string,
) Delivery {
	if t.custom.Transport == nil || dtype.Is(tensor.Objects) {
		return Delivery{Declined: true}
	}
	carried, err := t.custom.enter(step)
	if err != nil {
		return Delivery{Err: err}
	}
	delivered, abandoned := make(chan Delivery, 1), make(chan struct{})
	var once sync.Once
	carried.receive(step.ID, key, sourceAddress, func(d Delivery) {
		isWanted := false
		once.Do(func() { isWanted = true })
		if isWanted {
			delivered <- d
		} else {
			d.Value.Release()
		}
	})
	defer cancelled.Notify(func() { once.Do(func() { close(abandoned) }) })()
	select {
	case d := <-delivered:
		return d
	case <-abandoned:
		return Delivery{Err: cancelled.Err()}
	}
}

// receive asks the step's carrier for a tensor. The caller must have called enter.
func (s *carriedStep) receive(step int64, key rendezvous.Key, sourceAddress string, done func(Delivery)) {
	defer s.busy.Done()
	carrier := s.carrier()
	if carrier == nil {
		done(Delivery{Declined: true})
		return
	}
	s.busy.Add(1)
	carrier.Receive(step, key, sourceAddress, func(d Delivery) {
		defer s.busy.Done()
		done(d)
	})
}

// enter counts one more receive in a step, or returns an error if the step or the task is over.
func (c *customTransport) enter(step *rendezvous.Table) (*carriedStep, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err := step.Over.Err(); err != nil {
		return nil, err
	}
	if c.stopping {
		return nil, errStopped
	}
	carried := c.steps[step]
	if carried == nil {
		carried = &carriedStep{carrier: sync.OnceValue(c.BeginStep)}
		c.steps[step] = carried
		c.carriers.Add(1)
		step.Over.Notify(func() { spawn.Go(func() { c.leave(step, carried) }) })
	}
	carried.busy.Add(1)
	return carried, nil
}

func (c *customTransport) leave(step *rendezvous.Table, carried *carriedStep) {
	defer c.carriers.Done()
	c.mutex.Lock()
	delete(c.steps, step)
	c.mutex.Unlock()
	carried.busy.Wait()
	if carried.carrier() != nil {
		carried.carrier().End()
	}
}
