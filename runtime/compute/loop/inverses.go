package loop

import (
	"math"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// HasExactInverse reports whether dividing by a number is the same as multiplying by its inverse.
func HasExactInverse(number float32) bool {
	fraction, exponent := math.Frexp(float64(number))
	return math.Abs(fraction) == 0.5 && exponent > -100 && exponent < 100
}

// MultiplyByInverses makes a product, which is several times faster, of each division by a float32 constant that has an
// exact inverse.
func (b *Builder) MultiplyByInverses() {
	reads := countReads(b.nodes)
	for v := range b.nodes {
		n := &b.nodes[v]
		if !n.computes(prim.OpDiv) || n.operand != tensor.Float32 || reads[n.args[1]] != 1 {
			continue
		}
		if divisor := slicex.As[float32](b.nodes[n.args[1]].constant); len(divisor) == 1 && HasExactInverse(divisor[0]) {
			n.operation, divisor[0] = prim.OpMul, 1/divisor[0]
		}
	}
}
