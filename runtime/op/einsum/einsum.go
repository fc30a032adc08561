// Package einsum parses the equations of Einsum, for its kernel, its gradient and the optimiser.
package einsum

import (
	"strings"

	"libtfgo/runtime/base/status"
)

// Ellipsis stands for "..." in a term, so that each label is one byte.
const Ellipsis = "."

// Equation is a parsed "ab,bc->ac": a term for each input, and one for the output.
type Equation struct {
	Inputs []string
	Output string
}

// Parse throws unless text is an equation for that many inputs.
func Parse(text string, inputs int) Equation {
	sides := strings.Split(text, "->")
	if len(sides) != 2 {
		status.Refusef(`the equation %q must have exactly one "->"`, text)
	}
	e := Equation{Inputs: strings.Split(sides[0], ",")}
	if len(e.Inputs) > 2 || len(e.Inputs) != inputs {
		status.Refusef("the equation %q has %d operands for %d inputs, and both must be 1 or both 2",
			text, len(e.Inputs), inputs)
	}
	for i, term := range e.Inputs {
		e.Inputs[i] = parseTerm(term)
	}
	e.Output = parseTerm(sides[1])
	known := strings.Join(e.Inputs, "") + Ellipsis
	if unknown := Labels(e.Output, func(label rune) bool { return !strings.ContainsRune(known, label) }); unknown != "" {
		status.Refusef("the output of the equation %q has the labels %q, which no input has", text, unknown)
	}
	return e
}

func parseTerm(text string) string {
	if strings.Contains(strings.Replace(text, "...", "", 1), ".") {
		status.Refusef("the subscripts %q may have one ellipsis and no other dots", text)
	}
	return strings.Replace(text, "...", Ellipsis, 1)
}

// Spelt undoes the shortening of the ellipses in a term or an equation.
func Spelt(text string) string { return strings.ReplaceAll(text, Ellipsis, "...") }

// Labels returns the labels of a term that pass the test, each once.
func Labels(term string, keep func(rune) bool) (labels string) {
	for _, label := range term {
		if keep(label) && !strings.ContainsRune(labels, label) {
			labels += string(label)
		}
	}
	return labels
}
