package client

import (
	"context"
	"slices"
	"sync"
	"time"

	"libtfgo/internal/spawn"
	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/cluster/wire"
)

// choreDelay is how long chores are gathered, to be sent in one call. A chore is a request to free something on a
// worker.
const choreDelay = 5 * time.Millisecond

// worker is another task, as one context sees it.
type worker struct {
	cluster *Cluster
	name    device.Name
	address string
	peer    func() (*Peer, error)
	// keepAlive is the time between two calls of KeepAlive: half the life that the client has given the context.
	keepAlive time.Duration
	// ctx ends when the task leaves the cluster, or the context is closed.
	ctx context.Context
	end context.CancelCauseFunc

	sending sync.Mutex // Keeps the requests of the stream in the order of its queue.
	mutex   sync.Mutex
	stream  *stream
	last    *outcome
	chores  []*clusterpb.QueueItem

	registering sync.Mutex
	functions   map[string]bool
}

func (c *Cluster) newWorker(name device.Name, address string) *worker {
	w := &worker{cluster: c, name: name, address: address, functions: map[string]bool{}}
	w.ctx, w.end = context.WithCancelCause(context.Background())
	w.peer = sync.OnceValues(func() (*Peer, error) {
		peer, err := c.host.Dialer.Dial(address)
		if err == nil {
			spawn.OnDone(w.ctx, peer.Close)
		}
		return peer, err
	})
	return w
}

// explain replaces an error that follows from the end of the worker by the reason for that.
func (w *worker) explain(err error) error {
	if err != nil && w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	return err
}

// call calls a method of the EagerService.
func (w *worker) call(ctx context.Context, method string, request, reply any) error {
	peer, err := w.peer()
	if err == nil {
		err = peer.Call(ctx, wire.EagerService, method, request, reply)
	}
	return w.explain(err)
}

// run sends items in a call of their own, and not on the stream, and waits for the reply.
func (w *worker) run(cancelled *cancel.Manager, items ...*clusterpb.QueueItem) error {
	ctx, release := cancelled.Context(context.Background())
	defer release()
	return w.call(ctx, "Enqueue", &clusterpb.EnqueueRequest{ContextId: w.cluster.ID, Queue: items}, new(clusterpb.Empty))
}

// later queues a chore, whose outcome is ignored. An urgent one is sent at once.
func (w *worker) later(chore *clusterpb.QueueItem, urgent bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.ctx.Err() != nil {
		return
	}
	w.chores = append(w.chores, chore)
	if urgent {
		spawn.Go(w.sendChores)
	} else if len(w.chores) == 1 {
		spawn.After(choreDelay, w.sendChores)
	}
}

// maxChores bounds a call, and with it how many chores are lost if one fails.
const maxChores = 1024

func (w *worker) sendChores() {
	w.mutex.Lock()
	chores := w.chores
	w.chores = nil
	w.mutex.Unlock()
	isRemoval := func(item *clusterpb.QueueItem) bool { return item.RemoveFunction != nil }
	for batch := range slices.Chunk(slices.DeleteFunc(slices.Clone(chores), isRemoval), maxChores) {
		_ = w.run(nil, batch...) // A task that does not answer has lost its context, or will.
	}
	for _, chore := range chores {
		if isRemoval(chore) {
			_ = w.run(nil, chore) // TensorFlow may refuse one, which must not cost the others.
		}
	}
}
