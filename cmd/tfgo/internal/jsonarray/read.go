// Package jsonarray reads and writes tensors as nested JSON lists.
//
// JSON has no NaN, bytes or complex numbers. They are "NaN", "Infinity" and "-Infinity" in quotes, {"b64": BASE64}
// and {"re": X, "im": Y}.
package jsonarray

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"libtfgo/cmd/tfgo/internal/array"
	"libtfgo/internal/text"
	"libtfgo/runtime/run/model"
)

// Read returns the item in a JSON text, or one for each line of JSON Lines.
func Read(source string, specs []model.Spec, note text.Notes) []array.Item {
	lines := strings.Split(quoteNonFinite(source), "\n")
	filled := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return strings.TrimSpace(line) == "" })
	whole := strings.Join(lines, "\n")
	if len(filled) < 2 || json.Valid([]byte(whole)) || !areRecords(filled) {
		values, err := readDocument(whole, 1, specs, note)
		return []array.Item{{Values: values, Err: err}}
	}
	var items []array.Item
	for i, line := range lines {
		if strings.TrimSpace(line) != "" {
			values, err := readDocument(line, i+1, specs, note)
			items = append(items, array.Item{Line: i + 1, Values: values, Err: err})
		}
	}
	return items
}

// areRecords tells JSON Lines, some of which may be damaged, from one damaged value that is spread over lines.
func areRecords(lines []string) bool {
	whole := func(i int) bool { return json.Valid([]byte(lines[i])) }
	return whole(0) || len(lines) > 2 && whole(1) && whole(len(lines)-1)
}

var stringOrNonFinite = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|-?\bInfinity\b|\bNaN\b`)

// quoteNonFinite puts in quotes the bare NaN and Infinity that Python writes.
func quoteNonFinite(source string) string {
	if !strings.Contains(source, "NaN") && !strings.Contains(source, "Infinity") {
		return source
	}
	return stringOrNonFinite.ReplaceAllStringFunc(source, func(s string) string {
		if s[0] == '"' {
			return s
		}
		return `"` + s + `"`
	})
}

func readDocument(source string, firstLine int, specs []model.Spec, note text.Notes) (model.Values, error) {
	document, err := parse(source, firstLine)
	if err != nil {
		return nil, err
	}
	object, err := byName(unwrap(document, specs), specs)
	if err != nil {
		return nil, err
	}
	chosen, err := array.Match(slices.Sorted(maps.Keys(object)), specs, note)
	if err != nil {
		return nil, err
	}
	values := model.Values{}
	for name, spec := range chosen {
		values[spec.Name], err = toTensor(object[name], spec)
		if err != nil {
			values.Release()
			return nil, err
		}
	}
	return values, nil
}

func parse(source string, firstLine int) (document any, err error) {
	at := func(offset int64, cause string) error {
		before := source[:max(offset, 0)]
		line := before[strings.LastIndex(before, "\n")+1:]
		return fmt.Errorf("line %d, column %d: %s",
			firstLine+strings.Count(before, "\n"), utf8.RuneCountInString(line)+1, cause)
	}
	decoder := json.NewDecoder(strings.NewReader(source))
	decoder.UseNumber()
	var syntax *json.SyntaxError
	switch err := decoder.Decode(&document); {
	case errors.As(err, &syntax):
		return nil, at(syntax.Offset-1, syntax.Error()+adviceAt(source, int(syntax.Offset-1)))
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		return nil, at(int64(len(strings.TrimRight(source, "\n"))), "the JSON ends too early")
	case err != nil:
		return nil, err
	}
	if rest := strings.TrimLeft(source[decoder.InputOffset():], " \t\n"); rest != "" {
		return nil, at(int64(len(source)-len(rest)),
			"more follows the JSON value; a list needs [ and ], and several values need a line each")
	}
	return document, nil
}

// adviceAt names the common slips that make text look like JSON.
func adviceAt(source string, offset int) string {
	switch c := source[max(offset, 0)]; {
	case c == '/' || c == '#':
		return "; JSON has no comments"
	case c == '\'':
		return "; JSON needs double quotes"
	case (c == ']' || c == '}') && strings.HasSuffix(strings.TrimSpace(source[:offset]), ","):
		return "; JSON allows no comma after the last item"
	}
	return ""
}

// unwrap returns the inputs in a request to TensorFlow Serving, and any other document as it is.
func unwrap(document any, specs []model.Spec) any {
	object, _ := document.(map[string]any)
	for _, key := range []string{"instances", "inputs"} {
		_, isInput := model.Find(specs, key)
		if inner := object[key]; inner != nil && len(object) == 1 && (!isInput || isNamed(inner)) {
			return inner
		}
	}
	return document
}

// isNamed reports whether a value is an object that does not stand for one element.
func isNamed(value any) bool {
	object, ok := value.(map[string]any)
	return ok && !isBytes(object) && !isComplex(object)
}

// byName returns the values of an object, the columns of a list of objects, or anything else as the only input.
func byName(document any, specs []model.Spec) (map[string]any, error) {
	if isNamed(document) {
		return document.(map[string]any), nil
	}
	rows, _ := document.([]any)
	if len(rows) == 0 || !isNamed(rows[0]) {
		only, err := array.Only(specs)
		return map[string]any{only.Name: document}, err
	}
	columns := map[string]any{}
	for name := range rows[0].(map[string]any) {
		column := make([]any, len(rows))
		for i, row := range rows {
			object, _ := row.(map[string]any)
			column[i] = object[name]
		}
		columns[name] = column
	}
	return columns, nil
}
