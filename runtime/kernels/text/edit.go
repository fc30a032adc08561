package text

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "StringLength", New: newLength},
		op.Def{Name: "StringLower", New: func(a *op.Attrs) op.Kernel { return changingCase(a, 'A', cases.Lower) }},
		op.Def{Name: "StringUpper", New: func(a *op.Attrs) op.Kernel { return changingCase(a, 'a', cases.Upper) }},
		op.Def{Name: "StringStrip", Traits: op.CutsStrings, New: newStrip},
		op.Def{Name: "Substr", Traits: op.CutsStrings, New: newSubstr},
		op.Def{Name: "EncodeBase64", New: newEncodeBase64},
		op.Def{Name: "DecodeBase64", New: func(*op.Attrs) op.Kernel { return rewriting(lightGrain, appendFromBase64) }},
	)
}

func countsCharacters(a *op.Attrs) bool { return a.String("unit") == "UTF8_CHAR" }

func newLength(a *op.Attrs) op.Kernel {
	if !countsCharacters(a) {
		return mapping(lightGrain, func(text string) int32 { return int32(len(text)) })
	}
	return mapping(lightGrain, func(text string) (length int32) {
		for i := range len(text) {
			if utf8.RuneStart(text[i]) {
				length++
			}
		}
		return length
	})
}

// changingCase flips the case of the 26 ASCII letters that start at first or, for UTF-8, applies Unicode's rules.
func changingCase(a *op.Attrs, first byte, newCaser func(language.Tag, ...cases.Option) cases.Caser) op.Kernel {
	encoding := a.String("encoding")
	if encoding != "" && encoding != "utf-8" {
		status.Refusef("encoding is %q, and must be \"\" or \"utf-8\"", encoding)
	}
	return rewriting(lightGrain, func(dst []byte, text string) []byte {
		start := len(dst)
		for _, b := range textual.Bytes(text) {
			if b >= utf8.RuneSelf && encoding != "" {
				return append(dst[:start], newCaser(language.Und).String(validUTF8(text))...)
			}
			if b-first < 26 {
				b ^= 'a' - 'A'
			}
			dst = append(dst, b)
		}
		return dst
	})
}

func newStrip(*op.Attrs) op.Kernel {
	return mapping(lightGrain, func(text string) string { return strings.Trim(text, textual.Spaces) })
}

func shapeOfSubstr(s *op.Shapes) {
	positions, lengths := s.Shape(1), s.Shape(2)
	if !positions.Compatible(lengths) {
		status.Refusef("pos and len must have one shape, got %v and %v", positions, lengths)
	}
	s.Set(0, s.Broadcast(s.Shape(0), positions)...)
}

// broadcast returns input i in the shape of the first output.
func broadcast(c *op.Call, i int) *tensor.Tensor {
	in, shape := c.In(i), c.OutShape(0)
	if in.Count() == shape.Count() {
		return in
	}
	strides := in.Shape().BroadcastStrides(c.Dims(len(shape)))
	wide := c.Temp(in.DType(), shape...)
	prim.Copy(c.Team(), shape, prim.Whole(wide), prim.Strided{Tensor: in, Strides: strides})
	return wide
}

func newSubstr(a *op.Attrs) op.Kernel {
	cut := cutBytes
	if countsCharacters(a) {
		cut = cutCharacters
	}
	return op.Kernel{Shape: shapeOfSubstr, Run: func(c *op.Call) {
		out, in := op.Out[string](c, 0), tensor.Data[string](broadcast(c, 0))
		positions := tensor.Data[int](c.Converted(broadcast(c, 1), tensor.Int64))
		lengths := tensor.Data[int](c.Converted(broadcast(c, 2), tensor.Int64))
		c.Team().For(len(out), lightGrain, func(start, end int) {
			for i := start; i < end; i++ {
				var ok bool
				out[i], ok = cut(in[i], positions[i], lengths[i])
				if !ok {
					status.Refusef("pos %d is out of range for element %d, %.100q", positions[i], i, in[i])
				}
			}
		})
	}}
}

// cutBytes counts a negative position from the end, and takes all the rest for a negative length.
func cutBytes(text string, position, length int) (string, bool) {
	if position < 0 {
		position += len(text)
	}
	if position < 0 || position > len(text) {
		return "", false
	}
	if text = text[position:]; 0 <= length && length < len(text) {
		text = text[:length]
	}
	return text, true
}

// skipCharacters returns the offset after up to count characters, and how many of them were missing.
func skipCharacters(text string, count int) (offset, missing int) {
	for ; count > 0 && offset < len(text); count-- {
		for offset++; offset < len(text) && !utf8.RuneStart(text[offset]); {
			offset++
		}
	}
	return offset, count
}

func cutCharacters(text string, position, length int) (string, bool) {
	if position < 0 {
		_, spare := skipCharacters(text, len(text))
		position += len(text) - spare
	}
	start, missing := skipCharacters(text, position)
	if missing != 0 {
		return "", false
	}
	end, _ := skipCharacters(text[start:], length)
	return text[start:][:end], true
}

func newEncodeBase64(a *op.Attrs) op.Kernel {
	encoding := base64.RawURLEncoding
	if a.Bool("pad") {
		encoding = base64.URLEncoding
	}
	return rewriting(lightGrain, func(dst []byte, text string) []byte {
		return encoding.AppendEncode(dst, textual.Bytes(text))
	})
}

func appendFromBase64(dst []byte, text string) []byte {
	encoding := base64.RawURLEncoding
	if len(text)%4 == 0 {
		encoding = base64.URLEncoding
	}
	dst, err := encoding.AppendDecode(dst, textual.Bytes(text))
	if err != nil || strings.ContainsAny(text, "\r\n") { // Go's decoder would skip line ends.
		status.Refusef("%.100q is not web-safe base64, which has - and _ in place of + and /", text)
	}
	return dst
}
