package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"libtfgo/cmd/tfgo/internal/array"
	"libtfgo/internal/text"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// grouped matches, for each decimal mark, a number whose thousands are set apart.
var grouped = map[rune]*regexp.Regexp{
	'.': regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(?:[,'’ \x{a0}\x{202f}]\d{3})+(?:\.\d*)?$`),
	',': regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(?:[.'’ \x{a0}\x{202f}]\d{3})+(?:,\d*)?$`),
}

// plainNumber rewrites a cell as a program would write it, if it is a number with that decimal mark, or true or false.
func plainNumber(cell string, decimal rune) (string, bool) {
	cell = strings.Replace(strings.TrimSpace(cell), "\u2212", "-", 1)
	if decimal == '.' && array.IsNumber(cell) || array.IsBool(cell) {
		return cell, true
	}
	if grouped[decimal].MatchString(cell) {
		cell = strings.Map(func(r rune) rune {
			if r == decimal || r == '-' || r >= '0' && r <= '9' {
				return r
			}
			return -1
		}, cell)
	} else if decimal == '.' || strings.Contains(cell, ".") {
		return cell, false
	}
	cell = strings.Replace(cell, ",", ".", 1)
	return cell, array.IsNumber(cell)
}

func isNumber(cell string) bool {
	if _, ok := plainNumber(cell, '.'); ok {
		return true
	}
	_, ok := plainNumber(cell, ',')
	return ok
}

// settleDecimal finds the decimal mark, if it is still open and the rows show it. The numbers that only one mark
// explains vote. If there are none, 1,234 and 1.234 could be read both ways.
func (t *table) settleDecimal(rows []row) error {
	const enoughVotes = 100
	if t.decimal != 0 {
		return nil
	}
	var doubt, doubtfulCell string
	var votes []rune
	for i := 0; i < len(rows) && len(votes) < enoughVotes; i++ {
		for column, cell := range t.markedNumbers(rows[i]) {
			_, byPoint := plainNumber(cell, '.')
			_, byComma := plainNumber(cell, ',')
			switch {
			case byPoint && !byComma:
				votes = append(votes, '.')
			case byComma && !byPoint:
				votes = append(votes, ',')
			case byPoint && (doubt == "" || strings.Contains(cell, ",") && !strings.Contains(doubtfulCell, ",")):
				doubt, doubtfulCell = t.place(rows[i], column), cell
			}
		}
	}
	switch hasComma := strings.Contains(doubtfulCell, ","); {
	case len(votes) > 0:
		t.decimal = votes[0]
		if 2*strings.Count(string(votes), string(t.decimal)) < len(votes) {
			t.decimal = votes[slices.IndexFunc(votes, func(mark rune) bool { return mark != votes[0] })]
		}
	case doubt == "":
	case hasComma || t.separator == ';':
		return fmt.Errorf(
			"%s: %s could have a decimal mark or a thousands separator; say which with --decimal point or --decimal comma",
			doubt, doubtfulCell)
	default:
		t.decimal = '.'
		if t.separator != ',' && t.separator != ' ' {
			t.note("%s: the point in %s was taken for a decimal point; if it sets thousands apart, give --decimal comma",
				doubt, doubtfulCell)
		}
	}
	return nil
}

// markedNumbers yields the column and the text of each cell that is read as a number and has a point or a comma.
func (t *table) markedNumbers(r row) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for _, b := range t.bindings {
			for _, column := range b.columns {
				if cell := r.cell(column); b.DType != tensor.String && strings.ContainsAny(cell, ".,") && !yield(column, cell) {
					return
				}
			}
		}
	}
}

var (
	oddMinus = regexp.MustCompile(`^\([\d.,]+\)$|^[\d.,]+-$`)
	hasDigit = regexp.MustCompile(`\pN`)
)

// whyNoNumber explains a cell that plainNumber refuses.
func whyNoNumber(cell string, decimal rune, dtype tensor.DType) error {
	cause := ""
	switch {
	case strings.TrimSpace(cell) == "" && dtype.Is(model.Inexact):
		return errors.New("the cell is empty; fill it in, or write NaN if the model expects that")
	case strings.TrimSpace(cell) == "":
		return fmt.Errorf("the cell is empty; fill it in, since %s has no value that means missing", model.TypeName(dtype))
	case isNumber(cell):
		cause = fmt.Sprintf(" with %q as its decimal mark, as the file's numbers have", cmp.Or(decimal, '.'))
	case oddMinus.MatchString(cell):
		cause = "; write a negative number with a minus sign before it"
	case isTotal(cell):
		cause = "; remove the row of totals"
	case hasDigit.MatchString(cell) && cell[0] != '#':
		cause = "; write it with the digits 0 to 9, and without a unit, word or symbol"
	}
	return fmt.Errorf("%s is not a number%s", text.Quote(cell), cause)
}

var total = regexp.MustCompile(`(?i)^(grand )?(totals?|sum)\b:?$`)

func isTotal(cell string) bool { return total.MatchString(cell) }
