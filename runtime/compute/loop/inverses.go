package loop

import (
	"math"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// HasExactInverse reports whether dividing by a number is the same as multiplying by its inverse.
func HasExactInverse(number float32) bool {
	fraction, _ := math.Frexp(float64(number))
	return math.Abs(fraction) == 0.5 && HasInverse(number)
}

// HasInverse reports whether a number and its inverse are both far from the ends of float32.
func HasInverse(number float32) bool {
	size := math.Abs(float64(number))
	return size > 0x1p-100 && size < 0x1p100
}

// MultiplyByInverses makes a product, which is several times faster, of each division by a float32 constant that suits.
func (b *Builder) MultiplyByInverses(suits func(divisor float32) bool) {
	reads := countReads(b.nodes)
	for v := range b.nodes {
		n := &b.nodes[v]
		if !n.computes(prim.OpDiv) || n.operand != tensor.Float32 || reads[n.args[1]] != 1 {
			continue
		}
		if divisor := slicex.As[float32](b.nodes[n.args[1]].constant); len(divisor) == 1 && suits(divisor[0]) {
			n.operation, divisor[0] = prim.OpMul, 1/divisor[0]
		}
	}
}
