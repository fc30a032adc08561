package sheet

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

// Lines gives the next line of a text without its end, and at last io.EOF.
type Lines func() (string, error)

func linesOf(source string) Lines {
	return func() (line string, err error) {
		if source == "" {
			return "", io.EOF
		}
		line, source, _ = strings.Cut(source, "\n")
		return line, nil
	}
}

// row is a record that is not empty, without its empty cells at the end.
type row struct {
	line  int
	cells []string
	// fields counts the cells as they were written.
	fields int
	// emptyAbove counts the empty rows right above it.
	emptyAbove int
	// err is set if the row cannot be used. Its cells are then those that could be read.
	err error
}

// cell returns "" beyond the end of the row.
func (r row) cell(column int) string {
	if column < len(r.cells) {
		return r.cells[column]
	}
	return ""
}

func (r row) cellsAt(columns []int) []string {
	cells := make([]string, len(columns))
	for i, column := range columns {
		cells[i] = r.cell(column)
	}
	return cells
}

// splitter cuts lines into rows. Unlike encoding/csv, it goes on at the next line after a quote that is never closed,
// and it trims only the cells that have no quotes.
type splitter struct {
	read      Lines
	separator rune
	// maxCellBytes is how far the end of a cell in quotes is looked for.
	maxCellBytes int
	// line is the number of the last line that was taken, and putBack holds those that follow it, last first.
	line    int
	putBack []string
	// rereadUntil is the last line that has been put back after a bad quote. None is put back twice, so time stays linear.
	rereadUntil int
	// err is what has ended the lines.
	err error
}

func (s *splitter) takeLine() (line string, found bool) {
	if last := len(s.putBack) - 1; last >= 0 {
		line, s.putBack = s.putBack[last], s.putBack[:last]
	} else {
		if s.err == nil {
			line, s.err = s.read()
		}
		if s.err != nil {
			return "", false
		}
	}
	s.line++
	return line, true
}

func (s *splitter) untake(lines []string) {
	for _, line := range slices.Backward(lines) {
		s.putBack = append(s.putBack, line)
	}
	s.line -= len(lines)
}

// failure returns what has kept the lines from being read to their end.
func (s *splitter) failure() error {
	if s.err == nil || s.err == io.EOF { //nolint:errorlint // Lines gives it as it is.
		return nil
	}
	return fmt.Errorf("line %d: %w", s.line+1, s.err)
}

// take returns up to most rows. It stops early once they have mostBytes.
func (s *splitter) take(most, mostBytes int) (rows []row) {
	const bytesPerCell = 16
	for empty := 0; len(rows) < most && (mostBytes > 0 || len(rows) < 2); {
		line, found := s.takeLine()
		if !found {
			break
		}
		r := s.split(line)
		if len(r.cells) == 0 {
			empty++
			continue
		}
		r.emptyAbove, empty = empty, 0
		rows = append(rows, r)
		mostBytes -= len(line) + bytesPerCell*r.fields
	}
	return rows
}

// split returns the row that starts with the line that was just taken.
func (s *splitter) split(rest string) row {
	r, separator := row{line: s.line}, string(s.separator)
	isPadding := func(c rune) bool { return unicode.IsSpace(c) && (c != s.separator || c == ' ') }
	var further []string
	var cell string
	inQuotes := false
	for more := true; more; {
		rest, inQuotes = strings.CutPrefix(strings.TrimLeftFunc(rest, isPadding), `"`)
		if !inQuotes {
			cell, rest, more = strings.Cut(rest, separator)
			r.cells = append(r.cells, strings.TrimSpace(cell))
			continue
		}
		var closed bool
		var after string
		cell, rest, closed = s.unquote(rest, &further)
		after, rest, more = strings.Cut(rest, separator)
		if !closed || strings.TrimSpace(after) != "" {
			return s.giveUp(r, further)
		}
		r.cells = append(r.cells, cell)
	}
	r.fields = len(r.cells)
	// A lone "" is a missing value in a table of one column, which must not shift the rows below it.
	for lone := r.fields == 1 && inQuotes; !lone && len(r.cells) > 0 && r.cells[len(r.cells)-1] == ""; {
		r.cells = r.cells[:len(r.cells)-1]
	}
	return r
}

// unquote returns a cell from after its opening quote, and what follows its closing one. It adds the lines that it
// takes to further.
func (s *splitter) unquote(text string, further *[]string) (cell, rest string, closed bool) {
	const bytesPerLine = 32
	var joined strings.Builder
	for {
		part, after, hasQuote := strings.Cut(text, `"`)
		joined.WriteString(part)
		switch {
		case hasQuote && !strings.HasPrefix(after, `"`):
			return joined.String(), after, true
		case hasQuote:
			joined.WriteByte('"')
			text = after[1:]
		default:
			if joined.Len()+bytesPerLine*len(*further) > s.maxCellBytes {
				return "", "", false
			}
			line, found := s.takeLine()
			if !found {
				return "", "", false
			}
			joined.WriteByte('\n')
			text, *further = line, append(*further, line)
		}
	}
}

// giveUp marks a row whose last cell has a bad quote, and puts back the further lines that it has taken.
func (s *splitter) giveUp(r row, further []string) row {
	r.cells = append(r.cells, "")
	r.err = fmt.Errorf("line %d, column %d: a cell in quotes is not closed, or has text after its closing quote",
		r.line, len(r.cells))
	if r.line >= s.rereadUntil {
		s.rereadUntil = s.line
		s.untake(further)
	} else if len(further) > 0 {
		r.err = fmt.Errorf("%w; the lines up to %d were lost with it", r.err, s.line)
	}
	return r
}
