package jsonarray

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"libtfgo/internal/text"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// Append adds a tensor to out as nested lists, each number with the fewest digits that give it back. If most is
// positive, "..." stands for all that follows that many elements, and the result is for people only.
func Append(out []byte, t *tensor.Tensor, most int) (_ []byte, err error) {
	defer status.Catch(&err)
	if t.DType().Is(tensor.Objects) {
		return nil, fmt.Errorf("JSON cannot hold %s", model.Describe(t))
	}
	wide := model.Cast(t, widened(t.DType()))
	defer wide.Release()
	w := writer{out: out, element: elementWriter(wide), most: most}
	if most <= 0 {
		status.Check(buffer.Check(textItems(t.Shape()), 8))
		w.most = math.MaxInt
	}
	w.list(t.Shape())
	return w.out, nil
}

// textItems counts the elements or, in an empty tensor, the empty lists that take their place.
func textItems(shape tensor.Shape) int {
	count := 1
	for _, size := range shape {
		if size == 0 {
			break
		}
		count = int(min(float64(count)*float64(size), 1<<60))
	}
	return count
}

type writer struct {
	out        []byte
	element    func(out []byte, i int) []byte
	done, most int
}

func (w *writer) list(shape tensor.Shape) {
	if len(shape) == 0 {
		w.out = w.element(w.out, w.done)
		w.done++
		return
	}
	w.out = append(w.out, '[')
	if shape[0] == 0 {
		w.done++
	}
	for i := range shape[0] {
		if i > 0 {
			w.out = append(w.out, ", "...)
		}
		if w.done >= w.most {
			w.out = append(w.out, "..."...)
			break
		}
		w.list(shape[1:])
	}
	w.out = append(w.out, ']')
}

// widened returns a dtype that elementWriter knows, and that holds every value of the given one.
func widened(dtype tensor.DType) tensor.DType {
	switch {
	case dtype.Is(tensor.Halves | tensor.Float8s):
		return tensor.Float32
	case dtype.Is(model.Inexact | tensor.SetOf(tensor.String, tensor.Bool, tensor.Uint64)):
		return dtype
	}
	return tensor.Int64
}

func elementWriter(t *tensor.Tensor) func([]byte, int) []byte {
	switch t.DType() {
	case tensor.String:
		return each(t, appendString)
	case tensor.Bool:
		return each(t, strconv.AppendBool)
	case tensor.Uint64:
		return each(t, func(out []byte, x uint64) []byte { return strconv.AppendUint(out, x, 10) })
	case tensor.Float32:
		return each(t, func(out []byte, x float32) []byte { return appendFloat(out, float64(x), 32) })
	case tensor.Float64:
		return each(t, func(out []byte, x float64) []byte { return appendFloat(out, x, 64) })
	case tensor.Complex64:
		return each(t, func(out []byte, x complex64) []byte { return appendComplex(out, complex128(x), 32) })
	case tensor.Complex128:
		return each(t, func(out []byte, x complex128) []byte { return appendComplex(out, x, 64) })
	}
	return each(t, func(out []byte, x int64) []byte { return strconv.AppendInt(out, x, 10) })
}

func each[T any](t *tensor.Tensor, write func([]byte, T) []byte) func([]byte, int) []byte {
	data := tensor.Data[T](t)
	return func(out []byte, i int) []byte { return write(out, data[i]) }
}

func appendString(out []byte, s string) []byte {
	if !utf8.ValidString(s) {
		return append(base64.StdEncoding.AppendEncode(append(out, `{"b64": "`...), []byte(s)), `"}`...)
	}
	return append(out, status.Must(text.JSON(s))...)
}

func appendFloat(out []byte, x float64, bits int) []byte {
	switch {
	case math.IsNaN(x):
		return append(out, `"NaN"`...)
	case math.IsInf(x, 1):
		return append(out, `"Infinity"`...)
	case math.IsInf(x, -1):
		return append(out, `"-Infinity"`...)
	case x == math.Trunc(x) && math.Abs(x) < 1e15: // With a point, readers keep it a float, and keep the sign of zero.
		return append(strconv.AppendFloat(out, x, 'f', -1, bits), ".0"...)
	}
	return strconv.AppendFloat(out, x, 'g', -1, bits)
}

func appendComplex(out []byte, x complex128, bits int) []byte {
	out = appendFloat(append(out, `{"re": `...), real(x), bits)
	return append(appendFloat(append(out, `, "im": `...), imag(x), bits), '}')
}
