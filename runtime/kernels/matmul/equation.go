package matmul

import (
	"strings"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/op/einsum"
)

// subscripts names the dimensions of one tensor of an equation.
type subscripts struct {
	text string
	// labels holds a number for each letter. The dots stand before labels[ellipsis], and ellipsis is -1 if there are none.
	labels   []int
	ellipsis int
}

// equation is a parsed "ab,bc->ac". Its letters are numbered from zero, and the broadcast dimensions follow them.
type equation struct {
	inputs  []subscripts
	output  subscripts
	letters string
}

func parseEquation(text string, inputs int) *equation {
	parsed, e := einsum.Parse(text, inputs), new(equation)
	for _, term := range parsed.Inputs {
		e.inputs = append(e.inputs, e.number(term))
	}
	e.output = e.number(parsed.Output)
	return e
}

// number gives a number to each letter of a term.
func (e *equation) number(text string) subscripts {
	term := subscripts{text: einsum.Spelt(text), ellipsis: strings.Index(text, einsum.Ellipsis)}
	letters := strings.Replace(text, einsum.Ellipsis, "", 1)
	for i := range len(letters) {
		if strings.IndexByte(e.letters, letters[i]) < 0 {
			e.letters += letters[i : i+1]
		}
		term.labels = append(term.labels, strings.IndexByte(e.letters, letters[i]))
	}
	return term
}

// labelAt returns the label of a dimension of a tensor of the given rank, where there are that many labels in all.
// Broadcast dimensions line up at their end.
func (t *subscripts) labelAt(axis, rank, labels int) int {
	switch dots := rank - len(t.labels); {
	case axis < t.ellipsis || dots == 0:
		return t.labels[axis]
	case axis < t.ellipsis+dots:
		return labels - (t.ellipsis + dots - axis)
	default:
		return t.labels[axis-dots]
	}
}

// sizes checks the inputs, and returns the size of each label.
func (e *equation) sizes(s *op.Shapes) tensor.Shape {
	var broadcast tensor.Shape
	for i, term := range e.inputs {
		if term.ellipsis >= 0 {
			shape := s.AtLeast(i, len(term.labels))
			broadcast = s.Broadcast(broadcast, shape[term.ellipsis:][:len(shape)-len(term.labels)])
		}
	}
	if len(broadcast) > 0 && e.output.ellipsis < 0 {
		status.Refusef("the inputs have the broadcast dimensions %v, but the output %q has no ellipsis",
			broadcast, e.output.text)
	}
	sizes := s.Dims(len(e.letters) + len(broadcast))
	for label := range len(e.letters) {
		sizes[label] = tensor.Unknown
	}
	copy(sizes[len(e.letters):], broadcast)
	for i, term := range e.inputs {
		shape := s.Partial(i).Dims
		if term.ellipsis < 0 {
			shape = s.Ranked(i, len(term.labels))
		}
		for axis, size := range shape {
			switch label := term.labelAt(axis, len(shape), len(sizes)); {
			case label >= len(e.letters) || size == tensor.Unknown:
			case !tensor.SizesMatch(sizes[label], size):
				status.Refusef("label %q has the size %d, but dimension %d of %s has %d",
					e.letters[label], sizes[label], axis, s.Name(i), size)
			default:
				sizes[label] = size
			}
		}
	}
	return sizes
}

func (e *equation) shape(s *op.Shapes) {
	sizes := e.sizes(s)
	shape := s.Dims(len(e.output.labels) + len(sizes) - len(e.letters))
	for axis := range shape {
		shape[axis] = sizes[e.output.labelAt(axis, len(shape), len(sizes))]
	}
	s.Set(0, shape...)
}
