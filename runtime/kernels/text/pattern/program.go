package pattern

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// alphabet divides the characters into ranges, called letters, within which a program cannot tell them apart.
type alphabet struct {
	// firsts holds the first character of each letter. Letter 0 stands for the edge of the text.
	firsts []rune
	ascii  [utf8.RuneSelf]int32
}

const edge rune = -1

// rangesOf returns the first and last character of each range that an instruction accepts.
func rangesOf(instruction *syntax.Inst) []rune {
	if len(instruction.Rune) != 1 {
		return instruction.Rune
	}
	first := instruction.Rune[0]
	ranges := []rune{first, first}
	if syntax.Flags(instruction.Arg)&syntax.FoldCase != 0 {
		for r := unicode.SimpleFold(first); r != first; r = unicode.SimpleFold(r) {
			ranges = append(ranges, r, r)
		}
	}
	return ranges
}

func newAlphabet(program *syntax.Prog) *alphabet {
	// Assertions look for line ends and the characters of words.
	a := &alphabet{firsts: []rune{edge, 0, '\n', '\n' + 1, '0', '9' + 1, 'A', 'Z' + 1, '_', '_' + 1, 'a', 'z' + 1}}
	seen := map[*rune]bool{} // A class that is repeated shares its memory.
	for i := range program.Inst {
		if instruction := &program.Inst[i]; len(instruction.Rune) > 0 && !seen[&instruction.Rune[0]] {
			seen[&instruction.Rune[0]] = true
			for bounds := range slices.Chunk(rangesOf(instruction), 2) {
				a.firsts = append(a.firsts, bounds[0], bounds[1]+1)
			}
		}
	}
	slices.Sort(a.firsts)
	a.firsts = slices.Clone(slices.Compact(a.firsts))
	for r := range a.ascii {
		a.ascii[r] = a.letterOf(rune(r))
	}
	return a
}

func (a *alphabet) letterOf(r rune) int32 {
	if last := len(a.firsts) - 1; r >= a.firsts[last] {
		return int32(last)
	}
	next, _ := slices.BinarySearch(a.firsts, r+1)
	return int32(next - 1)
}

// walker follows the instructions of a program that read no character.
type walker struct {
	program *syntax.Prog
	// An instruction has been visited in this walk if its mark is the number of the walk.
	marks   []int
	number  int
	pending []uint32
}

func newWalker(program *syntax.Prog) *walker {
	return &walker{program: program, marks: make([]int, len(program.Inst))}
}

// walk visits each instruction that reads a character or ends a match, and that can be reached from the threads where
// the given assertions hold. It goes in order of preference, until visit returns false.
func (w *walker) walk(threads []uint32, holding syntax.EmptyOp, visit func(*syntax.Inst) bool) {
	w.number++
	w.pending = append(w.pending[:0], threads...)
	slices.Reverse(w.pending)
	for len(w.pending) > 0 {
		at := w.pending[len(w.pending)-1]
		w.pending = w.pending[:len(w.pending)-1]
		if w.marks[at] == w.number {
			continue
		}
		w.marks[at] = w.number
		switch instruction := &w.program.Inst[at]; instruction.Op {
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			w.pending = append(w.pending, instruction.Arg, instruction.Out)
		case syntax.InstNop, syntax.InstCapture:
			w.pending = append(w.pending, instruction.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(instruction.Arg)&^holding == 0 {
				w.pending = append(w.pending, instruction.Out)
			}
		default:
			if !visit(instruction) {
				return
			}
		}
	}
}
