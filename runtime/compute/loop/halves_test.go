package loop

import (
	"math"
	"slices"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

func TestWideHalvesRoundAsEachOperationDoes(t *testing.T) {
	const count = 1 << 16
	every, shuffled := make([]uint16, count), make([]uint16, count)
	for i := range every {
		every[i], shuffled[i] = uint16(i), uint16(i*40503)
	}
	run := func(b *Builder) []float32 {
		results, layout := make([]float32, count), Bind(b.Code()).Dense(count)
		layout.Run(parallel.Team{}, []unsafe.Pointer{
			unsafe.Pointer(&every[0]), unsafe.Pointer(&shuffled[0]), unsafe.Pointer(&results[0]),
		})
		return results
	}
	operations := slices.Concat(roundTwice, needNoRounding,
		[]prim.Operation{prim.OpAdd, prim.OpMul, prim.OpTanh, prim.OpLess, prim.OpCopy})
	rapid.Check(t, func(t *rapid.T) {
		var b Builder
		half := rapid.SampledFrom([]tensor.DType{tensor.BFloat16, tensor.Float16}).Draw(t, "half")
		values := []Value{b.Input(half, PerElement), b.Input(half, PerElement)}
		for _, operation := range rapid.SliceOfN(rapid.SampledFrom(operations), 1, 5).Draw(t, "operations") {
			x, y := values[len(values)-1], rapid.SampledFrom(values).Draw(t, "y")
			switch operation {
			case prim.OpLess:
				x = b.Apply(prim.OpSelect, b.Apply(operation, x, y), b.Number(half, 0.3), x)
			case prim.OpCopy:
				x = b.Convert(half, b.Apply(prim.OpSqrt, b.Convert(tensor.Float32, x)))
			default:
				x = b.Apply(operation, []Value{x, y}[:operation.For(half).Arity]...)
			}
			values = append(values, x)
		}
		b.Output(b.Convert(tensor.Float32, values[len(values)-1]))
		got := run(b.WithWideHalves())
		for i, want := range run(&b) {
			if got[i] != want && !(math.IsNaN(float64(got[i])) && math.IsNaN(float64(want))) {
				t.Fatalf("element %d is %v, want %v", i, got[i], want)
			}
		}
	})
}

func TestOnlyDivisorsWithAnExactInverseBecomeFactors(t *testing.T) {
	for divisor, want := range map[float64]prim.Operation{8: prim.OpMul, -0.5: prim.OpMul, 3: prim.OpDiv, 0: prim.OpDiv} {
		var b Builder
		b.Output(b.Apply(prim.OpDiv, b.Input(tensor.Float32, PerElement), b.Number(tensor.Float32, divisor)))
		b.MultiplyByInverses()
		code, x := b.Code(), float32(7)
		layout := Bind(code).Dense(1)
		layout.Run(parallel.Team{}, []unsafe.Pointer{unsafe.Pointer(&x), unsafe.Pointer(&x)})
		if got := code.Instructions[0].Operation; got != want || x != 7/float32(divisor) {
			t.Errorf("7/%v is %v by the operation %v, want the operation %v", divisor, x, got, want)
		}
	}
}
