package text

import (
	"unicode"
	"unicode/utf8"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/kernels/internal/rows"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "UnicodeDecode", New: newUnicodeDecode},
		op.Def{Name: "UnicodeDecodeWithOffsets", New: newUnicodeDecode},
		op.Def{Name: "UnicodeEncode", New: newUnicodeEncode},
		op.Def{Name: "UnicodeTranscode", New: newUnicodeTranscode},
	)
}

// errorPolicy says what becomes of malformed characters.
type errorPolicy struct {
	strict, ignore, controlsToo bool
	replacement                 rune
}

func readErrorPolicy(a *op.Attrs) errorPolicy {
	mode, replacement := a.String("errors"), a.Int("replacement_char")
	if replacement < 0 || replacement > unicode.MaxRune {
		status.Refusef("replacement_char must be from 0 to %d, got %d", unicode.MaxRune, replacement)
	}
	const controls = "replace_control_characters"
	return errorPolicy{mode == "strict", mode == "ignore", a.Has(controls) && a.Bool(controls), rune(replacement)}
}

// guard returns a decoder that applies the policy, and throws if that is strict.
func (p errorPolicy) guard(decode decoder) decoder {
	return func(text string, yield func(rune, int)) {
		decode(text, func(r rune, offset int) {
			switch {
			case r == malformed && p.strict:
				status.Refusef("%.100q has a malformed character at byte %d", text, offset)
			case r != malformed && (r >= ' ' || !p.controlsToo):
				yield(r, offset)
			case !p.ignore:
				yield(p.replacement, offset)
			}
		})
	}
}

func readDecoder(a *op.Attrs) decoder {
	return readErrorPolicy(a).guard(newDecoder(a.String("input_encoding")))
}

func shapeOfUnicodeDecode(s *op.Shapes) {
	for o := range s.NumOutputs() {
		s.Set(o, tensor.Unknown)
	}
	if count := s.Shape(0).Count(); count != tensor.Unknown {
		s.Set(0, count+1)
	}
}

func newUnicodeDecode(a *op.Attrs) op.Kernel {
	decode := readDecoder(a)
	return op.Kernel{Shape: shapeOfUnicodeDecode, Run: func(c *op.Call) {
		in := op.In[string](c, 0)
		splits := make([]int, len(in)+1)
		c.Team().For(len(in), heavyGrain, func(start, end int) {
			for row := start; row < end; row++ {
				decode(in[row], func(rune, int) { splits[row+1]++ })
			}
		})
		for row := range in {
			splits[row+1] += splits[row]
		}
		emit.Ints(c, 0, splits...)
		characters := emit.Room[rune](c, 1, splits[len(in)])
		var offsets []int
		if c.NumOutputs() > 2 {
			offsets = emit.Room[int](c, 2, len(characters))
		}
		c.Team().For(len(in), heavyGrain, func(start, end int) {
			at := splits[start]
			for _, text := range in[start:end] {
				decode(text, func(r rune, offset int) {
					characters[at] = r
					if len(offsets) > 0 {
						offsets[at] = offset
					}
					at++
				})
			}
		})
	}}
}

func newUnicodeTranscode(a *op.Attrs) op.Kernel {
	decode, encode := readDecoder(a), encoders[a.String("output_encoding")]
	return rewriting(heavyGrain, func(dst []byte, text string) []byte {
		decode(text, func(r rune, _ int) { dst = encode(dst, r) })
		return dst
	})
}

func shapeOfUnicodeEncode(s *op.Shapes) {
	s.Ranked(0, 1)
	switch splits := s.Ranked(1, 1)[0]; splits {
	case 0:
		status.Refusef("input_splits must not be empty")
	case tensor.Unknown:
		s.Set(0, tensor.Unknown)
	default:
		s.Set(0, splits-1)
	}
}

func newUnicodeEncode(a *op.Attrs) op.Kernel {
	policy, encode := readErrorPolicy(a), encoders[a.String("output_encoding")]
	return op.Kernel{Shape: shapeOfUnicodeEncode, Run: func(c *op.Call) {
		characters, splits := op.In[rune](c, 0), c.Ints(1)
		status.Check(rows.CheckSplits("input_splits", splits, len(characters)))
		buildStrings(c, lightGrain, func(dst []byte, row int) []byte {
			for _, r := range characters[splits[row]:splits[row+1]] {
				switch {
				case utf8.ValidRune(r):
					dst = encode(dst, r)
				case policy.strict:
					status.Refusef("%#x in row %d is not a Unicode character", r, row)
				case !policy.ignore:
					dst = encode(dst, policy.replacement)
				}
			}
			return dst
		})
	}}
}
