package sparse

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/rows"
	"libtfgo/runtime/op"
)

// form is how a column is given, as the letter that input_order has for it.
type form byte

const (
	raggedForm form = 'R'
	sparseForm form = 'S'
	denseForm  form = 'D'
)

// column is some features, int64 or strings, for each row of a batch.
type column struct {
	form     form
	features *tensor.Tensor
	splits   []int
}

// columnSource names the inputs of a column. The row splits of a ragged one take the place of the indices.
type columnSource struct {
	form form
	parts
}

// listInput returns where a list of inputs starts. It throws unless that has count tensors, one for each column.
func listInput(a *op.Attrs, name string, count int) int {
	start, end := a.Inputs(name)
	if end-start != count {
		status.Refusef("%s must have a tensor for each of %d columns, got %d", name, count, end-start)
	}
	return start
}

func sparseSources(a *op.Attrs, indices, values, shapes string) (sources []columnSource) {
	start, end := a.Inputs(indices)
	first := parts{start, listInput(a, values, end-start), listInput(a, shapes, end-start)}
	for i := range end - start {
		sources = append(sources, columnSource{sparseForm, parts{first.indices + i, first.values + i, first.shape + i}})
	}
	return sources
}

func denseSources(a *op.Attrs) (sources []columnSource) {
	for i, end := a.Inputs("dense_inputs"); i < end; i++ {
		sources = append(sources, columnSource{denseForm, parts{values: i}})
	}
	return sources
}

func raggedSources(a *op.Attrs) (sources []columnSource) {
	start, end := a.Inputs("ragged_values")
	splits := listInput(a, "ragged_row_splits", end-start)
	for i := range end - start {
		sources = append(sources, columnSource{raggedForm, parts{indices: splits + i, values: start + i}})
	}
	return sources
}

// orderedSources returns the columns of all forms in the order that input_order gives.
func orderedSources(a *op.Attrs) (sources []columnSource) {
	order, left := a.String("input_order"), map[form][]columnSource{
		raggedForm: raggedSources(a),
		sparseForm: sparseSources(a, "sparse_indices", "sparse_values", "sparse_shape"),
		denseForm:  denseSources(a),
	}
	mismatch := status.Invalidf(
		"input_order is %q, and must have an R, an S or a D for each of the %d ragged, %d sparse and %d dense inputs",
		order, len(left[raggedForm]), len(left[sparseForm]), len(left[denseForm]))
	if len(order) != len(left[raggedForm])+len(left[sparseForm])+len(left[denseForm]) {
		status.Throw(mismatch)
	}
	for _, letter := range []form(order) {
		if len(left[letter]) == 0 {
			status.Throw(mismatch)
		}
		sources, left[letter] = append(sources, left[letter][0]), left[letter][1:]
	}
	return sources
}

func (source columnSource) check(s *op.Shapes) {
	switch source.form {
	case denseForm:
		s.Ranked(source.values, 2)
	case raggedForm:
		s.Ranked(source.indices, 1)
		s.Ranked(source.values, 1)
	default:
		source.parts.check(s)
		s.Want(source.shape, 2)
	}
}

func (source columnSource) read(c *op.Call) column {
	col := column{form: source.form, features: c.In(source.values)}
	switch source.form {
	case denseForm:
		col.splits = c.IndexRoom(op.AddSizes(col.features.Dim(0), 1))
		for row := range col.splits {
			col.splits[row] = row * col.features.Dim(1)
		}
	case raggedForm:
		col.splits = c.ReadIndexes(source.indices)
		status.Check(rows.CheckSplits(c.Name(source.indices), col.splits, col.features.Count()))
	default:
		e := source.parts.read(c)
		order, splits := groupByRow(c, e.rows(c), e.shape[0])
		col.features, col.splits = picked(c, e.values, order), splits
	}
	return col
}
