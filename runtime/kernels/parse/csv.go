package parse

import (
	"errors"
	"strings"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

func init() { op.Register(op.Def{Name: "DecodeCSV", Traits: op.CutsStrings, New: newDecodeCSV}) }

type csvFormat struct {
	delimiter byte
	quoting   bool
	missing   string
	// selected lists the columns to read, rising. If it is empty, all are read.
	selected []int
}

func newDecodeCSV(a *op.Attrs) op.Kernel {
	delimiter, outputs := a.String("field_delim"), len(a.Types("OUT_TYPE"))
	if len(delimiter) != 1 {
		status.Refusef("field_delim must be one byte, got %q", delimiter)
	}
	f := &csvFormat{delimiter[0], a.Bool("use_quote_delim"), a.String("na_value"), a.Ints("select_cols")}
	if len(f.selected) > 0 && len(f.selected) != outputs {
		status.Refusef("select_cols has %d columns for %d outputs", len(f.selected), outputs)
	}
	for i, column := range f.selected {
		if column < 0 || i > 0 && column <= f.selected[i-1] {
			status.Refusef("select_cols must rise strictly and not be negative, got %v", f.selected)
		}
	}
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

func (f *csvFormat) run(c *op.Call) {
	records, defaults, outputs := op.In[string](c, 0), c.Inputs()[1:], make([]*tensor.Tensor, c.NumOutputs())
	for o := range outputs {
		outputs[o] = c.Out(o)
	}
	c.Team().For(len(records), parallel.Grain(128*len(outputs)), func(start, end int) {
		var fields []string
		for r := start; r < end; r++ {
			var err error
			if fields, err = f.split(fields[:0], records[r]); err != nil {
				status.Refusef("record %d, %.100q: %v", r, records[r], err)
			}
			if len(fields) != len(outputs) {
				status.Refusef("record %d, %.100q, has %d fields between %q, and %d are expected",
					r, records[r], len(fields), f.delimiter, len(outputs))
			}
			for o, text := range fields {
				switch out := outputs[o]; {
				case text == "" || text == f.missing:
					if defaults[o].Count() == 0 {
						status.Refusef("field %d is required, and is missing in record %d", o, r)
					}
					tensor.Copy(out, r, defaults[o], 0, 1)
				case out.DType() == tensor.String:
					tensor.Data[string](out)[r] = text
				case !textual.Parsers[out.DType()](out, r, text):
					status.Refusef("field %d of record %d, %.100q, is not a valid %v", o, r, text, out.DType())
				}
			}
		}
	})
}

// split appends the selected fields of a record. What follows the last of them is not looked at.
func (f *csvFormat) split(fields []string, record string) (_ []string, err error) {
	for column, more := 0, record != ""; more; column++ {
		var text string
		if f.quoting && strings.HasPrefix(record, `"`) {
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
func (f *csvFormat) cutPlain(record string) (text, rest string, err error) {
	for i := range len(record) {
		switch b := record[i]; {
		case b == f.delimiter:
			return record[:i], record[i:], nil
		case b == '\r' || b == '\n':
			return "", "", errLineEnd
		case b == '"' && f.quoting:
			return "", "", errBareQuote
		}
	}
	return record, "", nil
}

// cutQuoted is cutPlain for what follows an opening quote.
func (f *csvFormat) cutQuoted(record string) (text, rest string, err error) {
	for end := 0; ; end += 2 {
		next := strings.IndexByte(record[end:], '"')
		if next < 0 {
			return "", "", errOpenQuotes
		}
		end += next
		if rest = record[end+1:]; rest == "" || rest[0] == f.delimiter {
			return strings.ReplaceAll(record[:end], `""`, `"`), rest, nil
		}
		if rest[0] != '"' {
			return "", "", errLoneQuote
		}
	}
}
