package data

import (
	"cmp"
	"math"
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// This file has the datasets that read several others.

func init() {
	define(buildZip, "ZipDataset")
	define(buildConcatenate, "ConcatenateDataset")
	define(buildChoose, "DirectedInterleaveDataset", "ExperimentalDirectedInterleaveDataset")
}

func buildZip(b *builder) {
	inputs := b.inputs("input_datasets")
	b.cardinality = infinite
	for _, input := range inputs {
		if n := input.cardinality; b.cardinality == infinite || n != infinite && n < b.cardinality {
			b.cardinality = n
		}
	}
	width := len(b.types)
	b.start = func(it *iterator) producer {
		sources := slicex.Map(inputs, it.open)
		return func() element {
			joined := make(element, 0, width)
			var failure error
			for _, source := range sources { // After an error the others still move on, so that all stay in step.
				var e element
				err := status.Try(func() { e = source.next() })
				joined, failure = append(joined, e...), cmp.Or(failure, err)
				if e == nil && err == nil {
					joined.release()
					return status.Must[element](nil, failure)
				}
			}
			if failure != nil {
				joined.release()
			}
			return status.Must(joined, failure)
		}
	}
}

func buildConcatenate(b *builder) {
	first, second := b.input(), b.inputs("another_dataset")[0]
	if !slices.Equal(first.types, second.types) {
		status.Refusef("cannot concatenate datasets of the dtypes %v and %v", first.types, second.types)
	}
	switch m, n := first.cardinality, second.cardinality; {
	case m == infinite || n == infinite:
		b.cardinality = infinite
	case m >= 0 && n >= 0 && m <= math.MaxInt-n:
		b.cardinality = m + n
	}
	b.start = func(it *iterator) producer {
		head := it.open(first)
		var tail *iterator
		return func() element {
			if e := head.next(); e != nil {
				return e
			}
			if tail == nil {
				tail = it.open(second)
			}
			return tail.next()
		}
	}
}

// buildChoose takes each element from the input that the selector names.
func buildChoose(b *builder) {
	selector, inputs := b.inputs("selector_input_dataset")[0], b.inputs("data_input_datasets")
	if !slices.Equal(selector.types, []tensor.DType{tensor.Int64}) {
		status.Refusef("the selector must give int64 scalars, and has the dtypes %v", selector.types)
	}
	if slices.ContainsFunc(inputs, func(d *dataset) bool { return d.cardinality == infinite }) {
		b.cardinality = infinite
	}
	stopsOnEmpty := b.flags["stop_on_empty_dataset"]
	b.start = func(it *iterator) producer {
		choices, sources, left := it.open(selector), slicex.Map(inputs, it.open), len(inputs)
		return func() element {
			for left > 0 {
				choice := choices.next()
				if choice == nil {
					return nil
				}
				index := indexIn(choice, len(sources))
				if sources[index] == nil {
					continue
				}
				if e := sources[index].next(); e != nil || stopsOnEmpty {
					return e
				}
				sources[index] = nil
				left--
			}
			return nil
		}
	}
}

// indexIn takes over an element of a selector, and returns its value.
func indexIn(choice element, count int) int {
	defer choice.release()
	if choice[0].Rank() != 0 {
		status.Refusef("the selector must give int64 scalars, got %v", choice)
	}
	index := tensor.Data[int](choice[0])[0]
	if index < 0 || index >= count {
		status.Refusef("the selector chose dataset %d, which is not in [0, %d)", index, count)
	}
	return index
}
