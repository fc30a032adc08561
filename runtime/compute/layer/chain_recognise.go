package layer

import (
	"math"
	"slices"

	"libtfgo/runtime/compute/simd"
)

// Libraries spell one activation in many orders, with divisions or products, with erf or erfc. So values are not
// matched as trees, but brought into a normal form as functions of an earlier value x.

// cubic holds the coefficients of a polynomial in x, lowest power first.
type cubic [4]float64

func (p cubic) plus(q cubic) cubic {
	for i := range p {
		p[i] += q[i]
	}
	return p
}

// times reports whether the product is a cubic too.
func (p cubic) times(q cubic) (product cubic, ok bool) {
	for i, a := range p {
		for j, b := range q {
			if i+j < len(product) {
				product[i+j] += a * b
			} else if a != 0 && b != 0 {
				return product, false
			}
		}
	}
	return product, true
}

// near allows for constants that were rounded to float32, or written with a digit fewer.
func (p cubic) near(q cubic) bool {
	return slices.EqualFunc(p[:], q[:], func(a, b float64) bool { return math.Abs(a-b) <= 5e-7*math.Abs(b) })
}

// gatedForm is plain + factor*gate(argument). Without a gate it is plain alone.
type gatedForm struct {
	plain, factor, argument cubic
	gate                    string
}

var (
	justX, halfX = cubic{1: 1}, cubic{1: 0.5}
	tanhArgument = cubic{1: simd.GeluTanhSlope, 3: simd.GeluTanhSlope * simd.GeluTanhCubic}

	activationForms = []struct {
		name string
		gatedForm
	}{
		{swish, gatedForm{factor: justX, gate: "Sigmoid", argument: justX}},
		{hardSwish, gatedForm{factor: cubic{1: 1.0 / 6}, gate: "Relu6", argument: cubic{3, 1}}},
		{gelu, gatedForm{plain: halfX, factor: halfX, gate: "Erf", argument: cubic{1: 1 / math.Sqrt2}}},
		{gelu, gatedForm{factor: halfX, gate: "Erfc", argument: cubic{1: -1 / math.Sqrt2}}},
		{geluTanh, gatedForm{plain: halfX, factor: halfX, gate: "Tanh", argument: tanhArgument}},
	}
)

func (f gatedForm) near(g gatedForm) bool {
	return f.gate == g.gate && f.plain.near(g.plain) && f.factor.near(g.factor) && f.argument.near(g.argument)
}

func numberForm(number float64) gatedForm { return gatedForm{plain: cubic{number}} }

// number reports whether f does not depend on x.
func (f gatedForm) number() (float64, bool) { return f.plain[0], f == numberForm(f.plain[0]) }

func (f gatedForm) plus(g gatedForm) (gatedForm, bool) {
	if g.gate != "" {
		f, g = g, f
	}
	f.plain = f.plain.plus(g.plain)
	return f, g.gate == ""
}

func (f gatedForm) times(g gatedForm) (gatedForm, bool) {
	if g.gate != "" {
		f, g = g, f
	}
	var plainFits, factorFits bool
	f.plain, plainFits = f.plain.times(g.plain)
	f.factor, factorFits = f.factor.times(g.plain)
	return f, g.gate == "" && plainFits && factorFits
}

// formOf applies a function to the forms of its operands, and reports whether the result has a form.
func formOf(function *function, args []gatedForm) (gatedForm, bool) {
	named, x, y := chainFunctions(), args[0], args[len(args)-1]
	number, isNumber := y.number()
	switch function {
	case named["Identity"]:
		return x, true
	case named["Neg"]:
		return x.times(numberForm(-1))
	case named["AddV2"]:
		return x.plus(y)
	case named["Sub"]:
		y, _ = y.times(numberForm(-1))
		return x.plus(y)
	case named["Mul"], named["Square"]:
		return x.times(y)
	case named["RealDiv"]:
		quotient, _ := x.times(numberForm(1 / number))
		return quotient, isNumber
	case named["Pow"]:
		square, fits := x.times(x)
		if number == 3 && fits {
			square, fits = square.times(x)
		}
		return square, fits && isNumber && (number == 2 || number == 3)
	}
	for _, known := range activationForms {
		if function == named[known.gate] {
			return gatedForm{factor: cubic{1}, gate: known.gate, argument: x.plain}, x.gate == ""
		}
	}
	return gatedForm{}, false
}

// recogniseActivations replaces each value that is an activation of an earlier one.
func recogniseActivations(nodes []formulaNode) {
	readers := make([][]Value, len(nodes))
	for v, node := range nodes {
		for _, arg := range node.args {
			readers[arg] = append(readers[arg], Value(v))
		}
	}
	for x, node := range nodes {
		if !node.isConstant() {
			recogniseFrom(nodes, readers, Value(x))
		}
	}
}

// maxSpelling bounds how many ops are looked at for one activation.
const maxSpelling = 64

func recogniseFrom(nodes []formulaNode, readers [][]Value, x Value) {
	forms := map[Value]gatedForm{x: {plain: justX}}
	waiting := slices.Clone(readers[x])
	for left := maxSpelling; left > 0 && len(waiting) > 0; left-- {
		v := waiting[0]
		waiting = waiting[1:]
		form, ok := formOfNode(nodes, forms, nodes[v])
		if _, seen := forms[v]; seen || !ok {
			continue
		}
		forms[v], waiting = form, append(waiting, readers[v]...)
		for _, known := range activationForms {
			if form.near(known.gatedForm) {
				nodes[v] = formulaNode{function: chainFunctions()[known.name], args: []Value{x}}
			}
		}
	}
}

func formOfNode(nodes []formulaNode, forms map[Value]gatedForm, node formulaNode) (gatedForm, bool) {
	args := make([]gatedForm, len(node.args))
	for i, arg := range node.args {
		known := nodes[arg].isConstant()
		if known {
			args[i] = numberForm(float64(nodes[arg].number))
		} else if args[i], known = forms[arg]; !known {
			return gatedForm{}, false
		}
	}
	return formOf(node.function, args)
}
