package sheet

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"libtfgo/cmd/tfgo/internal/array"
	"libtfgo/internal/text"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// maxTitleRows is how far down a header is looked for.
const maxTitleRows = 100

// binding is an input, and the columns that hold it.
type binding struct {
	model.Spec
	columns []int
}

// bind finds the header, leaves only the data in t.rows, and returns the columns of each input.
func (t *table) bind(specs []model.Spec, options Options, note text.Notes) ([]binding, error) {
	only, notOne := array.Only(specs)
	if options.Columns != nil {
		if notOne != nil {
			return nil, fmt.Errorf("--columns needs a model with one input, and this has %q", model.Names(specs))
		}
		return t.bindColumns(only, options.Columns)
	}
	if options.Header != HeaderNo {
		for i, r := range t.top() {
			if bindings := byName(r, specs); bindings != nil && (notOne != nil || r.suits(bindings, only)) {
				t.takeHeader(i)
				return bindings, t.checkDistinct(bindings)
			}
		}
	}
	if notOne != nil {
		return nil, t.lacksHeader(model.Names(model.Required(specs)), "the model's inputs")
	}
	if err := t.findHeader(only, options.Header, note); err != nil {
		return nil, err
	}
	return []binding{{only, t.filledColumns(note)}}, nil
}

func (t *table) top() []row { return t.rows[:min(len(t.rows), maxTitleRows)] }

func (t *table) takeHeader(i int) {
	t.titles, t.header, t.rows = t.rows[:i], t.rows[i], t.rows[i+1:]
}

// lacksHeader names what is missing from the row that comes closest to having the names.
func (t *table) lacksHeader(names []string, whose string) error {
	missing := func(r row) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return r.columnsOf(name) != nil })
	}
	closest := slices.MinFunc(t.top(), func(a, b row) int { return len(missing(a)) - len(missing(b)) })
	return fmt.Errorf("it needs a header that names %s, but line %d has no column for %s; its cells are: %s",
		whose, closest.line, text.List(missing(closest)), text.List(closest.cells))
}

func (t *table) bindColumns(spec model.Spec, names []string) ([]binding, error) {
	for i, r := range t.top() {
		if slices.ContainsFunc(names, func(name string) bool { return r.columnsOf(name) == nil }) {
			continue
		}
		b := binding{Spec: spec}
		for _, name := range names {
			b.columns = append(b.columns, r.columnsOf(name)...)
		}
		t.takeHeader(i)
		return []binding{b}, t.checkDistinct([]binding{b})
	}
	return nil, t.lacksHeader(names, "those of --columns")
}

func (t *table) checkDistinct(bindings []binding) error {
	for _, b := range bindings {
		seen := map[string]int{}
		for _, column := range b.columns {
			name := fold(t.header.cell(column))
			if first, twice := seen[name]; twice && first != column {
				return fmt.Errorf("line %d: columns %d and %d are both named %q",
					t.header.line, first+1, column+1, t.header.cell(column))
			}
			seen[name] = column
		}
	}
	return nil
}

// byName returns the columns that a row names for each input, or nil if it lacks one that is needed.
func byName(r row, specs []model.Spec) (bindings []binding) {
	for _, spec := range specs {
		if columns := r.columnsOf(spec.Name); columns != nil {
			bindings = append(bindings, binding{spec, columns})
		} else if !spec.Optional {
			return nil
		}
	}
	return bindings
}

// suits reports whether the columns named after the only input are that whole input. In a header x,y,z, the column x
// may instead be one feature of an input that is also named x.
func (r row) suits(bindings []binding, only model.Spec) bool {
	width := 0
	for _, b := range bindings {
		if b.Name == only.Name {
			width = len(b.columns)
		}
	}
	d := only.Shape.Dims
	fills := only.Shape.Ranked && (d.Count() == width || len(d) > 0 && d[1:].Count() == width)
	return width == len(r.cells) || len(bindings) > 1 || fills
}

func fold(name string) string { return strings.ToLower(norm.NFKC.String(strings.TrimSpace(name))) }

var numbered = regexp.MustCompile(`^[_. \[]?(\d{1,9})\]?$`)

// columnsOf returns the columns that have the name, or else that have it in another case, or else that have it with
// a number, as x_0 and x_1 do, in the order of their numbers.
func (r row) columnsOf(name string) []int {
	var exact, folded, series []int
	numbers, wanted := map[int]int{}, fold(name)
	for i, cell := range r.cells {
		switch rest, starts := strings.CutPrefix(fold(cell), wanted); {
		case cell == name:
			exact = append(exact, i)
		case starts && rest == "":
			folded = append(folded, i)
		case starts && numbered.MatchString(rest):
			series = append(series, i)
			numbers[i], _ = strconv.Atoi(numbered.FindStringSubmatch(rest)[1])
		}
	}
	slices.SortStableFunc(series, func(a, b int) int { return numbers[a] - numbers[b] })
	for _, columns := range [][]int{exact, folded, series} {
		if columns != nil {
			return columns
		}
	}
	return nil
}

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

// findHeader takes off the titles and the header of a table whose columns are not named after the input.
func (t *table) findHeader(spec model.Spec, header Header, note text.Notes) error {
	width := 0
	for _, r := range t.top() {
		width = max(width, len(r.cells))
	}
	first := slices.IndexFunc(t.rows, func(r row) bool { return len(r.cells) == width })
	switch r := t.rows[first]; {
	case header == HeaderNo:
	case header == HeaderYes:
		t.takeHeader(first)
	case spec.DType == tensor.String:
		note("line %d was taken for data, since it does not name the input %q; if it is a header, give --header yes",
			t.rows[0].line, spec.Name)
	case r.isWords() && !slices.ContainsFunc(t.rows[:first], func(above row) bool { return isNumber(above.cells[0]) }):
		t.takeHeader(first)
	case first > 0 && len(t.rows[first-1].cells) > 1 && t.rows[first-1].isWords(): // The rows have outgrown their header.
		t.takeHeader(first - 1)
	case r.countsColumns() && r.cells[0] == "":
		t.takeHeader(first)
	case r.countsColumns() && first+1 < len(t.rows):
		if strings.ContainsAny(strings.Join(t.rows[first+1].cells, ""), ".,") {
			return fmt.Errorf(
				"line %d counts from 0, as a header of pandas does; give --header yes, or --header no if it is data", r.line)
		}
		note("line %d was taken for data; if it is a header, give --header yes", r.line)
	case !slices.ContainsFunc(t.rows[:first], func(above row) bool { return !above.isWords() }):
		t.titles, t.rows = t.rows[:first], t.rows[first:]
	}
	return nil
}

// filledColumns returns the columns from the first that holds anything, without the row numbers that pandas and R
// write.
func (t *table) filledColumns(note text.Notes) (columns []int) {
	start, end, counts := len(t.header.cells), len(t.header.cells), t.header.cells != nil
	for i, r := range append([]row{t.header}, t.rows...) {
		if r.cells == nil {
			continue
		}
		first := max(slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" }), 0)
		if end == 0 {
			start = first
		}
		start = min(start, first)
		if t.header.cells == nil {
			end = max(end, len(r.cells))
		}
		if i > 0 {
			_, err := strconv.ParseUint(r.cells[0], 10, 64)
			counts = counts && err == nil
		}
	}
	if counts && t.header.cells[0] == "" && start == 0 {
		note("column 1 has no name and holds whole numbers, so it was left out as an index")
		start = 1
	}
	for column := start; column < end; column++ {
		columns = append(columns, column)
	}
	return columns
}
