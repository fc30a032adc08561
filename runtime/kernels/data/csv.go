package data

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/kernels/parse"
)

func init() { define(buildCSV, "CSVDataset", "CSVDatasetV2", "ExperimentalCSVDataset") }

// csvColumns says how the fields of a record become an element.
type csvColumns struct {
	*parse.CSV
	defaults element
	excluded []int
}

func buildCSV(b *builder) {
	selected, hasHeader := b.ints("select_cols"), scalar[bool](b, "header")
	format := parse.NewCSV(scalar[string](b, "field_delim"), scalar[bool](b, "use_quote_delim"),
		scalar[string](b, "na_value"), selected, len(b.types))
	columns := &csvColumns{format, b.list("record_defaults"), b.ints("exclude_cols")}
	parse.CheckColumns("exclude_cols", columns.excluded)
	if len(selected) > 0 && len(columns.excluded) > 0 {
		status.Refusef("only one of select_cols and exclude_cols may be set, got %v and %v", selected, columns.excluded)
	}
	for i, fallback := range columns.defaults {
		if fallback.Rank() > 1 || fallback.Count() > 1 {
			status.Refusef("record_defaults[%d] must be a scalar or a vector of at most one element, got %v", i, fallback)
		}
	}
	b.readFiles(func(f *openFile) producer {
		reader := &csvReader{csvColumns: columns, openFile: f}
		reader.skipByteOrderMark()
		if hasHeader && !reader.scan() {
			status.Refusef("%s is empty, and should have a header", f.name)
		}
		return reader.next
	})
}

// csvReader cuts a file into records. They end at LF, CR or CR LF, but not within quotes.
type csvReader struct {
	*csvColumns
	*openFile
	// record is the latest, and line the one on which it starts. Lines counts those that have been read.
	record      []byte
	line, lines int
	fields      []string
}

func (r *csvReader) skipByteOrderMark() {
	const mark = "\ufeff"
	switch start, _ := r.source.Peek(len(mark)); { // An error comes back at the next read.
	case string(start) == mark:
		_, _ = r.source.Discard(len(mark)) // They are in the buffer.
	case bytes.HasPrefix(start, []byte("\xff\xfe")), bytes.HasPrefix(start, []byte("\xfe\xff")):
		status.Refusef("%s is in UTF-16: save it as UTF-8", r.name)
	}
}

// buffered returns the next bytes without reading past them, or none at the end of the file.
func (r *csvReader) buffered() []byte {
	if _, err := r.source.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		status.Throw(fmt.Errorf("%s: reading line %d: %w", r.name, r.lines+1, err))
	}
	data, _ := r.source.Peek(r.source.Buffered()) // They are in the buffer.
	return data
}

// scan reads a record, and reports whether there was one.
func (r *csvReader) scan() bool {
	r.record, r.line = r.record[:0], r.lines+1
	// A quote opens a field at its start. Straight after a closing quote it is the second of a pair.
	isQuoted, mayOpen := false, true
	for data := r.buffered(); len(data) > 0; data = r.buffered() {
		for i, b := range data {
			switch {
			case b == '"' && r.Quoting && (isQuoted || mayOpen):
				isQuoted, mayOpen = !isQuoted, true
			case (b == '\n' || b == '\r') && !isQuoted:
				r.record = extended(r.record, data[:i])
				r.endLine(i, b)
				return true
			default:
				mayOpen = b == r.Delimiter
			}
		}
		r.record = extended(r.record, data)
		_, _ = r.source.Discard(len(data)) // They are in the buffer.
	}
	return len(r.record) > 0
}

// endLine reads past a line's end, which is at an index of the buffer.
func (r *csvReader) endLine(at int, end byte) {
	r.lines += 1 + bytes.Count(r.record, []byte("\n"))
	_, _ = r.source.Discard(at + 1) // They are in the buffer.
	if end == '\r' && bytes.HasPrefix(r.buffered(), []byte("\n")) {
		_, _ = r.source.Discard(1)
	}
}

func (r *csvReader) next() element {
	for r.scan() {
		// A blank line is a missing value if that could be a whole record, and otherwise no record.
		if len(r.record) > 0 || len(r.defaults) == 1 {
			r.isIntact = true
			return r.parse()
		}
	}
	return nil
}

func (r *csvReader) parse() element {
	fields, err := r.Split(r.fields[:0], textual.Of(r.record))
	if err != nil {
		status.Refusef("%s, line %d: %v", r.name, r.line, err)
	}
	if len(r.record) == 0 {
		fields = append(fields, "")
	}
	for _, column := range slices.Backward(r.excluded) {
		if column < len(fields) {
			fields = slices.Delete(fields, column, column+1)
		}
	}
	r.fields = fields
	if len(fields) != len(r.defaults) {
		status.Refusef("%s, line %d: %.100q has %d fields between %q, and %d are expected",
			r.name, r.line, r.record, len(fields), r.Delimiter, len(r.defaults))
	}
	return makeElement(len(fields), func(i int) *tensor.Tensor {
		value, text := status.Must(tensor.New(r.defaults[i].DType(), nil)), fields[i]
		if value.DType() == tensor.String {
			text = strings.Clone(text) // The memory of the record is used again.
		}
		if err := r.Store(value, 0, text, r.defaults[i]); err != nil {
			value.Release()
			status.Refusef("%s, line %d: field %d: %v", r.name, r.line, i, err)
		}
		return value
	})
}
