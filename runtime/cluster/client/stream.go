package client

import (
	"cmp"
	"context"
	"io"
	"sync"

	"google.golang.org/grpc"

	"libtfgo/internal/spawn"
	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/cluster/wire"
)

// outcome is how a request ended.
type outcome struct {
	done chan struct{}
	err  error
}

func newOutcome() *outcome { return &outcome{done: make(chan struct{})} }

// succeeded returns the outcome of what needs no waiting for.
var succeeded = sync.OnceValue(func() *outcome {
	o := newOutcome()
	close(o.done)
	return o
})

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
	// mayPostpone lets the request stay unsent until the next reply arrives, if the worker is busy anyway. That spares the
	// caller from waking a thread.
	mayPostpone bool
	// accept, if set, reads the reply before the outcome is marked as done. afterwards runs after that.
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
	// The worker's mutex guards these. The backlog is the tail of unanswered that has not been sent yet.
	unanswered, backlog []*request
}

// enqueue sends a request without waiting for the reply. The request always finishes.
func (w *worker) enqueue(r *request) {
	if r.mayPostpone && w.postpone(r) {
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

// flush sends the backlog. The caller must hold w.sending and w.mutex, and flush unlocks w.mutex.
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

// drain waits for the replies to all that has been sent, and fails only if it is cancelled. The errors of the ops go to
// their outputs.
func (w *worker) drain(cancelled *cancel.Manager) error {
	w.mutex.Lock()
	last := w.last
	w.mutex.Unlock()
	if last != nil && last.wait(cancelled) != nil {
		return cancelled.Err()
	}
	return nil
}
