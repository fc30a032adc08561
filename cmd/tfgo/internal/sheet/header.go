package sheet

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"libtfgo/cmd/tfgo/internal/array"
	"libtfgo/internal/text"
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
func (t *table) bind(specs []model.Spec, options Options) (bindings []binding, err error) {
	only, notOne := array.Only(specs)
	switch {
	case options.Columns != nil && notOne != nil:
		return nil, fmt.Errorf("--columns needs a model with one input, and this has %q", model.Names(specs))
	case options.Columns != nil:
		bindings = []binding{{Spec: only}}
		bindings[0].columns, err = t.named(options.Columns, "those of --columns")
	case options.Header != HeaderNo:
		bindings = t.bindByName(specs)
	}
	if bindings == nil && notOne != nil {
		return nil, t.lacksHeader(model.Names(model.Required(specs)), "the model's inputs")
	}
	if err == nil && options.Keep != nil {
		t.kept, err = t.named(options.Keep, "those of --keep")
	}
	if err != nil {
		return nil, err
	}
	if bindings != nil {
		return bindings, t.checkDistinct(bindings)
	}
	if t.header.cells == nil {
		if err := t.findHeader(only, options.Header); err != nil {
			return nil, err
		}
	}
	return []binding{t.bindAll(only, options.Header)}, nil
}

// bindByName takes the first row that names the inputs as the header. It returns nil if there is none.
func (t *table) bindByName(specs []model.Spec) []binding {
	only, notOne := array.Only(specs)
	for i, r := range t.top() {
		bindings := byName(r, specs)
		if bindings == nil || notOne == nil && !r.suits(bindings, only) {
			continue
		}
		t.takeHeader(i)
		for _, b := range bindings {
			if names := r.cellsAt(b.columns); fold(names[0]) != fold(b.Name) && !isWholeSeries(names, b.Name) {
				t.note("no column is named %q, so that input takes %s", b.Name, text.List(names))
			}
		}
		return bindings
	}
	return nil
}

// named returns the columns that have the names. If there is no header yet, the first row with them becomes that.
func (t *table) named(names []string, whose string) (columns []int, _ error) {
	hasAll := func(r row) bool { return r.lacking(names) == nil }
	if at := slices.IndexFunc(t.top(), hasAll); at >= 0 && t.header.cells == nil {
		t.takeHeader(at)
	}
	if !hasAll(t.header) {
		return nil, t.lacksHeader(names, whose)
	}
	for _, name := range names {
		columns = append(columns, t.header.columnsOf(name)...)
	}
	return columns, nil
}

func (r row) lacking(names []string) (missing []string) {
	for _, name := range names {
		if r.columnsOf(name) == nil {
			missing = append(missing, name)
		}
	}
	return missing
}

func (t *table) top() []row { return t.rows[:min(len(t.rows), maxTitleRows)] }

func (t *table) takeHeader(i int) {
	t.titles, t.header, t.rows = t.rows[:i], t.rows[i], t.rows[i+1:]
	t.width = len(t.header.cells)
}

// lacksHeader names what is missing from the row that comes closest to having the names.
func (t *table) lacksHeader(names []string, whose string) error {
	closest := t.header
	if closest.cells == nil {
		closest = slices.MinFunc(t.top(), func(a, b row) int { return len(a.lacking(names)) - len(b.lacking(names)) })
	}
	return fmt.Errorf("it needs a header that names %s, but line %d has no column for %s; its cells are: %s",
		whose, closest.line, text.List(closest.lacking(names)), text.List(closest.cells))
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

// isWholeSeries reports whether several columns have the name with a number, and count from 0 or 1 with no gap.
func isWholeSeries(columns []string, name string) bool {
	number := func(column string) int {
		n, _ := strconv.Atoi(strings.Trim(strings.TrimPrefix(fold(column), fold(name)), "_. []"))
		return n
	}
	first, last := number(columns[0]), number(columns[len(columns)-1])
	return first <= 1 && last > first && last-first == len(columns)-1
}
