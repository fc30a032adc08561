package text

import (
	"encoding/binary"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(op.Def{Name: "StringLower", New: toLower.kernel}, op.Def{Name: "StringUpper", New: toUpper.kernel})
}

const pageSize = 128

// caseChange turns text to lower or to upper case.
type caseChange struct {
	// first is the first of the 26 ASCII letters that change.
	first    byte
	newCaser func(language.Tag, ...cases.Option) cases.Caser
	// pages holds what the caser makes of each character of 16 bits, since the caser is slow. A page is filled when it
	// is first needed, and an entry is empty if the result depends on the neighbours.
	pages [1 << 16 / pageSize]atomic.Pointer[[pageSize]string]
}

var toLower, toUpper = &caseChange{first: 'A', newCaser: cases.Lower}, &caseChange{first: 'a', newCaser: cases.Upper}

func (k *caseChange) kernel(a *op.Attrs) op.Kernel {
	encoding := a.String("encoding")
	if encoding == "" {
		return rewriting(k.appendASCII)
	}
	if encoding != "utf-8" {
		status.Refusef("encoding is %q, and must be \"\" or \"utf-8\"", encoding)
	}
	return rewriting(k.appendUnicode)
}

const (
	eachByte = 0x0101010101010101
	topBits  = 0x80 * eachByte
)

// flipped changes the case of the ASCII letters among 8 bytes.
func (k *caseChange) flipped(word uint64) uint64 {
	fromFirst := word&^topBits + uint64(0x80-k.first)*eachByte
	beyondLast := word&^topBits + uint64(0x80-k.first-26)*eachByte
	isLetter := fromFirst &^ beyondLast &^ word & topBits
	return word ^ isLetter>>2
}

func (k *caseChange) appendASCII(dst []byte, text string) []byte {
	for ; len(text) >= 8; text = text[8:] {
		dst = binary.LittleEndian.AppendUint64(dst, k.flipped(binary.LittleEndian.Uint64(textual.Bytes(text))))
	}
	for i := range len(text) {
		dst = append(dst, byte(k.flipped(uint64(text[i]))))
	}
	return dst
}

func (k *caseChange) appendUnicode(dst []byte, text string) []byte {
	start := len(dst)
	for rest := text; rest != ""; {
		plain := asciiPrefix(rest)
		dst, rest = k.appendASCII(dst, rest[:plain]), rest[plain:]
		for rest != "" && rest[0] >= utf8.RuneSelf {
			r, size := utf8.DecodeRuneInString(rest)
			changed := k.changed(r, rest[:size])
			if changed == "" {
				return append(dst[:start], k.newCaser(language.Und).String(validUTF8(text))...)
			}
			dst, rest = append(dst, changed...), rest[size:]
		}
	}
	return dst
}

// changed returns what a character becomes, or "" if only the caser can tell.
func (k *caseChange) changed(r rune, spelling string) string {
	if int(r) >= len(k.pages)*pageSize {
		if unicode.SimpleFold(r) == r {
			return spelling
		}
		return ""
	}
	page := k.pages[r/pageSize].Load()
	if page == nil {
		page = k.newPage(r - r%pageSize)
		k.pages[r/pageSize].Store(page)
	}
	return page[r%pageSize]
}

func (k *caseChange) newPage(first rune) *[pageSize]string {
	page, caser := new([pageSize]string), k.newCaser(language.Und)
	for i := range page {
		// A sigma has another lower case at the end of a word.
		if r := first + rune(i); r != utf8.RuneError && (r != 'Σ' || k.first == 'a') {
			page[i] = caser.String(string(r))
		}
	}
	return page
}
