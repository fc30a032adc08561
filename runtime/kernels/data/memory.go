package data

import (
	"math"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// This file has the sources that need no files: tensors, their slices, and ranges.

func init() {
	define(buildList, "TensorDataset", "ListDataset")
	define(buildSlices, "TensorSliceDataset")
	define(buildRange, "RangeDataset")
}

func buildList(b *builder) {
	if len(b.held)%len(b.types) != 0 {
		status.Refusef("%d tensors are not a whole number of elements with %d components", len(b.held), len(b.types))
	}
	b.listHeld()
}

// rowCount returns the size of the first dimension, which all components must share.
func rowCount(e element) int {
	for _, t := range e {
		if t.Rank() == 0 || t.Dim(0) != e[0].Dim(0) {
			status.Refusef("to be cut into slices, all components must have a first dimension of the same size, got %v", e)
		}
	}
	return e[0].Dim(0)
}

// row returns a slice of each component along its first dimension, without a copy.
func (e element) row(index int) element {
	row := make(element, len(e))
	for i, t := range e {
		shape := t.Shape()[1:]
		row[i] = t.View(index*shape.Count(), shape)
	}
	return row
}

// counting returns the start of a dataset whose elements follow from their indexes.
func counting(count int, at func(index int) element) func(*iterator) producer {
	return func(*iterator) producer {
		index := 0
		return func() element {
			if index == count {
				return nil
			}
			index++
			return at(index - 1)
		}
	}
}

func buildSlices(b *builder) {
	b.cardinality = rowCount(b.held)
	b.start = counting(b.cardinality, b.held.row)
}

func buildRange(b *builder) {
	start, stop, step, dtype := b.int("start"), b.int("stop"), b.int("step"), b.types[0]
	if step == 0 {
		status.Refusef("step must not be zero")
	}
	if !dtype.Is(tensor.Numbers) {
		status.Refusef("a range must be of numbers, got output_types %v", b.types)
	}
	count := rangeLength(start, stop, step)
	b.start = counting(count, func(index int) element {
		value := tensor.Scalar(int64(start + index*step))
		if dtype == tensor.Int64 {
			return element{value}
		}
		defer value.Release()
		converted := status.Must(tensor.New(dtype, nil))
		prim.Convert(parallel.Team{}, converted, value)
		return element{converted}
	})
	b.cardinality = count
	if stop == math.MaxInt64 { // This is how Dataset.enumerate spells a range without an end.
		b.cardinality = infinite
	}
}

// rangeLength counts without a sign, since the distance may be more than an int64 holds.
func rangeLength(start, stop, step int) int {
	distance, stride := uint64(stop-start), uint64(step)
	if step < 0 {
		distance, stride = -distance, -stride
	}
	if start == stop || (start < stop) != (step > 0) {
		return 0
	}
	return int(min((distance-1)/stride+1, math.MaxInt64))
}
