package array

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	stitch := op.Fixed(shapeStitch, runStitch)
	op.Register(
		op.Def{Name: "DynamicPartition", New: op.Fixed(shapePartition, runPartition)},
		op.Def{Name: "DynamicStitch", Traits: op.Rearranges, New: stitch},
		op.Def{Name: "ParallelDynamicStitch", Traits: op.Rearranges, New: stitch},
	)
}

// sliceShape returns the shape of the slices of the input data, which has one for each element of the input indexes.
func sliceShape(s *op.Shapes, data, indexes int) tensor.Shape {
	shape, prefix := s.Shape(data), s.Shape(indexes)
	if len(shape) < len(prefix) || !shape[:len(prefix)].Compatible(prefix) {
		status.Refusef("the shape %v of %s must start with the shape %v of %s", shape, s.Name(data), prefix, s.Name(indexes))
	}
	return shape[len(prefix):]
}

func shapePartition(s *op.Shapes) {
	shape := s.Joined([]int{unknown}, sliceShape(s, 0, 1))
	for o := range s.NumOutputs() {
		s.Set(o, shape...)
	}
}

func runPartition(c *op.Call) {
	partitions := c.Indexes(1)
	checkIndexes("partitions", partitions, c.NumOutputs())
	ends, sorted := c.Dims(c.NumOutputs()+1), c.IndexRoom(len(partitions))
	for _, partition := range partitions {
		ends[partition+1]++
	}
	for o := range c.NumOutputs() {
		ends[o+1] += ends[o]
	}
	for row, partition := range partitions {
		sorted[ends[partition]] = row
		ends[partition]++
	}
	shape, start := c.Joined(c.OutShape(0)), 0
	for o, end := range ends[:c.NumOutputs()] {
		shape[0] = end - start
		prim.Gather(c.Team(), c.Allocate(o, shape...), c.In(0), prim.PickRows(c.In(0), shape[1:].Count(), sorted[start:end]))
		start = end
	}
}

func shapeStitch(s *op.Shapes) {
	pairs := s.NumInputs() / 2
	slice := sliceShape(s, pairs, 0)
	for i := range pairs {
		next := sliceShape(s, pairs+i, i)
		if !slice.Compatible(next) {
			status.Refusef("%s has slices of shape %v, and those before it have %v", s.Name(pairs+i), next, slice)
		}
		if !s.Running() {
			slice = slice.Merge(next)
			s.Set(0, s.Joined([]int{unknown}, slice)...)
		}
	}
	rows := 0
	for i := range pairs {
		if indexes := tensor.Data[int32](s.In(i)); len(indexes) > 0 {
			if lowest := slices.Min(indexes); lowest < 0 {
				status.Refusef("%s holds the negative index %d", s.Name(i), lowest)
			}
			rows = max(rows, int(slices.Max(indexes))+1)
		}
	}
	s.Set(0, s.Joined([]int{rows}, slice)...)
}

func runStitch(c *op.Call) {
	pairs, out := c.NumInputs()/2, zeroedOutput(c)
	for i := range pairs {
		prim.Scatter(c.Team(), out, c.In(pairs+i), prim.PickRows(out, out.Shape()[1:].Count(), c.Indexes(i)))
	}
}
