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

func isSpace(b byte) bool { return b == ' ' || b-'\t' <= '\r'-'\t' }

// TrimSpaces drops Spaces from both ends.
func TrimSpaces(text string) string {
	for text != "" && isSpace(text[0]) {
		text = text[1:]
	}
	for text != "" && isSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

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

// decimal is a number as most are written: perhaps a minus, and up to 15 digits, perhaps with a point among them.
type decimal struct {
	digits int64
	// places counts the digits after the point, and is -1 without a point.
	places   int
	negative bool
}

// powersOfTen are exact, as the digits of a decimal are, so their quotient is correctly rounded.
var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// readDecimal reports false for any other spelling, which package strconv reads more slowly.
func readDecimal(text string) (d decimal, ok bool) {
	text, d.negative = strings.CutPrefix(text, "-")
	d.places = -1
	for i := range len(text) {
		switch digit := text[i] - '0'; {
		case digit <= 9:
			d.digits = 10*d.digits + int64(digit)
		case text[i] == '.' && d.places < 0:
			d.places = len(text) - 1 - i
		default:
			return d, false
		}
	}
	return d, text != "" && text != "." && len(text) < len(powersOfTen)
}

func parseSigned[T int32 | int64](dst *tensor.Tensor, i int, text string) bool {
	if d, ok := readDecimal(text); ok && d.places < 0 && int64(T(d.digits)) == d.digits {
		if d.negative {
			d.digits = -d.digits
		}
		tensor.Data[T](dst)[i] = T(d.digits)
		return true
	}
	value, err := strconv.ParseInt(TrimSpaces(text), 10, 8*dst.DType().Size())
	tensor.Data[T](dst)[i] = T(value)
	return err == nil
}

func parseUnsigned[T uint32 | uint64](dst *tensor.Tensor, i int, text string) bool {
	value, err := strconv.ParseUint(strings.TrimPrefix(TrimSpaces(text), "+"), 10, 8*dst.DType().Size())
	tensor.Data[T](dst)[i] = T(value)
	return err == nil
}

func parseFloat[T tensor.Float](dst *tensor.Tensor, i int, text string) bool {
	if d, ok := readDecimal(text); ok {
		// A float64 that lies halfway between two of float32 may have been rounded there, and must not be rounded again.
		const dropped, halfway = 1<<29 - 1, 1 << 28
		if pattern := math.Float64bits(float64(d.digits) / powersOfTen[max(d.places, 0)]); pattern&dropped != halfway {
			if d.negative {
				pattern |= 1 << 63
			}
			tensor.Data[T](dst)[i] = T(math.Float64frombits(pattern))
			return true
		}
	}
	text, bits := TrimSpaces(text), 8*dst.DType().Size()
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
