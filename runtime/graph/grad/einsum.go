package grad

import (
	"slices"
	"strings"

	"libtfgo/runtime/op/einsum"
)

func init() {
	defineAll("Einsum", func(s *step) []value {
		terms, output := einsumTerms(s)
		gradients := make([]value, len(s.in))
		for i := range gradients {
			if s.wants(i) {
				gradients[i] = einsumByOperand(s, terms, output, i)
			}
		}
		return gradients
	})
}

func einsumTerms(s *step) (terms []string, output string) {
	equation := strings.ReplaceAll(string(s.node.Attrs["equation"].GetS()), " ", "")
	parsed := einsum.Parse(equation, len(s.in))
	terms, output = parsed.Inputs, parsed.Output
	// An ellipsis that the output lacks is empty. One that a single operand has gets letters if its rank is known:
	// the other operand's gradient then sums over it within the product.
	hasEllipsis := func(term string) bool { return strings.Contains(term, einsum.Ellipsis) }
	letters, i := "", slices.IndexFunc(terms, hasEllipsis)
	if i >= 0 && hasEllipsis(output) {
		shape := s.in[i].Static().Shape
		isUnused := func(c rune) bool { return !strings.ContainsRune(equation, c) }
		spare := einsum.Labels("ABCDEFGHIJKLMNOPQRSTUVWXYZ", isUnused)
		count := len(shape.Dims) - len(terms[i]) + 1
		if !shape.Ranked || count < 0 || count > len(spare) || slices.ContainsFunc(terms[i+1:], hasEllipsis) {
			return terms, output
		}
		letters = spare[:count]
	}
	for i, term := range terms {
		terms[i] = strings.Replace(term, einsum.Ellipsis, letters, 1)
	}
	return terms, strings.Replace(output, einsum.Ellipsis, letters, 1)
}

func (b *builder) einsum(equation string, operands ...value) value {
	return b.op("Einsum", operands, attrs{"equation": einsum.Spelt(equation)})
}

func einsumByOperand(s *step, terms []string, output string, i int) value {
	x, term, given, operands := s.in[i], terms[i], output, []value{s.dy}
	if len(terms) == 2 {
		given, operands = output+","+terms[1-i], append(operands, s.conj(s.in[1-i]))
	}
	shared := einsum.Labels(term, func(c rune) bool { return strings.ContainsRune(given, c) })
	var gradient value
	if len(terms) == 2 && strings.Contains(terms[1-i], einsum.Ellipsis) {
		// The other operand may have made the ellipsis larger. It goes first, where broadcasting can be undone.
		shared = einsum.Ellipsis + strings.Replace(shared, einsum.Ellipsis, "", 1)
		own := shared
		if !strings.Contains(term, einsum.Ellipsis) {
			own = shared[1:]
		}
		gradient = s.unbroadcast(s.einsum(given+"->"+shared, operands...), s.einsum(term+"->"+own, x))
		shared = own
	} else {
		gradient = s.einsum(given+"->"+shared, operands...)
	}
	if shared == term {
		return gradient
	}
	// A product with ones restores the labels that only x has. A repeated label puts the gradient on a diagonal.
	return s.einsum(shared+","+term+"->"+term, gradient, s.op("OnesLike", x))
}
