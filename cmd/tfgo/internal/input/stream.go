package input

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"libtfgo/cmd/tfgo/internal/sheet"
	"libtfgo/internal/text"
	"libtfgo/runtime/run/model"
)

// headBytes is how much of a stream shows its format, and maxLineBytes is its longest line.
const headBytes, maxLineBytes = 64 << 10, 64 << 20

// Table is a CSV file that is read in batches.
type Table struct {
	*sheet.Stream
	// Size is the file's length, or -1 for a pipe. Done is how much of it has been read.
	Size, Done int
	source     io.ReadCloser
}

// Read counts the bytes that pass.
func (t *Table) Read(data []byte) (int, error) {
	n, err := t.source.Read(data)
	t.Done += n
	return n, err
}

// Close closes the file.
func (t *Table) Close() error { return t.source.Close() }

// OpenTable reads the start of a CSV file, which must be closed. The errors do not name the file.
func (r *Reader) OpenTable(path string, specs []model.Spec, batch int) (_ *Table, err error) {
	t := &Table{Size: -1, source: io.NopCloser(r.Stdin)}
	if path != Stdin {
		file, err := os.Open(path)
		if err != nil {
			return nil, withoutPath(err)
		}
		t.source = file
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			t.Size = int(info.Size())
		}
	}
	buffered, note := bufio.NewReaderSize(t, headBytes), r.notesOn(path)
	err = r.checkIsTable(path, buffered, specs)
	if err == nil {
		t.Stream, err = sheet.Open(linesIn(buffered, note), specs, r.Sheet, batch, note)
	}
	if err != nil {
		_ = t.Close() // Nothing was written to it.
		return nil, withoutPath(err)
	}
	return t, nil
}

func (r *Reader) checkIsTable(path string, source *bufio.Reader, specs []model.Spec) error {
	head, err := source.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	format := r.Format
	if format == "" {
		if format, err = formatOf(path, head, specs); err != nil {
			return err
		}
	}
	switch {
	case format == NPZ:
		return errors.New("it is an Excel workbook or another archive; save the sheet as CSV")
	case format != CSV && format != Bytes:
		return fmt.Errorf("its format is %s, and only CSV is scored row by row; write the results to a .json file", format)
	}
	_, err = decodeText(head, func(string, ...any) {})
	return err
}

// linesIn is decodeText for a stream. Since it cannot look ahead, it takes each line for UTF-8 if it can.
func linesIn(source io.Reader, note text.Notes) sheet.Lines {
	scanner := bufio.NewScanner(transform.NewReader(source, unicode.BOMOverride(encoding.Nop.NewDecoder())))
	scanner.Buffer(make([]byte, headBytes), maxLineBytes)
	scanner.Split(splitLine)
	return func() (string, error) {
		if !scanner.Scan() {
			if errors.Is(scanner.Err(), bufio.ErrTooLong) {
				return "", fmt.Errorf("it is longer than %d bytes, the limit for a line", maxLineBytes)
			}
			return "", cmp.Or(withoutPath(scanner.Err()), io.EOF)
		}
		if utf8.Valid(scanner.Bytes()) {
			return scanner.Text(), nil
		}
		note(notUTF8)
		return charmap.Windows1252.NewDecoder().String(scanner.Text())
	}
}

// splitLine is bufio.ScanLines, but a lone \r ends a line too.
func splitLine(data []byte, atEnd bool) (advance int, line []byte, _ error) {
	switch at := bytes.IndexAny(data, "\r\n"); {
	case at < 0 && atEnd && len(data) > 0:
		return len(data), data, nil
	case at < 0 || at == len(data)-1 && data[at] == '\r' && !atEnd:
		return 0, nil, nil
	case bytes.HasPrefix(data[at:], []byte("\r\n")):
		return at + 2, data[:at], nil
	default:
		return at + 1, data[:at], nil
	}
}
