package input

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"libtfgo/internal/text"
)

const notUTF8 = "it is not UTF-8, and was read as Windows-1252"

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decodeText returns a file in UTF-8, in UTF-16 with a byte-order mark or in Windows-1252 as text with \n line ends.
func decodeText(data []byte, note text.Notes) (string, error) {
	unmarked := encoding.Nop
	if !utf8.Valid(data) {
		unmarked = charmap.Windows1252
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unmarked.NewDecoder()), data)
	switch {
	case err != nil:
		return "", err
	case bytes.Count(decoded, []byte{0}) > len(decoded)/4:
		return "", errors.New("it is not text, or is UTF-16 without a byte-order mark; save it as UTF-8")
	case len(bytes.TrimSpace(decoded)) == 0:
		return "", errors.New("it is empty")
	case bytes.HasPrefix(bytes.TrimSpace(decoded), []byte("```")):
		return "", errors.New("it starts with a code fence; remove the lines with ```")
	case unmarked != encoding.Nop && !isUTF16(data):
		note(notUTF8)
	}
	return lineEnds.Replace(string(decoded)), nil
}

// isUTF16 reports whether data starts with a byte-order mark of UTF-16.
func isUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
}
