package jsonarray

import "strings"

// nonFinite are the ways in which programs write NaN and infinity without quotes.
var nonFinite = map[string]bool{
	"NaN": true, "Nan": true, "Infinity": true, "-Infinity": true, "Inf": true, "-Inf": true,
}

// quoteNonFinite puts in quotes the bare NaN and Infinity that Python writes.
func quoteNonFinite(source string) string { return wrapNonFinite(source, `"`, `"`) }

// wrapNonFinite puts each bare NaN and infinity, which JSON does not allow, between two texts.
func wrapNonFinite(source, before, after string) string {
	if !strings.Contains(source, "Na") && !strings.Contains(source, "Inf") {
		return source
	}
	var out strings.Builder
	copied := 0
	for at := 0; at < len(source); {
		end := endOfToken(source, at)
		if token := source[at:end]; nonFinite[token] {
			out.WriteString(source[copied:at])
			out.WriteString(before + token + after)
			copied = end
		}
		at = end
	}
	if copied == 0 {
		return source
	}
	out.WriteString(source[copied:])
	return out.String()
}

// endOfToken returns the end of the string, the word or the single sign that starts at a place.
func endOfToken(source string, start int) int {
	const signs = "\"[]{},: \t\r\n"
	if source[start] != '"' {
		length := strings.IndexAny(source[start:], signs)
		if length < 0 {
			return len(source)
		}
		return start + max(length, 1)
	}
	for at := start + 1; at < len(source); at++ {
		switch source[at] {
		case '\\':
			at++
		case '"', '\n': // A string that is not closed ends with its line.
			return at + 1
		}
	}
	return len(source)
}
