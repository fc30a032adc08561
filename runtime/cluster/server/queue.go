package server

import (
	"context"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/grpc/mem"

	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/cluster/wire"
	"libtfgo/runtime/run/eager"
)

// queued is an EnqueueRequest, with the elements of a large tensor apart.
type queued struct {
	request clusterpb.EnqueueRequest
	bulk    wire.Bulk
}

func (q *queued) UnmarshalWire(data mem.BufferSlice) error {
	q.bulk = wire.Bulk{Message: &q.request, Path: wire.Pushed}
	return q.bulk.UnmarshalWire(data)
}

// runner runs the requests of one call in order.
type runner struct {
	*served
	cancelled *cancel.Manager
	op        eager.Op
}

// within runs body with r set to a context, and throws if there is none of that id. It cancels r when the caller hangs
// up or the context is closed.
func (t *Task) within(r *runner, id uint64, hungUp *cancel.Manager, body func()) {
	r.served = status.Must(t.contexts.use(id))
	defer r.calls.Done()
	r.cancelled = new(cancel.Manager)
	defer r.cancelled.Follow(hungUp)()
	defer r.cancelled.Follow(&r.cluster.Closing)()
	body()
}

func (t *Task) enqueue(ctx context.Context, q *queued) (any, error) {
	hungUp, release := wire.Cancellation(ctx)
	defer release()
	return t.runQueue(new(runner), hungUp, q)
}

func (t *Task) streamingEnqueue(_ any, stream grpc.ServerStream) (err error) {
	defer guard(&err)
	hungUp, release := wire.Cancellation(stream.Context())
	defer release()
	for r := new(runner); ; {
		q := new(queued)
		if err := stream.RecvMsg(q); err == io.EOF { //nolint:errorlint // gRPC returns the very value.
			return nil
		} else if err != nil {
			return err
		}
		reply, err := t.runQueue(r, hungUp, q)
		if err == nil {
			err = stream.SendMsg(reply)
		}
		r.served = nil
		if err != nil {
			return err
		}
	}
}

func (t *Task) runQueue(r *runner, hungUp *cancel.Manager, q *queued) (_ *clusterpb.EnqueueResponse, err error) {
	defer status.Catch(&err)
	defer q.bulk.Release()
	reply := new(clusterpb.EnqueueResponse)
	t.within(r, q.request.ContextId, hungUp, func() {
		for _, item := range q.request.Queue {
			reply.QueueResponse = append(reply.QueueResponse, r.run(item, &q.bulk))
		}
	})
	return reply, nil
}

// run runs one item. Like the other methods of a runner, it throws.
func (r *runner) run(item *clusterpb.QueueItem, bulk *wire.Bulk) *clusterpb.QueueResponse {
	switch {
	case item.Operation != nil:
		return r.runOperation(item.Operation)
	case item.SendTensor != nil:
		r.store(item.SendTensor, bulk)
	case item.HandleToDecref != nil:
		status.Must(r.cluster.Kept.Take(item.HandleToDecref.OpId, item.HandleToDecref.OutputNum)).Release()
	case item.RegisterFunction != nil:
		status.Check(r.register(item.RegisterFunction))
	case item.RemoveFunction != nil:
		status.Check(r.remove(item.RemoveFunction.FunctionName))
	case item.CleanupFunction != nil:
		if id := item.CleanupFunction.StepId; id != int64(r.cluster.ID) {
			r.cluster.EndStep(id)
		}
	case item.SyncRemoteExecutorForStream == nil:
		status.Throw(status.Unimplementedf(
			"a queue item is empty, or of a kind that libtfgo does not handle, such as a packed handle"))
	}
	return new(clusterpb.QueueResponse)
}

func (r *runner) store(sent *clusterpb.SendTensorOp, bulk *wire.Bulk) {
	home := r.cluster.Home()
	on := r.localDevice(sent.DeviceName)
	for i, message := range sent.Tensors {
		value, err := home.Decode(message, bulk.Content)
		bulk.Release()
		status.Check(err)
		r.cluster.Keep(sent.OpId, int32(i), eager.Operand{Device: on, DType: value.DType(), Tensor: value})
	}
}
