package parse

import (
	"errors"
	"fmt"
	"strings"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

func init() { op.Register(op.Def{Name: "DecodeCSV", Traits: op.CutsStrings, New: newDecodeCSV}) }

// CSV is a dialect of CSV, and the columns that are wanted.
type CSV struct {
	Delimiter byte
	Quoting   bool
	missing   string
	// selected lists the columns to read, rising. If it is empty, all are read.
	selected []int
}

// NewCSV returns the format for records that give a number of outputs, or throws. Missing spells a missing field.
func NewCSV(delimiter string, quoting bool, missing string, selected []int, outputs int) *CSV {
	if len(delimiter) != 1 {
		status.Refusef("field_delim must be one byte, got %q", delimiter)
	}
	if len(selected) > 0 && len(selected) != outputs {
		status.Refusef("select_cols has %d columns for %d outputs", len(selected), outputs)
	}
	CheckColumns("select_cols", selected)
	return &CSV{delimiter[0], quoting, missing, selected}
}

// CheckColumns throws unless a list of columns is in order.
func CheckColumns(name string, columns []int) {
	for i, column := range columns {
		if column < 0 || i > 0 && column <= columns[i-1] {
			status.Refusef("%s must rise strictly and not be negative, got %v", name, columns)
		}
	}
}

func newDecodeCSV(a *op.Attrs) op.Kernel {
	f := NewCSV(a.String("field_delim"), a.Bool("use_quote_delim"), a.String("na_value"), a.Ints("select_cols"),
		len(a.Types("OUT_TYPE")))
	return op.Kernel{Shape: shapeOfCSV, Run: f.run}
}

func shapeOfCSV(s *op.Shapes) {
	for o := range s.NumOutputs() {
		s.Same(o, 0)
		if given := s.Partial(1 + o); len(given.Dims) > 1 || given.Dims.Count() > 1 {
			status.Refusef("%s must be a scalar or a vector of at most one element, got shape %v", s.Name(1+o), given)
		}
	}
}

func (f *CSV) run(c *op.Call) {
	records, defaults, outputs := op.In[string](c, 0), c.Inputs()[1:], make([]*tensor.Tensor, c.NumOutputs())
	for o := range outputs {
		outputs[o] = c.Out(o)
	}
	c.Team().For(len(records), parallel.Grain(128*len(outputs)), func(start, end int) {
		var fields []string
		for r := start; r < end; r++ {
			var err error
			if fields, err = f.Split(fields[:0], records[r]); err != nil {
				status.Refusef("record %d, %.100q: %v", r, records[r], err)
			}
			if len(fields) != len(outputs) {
				status.Refusef("record %d, %.100q, has %d fields between %q, and %d are expected",
					r, records[r], len(fields), f.Delimiter, len(outputs))
			}
			for o, text := range fields {
				if err := f.Store(outputs[o], r, text, defaults[o]); err != nil {
					status.Refusef("field %d of record %d: %v", o, r, err)
				}
			}
		}
	})
}

var errRequired = errors.New("it is required, and is missing")

// Store makes element i of out the value of a field or, if that is missing, the fallback.
func (f *CSV) Store(out *tensor.Tensor, i int, text string, fallback *tensor.Tensor) error {
	switch {
	case text == "" || text == f.missing:
		if fallback.Count() == 0 {
			return errRequired
		}
		tensor.Copy(out, i, fallback, 0, 1)
	case out.DType() == tensor.String:
		tensor.Data[string](out)[i] = text
	case !textual.Parsers[out.DType()](out, i, text):
		return fmt.Errorf("%.100q is not a valid %v", text, out.DType())
	}
	return nil
}

// Split appends the selected fields of a record. What follows the last of them is not looked at.
func (f *CSV) Split(fields []string, record string) (_ []string, err error) {
	for column, more := 0, record != ""; more; column++ {
		var text string
		if f.Quoting && strings.HasPrefix(record, `"`) {
			text, record, err = f.cutQuoted(record[1:])
		} else {
			text, record, err = f.cutPlain(record)
		}
		if err != nil {
			return nil, err
		}
		if more = record != ""; more {
			record = record[1:]
		}
		if len(f.selected) == 0 || f.selected[len(fields)] == column {
			if fields = append(fields, text); len(fields) == len(f.selected) {
				break
			}
		}
	}
	return fields, nil
}

var (
	errLineEnd    = errors.New("a field without quotes cannot hold a CR or LF: strip the line's end")
	errBareQuote  = errors.New("a field without quotes cannot hold a quote")
	errLoneQuote  = errors.New("a quote inside a quoted field must be doubled")
	errOpenQuotes = errors.New("a quoted field is not closed")
)

// cutPlain returns a field, and the rest of the record from its delimiter on.
func (f *CSV) cutPlain(record string) (text, rest string, err error) {
	for i := range len(record) {
		switch b := record[i]; {
		case b == f.Delimiter:
			return record[:i], record[i:], nil
		case b == '\r' || b == '\n':
			return "", "", errLineEnd
		case b == '"' && f.Quoting:
			return "", "", errBareQuote
		}
	}
	return record, "", nil
}

// cutQuoted is cutPlain for what follows an opening quote.
func (f *CSV) cutQuoted(record string) (text, rest string, err error) {
	for end := 0; ; end += 2 {
		next := strings.IndexByte(record[end:], '"')
		if next < 0 {
			return "", "", errOpenQuotes
		}
		end += next
		if rest = record[end+1:]; rest == "" || rest[0] == f.Delimiter {
			return strings.ReplaceAll(record[:end], `""`, `"`), rest, nil
		}
		if rest[0] != '"' {
			return "", "", errLoneQuote
		}
	}
}
