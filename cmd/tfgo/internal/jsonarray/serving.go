package jsonarray

import (
	"math"
	"strings"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// This file has what TensorFlow Serving does otherwise: NaN and infinity have no quotes, and shapes stay as they are.

// Parse returns one JSON value, whose numbers are of the type json.Number. It reads a bare NaN or infinity as if it
// stood between before and after.
func Parse(source, before, after string) (any, error) {
	return parse(wrapNonFinite(strings.TrimRight(source, " \t\r\n"), before, after), 1)
}

// Named returns the members of a parsed object, unless that stands for one element.
func Named(value any) (members map[string]any, ok bool) {
	members, _ = value.(map[string]any)
	return members, isNamed(value)
}

// AsGiven returns a parsed value as a tensor with the dtype of the spec, and the shape of its own lists.
func AsGiven(value any, spec model.Spec) (*tensor.Tensor, error) {
	f, err := flatten(value, spec)
	if err != nil {
		return nil, err
	}
	f.Shape = tensor.Partial{}
	return f.Tensor(f.shape)
}

// AppendServed is Append with bare NaN and infinity. If binary is set, even strings that are text are in Base64.
func AppendServed(out []byte, t *tensor.Tensor, binary bool) ([]byte, error) {
	return appendLists(out, t, 0, func(wide *tensor.Tensor) func([]byte, int) []byte {
		switch dtype := wide.DType(); {
		case dtype == tensor.String && binary:
			return each(wide, appendBase64)
		case dtype == tensor.Float32:
			return each(wide, AppendFloat32)
		case dtype == tensor.Float64:
			return each(wide, func(out []byte, x float64) []byte { return appendBareFloat(out, x, 64) })
		}
		return elementWriter(wide)
	})
}

// AppendFloat32 adds one number as AppendServed does.
func AppendFloat32(out []byte, x float32) []byte { return appendBareFloat(out, float64(x), 32) }

// AppendString adds one string, in Base64 if it is not text. It may throw.
func AppendString(out []byte, s string) []byte { return appendString(out, s) }

func appendBareFloat(out []byte, x float64, bits int) []byte {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return append(out, strings.Trim(string(appendFloat(nil, x, bits)), `"`)...)
	}
	return appendFloat(out, x, bits)
}
