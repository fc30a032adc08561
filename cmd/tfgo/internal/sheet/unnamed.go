package sheet

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"libtfgo/internal/text"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// This file reads a table whose columns are not named after the model's only input. What it assumes, it notes.

var missingValue = regexp.MustCompile(`(?i)^(n/?a|null|none|nil)$`)

// isWords reports whether a row could be a title or a header: it has no number, and more than marks for missing ones.
func (r row) isWords() bool {
	return !slices.ContainsFunc(r.cells, isNumber) && slices.ContainsFunc(r.cells, func(cell string) bool {
		return strings.IndexFunc(cell, unicode.IsLetter) == 0 && !missingValue.MatchString(cell)
	})
}

// countsColumns reports whether a row is 0,1,2,..., the header that pandas gives to columns without names.
func (r row) countsColumns() bool {
	cells := slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" })
	for i, cell := range cells {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return len(r.cells) > 1
}

// usualWidth returns the number of columns that most rows of data have, the greatest of equals.
func usualWidth(rows []row) (usual int) {
	widest, counts := 0, map[int]int{}
	for _, r := range rows {
		widest = max(widest, len(r.cells))
	}
	if data := slices.DeleteFunc(slices.Clone(rows), row.isWords); len(data) > 0 {
		rows = data
	}
	for _, r := range rows {
		width := min(max(r.fields, len(r.cells)), widest)
		counts[width]++
		if counts[width] > counts[usual] || counts[width] == counts[usual] && width > usual {
			usual = width
		}
	}
	return usual
}

// findHeader takes off the titles and the header.
func (t *table) findHeader(spec model.Spec, header Header) error {
	t.width = usualWidth(t.top())
	first := slices.IndexFunc(t.rows, func(r row) bool { return len(r.cells) >= t.width })
	switch r := t.rows[first]; {
	case header == HeaderYes:
		t.takeHeader(first)
	case header == HeaderNo || spec.DType == tensor.String:
	case r.isWords() && !slices.ContainsFunc(t.rows[:first], func(above row) bool { return isNumber(above.cells[0]) }):
		t.takeHeader(first)
	case first > 0 && len(t.rows[first-1].cells) > 1 && t.rows[first-1].isWords(): // The rows have outgrown their header.
		t.takeHeader(first - 1)
	case r.countsColumns() && r.cells[0] == "":
		t.takeHeader(first)
	case r.countsColumns() && first+1 < len(t.rows) && strings.ContainsAny(strings.Join(t.rows[first+1].cells, ""), ".,"):
		return fmt.Errorf(
			"line %d counts from 0, as a header of pandas does; give --header yes, or --header no if it is data", r.line)
	case !slices.ContainsFunc(t.rows[:first], func(above row) bool { return !above.isWords() }):
		t.titles, t.rows = t.rows[:first], t.rows[first:]
	}
	return nil
}

// firstFilled returns the first column that is not empty, or 0.
func (r row) firstFilled() int {
	return max(slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" }), 0)
}

// bindAll gives the input all the columns, but for empty ones on the left and the row numbers that pandas and R write.
// It leaves out the kept ones too, unless the input needs them.
func (t *table) bindAll(spec model.Spec, header Header) binding {
	hasHeader := t.header.cells != nil
	hasIndex := hasHeader && t.header.cells[0] == ""
	t.firstColumn = t.width - 1
	if hasHeader {
		t.firstColumn = t.header.firstFilled()
	}
	for _, r := range t.rows {
		t.firstColumn = min(t.firstColumn, r.firstFilled())
		_, err := strconv.ParseUint(r.cells[0], 10, 64)
		hasIndex = hasIndex && err == nil
	}
	b := binding{Spec: spec}
	for column := t.firstColumn; column < t.width; column++ {
		b.columns = append(b.columns, column)
	}
	if hasIndex && t.firstColumn == 0 {
		t.note("column 1 has no name and holds whole numbers, so it was left out as an index")
		b.columns = b.columns[1:]
	}
	isKept := func(column int) bool { return slices.Contains(t.kept, column) }
	others := binding{spec, slices.DeleteFunc(slices.Clone(b.columns), isKept)}
	if len(others.columns) > 0 && t.takesRowsOf(others) {
		b = others
	}
	if hasHeader {
		t.note("the input %q takes the columns %s of the header on line %d, in that order; --columns chooses others",
			spec.Name, text.List(t.header.cellsAt(b.columns)), t.header.line)
	} else if header == HeaderAuto {
		t.note("no header was found, so line %d was taken for data; if it is a header, give --header yes", t.rows[0].line)
	}
	return b
}
