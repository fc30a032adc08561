package lower

import (
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/lapack"
	"libtfgo/runtime/xla/program"
)

func lowerFourier(b *builder, in *hlo.Instruction, x []Value) Value {
	return b.add(&Node{
		Kernel: program.Fourier, DType: in.Shape.DType, Inputs: []Value{b.dense(x[0])},
		Params: []int{int(in.FftType), len(in.FftLength)},
		Places: []program.View{program.DenseView(in.Shape.DType, in.Shape.Dims...)},
	}, in.Shape.Dims...)
}

func lowerCustomCall(b *builder, in *hlo.Instruction, x []Value) []Value {
	switch {
	case hlo.IsHint(in.CustomCallTarget):
		return unchanged(b, in, x)
	case in.CustomCallTarget == hlo.Allocation:
		return b.zeros(in.Shape)
	}
	return b.callLapack(in.Plan(), x, in.Shape)
}

// callLapack gives the routine one element in place of an empty array, as every operand of a step has some.
func (b *builder) callLapack(plan *lapack.Plan, operands []Value, result hlo.Shape) []Value {
	blank := b.zeros(result)
	if operands[0].Count() == 0 {
		return blank
	}
	filled := func(v Value) Value {
		if v.Count() == 0 {
			return b.number(v.DType, 0)
		}
		return v
	}
	n := &Node{Kernel: program.Lapack, Inputs: each(each(operands, filled), b.dense), Params: plan.Params()}
	results := b.withParts(n, each(blank, filled))
	for i, v := range blank {
		if v.Count() == 0 {
			results[i] = v
		}
	}
	return results
}

// callByName calls a routine whose first result is like its last operand. It computes narrow floats as float32.
func (b *builder) callByName(name string, flags map[string]int, operands []Value, more ...hlo.Shape) Value {
	last := operands[len(operands)-1]
	operands = each(operands, b.widen)
	result := hlo.Tuple(append([]hlo.Shape{hlo.Array(operands[0].DType, last.Dims...)}, more...)...)
	plan := lapack.NewPlan(lapack.Target(name, operands[0].DType), flags,
		slicex.Map(operands, func(v Value) lapack.Array { return lapack.Array{DType: v.DType, Dims: v.Dims} }),
		slicex.Map(result.Elements, func(s hlo.Shape) lapack.Array { return lapack.Array{DType: s.DType, Dims: s.Dims} }))
	return b.cast(b.callLapack(plan, operands, result)[0], last.DType)
}

// letter returns the second of two letters if a flag is set, and else the first.
func letter(letters string, isSet bool) int {
	if isSet {
		return int(letters[1])
	}
	return int(letters[0])
}

// lowerCholesky gives zeros in the other triangle.
func lowerCholesky(b *builder, in *hlo.Instruction, x []Value) Value {
	dims, isLower := x[0].Dims, in.CholeskyOptions.GetLower()
	rows := len(dims) - 2
	low, high := b.iota(dims, rows), b.iota(dims, rows+1)
	if isLower {
		low, high = high, low
	}
	info := hlo.Array(tensor.Int32, dims[:rows]...)
	factor := b.callByName("potrf", map[string]int{"uplo": letter("UL", isLower)}, x, info)
	return b.choose(b.apply(prim.OpLessEqual, low, high), factor, b.number(factor.DType, 0))
}

func lowerTriangularSolve(b *builder, in *hlo.Instruction, x []Value) Value {
	options := in.TriangularSolveOptions
	return b.callByName("trsm", map[string]int{
		"side": letter("RL", options.LeftSide), "uplo": letter("UL", options.Lower),
		"trans_x": int("NTC"[options.TransposeA-hlo.NotTransposed]), "diag": letter("NU", options.UnitDiagonal),
	}, x)
}
