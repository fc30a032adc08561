package data

import (
	"slices"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/boxed"
)

func init() {
	define(buildSparseBatch, "DenseToSparseBatchDataset", "ExperimentalDenseToSparseBatchDataset")
}

func buildSparseBatch(b *builder) {
	input, declared := b.input(), tensor.Shape(b.ints("row_shape"))
	if len(input.types) != 1 || input.types[0].Is(tensor.Objects) || slices.ContainsFunc(declared, isNoSize) {
		status.Refusef("the elements must be one tensor of numbers or strings, and row_shape must hold sizes; got %v and %v",
			input.types, declared)
	}
	b.batch(input, func(_ parallel.Team, rows *queue) element {
		parts := sparseParts(rows.column(0), declared)
		defer parts.release()
		return element{newBatch(tensor.Variant, len(parts), nil, func(serialized *tensor.Tensor) {
			for i, part := range parts {
				tensor.Data[tensor.Object](serialized)[i] = boxed.New(boxed.OneTensor, part)
			}
		})}
	})
}

// sparseParts returns the indices, the values and the dense shape of a sparse tensor that holds all of each row.
func sparseParts(rows element, declared tensor.Shape) element {
	shape, total := slices.Concat(tensor.Shape{len(rows)}, enclosingShape(rows, declared)), 0
	for _, row := range rows {
		total += row.Count()
	}
	parts := make(element, 3)
	defer parts.release()
	parts[0] = newBatch(tensor.Int64, total, tensor.Shape{len(shape)}, func(indices *tensor.Tensor) {
		rest := tensor.Data[int](indices)
		for i, row := range rows {
			for at := range row.Count() {
				rest[0] = i
				row.Shape().Unravel(rest[1:], at)
				rest = rest[len(shape):]
			}
		}
	})
	parts[1] = newBatch(rows[0].DType(), total, nil, func(values *tensor.Tensor) {
		at := 0
		for _, row := range rows {
			tensor.Copy(values, at, row, 0, row.Count())
			at += row.Count()
		}
	})
	parts[2] = newBatch(tensor.Int64, len(shape), nil, func(sizes *tensor.Tensor) { copy(tensor.Data[int](sizes), shape) })
	return parts.take()
}
