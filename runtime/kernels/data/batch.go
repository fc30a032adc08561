package data

import (
	"slices"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

func init() {
	define(func(b *builder) { b.batch(b.input(), stackAll) }, "BatchDataset", "BatchDatasetV2")
	define(buildParallelBatch, "ParallelBatchDataset")
	define(func(b *builder) { b.unbatch(b.input()) }, "UnbatchDataset", "ExperimentalUnbatchDataset")
	define(buildRebatch, "RebatchDatasetV2")
}

// joiner makes a batch of some elements, which it borrows.
type joiner func(team parallel.Team, rows *queue) element

func (b *builder) batch(input *dataset, join joiner) {
	size, drops := b.atLeast("batch_size", 1), b.dropsRemainder()
	switch n := input.cardinality; {
	case n < 0:
		b.cardinality = n
	case drops:
		b.cardinality = n / size
	default:
		b.cardinality = divideUp(n, size)
	}
	b.start = batching(input, []int{size}, drops, join)
}

// batching returns the start of a dataset whose batches have each of the sizes in turn. As in TensorFlow, an error
// costs the batch that it falls in.
func batching(input *dataset, sizes []int, dropsRemainder bool, join joiner) func(*iterator) producer {
	return func(it *iterator) producer {
		source, turn := it.open(input), 0
		var rows queue
		return func() element {
			defer rows.release()
			isFull := rows.fill(source, sizes[turn%len(sizes)])
			turn++
			if len(rows.items) == 0 || !isFull && dropsRemainder {
				return nil
			}
			return join(it.env.Team, &rows)
		}
	}
}

// newBatch returns a tensor of count rows of a shape, which fill sets. It is freed if that throws.
func newBatch(dtype tensor.DType, count int, row tensor.Shape, fill func(batch *tensor.Tensor)) *tensor.Tensor {
	batch := status.Must(tensor.New(dtype, slices.Concat(tensor.Shape{count}, row)))
	defer batch.Release()
	fill(batch)
	batch.Seal()
	return batch.Retain()
}

func stackAll(team parallel.Team, rows *queue) element {
	first := rows.items[0]
	return makeElement(len(first), func(c int) *tensor.Tensor {
		shape, size := first[c].Shape(), first[c].Count()
		for i, row := range rows.items {
			if !row[c].Shape().Equal(shape) {
				status.Refusef("cannot batch tensors of different shapes: in component %d, element 0 has %v and element %d has %v",
					c, shape, i, row[c].Shape())
			}
		}
		return newBatch(first[c].DType(), len(rows.items), shape, func(batch *tensor.Tensor) {
			team.For(len(rows.items), parallel.Grain(size/4), func(start, end int) {
				for i := start; i < end; i++ {
					tensor.Copy(batch, i*size, rows.items[i][c], 0, size)
				}
			})
		})
	})
}

// buildParallelBatch makes batches ahead on one thread. Large ones are copied by several anyway.
func buildParallelBatch(b *builder) {
	b.tunable("num_parallel_calls")
	b.batch(b.input(), stackAll)
	batches := b.preceded()
	b.cardinality = batches.cardinality
	b.start = func(it *iterator) producer { return it.workAhead(tunedRoom(1), batches.iterate, nil) }
}

func (b *builder) unbatch(input *dataset) {
	shape := input.shapes[0]
	if input.cardinality < 0 {
		b.cardinality = input.cardinality
	} else if len(shape.Dims) > 0 && shape.Dims[0] > 0 {
		b.cardinality = product(input.cardinality, shape.Dims[0])
	}
	b.start = func(it *iterator) producer {
		source, index, count := it.open(input), 0, 0
		var batch element
		it.onClose(func() { batch.release() })
		return func() element {
			for index == count {
				batch.release()
				batch = source.next()
				if batch == nil {
					return nil
				}
				index, count = 0, rowCount(batch)
			}
			index++
			return batch.row(index - 1)
		}
	}
}

func buildRebatch(b *builder) {
	sizes := b.ints("batch_sizes")
	if len(sizes) == 0 || slices.Min(sizes) < 0 {
		status.Refusef("batch_sizes must hold one or more positive sizes, got %v", sizes)
	}
	if slices.Contains(sizes, 0) {
		status.Throw(status.Unimplementedf("batch_sizes is %v, and empty batches are not handled", sizes))
	}
	b.unbatch(b.input())
	b.start = batching(b.preceded(), sizes, b.dropsRemainder(), stackAll)
}
