package output

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"libtfgo/cmd/tfgo/internal/array"
	"libtfgo/cmd/tfgo/internal/jsonarray"
	"libtfgo/internal/text"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// maxWaiting is how many rows may fail before the first that succeeds, which shows what the columns are.
const maxWaiting = 10_000

// Table writes results as CSV: for each row its line, its kept cells, and a column for each element of each output.
type Table struct {
	// Kept and Outputs are the names of those.
	Kept, Outputs []string
	// ForTerminal escapes control characters.
	ForTerminal bool

	writer *csv.Writer
	// widths has the number of columns of each output, and columns the number of all. The first result sets them.
	widths  []int
	columns int
	waiting [][]string
}

// Origin is the row of the input that a result belongs to.
type Origin struct {
	Line int
	Kept []string
}

// Start makes the table write to w, with tabs between its cells if it has the name of such a file.
func (t *Table) Start(w io.Writer, path string) {
	t.writer = csv.NewWriter(w)
	if strings.HasSuffix(strings.ToLower(path), ".tsv") {
		t.writer.Comma = '\t'
	}
}

// Flush writes what is buffered.
func (t *Table) Flush() error {
	t.writer.Flush()
	return t.writer.Error()
}

func (t *Table) lead(origin Origin) []string {
	cells := append(make([]string, 0, t.columns), strconv.Itoa(origin.Line))
	for _, cell := range origin.Kept {
		cells = append(cells, t.asText(cell))
	}
	return cells
}

// AddFailure writes a row whose outputs are empty.
func (t *Table) AddFailure(origin Origin) error {
	switch {
	case t.columns > 0:
		return t.writePadded(t.lead(origin))
	case len(t.waiting) == maxWaiting:
		return fmt.Errorf("the first %d rows have all failed, so the rest were not read", maxWaiting)
	}
	t.waiting = append(t.waiting, t.lead(origin))
	return nil
}

func (t *Table) writePadded(cells []string) error {
	return t.writer.Write(append(cells, make([]string, t.columns-len(cells))...))
}

// Add writes a row for each origin, from outputs that hold at least as many examples.
func (t *Table) Add(origins []Origin, outputs []*tensor.Tensor, examples int) error {
	if err := t.measure(outputs, examples, origins[0].Line); err != nil {
		return err
	}
	elements := make([]jsonarray.Elements, len(outputs))
	for i, output := range outputs {
		var err error
		elements[i], err = jsonarray.ElementsOf(output)
		if err != nil {
			return fmt.Errorf("the output %q: %w", t.Outputs[i], err)
		}
		defer elements[i].Release()
	}
	for row, origin := range origins {
		cells := t.lead(origin)
		for i, width := range t.widths {
			for at := row * width; at < (row+1)*width; at++ {
				cell := elements[i].Text(at)
				if outputs[i].DType() == tensor.String {
					cell = t.asText(cell)
				}
				cells = append(cells, cell)
			}
		}
		if err := t.writer.Write(cells); err != nil {
			return err
		}
	}
	return nil
}

// measure checks that the outputs can be cut into rows that fit under the header. The first time, it writes that.
func (t *Table) measure(outputs []*tensor.Tensor, examples, line int) error {
	const advice = "leave it out with --fetch"
	widths := make([]int, len(outputs))
	for i, output := range outputs {
		if examples > 1 && (output.Rank() == 0 || output.Dim(0) != examples) {
			return fmt.Errorf("for %d rows the output %q is %s, which has no part for each; give --batch 1, or %s",
				examples, t.Outputs[i], model.Describe(output), advice)
		}
		widths[i] = output.Count() / examples
		if t.columns > 0 && widths[i] != t.widths[i] {
			return fmt.Errorf("at line %d the output %q has %s for each row, and it had %d before; %s",
				line, t.Outputs[i], text.Count(widths[i], "value"), t.widths[i], advice)
		}
	}
	if t.columns > 0 {
		return nil
	}
	t.widths = widths
	header := t.header()
	t.columns = len(header)
	for _, cells := range slices.Concat([][]string{header}, t.waiting) {
		if err := t.writePadded(cells); err != nil {
			return err
		}
	}
	t.waiting = nil
	return nil
}

// header gives a name that is taken a number, as pandas does.
func (t *Table) header() []string {
	names := append([]string{"line"}, t.Kept...)
	for i, name := range t.Outputs {
		if t.widths[i] == 1 {
			names = append(names, name)
			continue
		}
		for column := range t.widths[i] {
			names = append(names, name+"_"+strconv.Itoa(column))
		}
	}
	uses := map[string]int{}
	for i, name := range names {
		for base := name; uses[name] > 0; uses[base]++ {
			name = base + "." + strconv.Itoa(uses[base])
		}
		uses[name]++
		names[i] = t.asText(name)
	}
	return names
}

// asText puts an apostrophe before a text that a spreadsheet would run as a formula. A number such as -5 gets none.
func (t *Table) asText(cell string) string {
	if t.ForTerminal {
		cell = text.Printable(cell)
	}
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(cell, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}))
	if !strings.ContainsRune("=+-@＝＋－＠", first) {
		return cell
	}
	if array.IsNumber(strings.Replace(cell, ",", ".", 1)) && strings.ContainsAny(cell, "0123456789") {
		return cell
	}
	return "'" + cell
}
