package table

import (
	"fmt"
	"strings"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

// What key_index and value_index may name besides a column.
const (
	wholeLine  = -2
	lineNumber = -1
)

const allLines = -1

// vocabulary says how to read a table from a text file.
type vocabulary struct {
	keyIndex, valueIndex int
	size, firstNumber    int
	delimiter            string
}

func newVocabulary(a *op.Attrs) op.Kernel {
	v := vocabulary{a.Int("key_index"), a.Int("value_index"), a.Int("vocab_size"), a.Int("offset"), a.String("delimiter")}
	if len(v.delimiter) != 1 {
		status.Refusef("delimiter must be one byte, got %q", v.delimiter)
	}
	return op.Kernel{Shape: func(s *op.Shapes) { s.Ranked(1, 0) }, Run: locked(true, v.load)}
}

func (v vocabulary) load(c *op.Call, t *table) {
	t.checkInitializable(c)
	checkField("key_index", v.keyIndex, t.keyType)
	checkField("value_index", v.valueIndex, t.valueType)
	name := op.In[string](c, 1)[0]
	if name == "" {
		status.Refusef("filename must not be empty")
	}
	if !t.uninitialized() {
		return
	}
	contents := status.Must(c.Env.Files.Read(name))
	err := status.Try(func() {
		keys, values := v.parse(c, &t.schema, textual.Of(contents))
		status.Check(keys.DetachStrings())
		status.Check(values.DetachStrings())
		t.initialize(c, keys, values)
	})
	if err != nil {
		status.Throw(fmt.Errorf("the vocabulary %s: %w", name, err))
	}
}

func checkField(attr string, index int, dtype tensor.DType) {
	switch {
	case index == lineNumber && dtype != tensor.Int64:
		status.Refusef("%s names the line number, which is int64, and the table holds %v", attr, dtype)
	case index == wholeLine && dtype != tensor.String && !dtype.Is(tensor.Integers):
		status.Refusef("%s names the whole line, which is a string or an integer, and the table holds %v", attr, dtype)
	case dtype != tensor.String && textual.Parsers[dtype] == nil:
		status.Refusef("%v cannot be read from a text file", dtype)
	}
}

// parse returns a key and a value for each line. As in TensorFlow, a line may end with CRLF or with the file, a blank
// line is an error, and a byte order mark is part of the first line. Strings share the memory of text.
func (v vocabulary) parse(c *op.Call, s *schema, text string) (keys, values *tensor.Tensor) {
	text = strings.TrimSuffix(text, "\r")
	count := strings.Count(text, "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		count++
	}
	switch {
	case count < v.size:
		status.Refusef("vocab_size is %d, and the file has only %d lines", v.size, count)
	case count == 0 || v.size == 0:
		status.Throw(status.Errorf(status.OutOfRange, "there are no lines to read"))
	case v.size != allLines:
		count = v.size
	}
	keys, values = c.Temp(s.keyType, count), c.Temp(s.valueType, count)
	for i := range count {
		status.Check(c.Team().Cancel.Err())
		var line string
		line, text, _ = strings.Cut(text, "\n")
		if line = strings.TrimSuffix(line, "\r"); line == "" {
			status.Refusef("line %d is empty", i+1)
		}
		v.store(keys, i, line, v.keyIndex)
		v.store(values, i, line, v.valueIndex)
	}
	return keys, values
}

// store sets element i of dst to one field of a line.
func (v vocabulary) store(dst *tensor.Tensor, i int, line string, index int) {
	if index == lineNumber {
		tensor.Data[int64](dst)[i] = int64(v.firstNumber + i)
		return
	}
	field := line
	for column, rest, more := 0, line, true; column <= index; column++ {
		if !more {
			status.Refusef("line %d has %d columns, and column %d is needed: %.80q", i+1, column, index, line)
		}
		field, rest, more = strings.Cut(rest, v.delimiter)
	}
	if dst.DType() == tensor.String {
		tensor.Data[string](dst)[i] = field
	} else if !textual.Parsers[dst.DType()](dst, i, field) {
		status.Refusef("%.80q in line %d is not a valid %v", field, i+1, dst.DType())
	}
}
