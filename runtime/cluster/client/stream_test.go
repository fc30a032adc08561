package client

import (
	"context"
	"testing"
	"time"

	"google.golang.org/grpc"

	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/base/status"
)

// fakeStream replies once for each value that is sent to replies.
type fakeStream struct {
	grpc.ClientStream
	ctx             context.Context
	replies         chan struct{}
	onSend, onReply func()
}

func (f *fakeStream) SendMsg(any) error {
	f.onSend()
	return nil
}

func (f *fakeStream) RecvMsg(any) error {
	select {
	case <-f.replies:
		f.onReply()
		return nil
	case <-f.ctx.Done():
		return f.ctx.Err()
	}
}

func TestAPanicOnTheStreamFailsThePendingRequests(t *testing.T) {
	sound, broken := func() {}, func() { panic("broken") }
	for name, c := range map[string]struct {
		onSend, onReply, afterwards func()
		succeeding                  int
	}{
		"receiving":           {sound, broken, sound, 0},
		"sending the backlog": {broken, sound, sound, 1},
		"finishing a request": {sound, sound, broken, 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := &worker{cluster: new(Cluster), ctx: t.Context()}
			s := &stream{peer: &Peer{dialer: Dialer{Patience: time.Hour}}}
			s.ctx, s.end = context.WithCancelCause(w.ctx)
			fake := &fakeStream{ctx: s.ctx, replies: make(chan struct{}, 1), onSend: c.onSend, onReply: c.onReply}
			s.rpc, w.stream = fake, s
			var requests []*request
			for range 3 {
				r := &request{outcome: newOutcome(), item: new(clusterpb.QueueItem), mayPostpone: true}
				r.afterwards = func(error) { c.afterwards() }
				requests = append(requests, r)
			}
			s.peer.expect(1)
			s.unanswered = append(s.unanswered, requests[0])
			w.enqueue(requests[1])
			w.enqueue(requests[2])
			fake.replies <- struct{}{}

			w.receive(s)

			for i, r := range requests {
				if fails := i >= c.succeeding; !r.isDone() || status.IsBug(r.err) != fails || (r.err != nil) != fails {
					t.Errorf("request %d: done is %v, and the error is %v", i, r.isDone(), r.err)
				}
			}
			if w.stream != nil || s.ctx.Err() == nil || s.peer.waiting != 0 {
				t.Errorf("the stream is still in use, and %d replies are due", s.peer.waiting)
			}
		})
	}
}
