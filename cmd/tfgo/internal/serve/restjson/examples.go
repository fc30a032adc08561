package restjson

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"libtfgo/cmd/tfgo/internal/jsonarray"
	"libtfgo/internal/text"
	"libtfgo/proto/servingpb"
	"libtfgo/runtime/base/status"
)

// A feature has no dtype to tell a bare NaN from the string "NaN". So it is parsed as an object with this one key.
const nonFiniteKey = "float"

// ReadExamples returns the signature's name and the examples in a body for :classify or :regress.
func ReadExamples(body string) (signature string, _ *servingpb.Input, err error) {
	defer status.Catch(&err)
	request := parse(body, `{"`+nonFiniteKey+`":"`, `"}`)
	list := &servingpb.ExampleListWithContext{}
	if shared := request.members["context"]; shared != nil {
		list.Context, err = readExample(shared)
		if err != nil {
			return "", nil, status.Invalidf("context: %v", err)
		}
	}
	for i, item := range request.list("examples") {
		example, err := readExample(item)
		if err != nil {
			return "", nil, status.Invalidf("examples[%d]: %v", i, err)
		}
		list.Examples = append(list.Examples, example)
	}
	kind := &servingpb.Input_ExampleListWithContext{ExampleListWithContext: list}
	return request.signature, &servingpb.Input{Kind: kind}, nil
}

func readExample(value any) (*servingpb.Example, error) {
	members, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New("it must be an object of features by name")
	}
	features := map[string]*servingpb.Feature{}
	for name, member := range members {
		items, isList := member.([]any)
		if !isList {
			items = []any{member}
		}
		feature, err := readFeature(items)
		if err != nil {
			return nil, fmt.Errorf("the feature %s: %w", text.Quote(name), err)
		}
		features[name] = feature
	}
	return &servingpb.Example{Features: &servingpb.Features{Feature: features}}, nil
}

// readFeature makes integers of numbers that are all written as such, floats of other numbers, and bytes of the rest.
func readFeature(items []any) (*servingpb.Feature, error) {
	switch {
	case len(items) == 0:
		return &servingpb.Feature{}, nil
	case !slices.ContainsFunc(items, func(item any) bool { return !isInteger(item) }):
		values, err := readAll(items, readInteger)
		return &servingpb.Feature{Kind: &servingpb.Feature_Int64List{Int64List: &servingpb.Int64List{Value: values}}}, err
	case numberText(items[0]) != "":
		values, err := readAll(items, readFloat)
		return &servingpb.Feature{Kind: &servingpb.Feature_FloatList{FloatList: &servingpb.FloatList{Value: values}}}, err
	}
	values, err := readAll(items, readBytes)
	return &servingpb.Feature{Kind: &servingpb.Feature_BytesList{BytesList: &servingpb.BytesList{Value: values}}}, err
}

func readAll[T any](items []any, read func(any) (T, error)) (values []T, err error) {
	values = make([]T, len(items))
	for i, item := range items {
		values[i], err = read(item)
		if err != nil {
			return nil, fmt.Errorf("value %d: %w", i, err)
		}
	}
	return values, nil
}

// numberText returns the text of a number, and "" for anything else.
func numberText(item any) string {
	if number, ok := item.(json.Number); ok {
		return number.String()
	}
	object, _ := item.(map[string]any)
	word, _ := object[nonFiniteKey].(string)
	return word
}

func isInteger(item any) bool {
	number, ok := item.(json.Number)
	return ok && !strings.ContainsAny(number.String(), ".eE")
}

func readInteger(item any) (int64, error) {
	value, err := strconv.ParseInt(numberText(item), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("an int64 cannot hold %.40s", numberText(item))
	}
	return value, nil
}

func readFloat(item any) (float32, error) {
	if numberText(item) == "" {
		return 0, errors.New("it is no number, and the first value is one")
	}
	value, err := strconv.ParseFloat(numberText(item), 32)
	if err != nil {
		return 0, fmt.Errorf("a float32 cannot hold %.40s", numberText(item))
	}
	return float32(value), nil
}

func readBytes(item any) ([]byte, error) {
	if plain, ok := item.(string); ok {
		return []byte(plain), nil
	}
	object, _ := item.(map[string]any)
	if encoded, ok := object["b64"].(string); ok && len(object) == 1 {
		return base64.StdEncoding.DecodeString(encoded)
	}
	return nil, errors.New(`a feature holds only numbers, or only strings and {"b64": "BASE64"}, in a flat list`)
}

// Classes returns the body of a reply to :classify.
func Classes(result *servingpb.ClassificationResult) (_ []byte, err error) {
	defer status.Catch(&err)
	rows := result.GetClassifications()
	return results(len(rows), func(out []byte, row int) []byte {
		classes := rows[row].GetClasses()
		return appendList(out, len(classes), func(out []byte, i int) []byte {
			out = jsonarray.AppendString(append(out, '['), classes[i].Label)
			return append(jsonarray.AppendFloat32(append(out, ", "...), classes[i].Score), ']')
		})
	}), nil
}

// Regressions returns the body of a reply to :regress.
func Regressions(result *servingpb.RegressionResult) []byte {
	rows := result.GetRegressions()
	return results(len(rows), func(out []byte, row int) []byte { return jsonarray.AppendFloat32(out, rows[row].Value) })
}

func results(count int, item func(out []byte, row int) []byte) []byte {
	return append(appendList([]byte(`{"results": `), count, item), "}\n"...)
}
