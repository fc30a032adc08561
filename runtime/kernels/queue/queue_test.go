package queue

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	. "libtfgo/runtime/op/optest"
)

var ints = Attrs{"component_types": []tensor.DType{tensor.Int32}}

func scalars(capacity int) Attrs {
	return Attrs{
		"component_types": ints["component_types"], "shapes": []tensor.Partial{tensor.Ranked(nil)}, "capacity": capacity,
	}
}

// pending is an op that runs on a goroutine of its own, in a synctest bubble.
type pending struct {
	t       *testing.T
	done    bool
	outputs List
	err     error
}

// start returns when the op has ended, or waits for good.
func start(t *testing.T, env *op.Env, name string, attrs Attrs, in ...any) *pending {
	p := &pending{t: t}
	go func() {
		p.outputs, p.err = Try(t, env, name, attrs, in...)
		p.done = true
	}()
	synctest.Wait()
	return p
}

func (p *pending) waits() *pending {
	p.t.Helper()
	synctest.Wait()
	if p.done {
		p.t.Fatalf("the op ended, with the error %v", p.err)
	}
	return p
}

func (p *pending) ends(code status.Code, want ...*tensor.Tensor) {
	p.t.Helper()
	synctest.Wait()
	if !p.done || status.CodeOf(p.err) != code {
		p.t.Fatalf("done is %v and the error is %v, want code %d", p.done, p.err, code)
	}
	for o := range want {
		Equal(p.t, p.outputs[o], want[o], 0)
	}
}

func TestBothVersionsKeepOrder(t *testing.T) {
	batch, first, two, rest, size := Ints(1, 2, 3), Int(1), Int(2), Ints(2, 3), Int(3)
	no, yes := tensor.Scalar(false), tensor.Scalar(true)
	for _, v := range []string{"", "V2"} {
		LeaksNothing(t, func(s *Script) {
			q := s.Do("FIFOQueue"+v, scalars(-1))
			s.Do("QueueEnqueueMany"+v, nil, q, List{batch})
			s.Gives(size, "QueueSize"+v, nil, q)
			s.Gives(first, "QueueDequeue"+v, ints, q)
			s.Do("QueueEnqueue"+v, nil, q, List{first}) // Left behind.
			s.Gives(rest, "QueueDequeueMany"+v, ints, q, two)
			s.Gives(no, "QueueIsClosed"+v, nil, q)
			s.Do("QueueClose"+v, nil, q)
			s.Gives(yes, "QueueIsClosed"+v, nil, q)
			s.Fails(status.Cancelled, "already closed", "QueueClose"+v, nil, q)
			s.Fails(status.Cancelled, "is closed", "QueueEnqueueMany"+v, nil, q, List{batch})
			s.Fails(status.OutOfRange, "requested 2, current size 1", "QueueDequeueMany"+v, ints, q, two)
		})
	}
}

func TestOpsWaitInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewScript(t)
		q := s.Do("FIFOQueueV2", scalars(2))
		batch := start(t, s.Env, "QueueDequeueManyV2", ints, q, Int(3)).waits()
		single := start(t, s.Env, "QueueDequeueV2", ints, q).waits()
		enqueue := start(t, s.Env, "QueueEnqueueManyV2", nil, q, List{Ints(1, 2, 3, 4, 5, 6, 7)}).waits()
		batch.ends(status.OK, Ints(1, 2, 3))
		single.ends(status.OK, Int(4))
		closing := start(t, s.Env, "QueueCloseV2", nil, q).waits()
		s.Gives(tensor.Scalar(false), "QueueIsClosedV2", nil, q)
		start(t, s.Env, "QueueDequeueUpToV2", ints, q, Int(9)).ends(status.OK, Ints(5, 6, 7))
		enqueue.ends(status.OK)
		closing.ends(status.OK)
		s.Fails(status.OutOfRange, "insufficient", "QueueDequeueUpToV2", ints, q, Int(1))
	})
}

func TestWaitsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewScript(t)
		s.Env.Closing = new(cancel.Manager)
		q, timed := s.Do("FIFOQueueV2", scalars(1)), *s.Env
		timed.Team.Cancel = new(cancel.Manager)
		s.Do("QueueEnqueueV2", nil, q, List{Int(1)})
		batch := start(t, &timed, "QueueDequeueManyV2", ints, q, Int(2)).waits()
		next := start(t, s.Env, "QueueDequeueV2", ints, q).waits()
		timed.Team.Cancel.Cancel(status.Errorf(status.DeadlineExceeded, "late"))
		batch.ends(status.DeadlineExceeded)
		next.ends(status.OK, Int(1)) // The batch gave back what it had taken.

		enqueue := start(t, s.Env, "QueueEnqueueManyV2", nil, q, List{Ints(1, 2)}).waits()
		s.Do("QueueCloseV2", Attrs{"cancel_pending_enqueues": true}, q)
		enqueue.ends(status.Cancelled)

		idle := start(t, s.Env, "QueueDequeueV2", ints, s.Do("FIFOQueueV2", scalars(5))).waits()
		s.Env.Closing.Cancel(cancel.ErrCancelled)
		idle.ends(status.Cancelled)

		s.Env.Closing = nil
		idle = start(t, s.Env, "QueueDequeueV2", ints, s.Do("FIFOQueueV2", scalars(5))).waits()
		s.Env.Resources.Close()
		idle.ends(status.OutOfRange)
	})
}

func TestThreadsLoseNoElements(t *testing.T) {
	s := NewScript(t)
	q, sums := s.Do("FIFOQueueV2", scalars(3)), make([]int, 4)
	var group sync.WaitGroup
	for i := range sums {
		group.Go(func() {
			for range 30 {
				Run(t, s.Env, "QueueEnqueueManyV2", nil, q, List{Ints(1, 10, 100, 1000)})
			}
		})
		group.Go(func() {
			for range 24 {
				for _, x := range Run(t, s.Env, "QueueDequeueManyV2", ints, q, Int(5))[0].AppendInts(nil) {
					sums[i] += x
				}
			}
		})
	}
	group.Wait()
	if sums[0]+sums[1]+sums[2]+sums[3] != 4*30*1111 {
		t.Errorf("the consumers got %v", sums)
	}
}

func TestPadding(t *testing.T) {
	s := NewScript(t)
	q := s.Do("PaddingFIFOQueueV2", Attrs{
		"component_types": ints["component_types"], "shapes": []tensor.Partial{tensor.Ranked(tensor.Shape{-1, -1})},
	})
	s.Do("QueueEnqueueV2", nil, q, List{Shaped(Ints(1, 2), 1, 2)})
	s.Do("QueueEnqueueV2", nil, q, List{Shaped(Ints(3, 4), 2, 1)})
	s.Gives(Shaped(Ints(), 0, 0, 0), "QueueDequeueManyV2", ints, q, Int(0))
	s.Gives(Shaped(Ints(1, 2, 0, 0, 3, 0, 4, 0), 2, 2, 2), "QueueDequeueManyV2", ints, q, Int(2))
}

func TestPriorities(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, longs := NewScript(t), tensor.Vector[int64]
		q := s.Do("PriorityQueueV2", scalars(-1))
		s.Do("QueueEnqueueManyV2", nil, q, List{longs(5, 3), Ints(1, 2)})
		batch := start(t, s.Env, "QueueDequeueManyV2",
			Attrs{"component_types": []tensor.DType{tensor.Int64, tensor.Int32}}, q, Int(3)).waits()
		s.Do("QueueEnqueueManyV2", nil, q, List{longs(3, -1), Ints(3, 4)})
		batch.ends(status.OK, longs(-1, 3, 3), Ints(4, 2, 3))
	})
}

func TestShuffling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, attrs, values := NewScript(t), scalars(10), []int32{0, 1, 2, 3, 4, 5, 6, 7}
		attrs["min_after_dequeue"], attrs["seed"] = 2, 7
		q := s.Do("RandomShuffleQueueV2", attrs)
		s.Do("QueueEnqueueManyV2", nil, q, List{Ints(values...)})
		batch := start(t, s.Env, "QueueDequeueManyV2", ints, q, Int(8)).waits()
		s.Gives(Int(2), "QueueSizeV2", nil, q)
		s.Do("QueueCloseV2", nil, q)
		batch.ends(status.OK)
		got := tensor.Data[int32](batch.outputs[0])
		if slices.IsSorted(got) || !slices.Equal(slices.Sorted(slices.Values(got)), values) {
			t.Errorf("got %v, want a shuffle of %v", got, values)
		}
	})
}

func TestMisusedQueues(t *testing.T) {
	s, named := NewScript(t), scalars(1)
	named["shared_name"] = "q"
	q, shapeless := s.Do("FIFOQueueV2", named), s.Do("FIFOQueueV2", ints)
	named["capacity"] = 2
	s.Fails(status.InvalidArgument, "capacity 1", "FIFOQueueV2", named)
	s.Fails(status.InvalidArgument, "0 shapes", "PaddingFIFOQueueV2", ints)
	s.Fails(status.InvalidArgument, "must be int32", "QueueEnqueueV2", nil, q, List{Iota()})
	s.Fails(status.InvalidArgument, "must have the shape []", "QueueEnqueueV2", nil, q, List{Ints(1)})
	s.Fails(status.InvalidArgument, "have 1 components", "QueueEnqueueV2", nil, q, List{Int(1), Int(2)})
	s.Fails(status.InvalidArgument, "first axis", "QueueEnqueueManyV2", nil, q, List{Int(1)})
	s.Fails(status.InvalidArgument, "timeout_ms", "QueueEnqueueV2", Attrs{"timeout_ms": 5}, q, List{Int(1)})
	s.Fails(status.InvalidArgument, "asked for as float", "QueueDequeueV2",
		Attrs{"component_types": []tensor.DType{tensor.Float32}}, q)
	s.Fails(status.InvalidArgument, "must not be negative", "QueueDequeueManyV2", ints, q, Int(-1))
	s.Fails(status.InvalidArgument, "specified shapes", "QueueDequeueManyV2", ints, shapeless, Int(1))
}

// The shuffled order is that of TensorFlow 2.19.1.
func TestBothVersionsOfEachKindOfQueue(t *testing.T) {
	seeded, ragged, longs := scalars(10), scalars(10), tensor.Vector[int64]
	seeded["seed"], seeded["seed2"] = 7, 1
	ragged["shapes"] = []tensor.Partial{tensor.Ranked(tensor.Shape{-1})}
	ranked := Attrs{"component_types": []tensor.DType{tensor.Int64, tensor.Int32}}
	for _, v := range []string{"", "V2"} {
		s := NewScript(t)
		q := s.Do("RandomShuffleQueue"+v, seeded)
		s.Do("QueueEnqueueMany"+v, nil, q, List{Ints(0, 1, 2, 3, 4, 5)})
		s.Gives(Ints(0, 1, 3, 5, 4, 2), "QueueDequeueMany"+v, ints, q, Int(6))

		q = s.Do("PriorityQueue"+v, scalars(10))
		s.Do("QueueEnqueueMany"+v, nil, q, List{longs(5, -1, 3), Ints(1, 2, 3)})
		Equal(t, s.All("QueueDequeueMany"+v, ranked, q, Int(3))[1], Ints(2, 3, 1), 0)

		q = s.Do("PaddingFIFOQueue"+v, ragged)
		s.Do("QueueEnqueue"+v, nil, q, List{Ints(1)})
		s.Do("QueueEnqueue"+v, nil, q, List{Ints(2, 3)})
		s.Do("QueueClose"+v, nil, q)
		s.Gives(Shaped(Ints(1, 0, 2, 3), 2, 2), "QueueDequeueUpTo"+v, ints, q, Int(5))
	}
}
