package all

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/xla/xlatest"
	"libtfgo/runtime/op/optest"
)

// startCompiled takes the first case of each XLA op. It keeps the integers, which may be sizes.
func startCompiled(add adder) {
	for _, c := range slices.Backward(xlatest.Cases()) {
		args := []any{c.Attrs()}
		for _, inputs := range c.Args() {
			var operands list
			for _, input := range inputs.(optest.List) {
				numbers := []int{1, 2}
				if input.DType().Is(tensor.Integers) && input.Count() > 0 {
					numbers = input.AppendInts(nil)
				}
				operands = append(operands, filledWith(input.DType(), slices.Clone(input.Shape()), numbers...))
				input.Release()
			}
			args = append(args, operands)
		}
		add(c.Op, args...)
	}
}
