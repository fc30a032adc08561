// Package sheet reads a model's inputs from CSV, as programs and spreadsheets write it. A row is one example.
package sheet

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"libtfgo/cmd/tfgo/internal/array"
	"libtfgo/internal/text"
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
	// Keep are the columns that a Stream passes on, by name.
	Keep []string
}

type table struct {
	note text.Notes
	// rows are all the rows of data or, in a stream, the first ones.
	titles, rows []row
	header       row
	// decimal is 0 until a number has shown it.
	separator, decimal rune
	bindings           []binding
	kept               []int
	// The cells of a row must lie from firstColumn up to width.
	firstColumn, width int

	// last is the latest row of data. Empty counts the empty rows above it, and firstEmpty has the lines of some.
	last       row
	empty      int
	firstEmpty []string
}

// Read returns all the rows as one batch, or an item for each row if the model takes one example at a time.
func Read(source string, specs []model.Spec, options Options, note text.Notes) ([]array.Item, error) {
	s := &splitter{read: linesOf(source), maxCellBytes: math.MaxInt}
	s.chooseSeparator(specs, options)
	t := &table{rows: s.take(math.MaxInt, math.MaxInt), separator: s.separator, note: note}
	if at := slices.IndexFunc(t.rows, func(r row) bool { return r.err != nil }); at >= 0 {
		return nil, t.rows[at].err
	}
	if err := t.layOut(specs, options); err != nil {
		return nil, err
	}
	for _, r := range t.rows {
		if err := t.admit(r); err != nil {
			return nil, err
		}
	}
	t.conclude()
	if err := t.settleDecimal(t.rows); err != nil {
		return nil, err
	}
	return t.items()
}

// layOut finds the header and the columns, and leaves only data in t.rows.
func (t *table) layOut(specs []model.Spec, options Options) (err error) {
	if len(t.rows) == 0 {
		return errors.New("all its cells are empty")
	}
	t.decimal = options.Decimal
	t.bindings, err = t.bind(specs, options)
	if err != nil {
		return err
	}
	if len(t.rows) == 0 {
		return fmt.Errorf("it has a header on line %d, and no rows of data", t.header.line)
	}
	if len(t.titles) > 0 {
		t.note("what stands above line %d was left out as a title", max(t.header.line, t.titles[len(t.titles)-1].line+1))
	}
	if first := t.rows[0]; options.Separator == 0 && t.separator == ' ' && len(first.cells) > 1 &&
		isNumber(strings.Join(first.cells, " ")) {
		t.note("the spaces in line %d were taken to separate cells; if they set thousands apart, give --separator none",
			first.line)
	}
	return nil
}

// admit takes the next row of data, and refuses it if its cells may not be in the columns that they seem to be in.
func (t *table) admit(r row) error {
	const mostNamed = 10
	if t.last.line > 0 || t.header.line > 0 {
		for line := r.line - r.emptyAbove; line < r.line && len(t.firstEmpty) < mostNamed; line++ {
			t.firstEmpty = append(t.firstEmpty, strconv.Itoa(line))
		}
		t.empty += r.emptyAbove
	}
	t.last = r
	switch {
	case r.err != nil:
		return r.err
	case len(r.cells) > t.width:
		limit := "most rows have"
		if t.header.cells != nil {
			limit = fmt.Sprintf("the header on line %d has", t.header.line)
		}
		return fmt.Errorf("line %d, column %d: %s only %s; a cell that holds %q needs quotes%s",
			r.line, len(r.cells), limit, text.Count(t.width, "column"), t.separator, t.commaAdvice())
	case r.firstFilled() < t.firstColumn && r.cells[r.firstFilled()] != "":
		return fmt.Errorf("%s: this column is empty in the first rows, and so is not read", t.place(r, r.firstFilled()))
	}
	return nil
}

// conclude says what admit has met.
func (t *table) conclude() {
	lines := strings.Join(t.firstEmpty, ", ")
	if more := t.empty - len(t.firstEmpty); more > 0 {
		lines += fmt.Sprintf(" and %d more", more)
	}
	if t.empty == 1 {
		t.note("line %s is empty, and was passed over", lines)
	} else if t.empty > 1 {
		t.note("lines %s are empty, and were passed over", lines)
	}
	if len(t.last.cells) > 1 && slices.ContainsFunc(t.last.cells, isTotal) {
		t.note("line %d looks like a row of totals, and was taken for data", t.last.line)
	}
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

func (t *table) items() (items []array.Item, err error) {
	if !slices.ContainsFunc(t.bindings, func(b binding) bool { return t.shapeOf(b, len(t.rows)) == nil }) {
		return t.oneBatch()
	}
	if err := t.checkOneRowFits(); err != nil {
		return nil, err
	}
	for i, r := range t.rows {
		values, err := t.values(t.rows[i : i+1])
		items = append(items, array.Item{Line: r.line, Values: values, Err: err})
	}
	return items, nil
}

func (t *table) oneBatch() (_ []array.Item, err error) {
	var item array.Item
	item.Values, err = t.values(t.rows)
	if err != nil {
		return nil, err
	}
	for _, b := range t.bindings {
		if value := item.Values[b.Name]; len(t.rows) > 1 && value.Dim(0) != len(t.rows) {
			t.note("all the rows were taken as one example of the input %v", b.Spec)
		}
	}
	if t.empty > 0 {
		for _, r := range t.rows {
			item.Lines = append(item.Lines, r.line)
		}
	}
	return []array.Item{item}, nil
}

func (t *table) checkOneRowFits() error {
	for _, b := range t.bindings {
		if t.shapeOf(b, 1) == nil {
			return t.misfit(b)
		}
	}
	return nil
}
