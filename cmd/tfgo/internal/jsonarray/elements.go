package jsonarray

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"libtfgo/cmd/tfgo/internal/array"
	"libtfgo/internal/limits"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

func isBytes(object map[string]any) bool { return len(object) == 1 && object["b64"] != nil }

func isComplex(object map[string]any) bool {
	return len(object) == 2 && object["re"] != nil && object["im"] != nil
}

// flattener passes the elements of nested lists to a builder.
type flattener struct {
	array.Builder
	shape tensor.Shape
	// point is the index of the value at hand.
	point []int
}

func toTensor(value any, spec model.Spec) (*tensor.Tensor, error) {
	f := flattener{Builder: array.Builder{Spec: spec}}
	for list, ok := value.([]any); ok; list, ok = list[0].([]any) {
		f.shape = append(f.shape, len(list))
		if len(list) == 0 {
			break
		}
	}
	if len(f.shape) > limits.Rank {
		return nil, fmt.Errorf("its lists are nested %d deep, and the limit is %d", len(f.shape), limits.Rank)
	}
	if err := f.walk(value); err != nil {
		place := ""
		for _, i := range f.point {
			place += fmt.Sprintf("[%d]", i)
		}
		return nil, fmt.Errorf("%s%s: %w", spec.Name, place, err)
	}
	return f.Tensor(f.shape)
}

func (f *flattener) walk(value any) error {
	list, isList := value.([]any)
	switch depth := len(f.point); {
	case depth == len(f.shape) && !isList:
		return f.element(value)
	case depth == len(f.shape):
		return errors.New("it is a list, and the first of its neighbours is not")
	case !isList:
		return errors.New("it is not a list, and the first of its neighbours is")
	case len(list) != f.shape[depth]:
		return fmt.Errorf("its length is %d, and that of the first list is %d", len(list), f.shape[depth])
	}
	for i, item := range list {
		f.point = append(f.point, i)
		if err := f.walk(item); err != nil {
			return err
		}
		f.point = f.point[:len(f.point)-1]
	}
	return nil
}

func (f *flattener) element(value any) error {
	wantsText := f.DType == tensor.String
	switch value := value.(type) {
	case nil:
		return errors.New(`it is null or missing; give a value, or "NaN" if the model expects that`)
	case string:
		return f.Add(value)
	case json.Number:
		if !wantsText {
			return f.Add(value.String())
		}
	case bool:
		if !wantsText {
			return f.Add(strconv.FormatBool(value))
		}
	case map[string]any:
		if isComplex(value) {
			return f.AddComplex(fmt.Sprint(value["re"]), fmt.Sprint(value["im"]))
		}
		encoded, ok := value["b64"].(string)
		if !ok || !wantsText {
			return fmt.Errorf("the input %v cannot hold this object", f.Spec)
		}
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			return err
		}
		return f.Add(string(decoded))
	}
	return fmt.Errorf("the input %v needs a string in quotes, not %v", f.Spec, value)
}
