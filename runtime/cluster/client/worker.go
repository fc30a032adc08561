package client

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"

	"libtfgo/internal/spawn"
	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/wire"
)

// choreDelay is how long small chores are gathered, to be sent in one call.
const choreDelay = 5 * time.Millisecond

// worker is another task, as one context sees it.
type worker struct {
	cluster *Cluster
	name    device.Name
	address string
	peer    func() (*Peer, error)
	// keepAlive is the time between two calls of KeepAlive, in the client. It follows from the life that the context was given.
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

// outcome is how a request ended.
type outcome struct {
	done chan struct{}
	err  error
}

func newOutcome() *outcome { return &outcome{done: make(chan struct{})} }

func (o *outcome) isDone() bool {
	select {
	case <-o.done:
		return true
	default:
		return false
	}
}

func (o *outcome) wait(cancelled *cancel.Manager) error {
	if o.isDone() {
		return o.err
	}
	stop := make(chan struct{})
	defer cancelled.Notify(func() { close(stop) })()
	select {
	case <-o.done:
		return o.err
	case <-stop:
		return cancelled.Err()
	}
}

// request is a queue item that is sent on the stream.
type request struct {
	*outcome
	item *clusterpb.QueueItem
	// content has the elements of a large tensor that the item sends.
	content *tensor.Tensor
	// patient lets the request wait for the next reply, if the worker is busy anyway. Its caller then wakes no thread.
	patient bool
	// accept, if set, reads the reply before the outcome is done. Afterwards runs when it is.
	accept     func(*clusterpb.QueueResponse) error
	afterwards func(error)
}

func (r *request) finish(reply *clusterpb.QueueResponse, err error) {
	if err == nil && r.accept != nil {
		err = status.Try(func() { status.Check(r.accept(reply)) })
	}
	r.err = err
	close(r.done)
	r.afterwards(err)
}

// stream is a StreamingEnqueue. Its replies come in the order of its requests, until the first failure ends it.
type stream struct {
	rpc  grpc.ClientStream
	peer *Peer
	// Calling end breaks off the stream, and so fails the requests that are unanswered.
	ctx context.Context
	end context.CancelCauseFunc
	// The worker's mutex guards these. The backlog is the last of the unanswered, which have yet to be sent.
	unanswered, backlog []*request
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

// run runs items apart from the stream.
func (w *worker) run(cancelled *cancel.Manager, items ...*clusterpb.QueueItem) error {
	ctx, release := wire.Context(cancelled)
	defer release()
	return w.call(ctx, "Enqueue", &clusterpb.EnqueueRequest{ContextId: w.cluster.ID, Queue: items}, new(clusterpb.Empty))
}

// later has the worker tidy up, and ignores how that goes.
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

// enqueue sends a request without waiting for the reply. The request always finishes.
func (w *worker) enqueue(r *request) {
	if r.patient && w.postpone(r) {
		return
	}
	bulk := &wire.Bulk{Message: w.message(r), Path: wire.Pushed, Content: r.content}
	defer bulk.Release()
	if err := w.send(r, bulk); err != nil {
		r.finish(nil, w.explain(err))
	}
}

func (w *worker) message(r *request) *clusterpb.EnqueueRequest {
	return &clusterpb.EnqueueRequest{ContextId: w.cluster.ID, Queue: []*clusterpb.QueueItem{r.item}}
}

// maxBacklog is how many requests may wait for a reply before they are sent.
const maxBacklog = 64

func (w *worker) postpone(r *request) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	s := w.stream
	if s == nil || len(s.unanswered) == 0 || len(s.backlog) >= maxBacklog {
		return false
	}
	s.peer.expect(1)
	s.unanswered, s.backlog, w.last = append(s.unanswered, r), append(s.backlog, r), r.outcome
	return true
}

// flush sends the backlog. It needs both locks, and lets go of the mutex.
func (w *worker) flush(s *stream) {
	backlog := s.backlog
	s.backlog = nil
	w.mutex.Unlock()
	for _, r := range backlog {
		s.send(w.message(r))
	}
}

// send writes one message. Any failure ends the stream, and receive learns why.
func (s *stream) send(message any) {
	if err := status.Try(func() { _ = s.rpc.SendMsg(message) }); err != nil {
		s.end(err)
	}
}

func (w *worker) send(r *request, bulk *wire.Bulk) error {
	peer, err := w.peer()
	if err != nil {
		return err
	}
	w.sending.Lock()
	defer w.sending.Unlock()
	peer.expect(1)
	w.mutex.Lock()
	s := w.stream
	if s == nil {
		w.mutex.Unlock()
		opened, err := w.openStream(peer)
		if err != nil {
			peer.expect(-1)
			return err
		}
		w.mutex.Lock()
		s, w.stream = opened, opened
		spawn.Go(func() { w.receive(opened) })
	}
	s.unanswered, w.last = append(s.unanswered, r), r.outcome
	w.flush(s)
	s.send(bulk)
	return nil
}

func (w *worker) openStream(peer *Peer) (*stream, error) {
	peer.redial(w.ctx)
	ctx, end := context.WithCancelCause(w.ctx)
	bothWays := &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}
	rpc, err := peer.channel.NewStream(ctx, bothWays, "/"+wire.EagerService+"/StreamingEnqueue")
	if err != nil {
		end(err)
		return nil, wire.FromRPC(w.address, err)
	}
	return &stream{rpc: rpc, peer: peer, ctx: ctx, end: end}, nil
}

// receive answers requests until the stream breaks or a bug stops it, and then fails all that are left.
func (w *worker) receive(s *stream) {
	var err error
	for err == nil {
		err = w.receiveOne(s)
	}
	s.end(err)
	w.mutex.Lock()
	unanswered := s.unanswered
	s.unanswered, w.stream = nil, nil
	w.mutex.Unlock()
	s.peer.expect(-len(unanswered))
	for _, r := range unanswered {
		status.Tolerate(func() { r.finish(nil, err) }) // A bug in one must not leave the others waiting.
	}
}

// receiveOne waits for a reply, and finishes the oldest request with it.
func (w *worker) receiveOne(s *stream) (err error) {
	defer status.Catch(&err)
	reply := new(clusterpb.EnqueueResponse)
	switch err := s.rpc.RecvMsg(reply); {
	case err == io.EOF: //nolint:errorlint // gRPC returns the very value.
		return status.Errorf(status.Unavailable, "%s has ended the stream of ops", w.address)
	case err != nil:
		return w.explain(cmp.Or(context.Cause(s.ctx), wire.FromRPC(w.address, err)))
	}
	if r := w.takeOldest(s); r != nil {
		s.peer.expect(-1)
		r.finish(append(reply.QueueResponse, nil)[0], nil)
	}
	return nil
}

// takeOldest removes the request that a reply has come for, if there is one, and starts to send the backlog.
func (w *worker) takeOldest(s *stream) (r *request) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(s.unanswered) > 0 {
		r, s.unanswered[0] = s.unanswered[0], nil
		s.unanswered = s.unanswered[1:]
	}
	if len(s.backlog) > 0 {
		spawn.Go(func() { // Sending may wait, and replies must be read meanwhile.
			w.sending.Lock()
			defer w.sending.Unlock()
			w.mutex.Lock()
			w.flush(s)
		})
	}
	return r
}

// drain waits for the replies to all that has been sent. Their errors are those of the outputs.
func (w *worker) drain(cancelled *cancel.Manager) error {
	w.mutex.Lock()
	last := w.last
	w.mutex.Unlock()
	if last != nil && last.wait(cancelled) != nil {
		return cancelled.Err()
	}
	return nil
}
