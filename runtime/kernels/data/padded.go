package data

import (
	"slices"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/emit"
)

func init() { define(buildPaddedBatch, "PaddedBatchDataset", "PaddedBatchDatasetV2") }

func buildPaddedBatch(b *builder) {
	input, given, padding := b.input(), b.list("padded_shapes"), b.list("padding_values")
	if len(given) != len(input.types) || !padding.hasTypes(input.types) {
		status.Refusef("elements of the dtypes %v need a padded shape and a value for each, got %d shapes and the values %v",
			input.types, len(given), padding)
	}
	shapes := make([]tensor.Shape, len(given))
	for c, shape := range given {
		shapes[c] = shape.AppendInts(nil)
		if shape.Rank() != 1 || slices.ContainsFunc(shapes[c], isNoSize) || padding[c].Rank() != 0 {
			status.Refusef("component %d needs a vector of sizes and a scalar to pad with, got the sizes %v in %v, and %v",
				c, shapes[c], shape, padding[c])
		}
	}
	b.batch(input, func(_ parallel.Team, rows *queue) element {
		return makeElement(len(shapes), func(c int) *tensor.Tensor {
			column := rows.column(c)
			shape := enclosingShape(column, shapes[c])
			return newBatch(padding[c].DType(), len(column), shape, func(batch *tensor.Tensor) {
				if batch.Count() > 0 {
					emit.Repeat(batch, 0, batch.Count(), padding[c])
				}
				for i, row := range column {
					copyToCorner(batch, i*shape.Count(), shape, row)
				}
			})
		})
	})
}

func isNoSize(size int) bool { return size < tensor.Unknown }

// enclosingShape returns a shape with its unknown sizes made the largest among the rows, which must fit the others.
func enclosingShape(rows element, declared tensor.Shape) tensor.Shape {
	shape := slices.Clone(declared)
	for _, row := range rows {
		if row.Rank() != len(shape) {
			status.Refusef("cannot pad %v to the shape %v, which has another rank", row, declared)
		}
		for axis, size := range row.Shape() {
			if declared[axis] != tensor.Unknown && size > declared[axis] {
				status.Throw(status.Errorf(status.DataLoss, "cannot pad %v to the smaller shape %v", row, declared))
			}
			shape[axis] = max(shape[axis], size)
		}
	}
	return shape
}

// copyToCorner copies src to the lowest indexes of an array of a larger shape, which starts at an offset in dst.
func copyToCorner(dst *tensor.Tensor, offset int, shape tensor.Shape, src *tensor.Tensor) {
	if src.Rank() < 2 || src.Count() == 0 {
		tensor.Copy(dst, offset, src, 0, src.Count())
		return
	}
	strides, point, width := shape.Strides(), make([]int, src.Rank()), src.Dim(-1)
	for from := 0; from < src.Count(); from += width {
		src.Shape().Unravel(point, from)
		to := offset
		for axis, index := range point {
			to += index * strides[axis]
		}
		tensor.Copy(dst, to, src, from, width)
	}
}
