// Package sheet reads a model's inputs from CSV, as programs and spreadsheets write it. A row is one example.
package sheet

import (
	"errors"
	"fmt"
	"slices"

	"libtfgo/cmd/tfgo/internal/array"
	"libtfgo/internal/text"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// Header says whether a table has a row of names.
type Header int

// The choices for Header. HeaderAuto finds out from the file.
const (
	HeaderAuto Header = iota
	HeaderYes
	HeaderNo
)

// Options settle what a file leaves open. A field that is zero is worked out from the file.
type Options struct {
	Separator, Decimal rune
	Header             Header
	// Columns are those that make up the only input, by name.
	Columns []string
}

type table struct {
	titles, rows       []row
	header             row
	separator, decimal rune
}

// Read returns all the rows as one batch, or an item for each row if the model takes one example at a time.
func Read(source string, specs []model.Spec, options Options, note text.Notes) ([]array.Item, error) {
	hasText := slices.ContainsFunc(specs, func(s model.Spec) bool { return s.DType == tensor.String })
	rows, separator, err := split(source, options, hasText)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errors.New("all its cells are empty")
	}
	t := &table{rows: rows, separator: separator, decimal: options.Decimal}
	bindings, err := t.bind(specs, options, note)
	if err != nil {
		return nil, err
	}
	if err := t.check(note); err != nil {
		return nil, err
	}
	if t.decimal == 0 {
		t.decimal, err = t.findDecimal(numberColumns(bindings), note)
		if err != nil {
			return nil, err
		}
	}
	return t.items(bindings)
}

func numberColumns(bindings []binding) (columns []int) {
	for _, b := range bindings {
		if b.DType != tensor.String {
			columns = append(columns, b.columns...)
		}
	}
	return columns
}

// check refuses a table whose cells may not be in the columns that they seem to be in.
func (t *table) check(note text.Notes) error {
	if len(t.rows) == 0 {
		return fmt.Errorf("it has a header on line %d, and no rows of data", t.header.line)
	}
	for _, r := range t.rows {
		if t.header.cells != nil && len(r.cells) > len(t.header.cells) {
			return fmt.Errorf("line %d, column %d: the header on line %d has only %s; a cell that holds %q needs quotes%s",
				r.line, len(r.cells), t.header.line, text.Count(len(t.header.cells), "column"), t.separator, t.commaAdvice())
		}
	}
	if len(t.titles) > 0 {
		note("what stands above line %d was left out as a title", max(t.header.line, t.titles[len(t.titles)-1].line+1))
	}
	if last := t.rows[len(t.rows)-1]; len(last.cells) > 1 && slices.ContainsFunc(last.cells, isTotal) {
		note("line %d looks like a row of totals, and was taken for data", last.line)
	}
	return nil
}

func (t *table) commaAdvice() string {
	if t.separator != ',' {
		return ""
	}
	return "; if its commas are decimal commas, give --decimal comma"
}

func (t *table) place(r row, column int) string {
	place := fmt.Sprintf("line %d, column %d", r.line, column+1)
	if name := t.header.cell(column); name != "" {
		place += " (" + text.Quote(name) + ")"
	}
	return place
}

func (t *table) items(bindings []binding) (items []array.Item, err error) {
	together := !slices.ContainsFunc(bindings, func(b binding) bool { return t.shapeOf(b, len(t.rows)) == nil })
	if together {
		values, err := t.values(bindings, t.rows)
		return []array.Item{{Values: values}}, err
	}
	for _, b := range bindings {
		if t.shapeOf(b, 1) == nil {
			return nil, t.misfit(b)
		}
	}
	for i, r := range t.rows {
		values, err := t.values(bindings, t.rows[i:i+1])
		items = append(items, array.Item{Line: r.line, Values: values, Err: err})
	}
	return items, nil
}

func (t *table) misfit(b binding) error {
	advice := ""
	switch {
	case t.header.cells != nil:
		advice = fmt.Sprintf("; choose among %s with --columns", text.List(t.header.cells))
	case len(b.columns) == 2 && b.DType != tensor.String:
		advice = t.commaAdvice()
	}
	if b.DType == tensor.String || len(b.columns) == 1 {
		advice += fmt.Sprintf("; if %q is not what separates the cells, give --separator", t.separator)
	}
	return fmt.Errorf("from line %d on it has %s of %s, which the input %v cannot take%s",
		t.rows[0].line, text.Count(len(t.rows), "row"), text.Count(len(b.columns), "column"), b.Spec, advice)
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

func (t *table) values(bindings []binding, rows []row) (_ model.Values, err error) {
	values := model.Values{}
	for _, b := range bindings {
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
	number, ok := plainNumber(cell, t.decimal)
	switch {
	case ok:
		return builder.Add(number)
	case r.line == t.rows[0].line && t.header.cells != nil && !slices.ContainsFunc(r.cells, isNumber):
		return fmt.Errorf("%w; if the header takes two rows, or has a row of units, make it one",
			whyNoNumber(cell, t.decimal))
	case r.line == t.rows[0].line && t.header.cells == nil:
		return fmt.Errorf("%w; if this is a header, give --header yes", whyNoNumber(cell, t.decimal))
	}
	return whyNoNumber(cell, t.decimal)
}
