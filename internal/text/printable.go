// Package text words messages, and makes text from files safe to print.
package text

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Notes takes remarks on what was assumed of a file, for its user to see.
type Notes func(format string, args ...any)

// steers reports whether a terminal may obey r in place of showing it.
func steers(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// Printable returns s with control characters and bytes that are not UTF-8 written as escapes.
func Printable(s string) string {
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if steers(r) || r == utf8.RuneError && size == 1 {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(s[:size]), `"`))
		} else {
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

// JSON returns value as one line of JSON, without its end, in which every control character is escaped.
func JSON(value any) ([]byte, error) {
	var plain bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	out := make([]byte, 0, plain.Len())
	for _, r := range strings.TrimSuffix(plain.String(), "\n") {
		if steers(r) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return out, nil
}

func needsShellQuotes(r rune) bool {
	return !unicode.In(r, unicode.L, unicode.N) && !strings.ContainsRune("_@%+=:,./-", r)
}

// Shell returns s as one word of a command that can be pasted into a shell.
func Shell(s string) string {
	if s != "" && !strings.ContainsFunc(s, needsShellQuotes) {
		return s
	}
	return "'" + strings.ReplaceAll(Printable(s), "'", `'\''`) + "'"
}

// Quote returns s in quotes for a message, cut short if it is long.
func Quote(s string) string {
	const longest = 60
	if utf8.RuneCountInString(s) > longest {
		return fmt.Sprintf("%.*q...", longest, s)
	}
	return strconv.Quote(s)
}

// List joins names for a message, and counts those beyond the first dozen.
func List(names []string) string {
	const most = 12
	if len(names) == 0 {
		return "none"
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", List(names[:most]), len(names)-most)
	}
	return Printable(strings.Join(names, ", "))
}

// Count returns a number with its noun, such as "1 row" or "2 rows".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
