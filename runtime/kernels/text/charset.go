package text

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/kernels/internal/textual"
)

// malformed stands for bytes that are no character.
const malformed rune = -1

// A decoder passes each character of text, or malformed, to yield, with the offset at which it starts.
type decoder func(text string, yield func(r rune, offset int))

// stepping makes a decoder of a function that reads the first character of a text.
func stepping(first func(text string) (r rune, size int)) decoder {
	return func(text string, yield func(rune, int)) {
		for offset := 0; offset < len(text); {
			r, size := first(text[offset:])
			yield(r, offset)
			offset += size
		}
	}
}

// firstOfUTF8 takes the longest prefix of a character as one error, as Unicode recommends.
func firstOfUTF8(text string) (rune, int) {
	r, size := utf8.DecodeRuneInString(text)
	if r != utf8.RuneError || size > 1 {
		return r, size
	}
	for size < len(text) && !utf8.FullRuneInString(text[:size+1]) {
		size++
	}
	return malformed, size
}

// asciiPrefix returns how many bytes at the start of text are ASCII.
func asciiPrefix(text string) (length int) {
	for ; length+8 <= len(text); length += 8 {
		if wide := binary.LittleEndian.Uint64(textual.Bytes(text)[length:]) & topBits; wide != 0 {
			return length + bits.TrailingZeros64(wide)/8
		}
	}
	for length < len(text) && text[length] < utf8.RuneSelf {
		length++
	}
	return length
}

// countStarts returns how many bytes start a character of UTF-8, which are those that do not start with the bits 10.
func countStarts(text string) int {
	count := len(text)
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(textual.Bytes(text))
		count -= int(word &^ (word << 1) & topBits >> 7 * eachByte >> 56)
	}
	for i := range len(text) {
		if !utf8.RuneStart(text[i]) {
			count--
		}
	}
	return count
}

func validUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var valid []byte
	stepping(firstOfUTF8)(text, func(r rune, _ int) { valid = utf8.AppendRune(valid, r) })
	return string(valid)
}

func firstOfASCII(text string) (rune, int) {
	if text[0] >= utf8.RuneSelf {
		return malformed, 1
	}
	return rune(text[0]), 1
}

func utf16Decoder(order binary.ByteOrder) decoder {
	return stepping(func(text string) (rune, int) {
		data := textual.Bytes(text)
		if len(data) < 2 {
			return malformed, len(data)
		}
		unit := rune(order.Uint16(data))
		switch isLead := unit>>10 == 0xd800>>10; {
		case !utf16.IsSurrogate(unit):
			return unit, 2
		case isLead && len(data) < 4:
			return malformed, len(data)
		case isLead:
			if r := utf16.DecodeRune(unit, rune(order.Uint16(data[2:]))); r != utf8.RuneError {
				return r, 4
			}
		}
		return malformed, 2
	})
}

func utf32Decoder(order binary.ByteOrder) decoder {
	return stepping(func(text string) (rune, int) {
		if len(text) < 4 {
			return malformed, len(text)
		}
		if r := rune(order.Uint32(textual.Bytes(text))); utf8.ValidRune(r) {
			return r, 4
		}
		return malformed, 4
	})
}

// byMark lets a byte order mark choose between two decoders, and counts it as part of the first character. Without
// one, text is big-endian.
func byMark(newDecoder func(binary.ByteOrder) decoder, bigMark, littleMark string) decoder {
	big, little := newDecoder(binary.BigEndian), newDecoder(binary.LittleEndian)
	return func(text string, yield func(rune, int)) {
		decode, body := big, strings.TrimPrefix(text, bigMark)
		if strings.HasPrefix(text, littleMark) {
			decode, body = little, text[len(littleMark):]
		}
		decode(body, func(r rune, offset int) {
			if offset > 0 {
				offset += len(text) - len(body)
			}
			yield(r, offset)
		})
	}
}

// tableDecoder reads one byte a character. A byte from 0x80 to 0x9f that the table lacks is a C1 control character.
func tableDecoder(table *charmap.Charmap) decoder {
	return stepping(func(text string) (rune, int) {
		switch r := table.DecodeByte(text[0]); {
		case r != utf8.RuneError:
			return r, 1
		case 0x80 <= text[0] && text[0] < 0xa0:
			return rune(text[0]), 1
		}
		return malformed, 1
	})
}

// multibyteDecoder finds where characters start by giving the library one byte more until it yields one.
func multibyteDecoder(charset encoding.Encoding) decoder {
	return func(text string, yield func(rune, int)) {
		source, data := charset.NewDecoder(), textual.Bytes(text)
		var room [8 * utf8.UTFMax]byte
		for start, end := 0, 1; end <= len(data); end++ {
			// The only possible error is that the input ends within a character.
			written, read, _ := source.Transform(room[:], data[start:end], end == len(data))
			for i, r := range string(room[:written]) {
				if r == utf8.RuneError {
					r = malformed
				}
				yield(r, start+min(i, 1, read-1))
			}
			start += read
		}
	}
}

// plainName drops case and punctuation, which do not matter in the names of Unicode's own encodings.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// newDecoder finds a character set by name.
func newDecoder(name string) decoder {
	plain := plainName(name)
	switch plain {
	case "utf8":
		return stepping(firstOfUTF8)
	case "ascii", "usascii":
		return stepping(firstOfASCII)
	case "utf16":
		return byMark(utf16Decoder, "\xfe\xff", "\xff\xfe")
	case "utf16be":
		return utf16Decoder(binary.BigEndian)
	case "utf16le":
		return utf16Decoder(binary.LittleEndian)
	case "utf32":
		return byMark(utf32Decoder, "\x00\x00\xfe\xff", "\xff\xfe\x00\x00")
	case "utf32be":
		return utf32Decoder(binary.BigEndian)
	case "utf32le":
		return utf32Decoder(binary.LittleEndian)
	}
	// IANA's names go first, because the web reads Latin-1 as Windows-1252.
	for _, find := range []func(string) (encoding.Encoding, error){ianaindex.IANA.Encoding, htmlindex.Get} {
		for _, spelling := range []string{name, plain} {
			charset, _ := find(spelling) // An unknown name gives nil.
			if table, ok := charset.(*charmap.Charmap); ok {
				return tableDecoder(table)
			} else if charset != nil && charset != encoding.Replacement {
				return multibyteDecoder(charset)
			}
		}
	}
	status.Refusef("input_encoding %q is not a known character set", name)
	return nil
}

// encoders append a character in each of the output encodings.
var encoders = map[string]func([]byte, rune) []byte{
	"UTF-8": utf8.AppendRune,
	"UTF-16-BE": func(dst []byte, r rune) []byte {
		if lead, trail := utf16.EncodeRune(r); lead != utf8.RuneError {
			dst, r = binary.BigEndian.AppendUint16(dst, uint16(lead)), trail
		}
		return binary.BigEndian.AppendUint16(dst, uint16(r))
	},
	"UTF-32-BE": func(dst []byte, r rune) []byte { return binary.BigEndian.AppendUint32(dst, uint32(r)) },
}
