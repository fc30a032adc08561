package batch

import (
	"encoding/binary"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// rowsOf returns the first size that all inputs share, or 0 if they share none.
func rowsOf(inputs []model.Input) (rows int) {
	for i, input := range inputs {
		if input.Value.Rank() == 0 || i > 0 && input.Value.Dim(0) != rows {
			return 0
		}
		rows = input.Value.Dim(0)
	}
	return rows
}

// formOf returns a text that is equal for inputs which differ only in their first size.
func formOf(inputs []model.Input) string {
	var form []byte
	for _, input := range inputs {
		form = append(binary.AppendUvarint(form, uint64(len(input.Name))), input.Name...)
		form = append(form, byte(input.Value.DType()), byte(input.Value.Rank()))
		for _, size := range input.Value.Shape()[1:] {
			form = binary.AppendUvarint(form, uint64(size))
		}
	}
	return string(form)
}

func withRows(t *tensor.Tensor, rows int) tensor.Shape {
	return slices.Concat(tensor.Shape{rows}, t.Shape()[1:])
}

// stack returns one input of all the members, padded to a number of rows. The padding repeats the first row, since
// zeros may be no valid input. It throws if memory runs out.
func stack(members []*member, input, rows int) *tensor.Tensor {
	first := members[0].inputs[input].Value
	all := status.Must(tensor.New(first.DType(), withRows(first, rows)))
	filled := 0
	for _, m := range members {
		part := m.inputs[input].Value
		tensor.Copy(all, filled, part, 0, part.Count())
		filled += part.Count()
	}
	for row := all.Count() / rows; filled < all.Count(); filled += row {
		tensor.Copy(all, filled, first, 0, row)
	}
	return all
}

// hasRows reports whether each output has that many rows.
func hasRows(outputs []*tensor.Tensor, rows int) bool {
	return !slices.ContainsFunc(outputs, func(t *tensor.Tensor) bool { return t.Rank() == 0 || t.Dim(0) != rows })
}

// cut returns some rows of each output.
func cut(outputs []*tensor.Tensor, start, rows int) []*tensor.Tensor {
	parts := make([]*tensor.Tensor, len(outputs))
	for i, t := range outputs {
		parts[i] = t.View(start*(t.Count()/t.Dim(0)), withRows(t, rows))
	}
	return parts
}

func release(inputs []model.Input) {
	for _, input := range inputs {
		input.Value.Release()
	}
}
