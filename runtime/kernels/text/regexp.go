package text

import (
	"regexp"
	"strings"
	"sync/atomic"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "RegexFullMatch", New: newFullMatch},
		op.Def{Name: "StaticRegexFullMatch", New: newFullMatch},
		op.Def{Name: "RegexReplace", New: newReplace},
		op.Def{Name: "StaticRegexReplace", New: newReplace},
	)
}

// patternSource gives the regular expression for a run. It comes from the attribute pattern if static is set, and from
// input 1 if not. The last one compiled is cached.
type patternSource struct {
	static  bool
	longest bool
	last    atomic.Pointer[regexp.Regexp]
}

func newPatternSource(a *op.Attrs, longest bool) *patternSource {
	source := &patternSource{static: a.Has("pattern"), longest: longest}
	if source.static {
		source.compile(a.String("pattern"))
	}
	return source
}

func (p *patternSource) compile(pattern string) *regexp.Regexp {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		status.Refusef("invalid pattern %.200q: %v", pattern, err)
	}
	if p.longest {
		compiled.Longest()
	}
	p.last.Store(compiled)
	return compiled
}

func (p *patternSource) get(c *op.Call) *regexp.Regexp {
	if last := p.last.Load(); p.static || last != nil && last.String() == op.In[string](c, 1)[0] {
		return last
	}
	return p.compile(op.In[string](c, 1)[0])
}

func shapeOfRegex(s *op.Shapes) {
	s.ScalarsFrom(1)
	op.ShapeUnchanged(s)
}

func newFullMatch(a *op.Attrs) op.Kernel {
	source := newPatternSource(a, true) // If all of a text matches, that is its leftmost longest match.
	return op.Kernel{Shape: shapeOfRegex, Run: func(c *op.Call) {
		pattern := source.get(c)
		mapStrings(c, heavyGrain, func(text string) bool {
			match := pattern.FindStringIndex(text)
			return match != nil && match[0] == 0 && match[1] == len(text)
		})
	}}
}

// rewritePiece is literal text followed by a group of the match, or by nothing if group is negative.
type rewritePiece struct {
	literal string
	group   int
}

// parseRewrite splits a replacement in which \0 to \9 are groups and \\ is a backslash. As in RE2, any other escape
// ends it.
func parseRewrite(rewrite string) (pieces []rewritePiece, lastGroup int) {
	for ended := false; rewrite != ""; {
		piece := rewritePiece{group: -1}
		piece.literal, rewrite, _ = strings.Cut(rewrite, `\`)
		malformed := false
		switch {
		case rewrite == "":
		case rewrite[0] == '\\':
			piece.literal += `\`
		case '0' <= rewrite[0] && rewrite[0] <= '9':
			piece.group = int(rewrite[0] - '0')
		default:
			malformed = true
		}
		if !ended {
			pieces = append(pieces, piece)
		}
		rewrite, lastGroup, ended = rewrite[min(1, len(rewrite)):], max(lastGroup, piece.group), ended || malformed
	}
	return pieces, lastGroup
}

func newReplace(a *op.Attrs) op.Kernel {
	source := newPatternSource(a, false)
	staticRewrite, limit := "", 1
	if source.static {
		staticRewrite = a.String("rewrite")
	}
	if a.Bool("replace_global") {
		limit = -1
	}
	return op.Kernel{Shape: shapeOfRegex, Run: func(c *op.Call) {
		pattern, rewrite, in := source.get(c), staticRewrite, op.In[string](c, 0)
		if !source.static {
			rewrite = op.In[string](c, 2)[0]
		}
		pieces, lastGroup := parseRewrite(rewrite)
		if lastGroup > pattern.NumSubexp() { // RE2 replaces nothing.
			c.SetOut(0, c.In(0))
			return
		}
		var written atomic.Int64
		buildStrings(c, heavyGrain, func(dst []byte, i int) []byte {
			matches := pattern.FindAllStringSubmatchIndex(in[i], limit)
			bound := len(in[i])*(1+len(pieces)) + len(matches)*len(rewrite)
			textual.CheckSize(1, int(written.Load())+bound)
			dst = appendReplaced(dst, in[i], matches, pieces)
			written.Add(int64(len(dst)))
			return dst
		})
	}}
}

func appendReplaced(dst []byte, text string, matches [][]int, pieces []rewritePiece) []byte {
	done := 0
	for _, match := range matches {
		dst, done = append(dst, text[done:match[0]]...), match[1]
		for _, piece := range pieces {
			dst = append(dst, piece.literal...)
			if piece.group >= 0 && match[2*piece.group] >= 0 {
				dst = append(dst, text[match[2*piece.group]:match[2*piece.group+1]]...)
			}
		}
	}
	return append(dst, text[done:]...)
}
