package lower

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
)

// Folder finds the values of constant instructions while a module is being built, since later shapes depend on them.
type Folder struct{ walk }

// NewFolder returns a folder for the instructions of one hlo.Builder, and of those nested in it.
func NewFolder(evaluate Evaluator) *Folder {
	b := newBuilder(1, evaluate)
	b.region = newRegion(nil)
	return &Folder{walk{builder: b, leaves: map[*hlo.Instruction][]Value{}, firstLeaves: map[*hlo.Instruction][]int{}}}
}

// Ints returns the elements of a small array of integers or predicates, and reports whether they are known.
func (f *Folder) Ints(in *hlo.Instruction) (_ []int, known bool) {
	isWhole := in.Shape.DType.Is(tensor.Integers) || in.Shape.DType == tensor.Bool
	if !in.IsConstant() || !isWhole || in.Shape.Dims.Count() > maxFolded {
		return nil, false
	}
	f.lowerAll(in)
	if f.leaves[in][0].Node.Kernel != Constant {
		return nil, false
	}
	v := f.dense(f.cast(f.leaves[in][0], tensor.Int64))
	return hlo.Ints(slicex.As[int64](v.Node.Elements()[v.Offset:][:v.Bytes()])), true
}

// lowerAll lowers what root needs. It keeps its own stack, as a chain of instructions may be very long.
func (f *Folder) lowerAll(root *hlo.Instruction) {
	isDone := func(in *hlo.Instruction) bool {
		_, done := f.leaves[in]
		return done
	}
	for pending := []*hlo.Instruction{root}; len(pending) > 0; {
		in := pending[len(pending)-1]
		needs := in.Needs()
		if in.Outer != nil {
			needs = []*hlo.Instruction{in.Outer}
		}
		if missing := slices.DeleteFunc(slices.Clone(needs), isDone); len(missing) > 0 {
			pending = append(pending, missing...)
			continue
		}
		pending = pending[:len(pending)-1]
		if in.Outer != nil {
			f.leaves[in] = f.leaves[in.Outer]
		} else if !isDone(in) {
			f.visit(in)
		}
	}
}
