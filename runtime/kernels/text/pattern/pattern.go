// Package pattern matches regular expressions with the results of package regexp, by automata that take one table
// look-up for each character. Package regexp parses the pattern, and finds the groups within a match.
package pattern

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"sync"
	"unicode/utf8"

	"libtfgo/runtime/base/status"
)

// Pattern is a compiled regular expression. It is safe for concurrent use.
type Pattern struct {
	// Source is the text that was compiled, and Groups is how many groups it has.
	Source string
	Groups int

	// canStart marks the bytes that a match may start with.
	canStart [256]bool
	// exact matches a text that is one match. It is indexed by whether a character before the match is included for
	// its assertions to look at, and whether one after it is.
	exact [2][2]func() (*regexp.Regexp, error)
	idle  sync.Pool
}

// Compile reads a pattern in RE2's syntax.
func Compile(source string) (*Pattern, error) {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	p, simple := &Pattern{Source: source, Groups: tree.MaxCap()}, tree.Simplify()
	forward, err := syntax.Compile(simple)
	if err != nil {
		return nil, err
	}
	backward, err := syntax.Compile(mirrored(simple))
	if err != nil {
		return nil, err
	}
	letters := newAlphabet(forward)
	p.canStart = firstBytes(forward)
	p.idle.New = func() any {
		return &Matcher{p, newAutomaton(forward, letters), newAutomaton(backward, letters)}
	}
	context := [2]string{"", "(?s:.)"}
	for i, before := range context {
		for j, after := range context {
			p.exact[i][j] = sync.OnceValues(func() (*regexp.Regexp, error) {
				return regexp.Compile(`\A` + before + "(?:" + tree.String() + ")" + after + `\z`)
			})
		}
	}
	return p, nil
}

var mirroredOps = map[syntax.Op]syntax.Op{
	syntax.OpBeginLine: syntax.OpEndLine, syntax.OpEndLine: syntax.OpBeginLine,
	syntax.OpBeginText: syntax.OpEndText, syntax.OpEndText: syntax.OpBeginText,
}

// mirrored returns the expression that matches the same texts, read from their ends.
func mirrored(tree *syntax.Regexp) *syntax.Regexp {
	mirror := &syntax.Regexp{Op: tree.Op, Flags: tree.Flags, Rune: tree.Rune, Cap: tree.Cap}
	for _, part := range tree.Sub {
		mirror.Sub = append(mirror.Sub, mirrored(part))
	}
	if op, found := mirroredOps[tree.Op]; found {
		mirror.Op = op
	}
	switch tree.Op {
	case syntax.OpConcat:
		slices.Reverse(mirror.Sub)
	case syntax.OpLiteral:
		mirror.Rune = slices.Clone(tree.Rune)
		slices.Reverse(mirror.Rune)
	}
	return mirror
}

// firstBytes marks each byte that a match may start with, and perhaps others.
func firstBytes(program *syntax.Prog) (marked [256]bool) {
	const anywhere = ^syntax.EmptyOp(0)
	newWalker(program).walk([]uint32{uint32(program.Start)}, anywhere, func(instruction *syntax.Inst) bool {
		isEmpty := instruction.Op == syntax.InstMatch
		isWide := isEmpty || slices.ContainsFunc(rangesOf(instruction), func(r rune) bool { return r >= utf8.RuneSelf })
		for b := range marked {
			marked[b] = marked[b] || isEmpty || b >= utf8.RuneSelf && isWide || instruction.MatchRune(rune(b))
		}
		return true
	})
	return marked
}

// Matcher holds the states that its automata have met so far. One thread may use it at a time.
type Matcher struct {
	pattern           *Pattern
	forward, backward *automaton
}

// Matcher returns a matcher, which the caller should release.
func (p *Pattern) Matcher() *Matcher { return p.idle.Get().(*Matcher) }

// Release hands the matcher back, so that the next caller finds its states.
func (m *Matcher) Release() { m.pattern.idle.Put(m) }

// MatchesAll reports whether the whole text is a match.
func (m *Matcher) MatchesAll(text string) bool {
	end, _ := m.forward.scan(text, 0, longest)
	return end == len(text)
}

// Find returns the leftmost match that starts at from or later. Without one, end is negative.
func (m *Matcher) Find(text string, from int) (start, end int) {
	// Trying each likely start is quickest, but could take quadratic time. So it may waste only this much.
	const allowance, wastePerByte = 16, 2
	start = from
	for wasted := 0; wasted <= allowance+wastePerByte*(start-from); {
		for canStart := &m.pattern.canStart; start < len(text) && !canStart[text[start]]; {
			start++
		}
		end, stop := m.forward.scan(text, start, preferred)
		if end >= 0 || start == len(text) {
			return start, end
		}
		_, size := utf8.DecodeRuneInString(text[start:])
		start, wasted = start+size, wasted+stop-start
	}
	end, _ = m.forward.scan(text, start, searching)
	if end < 0 {
		return start, end
	}
	return m.backward.scanBack(text, start, end), end
}

// Each yields the matches that do not overlap. As in RE2, an empty match right after another does not count.
func (m *Matcher) Each(text string, yield func(start, end int) bool) {
	for from, previous := 0, -1; from <= len(text); {
		start, end := m.Find(text, from)
		if end < 0 || end != previous && !yield(start, end) {
			return
		}
		from, previous = end, end
		if start == end {
			_, size := utf8.DecodeRuneInString(text[end:])
			from += max(size, 1)
		}
	}
}

// Locate returns the start and end of each group of a match, or -1 for a group that took no part. It throws if the
// pattern is nested too deeply.
func (p *Pattern) Locate(text string, start, end int) []int {
	_, before := utf8.DecodeLastRuneInString(text[:start])
	_, after := utf8.DecodeRuneInString(text[end:])
	exact, err := p.exact[min(before, 1)][min(after, 1)]()
	if err != nil {
		status.Refusef("invalid pattern %.200q: %v", p.Source, err)
	}
	bounds := exact.FindStringSubmatchIndex(text[start-before : end+after])
	for i, bound := range bounds {
		if bound >= 0 {
			bounds[i] += start - before
		}
	}
	bounds[0], bounds[1] = start, end
	return bounds
}
