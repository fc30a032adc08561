package queue

import (
	"fmt"
	"math"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/random"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

// kind is the name of the op that makes a queue.
type kind string

const (
	fifo     kind = "FIFOQueue"
	padding  kind = "PaddingFIFOQueue"
	priority kind = "PriorityQueue"
	shuffled kind = "RandomShuffleQueue"
)

func init() {
	for _, k := range []kind{fifo, padding, priority, shuffled} {
		op.RegisterVersions(2, op.Def{Name: string(k), New: k.newMaker})
	}
}

// config is what a queue is declared to be. It never changes.
type config struct {
	kind                      kind
	dtypes                    []tensor.DType
	shapes                    []tensor.Partial // None, or one for each component.
	capacity, minAfterDequeue int
	seeds                     [2]int
}

func (c *config) String() string {
	return fmt.Sprintf("a %s of %v with shapes %v, capacity %d and min_after_dequeue %d",
		c.kind, c.dtypes, c.shapes, c.capacity, c.minAfterDequeue)
}

func (c *config) newOrder() order {
	switch c.kind {
	case priority:
		return new(lowestFirst)
	case shuffled:
		return &shuffledOrder{random: random.Words(c.seeds[0], c.seeds[1])}
	}
	return new(firstInFirstOut)
}

func (k kind) readConfig(a *op.Attrs) *config {
	c := &config{kind: k, dtypes: a.Types("component_types"), shapes: a.Shapes("shapes"), capacity: a.Int("capacity")}
	if c.capacity < 0 {
		c.capacity = math.MaxInt32
	}
	if len(c.shapes) != len(c.dtypes) && (len(c.shapes) > 0 || k == padding) {
		status.Refusef("there are %d component_types and %d shapes", len(c.dtypes), len(c.shapes))
	}
	for _, shape := range c.shapes {
		if !shape.Ranked || !shape.Known() && k != padding {
			status.Refusef("the shape %v must be fully defined or, in a padding queue, have a known rank", shape)
		}
	}
	switch k {
	case priority:
		c.dtypes = slices.Insert(c.dtypes, 0, tensor.Int64)
		if len(c.shapes) > 0 {
			c.shapes = slices.Insert(c.shapes, 0, tensor.Ranked(nil))
		}
	case shuffled:
		c.minAfterDequeue, c.seeds = a.Int("min_after_dequeue"), [2]int{a.Int("seed"), a.Int("seed2")}
		if c.minAfterDequeue < 0 || c.minAfterDequeue >= c.capacity {
			status.Refusef("min_after_dequeue is %d, and must be in [0, %d), below the capacity", c.minAfterDequeue, c.capacity)
		}
	}
	return c
}

func (k kind) newMaker(a *op.Attrs) op.Kernel {
	declared := k.readConfig(a)
	keyOf, description := a.ResourceKey(), declared.String()
	return op.Kernel{Shape: func(s *op.Shapes) { s.SetHandle(0) }, Run: func(c *op.Call) {
		handle := c.Publish(keyOf(c))
		q := status.Must(resource.GetOrCreate(handle, func() *queue { return newQueue(declared) }))
		if q.config == declared {
			return
		}
		if q.String() != description || declared.seeds != [2]int{} && declared.seeds != q.seeds {
			status.Refusef("shared queue %v is %v, seeded %v; this is %v, seeded %v",
				handle, q.config, q.seeds, declared, declared.seeds)
		}
	}}
}

// checkComponents throws unless the tensors are one element of the queue or, if batchRank is 1, a batch of them.
func (c *config) checkComponents(components []*tensor.Tensor, batchRank int) {
	if len(components) != len(c.dtypes) {
		status.Refusef("the queue's elements have %d components, got %d", len(c.dtypes), len(components))
	}
	for i, t := range components {
		switch {
		case t.DType() != c.dtypes[i]:
			status.Refusef("component %d must be %v, got %v", i, c.dtypes[i], t.DType())
		case t.Rank() < batchRank || !t.Shape()[:batchRank].Equal(components[0].Shape()[:batchRank]):
			status.Refusef("the components of a batch must have a first axis of one size, got %v and %v", components[0], t)
		case len(c.shapes) > 0 && !c.shapes[i].Admits(t.Shape()[batchRank:]):
			status.Refusef("component %d must have the shape %v, got %v", i, c.shapes[i], t.Shape()[batchRank:])
		case c.kind == priority && i == 0 && t.Rank() != batchRank:
			status.Refusef("a priority must be a scalar, got shape %v", t.Shape()[batchRank:])
		}
	}
}
