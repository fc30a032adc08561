package loop

import (
	"fmt"
	"testing"
	"unsafe"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// layerNorm is spelt as Keras does it.
func layerNorm(b *Builder, x, gamma, beta Value) Value {
	mean := b.Average(x)
	variance := b.Average(b.Apply(prim.OpSquaredDifference, x, mean))
	inverse := b.Apply(prim.OpRsqrt, b.Apply(prim.OpAdd, variance, b.Number(tensor.Float32, 1e-3)))
	scale := b.Apply(prim.OpMul, inverse, gamma)
	scaled := b.Apply(prim.OpMul, x, scale)
	return b.Apply(prim.OpAdd, scaled, b.Apply(prim.OpSub, beta, b.Apply(prim.OpMul, mean, scale)))
}

func maskedSoftmax(b *Builder, x, mask, _ Value) Value {
	scores := b.Apply(prim.OpAdd, b.Apply(prim.OpDiv, x, b.Number(tensor.Float32, 5)), mask)
	powers := b.Apply(prim.OpExp, b.Apply(prim.OpSub, scores, b.Fold(prim.OpMax, tensor.Float32, scores)))
	return b.Apply(prim.OpMul, powers, b.Apply(prim.OpReciprocal, b.Fold(prim.OpAdd, tensor.Float32, powers)))
}

func scaledRelu(b *Builder, x, scale, bias Value) Value {
	return b.Apply(prim.OpRelu, b.Apply(prim.OpAdd, b.Apply(prim.OpMul, x, scale), bias))
}

func BenchmarkRows(bench *testing.B) {
	formulas := map[string]func(b *Builder, x, y, z Value) Value{
		"norm": layerNorm, "softmax": maskedSoftmax, "scale": scaledRelu,
	}
	for name, build := range formulas {
		for _, width := range []int{10, 32, 96, 197, 384, 768, 4096} {
			bench.Run(fmt.Sprint(name, "/", width), func(bench *testing.B) {
				var b Builder
				input := func() Value { return b.Input(tensor.Float32, PerElement) }
				b.Output(build(&b, input(), input(), input()))
				whole, row := tensor.Shape{1 << 16 / width, width}, tensor.Shape{width}
				views := []View{Whole(whole), Whole(row), Whole(row), Whole(whole)}
				program, folded := Bind(b.Code()), []int{1}
				if !program.hasRows {
					folded = nil
				}
				layout := program.Broadcasting(whole, folded, views)
				var addresses []unsafe.Pointer
				for seed := range uint64(4) {
					addresses = append(addresses, addressOf(normalFloats(seed, 1<<16)))
				}
				for bench.Loop() {
					layout.Run(parallel.Team{}.Serial(), addresses)
				}
				bench.ReportMetric(float64(bench.Elapsed().Nanoseconds())/float64(bench.N*whole.Count()), "ns/element")
			})
		}
	}
}
