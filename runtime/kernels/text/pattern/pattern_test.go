package pattern

import (
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/status"
)

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func randomSource(random *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(random, "a", "b", "ab", "é", " ", ".", "(?s:.)", "[^a]", `\w`, `\pL`, "(?i:k)", "(?i:É)", "",
			"^", "$", "(?m:^)", "(?m:$)", `\b`, `\B`, "[ab]*c", `\x{fffd}`)
	}
	first := randomSource(random, random.IntN(depth))
	switch random.IntN(4) {
	case 0:
		return first + "|" + randomSource(random, depth-1)
	case 1:
		return "(" + first + ")" + pick(random, "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}")
	}
	return first + randomSource(random, depth-1)
}

func randomText(random *rand.Rand) (text string) {
	for range random.IntN(10) {
		text += pick(random, "a", "b", "c", "é", " ", "\n", "K", "\u212a", "\xff", "\xe2\x82", "abababababababababab")
	}
	return text
}

func allMatches(p *Pattern, text string) (matches [][]int) {
	m := p.Matcher()
	defer m.Release()
	m.Each(text, func(start, end int) bool {
		matches = append(matches, p.Locate(text, start, end))
		return true
	})
	return matches
}

func TestAgreesWithPackageRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		source := randomSource(random, random.IntN(6))
		p, plain := status.Must(Compile(source)), regexp.MustCompile(source)
		whole := regexp.MustCompile(`\A(?:` + source + `)\z`)
		for range 8 {
			text := randomText(random)
			if got, want := allMatches(p, text), plain.FindAllStringSubmatchIndex(text, -1); !reflect.DeepEqual(got, want) {
				t.Fatalf("%q in %q: got %v, want %v", source, text, got, want)
			}
			if got := p.Matcher().MatchesAll(text); got != whole.MatchString(text) {
				t.Fatalf("%q on all of %q: got %v", source, text, got)
			}
		}
	}
}

func TestStatesStayWithinTheirLimit(t *testing.T) {
	const source = "[ab]*a[ab]{20}c" // It has a million states.
	random, text := rand.New(rand.NewPCG(1, 2)), ""
	for range 20000 {
		text += pick(random, "a", "b")
	}
	text += "da" + strings.Repeat("b", 20) + "c"
	m := status.Must(Compile(source)).Matcher()
	if start, end := m.Find(text, 0); start != len(text)-22 || end != len(text) {
		t.Errorf("got %d to %d of %d", start, end, len(text))
	}
	if size := 4 * len(m.forward.table); size > limits.PatternStateBytes {
		t.Errorf("the table has %d bytes", size)
	}
}
