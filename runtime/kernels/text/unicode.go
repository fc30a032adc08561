package text

import (
	"unicode"
	"unicode/utf8"

	"libtfgo/runtime/base/parallel"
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

// reader decodes the input of an op.
type reader struct {
	decode decoder
	// keepsUTF8 is set if valid UTF-8 is read as it stands, which needs no call for each character.
	keepsUTF8 bool
}

func newReader(a *op.Attrs) reader {
	policy, encoding := readErrorPolicy(a), a.String("input_encoding")
	return reader{policy.guard(newDecoder(encoding)), plainName(encoding) == "utf8" && !policy.controlsToo}
}

func (d reader) isPlain(text string) bool { return d.keepsUTF8 && utf8.ValidString(text) }

func (d reader) count(text string) int {
	if d.isPlain(text) {
		return countStarts(text)
	}
	count := 0
	d.decode(text, func(rune, int) { count++ })
	return count
}

// store fills characters, and offsets unless that is empty.
func (d reader) store(characters []rune, offsets []int, text string) {
	if !d.isPlain(text) {
		at := 0
		d.decode(text, func(r rune, offset int) {
			characters[at] = r
			if len(offsets) > 0 {
				offsets[at] = offset
			}
			at++
		})
		return
	}
	at := 0
	for offset, r := range text {
		characters[at] = r
		if len(offsets) > 0 {
			offsets[at] = offset
		}
		at++
	}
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
	source := newReader(a)
	return op.Kernel{Shape: shapeOfUnicodeDecode, Run: func(c *op.Call) {
		in := op.In[string](c, 0)
		splits, grain := c.ZeroedIndexes(len(in)+1), grainFor(in, heavyByte)
		c.Team().For(len(in), grain, func(start, end int) {
			for row := start; row < end; row++ {
				splits[row+1] = source.count(in[row])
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
		c.Team().For(len(in), grain, func(start, end int) {
			for row := start; row < end; row++ {
				source.store(characters[splits[row]:], offsets[min(splits[row], len(offsets)):], in[row])
			}
		})
	}}
}

func newUnicodeTranscode(a *op.Attrs) op.Kernel {
	source, encoding := newReader(a), a.String("output_encoding")
	encode := encoders[encoding]
	return rewriting(func(dst []byte, text string) []byte {
		switch {
		case !source.isPlain(text):
			grown := dst // Only this path pays for a variable that a closure shares.
			source.decode(text, func(r rune, _ int) { grown = encode(grown, r) })
			return grown
		case encoding == "UTF-8":
			return append(dst, text...)
		}
		for _, r := range text {
			dst = encode(dst, r)
		}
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
		buildStrings(c, parallel.Grain(heavyByte*(1+len(characters)/len(splits))), func(dst []byte, row int) []byte {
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
