package text

import (
	"strings"
	"sync/atomic"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/kernels/text/pattern"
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
	static bool
	last   atomic.Pointer[pattern.Pattern]
}

func newPatternSource(a *op.Attrs) *patternSource {
	source := &patternSource{static: a.Has("pattern")}
	if source.static {
		source.compile(a.String("pattern"))
	}
	return source
}

func (p *patternSource) compile(text string) *pattern.Pattern {
	compiled, err := pattern.Compile(text)
	if err != nil {
		status.Refusef("invalid pattern %.200q: %v", text, err)
	}
	p.last.Store(compiled)
	return compiled
}

func (p *patternSource) get(c *op.Call) *pattern.Pattern {
	if last := p.last.Load(); p.static || last != nil && last.Source == op.In[string](c, 1)[0] {
		return last
	}
	return p.compile(op.In[string](c, 1)[0])
}

func shapeOfRegex(s *op.Shapes) {
	s.ScalarsFrom(1)
	op.ShapeUnchanged(s)
}

func newFullMatch(a *op.Attrs) op.Kernel {
	source := newPatternSource(a)
	return op.Kernel{Shape: shapeOfRegex, Run: func(c *op.Call) {
		compiled, in, out := source.get(c), op.In[string](c, 0), op.Out[bool](c, 0)
		c.Team().For(len(in), grainFor(in, heavyByte), func(start, end int) {
			matcher := compiled.Matcher()
			defer matcher.Release()
			for i := start; i < end; i++ {
				out[i] = matcher.MatchesAll(in[i])
			}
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

// replacement is one run of RegexReplace.
type replacement struct {
	pattern   *pattern.Pattern
	pieces    []rewritePiece
	lastGroup int
	global    bool
	// checked is how many bytes the threads have made sure that there is memory for.
	checked atomic.Int64
}

func newReplace(a *op.Attrs) op.Kernel {
	source, global, staticRewrite := newPatternSource(a), a.Bool("replace_global"), ""
	if source.static {
		staticRewrite = a.String("rewrite")
	}
	return op.Kernel{Shape: shapeOfRegex, Run: func(c *op.Call) {
		r, rewrite := &replacement{pattern: source.get(c), global: global}, staticRewrite
		if !source.static {
			rewrite = op.In[string](c, 2)[0]
		}
		r.pieces, r.lastGroup = parseRewrite(rewrite)
		if r.lastGroup > r.pattern.Groups { // RE2 replaces nothing.
			c.SetOut(0, c.In(0))
			return
		}
		in, out := op.In[string](c, 0), op.Out[string](c, 0)
		c.Team().For(len(in), grainFor(in, heavyByte), func(start, end int) { r.apply(out[start:end], in[start:end]) })
	}}
}

func (r *replacement) apply(out, in []string) {
	const checkStep = 64 << 10
	matcher := r.pattern.Matcher()
	defer matcher.Release()
	var arena textual.Arena
	var dst []byte
	room := checkStep
	write := func(part string) {
		room -= len(part)
		if room < 0 {
			textual.CheckSize(1, int(r.checked.Add(int64(checkStep-room))))
			room = checkStep
		}
		dst = append(dst, part...)
	}
	for i, text := range in {
		done, found := 0, false
		dst = arena.Scratch
		matcher.Each(text, func(start, end int) bool {
			groups := []int{start, end}
			if r.lastGroup > 0 {
				groups = r.pattern.Locate(text, start, end)
			}
			write(text[done:start])
			for _, piece := range r.pieces {
				write(piece.literal)
				if piece.group >= 0 && groups[2*piece.group] >= 0 {
					write(text[groups[2*piece.group]:groups[2*piece.group+1]])
				}
			}
			done, found = end, true
			return r.global
		})
		out[i] = text
		if found {
			write(text[done:])
			out[i] = arena.Keep(dst)
		}
	}
}
