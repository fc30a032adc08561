package sheet

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// row is a record that is not empty, without its empty cells at the end.
type row struct {
	line  int
	cells []string
	// fields counts the cells as they were written.
	fields int
}

// cell returns "" beyond the end of the row.
func (r row) cell(column int) string {
	if column < len(r.cells) {
		return r.cells[column]
	}
	return ""
}

var separatorLine = regexp.MustCompile(`^(?i)"?sep=(.)"?[,;\t ]*\n`)

// split returns the rows of a text, and what separates their cells.
func split(source string, options Options, hasText bool) ([]row, rune, error) {
	separator := options.Separator
	if match := separatorLine.FindStringSubmatch(source); match != nil {
		declared, _ := utf8.DecodeRuneInString(match[1])
		separator, source = cmp.Or(separator, declared), source[len(match[0])-1:]
	}
	if separator == 0 {
		candidates := "\t;,| "
		if options.Decimal == ',' {
			candidates = "\t;|"
		} else if hasText {
			candidates = "\t;,|"
		}
		separator = findSeparator(source, candidates)
	}
	if separator == 0 { // There is one column.
		separator = map[bool]rune{false: ',', true: ';'}[options.Decimal == ',']
	}
	rows, err := parse(source, separator, false, -1)
	if errors.Is(err, csv.ErrBareQuote) { // As in 5" disks.
		rows, err = parse(source, separator, true, -1)
	}
	if damaged := (*csv.ParseError)(nil); errors.As(err, &damaged) && errors.Is(err, csv.ErrQuote) {
		err = fmt.Errorf("line %d, column %d: a cell in quotes is not closed, or has text after its closing quote",
			damaged.StartLine, len(rows[len(rows)-1].cells)+1)
	}
	return rows, separator, err
}

// findSeparator returns the candidate that splits the most rows alike, the first of equals, or 0. Spaces count only
// where nothing else does.
func findSeparator(source, candidates string) (best rune) {
	const sampleRows = 200
	bestCount := 0
	for _, candidate := range candidates {
		if !strings.ContainsRune(source, candidate) || candidate == ' ' && best != 0 {
			continue
		}
		rows, _ := parse(source, candidate, true, sampleRows) // With lazy quotes, any text can be read.
		counts, count := map[int]int{}, 0
		for _, r := range rows {
			if r.fields > 1 {
				counts[r.fields]++
				count = max(count, counts[r.fields])
			}
		}
		if count > bestCount && (2*count > len(rows) || rows[len(rows)-1].fields > 1) {
			best, bestCount = candidate, count
		}
	}
	return best
}

// parse reads up to most rows, or all if most is negative. On error the last row is as much as could be read of it.
func parse(source string, separator rune, lazyQuotes bool, most int) (rows []row, err error) {
	reader := csv.NewReader(strings.NewReader(source))
	reader.Comma, reader.TrimLeadingSpace = separator, separator != '\t'
	reader.FieldsPerRecord = -1
	reader.LazyQuotes = lazyQuotes
	line, rest := 1, source
	isQuoted := func(field int) bool {
		at, column := reader.FieldPos(field)
		for ; line < at; line++ {
			_, rest, _ = strings.Cut(rest, "\n")
		}
		return column <= len(rest) && rest[column-1] == '"'
	}
	for len(rows) != most {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return append(rows, row{cells: cells}), err
		}
		r := row{fields: len(cells)}
		for i, cell := range cells {
			if !isQuoted(i) {
				cells[i] = strings.TrimSpace(cell)
			}
		}
		// A lone "" is a missing value in a table of one column, which must not shift the rows below it.
		for lone := len(cells) == 1 && isQuoted(0); !lone && len(cells) > 0 && cells[len(cells)-1] == ""; {
			cells = cells[:len(cells)-1]
		}
		if len(cells) > 0 {
			r.cells = slices.Clip(cells)
			r.line, _ = reader.FieldPos(0)
			rows = append(rows, r)
		}
	}
	return rows, nil
}
