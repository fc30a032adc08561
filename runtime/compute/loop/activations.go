package loop

import (
	"math"
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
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
	gate                    prim.Operation
}

const noGate = prim.OpCopy

var (
	justX, halfX = cubic{1: 1}, cubic{1: 0.5}
	tanhArgument = cubic{1: simd.GeluTanhSlope, 3: simd.GeluTanhSlope * simd.GeluTanhCubic}

	activationForms = []struct {
		operation prim.Operation
		gatedForm
	}{
		{prim.OpSwish, gatedForm{factor: justX, gate: prim.OpSigmoid, argument: justX}},
		{prim.OpHardSwish, gatedForm{factor: cubic{1: 1.0 / 6}, gate: prim.OpRelu6, argument: cubic{3, 1}}},
		{prim.OpGelu, gatedForm{plain: halfX, factor: halfX, gate: prim.OpErf, argument: cubic{1: 1 / math.Sqrt2}}},
		{prim.OpGelu, gatedForm{factor: halfX, gate: prim.OpErfc, argument: cubic{1: -1 / math.Sqrt2}}},
		{prim.OpGeluTanh, gatedForm{plain: halfX, factor: halfX, gate: prim.OpTanh, argument: tanhArgument}},
	}
)

func (f gatedForm) near(g gatedForm) bool {
	return f.gate == g.gate && f.plain.near(g.plain) && f.factor.near(g.factor) && f.argument.near(g.argument)
}

func numberForm(number float64) gatedForm { return gatedForm{plain: cubic{number}} }

// number reports whether f does not depend on x.
func (f gatedForm) number() (float64, bool) { return f.plain[0], f == numberForm(f.plain[0]) }

func (f gatedForm) plus(g gatedForm) (gatedForm, bool) {
	if g.gate != noGate {
		f, g = g, f
	}
	f.plain = f.plain.plus(g.plain)
	return f, g.gate == noGate
}

func (f gatedForm) times(g gatedForm) (gatedForm, bool) {
	if g.gate != noGate {
		f, g = g, f
	}
	var plainFits, factorFits bool
	f.plain, plainFits = f.plain.times(g.plain)
	f.factor, factorFits = f.factor.times(g.plain)
	return f, g.gate == noGate && plainFits && factorFits
}

// formOf applies an operation to the forms of its operands, and reports whether the result has a form.
func formOf(operation prim.Operation, args []gatedForm) (gatedForm, bool) {
	x, y := args[0], args[len(args)-1]
	number, isNumber := y.number()
	switch operation {
	case prim.OpCopy:
		return x, true
	case prim.OpNeg:
		return x.times(numberForm(-1))
	case prim.OpAdd:
		return x.plus(y)
	case prim.OpSub:
		y, _ = y.times(numberForm(-1))
		return x.plus(y)
	case prim.OpMul, prim.OpSquare:
		return x.times(y)
	case prim.OpDiv:
		quotient, _ := x.times(numberForm(1 / number))
		return quotient, isNumber
	case prim.OpPow:
		square, fits := x.times(x)
		if number == 3 && fits {
			square, fits = square.times(x)
		}
		return square, fits && isNumber && (number == 2 || number == 3)
	}
	for _, known := range activationForms {
		if operation == known.gate {
			return gatedForm{factor: cubic{1}, gate: known.gate, argument: x.plain}, x.gate == noGate
		}
	}
	return gatedForm{}, false
}

// RecogniseActivations makes one operation of each float32 value that is swish, GELU or hard swish of an earlier one,
// however it is spelt. The results may then differ in their last digit. No input may have been stored to.
func (b *Builder) RecogniseActivations() {
	readers := make([][]Value, len(b.nodes))
	for v, n := range b.nodes {
		for _, arg := range n.args {
			readers[arg] = append(readers[arg], Value(v))
		}
	}
	for x, n := range b.nodes {
		if n.constant == nil && n.result == tensor.Float32 {
			b.recogniseFrom(readers, Value(x))
		}
	}
}

// maxSpelling bounds how many operations are looked at for one activation.
const maxSpelling = 64

func (b *Builder) recogniseFrom(readers [][]Value, x Value) {
	forms := map[Value]gatedForm{x: {plain: justX}}
	waiting := slices.Clone(readers[x])
	for left := maxSpelling; left > 0 && len(waiting) > 0; left-- {
		v := waiting[0]
		waiting = waiting[1:]
		n := &b.nodes[v]
		form, ok := b.formOfNode(forms, n)
		if _, seen := forms[v]; seen || !ok {
			continue
		}
		forms[v], waiting = form, append(waiting, readers[v]...)
		for _, known := range activationForms {
			if form.near(known.gatedForm) {
				n.operation, n.args = known.operation, []Value{x}
			}
		}
	}
}

func (b *Builder) formOfNode(forms map[Value]gatedForm, n *node) (gatedForm, bool) {
	if n.mode != modeAt[n.level] || n.result != tensor.Float32 || n.operand != tensor.Float32 {
		return gatedForm{}, false
	}
	args := make([]gatedForm, len(n.args))
	for i, arg := range n.args {
		form, known := forms[arg]
		if source := &b.nodes[arg]; source.constant != nil && source.result == tensor.Float32 {
			form, known = numberForm(float64(slicex.As[float32](source.constant)[0])), true
		}
		if !known {
			return gatedForm{}, false
		}
		args[i] = form
	}
	return formOf(n.operation, args)
}

// Activation reports whether the code applies one operation to its one float32 input, so that a layer could apply it
// instead. The operation may take a constant as its second operand, such as the slope of a leaky ReLU.
func (c *Code) Activation() (operation prim.Operation, constant float32, ok bool) {
	if len(c.Instructions) != 1 || len(c.Ports) != 2 {
		return 0, 0, false
	}
	in := c.Instructions[0]
	if in.Mode != EachElement || in.Result != tensor.Float32 || in.Operand != tensor.Float32 || in.Args[0] != 0 {
		return 0, 0, false
	}
	if len(in.Args) == 2 && len(c.Constants) == 1 {
		return in.Operation, slicex.As[float32](c.Constants[0])[0], true
	}
	return in.Operation, 0, len(in.Args) == 1
}

// Bounds reports whether the code does nothing but keep its one float32 input between two numbers, and returns those.
func (c *Code) Bounds() (least, greatest float64, ok bool) {
	least, greatest = math.Inf(-1), math.Inf(1)
	previous := 0
	for _, in := range c.Instructions {
		var numbers []float64
		for _, arg := range in.Args {
			if at := arg - len(c.Ports); at >= 0 && at < len(c.Constants) && in.Operand == tensor.Float32 {
				numbers = append(numbers, float64(slicex.As[float32](c.Constants[at])[0]))
			}
		}
		low, high, limits := in.Operation.Bounds(numbers)
		if !limits || in.Result != tensor.Float32 || in.Args[0] != previous || len(numbers) != len(in.Args)-1 {
			return 0, 0, false
		}
		least, greatest, previous = max(least, low), min(greatest, high), in.Dst
	}
	return least, greatest, len(c.Ports) == 2 && least <= greatest
}
