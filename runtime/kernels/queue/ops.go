package queue

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/rows"
	"libtfgo/runtime/op"
)

func init() {
	// The first version takes its queue by a reference edge, and the second by a resource handle.
	op.RegisterVersions(2,
		op.Def{Name: "QueueEnqueue", Traits: op.Blocks, New: waiting(op.ShapesUnknown, runEnqueue)},
		op.Def{Name: "QueueEnqueueMany", Traits: op.Blocks, New: waiting(op.ShapesUnknown, runEnqueueMany)},
		op.Def{Name: "QueueDequeue", Traits: op.Blocks, New: waiting(op.ShapesUnknown, runDequeue)},
		op.Def{Name: "QueueDequeueMany", Traits: op.Blocks, New: waiting(shapesOfBatch, dequeueBatch(false))},
		op.Def{Name: "QueueDequeueUpTo", Traits: op.Blocks, New: waiting(shapesOfBatch, dequeueBatch(true))},
		op.Def{Name: "QueueClose", Traits: op.Blocks, New: newClose},
		op.Def{Name: "QueueSize", New: op.Fixed(op.ShapesScalar, runSize)},
		op.Def{Name: "QueueIsClosed", New: op.Fixed(op.ShapesScalar, runIsClosed)},
	)
}

// waiting is the New of an op that may wait on the queue at input 0.
func waiting(rule func(*op.Shapes), run func(*op.Call, *queue)) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		if timeout := a.Int("timeout_ms"); timeout != -1 {
			status.Refusef("timeout_ms must be -1, got %d: set a timeout on the run instead", timeout)
		}
		return op.Kernel{Shape: rule, Run: func(c *op.Call) { run(c, op.Resource[*queue](c, 0)) }}
	}
}

func runEnqueue(c *op.Call, q *queue) {
	components := c.Inputs()[1:]
	q.checkComponents(components, 0)
	e := make(element, len(components))
	for i, t := range components {
		e[i] = c.Own(t.Keep())
	}
	for _, t := range e {
		t.Retain() // Retain only after every Keep, since a throw from one would leak the earlier references.
	}
	q.enqueue(c.Team().Cancel, []element{e})
}

// runEnqueueMany copies each row, so that one element that stays long does not keep its whole batch alive.
func runEnqueueMany(c *op.Call, q *queue) {
	components := c.Inputs()[1:]
	q.checkComponents(components, 1)
	if components[0].Dim(0) == 0 {
		return
	}
	var elements []element
	err := status.Try(func() {
		for i, t := range components {
			for at, row := range rows.Views(c, t) {
				if i == 0 {
					elements = append(elements, make(element, len(components)))
				}
				clone, err := row.Clone()
				row.Release()
				elements[at][i] = status.Must(clone, err)
			}
		}
	})
	if err != nil {
		releaseAll(elements)
		status.Throw(err)
	}
	q.enqueue(c.Team().Cancel, elements)
}

func (q *queue) checkOutputs(c *op.Call) {
	if c.NumOutputs() != len(q.dtypes) {
		status.Refusef("the queue's elements have %d components, and %d are asked for", len(q.dtypes), c.NumOutputs())
	}
	for o, dtype := range q.dtypes {
		if c.OutType(o) != dtype {
			status.Refusef("component %d is %v, and is asked for as %v", o, dtype, c.OutType(o))
		}
	}
}

func runDequeue(c *op.Call, q *queue) {
	q.checkOutputs(c)
	c.Return(q.dequeue(c.Team().Cancel, 1, false)[0], nil)
}

func shapesOfBatch(s *op.Shapes) {
	s.Ranked(1, 0)
	if s.Int(1) < 0 {
		status.Refusef("n must not be negative, got %d", s.Int(1))
	}
}

func dequeueBatch(fewerWillDo bool) func(*op.Call, *queue) {
	return func(c *op.Call, q *queue) {
		q.checkOutputs(c)
		if len(q.shapes) == 0 {
			status.Refusef("dequeuing several elements requires a queue whose components have specified shapes")
		}
		var taken []element
		if count := c.Int(1); count > 0 {
			taken = q.dequeue(c.Team().Cancel, count, fewerWillDo)
		}
		defer releaseAll(taken)
		for o, shape := range q.shapes {
			stackComponent(c, o, shape.Dims, taken)
		}
	}
}

// stackComponent makes output o a batch of that component, padded with zeros along the axes that shape leaves open.
func stackComponent(c *op.Call, o int, shape tensor.Shape, taken []element) {
	largest := slices.Clone(shape)
	for axis := range largest {
		largest[axis] = max(largest[axis], 0)
		for _, e := range taken {
			largest[axis] = max(largest[axis], e[o].Dim(axis))
		}
	}
	if shape.Known() {
		rows.Stack(c, o, len(taken), largest, func(i int) *tensor.Tensor { return taken[i][o] })
	} else {
		out := c.Allocate(o, slices.Concat(tensor.Shape{len(taken)}, largest)...)
		prim.Fill(c.Team(), out, nil)
		strides := largest.Strides()
		for i, e := range taken {
			place := prim.Strided{Tensor: out, Offset: i * largest.Count(), Strides: strides}
			prim.Copy(c.Team(), e[o].Shape(), place, prim.Whole(e[o]))
		}
	}
	c.Out(o).Seal() // Sealing retains the output's objects, so it must come before the elements are released.
}

func newClose(a *op.Attrs) op.Kernel {
	cancelsEnqueues := a.Bool("cancel_pending_enqueues")
	return op.Kernel{Shape: op.ShapesUnknown, Run: func(c *op.Call) {
		q := op.Resource[*queue](c, 0)
		if cancelsEnqueues {
			q.closeNow()
		} else {
			q.closeInTurn(c.Team().Cancel)
		}
	}}
}

func runSize(c *op.Call) {
	q := op.Resource[*queue](c, 0)
	q.mutex.Lock()
	defer q.mutex.Unlock()
	op.Out[int32](c, 0)[0] = int32(q.held.Len())
}

func runIsClosed(c *op.Call) {
	q := op.Resource[*queue](c, 0)
	q.mutex.Lock()
	defer q.mutex.Unlock()
	op.Out[bool](c, 0)[0] = q.closed
}
