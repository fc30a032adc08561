package sheet

import (
	"cmp"
	"fmt"
	"slices"

	"libtfgo/cmd/tfgo/internal/array"
	"libtfgo/internal/text"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

func (t *table) misfit(b binding) error {
	advice := ""
	switch {
	case t.header.cells != nil:
		advice = fmt.Sprintf("; choose among %s with --columns", text.List(t.header.cells))
	case len(b.columns) == 2 && b.DType != tensor.String:
		advice = t.commaAdvice()
	}
	if t.separator != NoSeparator && (b.DType == tensor.String || len(b.columns) == 1) {
		advice += fmt.Sprintf("; if %q is not what separates the cells, give --separator", t.separator)
	}
	return fmt.Errorf("from line %d on it has rows of %s, which the input %v cannot take%s",
		t.rows[0].line, text.Count(len(b.columns), "column"), b.Spec, advice)
}

// takesRowsOf reports whether the input takes rows of that width, in batches of some size.
func (t *table) takesRowsOf(b binding) bool {
	d := b.Shape.Dims
	return t.shapeOf(b, 1) != nil || len(d) > 0 && d[0] > 1 && t.shapeOf(b, d[0]) != nil
}

// shapeOf returns the shape in which the input takes that many rows at once, or nil.
func (t *table) shapeOf(b binding, rows int) tensor.Shape {
	d, width := b.Shape.Dims, len(b.columns)
	var candidates []tensor.Shape
	if width == 1 {
		candidates = append(candidates, tensor.Shape{rows})
	}
	candidates = append(candidates, tensor.Shape{rows, width})
	if len(d) > 0 && d[1:].Count() == width {
		candidates = append(candidates, slices.Concat(tensor.Shape{rows}, d[1:]))
	}
	if rows == 1 && d.Count() == width {
		candidates = append(candidates, append(tensor.Shape{}, d...))
	}
	if len(t.rows) == 1 && b.DType != tensor.String { // Several such rows may be numbers with decimal commas.
		candidates = append(candidates, tensor.Shape{width})
	}
	if at := slices.IndexFunc(candidates, b.Shape.Admits); at >= 0 {
		return candidates[at]
	}
	shape, _ := b.FitShape(tensor.Shape{rows, width}) // The whole table may be one example.
	return shape
}

func (t *table) values(rows []row) (_ model.Values, err error) {
	values := model.Values{}
	for _, b := range t.bindings {
		values[b.Name], err = t.tensor(b, rows)
		if err != nil {
			values.Release()
			return nil, err
		}
	}
	return values, nil
}

func (t *table) tensor(b binding, rows []row) (*tensor.Tensor, error) {
	builder := array.Builder{Spec: b.Spec}
	for _, r := range rows {
		for _, column := range b.columns {
			if err := t.add(&builder, r, column); err != nil {
				return nil, fmt.Errorf("%s: %w", t.place(r, column), err)
			}
		}
	}
	return builder.Tensor(t.shapeOf(b, len(rows)))
}

func (t *table) add(builder *array.Builder, r row, column int) error {
	if column >= r.fields {
		return fmt.Errorf("the row ends after %s", text.Count(r.fields, "cell"))
	}
	cell := r.cell(column)
	if builder.DType == tensor.String {
		return builder.Add(cell)
	}
	number, ok := plainNumber(cell, cmp.Or(t.decimal, '.'))
	if ok {
		return builder.Add(number)
	}
	err := whyNoNumber(cell, t.decimal, builder.DType)
	switch {
	case r.line != t.rows[0].line:
	case t.header.cells == nil:
		return fmt.Errorf("%w; if this is a header, give --header yes", err)
	case !slices.ContainsFunc(r.cells, isNumber):
		return fmt.Errorf("%w; if the header takes two rows, or has a row of units, make it one", err)
	}
	return err
}
