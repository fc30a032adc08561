package pattern

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"libtfgo/internal/limits"
	"libtfgo/internal/slicex"
)

// mode says which match a scan looks for.
type mode uint32

const (
	// preferred is the match from the scan's start that Perl would choose, and longest is the longest from there.
	preferred mode = iota
	longest
	// searching is the preferred one of those that start first, at the scan's start or later.
	searching
	numModes
)

// neighbours holds a character of each kind that assertions tell apart.
var neighbours = [...]rune{' ', 'a', '\n', edge}

func kindOf(r rune) uint32 {
	switch {
	case syntax.IsWordChar(r):
		return 1
	case r == '\n':
		return 2
	case r == edge:
		return 3
	}
	return 0
}

// state is what is known after some characters: the mode, the kind of the last character, and then the threads, which
// are the instructions to go on from, in order of preference.
type state []uint32

// A move is an entry of an automaton's table. A positive one is the row of the next state. A negative one holds that
// row inverted, above a bit that is set if a match ended before the letter; the row is 0 if no more can match. Zero
// stands for a move that has not been worked out.
type move = int32

// automaton is a deterministic automaton that is built as far as texts lead it.
type automaton struct {
	*alphabet
	*walker
	// table has a row for each state, and in it a move for each letter. A row is named by its offset.
	table  []move
	states []state
	rows   map[string]int32
	starts [numModes][len(neighbours)]int32
	bytes  int
	// asserts is set if the character before matters.
	asserts bool
}

func newAutomaton(program *syntax.Prog, letters *alphabet) *automaton {
	a := &automaton{alphabet: letters, walker: newWalker(program)}
	a.asserts = slices.ContainsFunc(program.Inst, func(i syntax.Inst) bool { return i.Op == syntax.InstEmptyWidth })
	a.forget()
	return a
}

// forget drops all states. Some patterns have exponentially many, and then each character costs a whole step.
func (a *automaton) forget() {
	a.table, a.states, a.rows = append(a.table[:0], make([]move, len(a.firsts))...), []state{nil}, map[string]int32{}
	a.bytes = 0
	clear(a.starts[:])
}

func (a *automaton) rowOf(s state) int32 {
	const overhead = 100
	key := slicex.As[byte](s)
	row, known := a.rows[string(key)]
	if !known {
		row = int32(len(a.table))
		a.table, a.states = append(a.table, make([]move, len(a.firsts))...), append(a.states, s)
		a.rows[string(key)] = row
		a.bytes += 4*len(a.firsts) + 2*len(key) + overhead
	}
	return row
}

func (a *automaton) start(m mode, neighbour rune) int32 {
	kind := kindOf(neighbour)
	if a.starts[m][kind] == 0 {
		a.starts[m][kind] = a.rowOf(state{uint32(m), kind, uint32(a.program.Start)})
	}
	return a.starts[m][kind]
}

// workOut finds a move, and enters it in the table. It may renumber the rows.
func (a *automaton) workOut(row, letter int32) move {
	from, r := a.states[int(row)/len(a.firsts)], a.firsts[letter]
	if a.bytes > limits.PatternStateBytes {
		a.forget()
		row = a.rowOf(from)
	}
	next, matched := state{from[0], 0}, move(0)
	if a.asserts {
		next[1] = kindOf(r)
	}
	a.walk(from[2:], syntax.EmptyOpContext(neighbours[from[1]], r), func(instruction *syntax.Inst) bool {
		if instruction.Op == syntax.InstMatch {
			matched = 1
			return mode(from[0]) == longest // Otherwise the threads that follow can give no better match.
		}
		if r != edge && instruction.MatchRune(r) {
			next = append(next, instruction.Out)
		}
		return true
	})
	if mode(from[0]) == searching {
		if matched == 0 {
			next = append(next, uint32(a.program.Start))
		} else {
			next[0] = uint32(preferred)
		}
	}
	result := ^matched
	if len(next) > 2 && r != edge {
		result = a.rowOf(next)
		if matched != 0 {
			result = ^(result<<1 | matched)
		}
	}
	a.table[row+letter] = result
	return result
}

// step returns the row after a letter, or 0 if no more can match, and whether a match ended before the letter.
func (a *automaton) step(row, letter int32) (next int32, matched bool) {
	found := a.table[row+letter]
	if found == 0 {
		found = a.workOut(row, letter)
	}
	if found > 0 {
		return found, false
	}
	return ^found >> 1, ^found&1 != 0
}

// lastOf returns the last character of a text, and its size.
func lastOf(text string) (rune, int) {
	if text == "" {
		return edge, 0
	}
	return utf8.DecodeLastRuneInString(text)
}

// scan reads from at on. It returns the end of the match, or -1, and how far it has read.
func (a *automaton) scan(text string, at int, m mode) (end, stop int) {
	before := edge
	if at > 0 {
		before = rune(text[at-1]) // All bytes beyond ASCII are of one kind.
	}
	end = -1
	for row := a.start(m, before); row != 0; {
		// The usual moves are taken without a call.
		for table, letters := a.table, &a.ascii; at < len(text) && text[at] < utf8.RuneSelf; at++ {
			found := table[row+letters[text[at]]]
			if found <= 0 {
				if found == 0 {
					break
				}
				if ^found&1 != 0 {
					end = at
				}
				found = ^found >> 1
				if found == 0 {
					return end, at
				}
			}
			row = found
		}
		letter, size := int32(0), 0
		if at < len(text) {
			var r rune
			r, size = utf8.DecodeRuneInString(text[at:])
			letter = a.letterOf(r)
		}
		var matched bool
		row, matched = a.step(row, letter)
		if matched {
			end = at
		}
		at += size
	}
	return end, at
}

// scanBack runs a mirrored program from the end of a match, and returns its start, which is first or later.
func (a *automaton) scanBack(text string, first, at int) (start int) {
	after := edge
	if at < len(text) {
		after = rune(text[at])
	}
	for row := a.start(longest, after); row != 0 && at >= first; {
		r, size := lastOf(text[:at])
		var matched bool
		row, matched = a.step(row, a.letterOf(r))
		if matched {
			start = at
		}
		at -= size
	}
	return start
}
