// Package textual turns numbers and tensors into text and back, as TensorFlow spells them.
package textual

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"strings"

	"libtfgo/runtime/base/tensor"
)

// Spaces are the bytes that C's isspace accepts.
const Spaces = " \t\n\v\f\r"

// AppendFloat appends x as C's printf does for the verb 'e', 'f' or 'g'. Alternate is the flag '#'.
func AppendFloat(dst []byte, x float64, verb byte, precision int, alternate bool) []byte {
	if math.Signbit(x) {
		dst, x = append(dst, '-'), -x
	}
	switch {
	case math.IsNaN(x):
		return append(dst, "nan"...)
	case math.IsInf(x, 0):
		return append(dst, "inf"...)
	}
	start, trim := len(dst), verb == 'g' && !alternate
	if verb == 'g' {
		verb, precision = generalForm(x, max(precision, 1))
	}
	dst = strconv.AppendFloat(dst, x, verb, precision, 64)
	end := len(dst)
	if verb == 'e' {
		end = bytes.LastIndexByte(dst, 'e')
	}
	switch {
	case trim && precision > 0:
		digits := bytes.TrimSuffix(bytes.TrimRight(dst[start:end], "0"), []byte("."))
		return append(dst[:start+len(digits)], dst[end:]...)
	case alternate && precision == 0:
		return append(dst[:end], "."+string(dst[end:])...)
	}
	return dst
}

// generalForm picks the verb and precision that %g stands for, by the exponent that x has once it is rounded.
func generalForm(x float64, digits int) (verb byte, precision int) {
	var room [32]byte
	scientific := strconv.AppendFloat(room[:0], x, 'e', digits-1, 64)
	exponent, _ := strconv.Atoi(string(scientific[bytes.LastIndexByte(scientific, 'e')+1:]))
	if exponent < -4 || exponent >= digits {
		return 'e', digits - 1
	}
	return 'f', digits - 1 - exponent
}

// A Parser stores the number that text spells as element i of dst, and reports whether there was one. Spaces may
// surround it.
type Parser func(dst *tensor.Tensor, i int, text string) bool

// Parsers has a Parser for floats and integers of 32 and 64 bits.
var Parsers = tensor.Table[Parser]{
	tensor.Float32: parseFloat[float32], tensor.Float64: parseFloat[float64],
	tensor.Int32: parseSigned[int32], tensor.Int64: parseSigned[int64],
	tensor.Uint32: parseUnsigned[uint32], tensor.Uint64: parseUnsigned[uint64],
}

func parseSigned[T int32 | int64](dst *tensor.Tensor, i int, text string) bool {
	value, err := strconv.ParseInt(strings.Trim(text, Spaces), 10, 8*dst.DType().Size())
	tensor.Data[T](dst)[i] = T(value)
	return err == nil
}

func parseUnsigned[T uint32 | uint64](dst *tensor.Tensor, i int, text string) bool {
	value, err := strconv.ParseUint(strings.TrimPrefix(strings.Trim(text, Spaces), "+"), 10, 8*dst.DType().Size())
	tensor.Data[T](dst)[i] = T(value)
	return err == nil
}

func parseFloat[T tensor.Float](dst *tensor.Tensor, i int, text string) bool {
	text, bits := strings.Trim(text, Spaces), 8*dst.DType().Size()
	value, err := strconv.ParseFloat(text, bits)
	if errors.Is(err, strconv.ErrSyntax) {
		value, err = strconv.ParseFloat(respell(text), bits)
	}
	tensor.Data[T](dst)[i] = T(value)
	return (err == nil || errors.Is(err, strconv.ErrRange)) && !strings.Contains(text, "_")
}

// respell rewrites what C reads and Go does not: NaN with a sign or a payload, and hexadecimal without an exponent.
func respell(text string) string {
	body := strings.ToLower(text)
	if strings.HasPrefix(body, "+") || strings.HasPrefix(body, "-") {
		body = body[1:]
	}
	switch {
	case body == "nan", strings.HasPrefix(body, "nan(") && strings.HasSuffix(body, ")"):
		return "nan"
	case strings.HasPrefix(body, "0x"):
		return text + "p0"
	}
	return text
}
