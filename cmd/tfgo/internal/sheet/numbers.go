package sheet

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"libtfgo/cmd/tfgo/internal/array"
	"libtfgo/internal/text"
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

// findDecimal returns the decimal mark of the given columns. One number that only one mark explains settles it for
// all. If there is none, 1,234 and 1.234 could be read both ways.
func (t *table) findDecimal(columns []int, note text.Notes) (rune, error) {
	var doubt, doubtfulCell string
	for _, r := range t.rows {
		for _, column := range columns {
			cell := r.cell(column)
			if !strings.ContainsAny(cell, ".,") {
				continue
			}
			_, byPoint := plainNumber(cell, '.')
			_, byComma := plainNumber(cell, ',')
			switch {
			case byPoint && !byComma:
				return '.', nil
			case byComma && !byPoint:
				return ',', nil
			case byPoint && (doubt == "" || strings.Contains(cell, ",") && !strings.Contains(doubtfulCell, ",")):
				doubt, doubtfulCell = t.place(r, column), cell
			}
		}
	}
	switch hasComma := strings.Contains(doubtfulCell, ","); {
	case doubt == "" || !hasComma && (t.separator == ',' || t.separator == ' '):
	case !hasComma && t.separator != ';':
		note("%s: the point in %s was taken for a decimal point; if it sets thousands apart, give --decimal comma",
			doubt, doubtfulCell)
	default:
		return 0, fmt.Errorf(
			"%s: %s could have a decimal mark or a thousands separator; say which with --decimal point or --decimal comma",
			doubt, doubtfulCell)
	}
	return '.', nil
}

var (
	oddMinus = regexp.MustCompile(`^\([\d.,]+\)$|^[\d.,]+-$`)
	hasDigit = regexp.MustCompile(`\pN`)
)

// whyNoNumber explains a cell that plainNumber refuses.
func whyNoNumber(cell string, decimal rune) error {
	cause := ""
	switch {
	case strings.TrimSpace(cell) == "":
		return errors.New("the cell is empty; fill it in, or write NaN if the model expects that")
	case isNumber(cell):
		cause = fmt.Sprintf(" with %q as its decimal mark, as the file's numbers have", decimal)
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
