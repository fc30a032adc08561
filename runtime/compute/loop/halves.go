package loop

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// An operation on halves widens its operands to float32, and narrows its result. Between two such operations it is
// enough to round.

var (
	// roundTwice are the operations on halves that are more than the same on float32.
	roundTwice = []prim.Operation{prim.OpFloorDiv, prim.OpTruncateDiv}
	// needNoRounding give a value that their operands' dtype can hold.
	needNoRounding = []prim.Operation{prim.OpNeg, prim.OpAbs, prim.OpRelu, prim.OpRelu6, prim.OpMin, prim.OpMax}
)

// widened is a value in its own dtype and, if that is a half, in float32. Code leaves out the form that nothing reads.
type widened struct{ own, wide Value }

// WithWideHalves returns a builder for the same results, whose halves stay in float32 from one operation to the next.
// Only the last operation may write to a port.
func (b *Builder) WithWideHalves() *Builder {
	w := &Builder{ports: b.ports}
	values := make([]widened, len(b.nodes))
	for v, n := range b.nodes {
		args := slicex.Map(n.args, func(arg Value) widened { return values[arg] })
		port, before := n.port, len(w.nodes)
		if n.isOperation() {
			n.port = noPort
		}
		values[v] = w.addWidened(n, args)
		if n.isOperation() && port != noPort {
			w.nodes = w.nodes[:max(int(values[v].own)+1, before)] // The wide form of a result has no reader.
			w.write(port, values[v].own)
		}
	}
	return w
}

func (b *Builder) addWidened(n node, args []widened) widened {
	readsHalves := n.operand.Is(tensor.Halves) && n.computes(n.operation) && n.operation != prim.OpSelect &&
		!slices.Contains(roundTwice, n.operation)
	switch {
	case n.computes(prim.OpCopy) && n.operand == tensor.Float32 && n.result.Is(tensor.Halves):
		return b.rounded(n.result, args[0].own, false)
	case n.computes(prim.OpCopy) && readsHalves && n.result == tensor.Float32:
		return widened{own: args[0].wide}
	case readsHalves && n.operation != prim.OpCopy:
		result := b.Apply(n.operation, slicex.Map(args, func(arg widened) Value { return arg.wide })...)
		if n.result != n.operand {
			return widened{own: result}
		}
		return b.rounded(n.result, result, slices.Contains(needNoRounding, n.operation))
	}
	n.args = slicex.Map(args, func(arg widened) Value { return arg.own })
	value := widened{own: b.add(n)}
	if n.result.Is(tensor.Halves) {
		value.wide = b.Convert(tensor.Float32, value.own)
	}
	return value
}

// rounded returns the half that is nearest to a float32.
func (b *Builder) rounded(half tensor.DType, x Value, isExact bool) widened {
	own := b.Convert(half, x)
	switch {
	case isExact:
		return widened{own, x}
	case half == tensor.BFloat16:
		return widened{own, b.Apply(prim.OpRoundToBFloat, x)}
	}
	return widened{own, b.Convert(tensor.Float32, own)}
}
