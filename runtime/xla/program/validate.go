package program

import (
	"math/bits"
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/lapack"
)

// validate throws unless a stored step has all that binding it needs. It does not prove that the step is safe to run:
// the distances of a gather, for one, are data.
func (s *Step) validate(replicas int) {
	has := func(operands, params, blocks int) {
		wellFormed(len(s.Operands) == operands && len(s.Params) >= params && len(s.Blocks) == blocks)
	}
	switch s.Kernel {
	case Copy:
		has(2, 0, 0)
		wellFormed(s.Operands[0].DType.Size() == s.Operands[1].DType.Size() && s.Operands[0].Dims.Equal(s.Operands[1].Dims))
	case Map:
		s.validateFusion()
	case Reduce:
		has(2, 1, 0)
		wellFormed(isOperationNumber(s.Params[0]))
	case Product, Convolve:
		has(3+bits.OnesCount(uint(s.Epilogue.Terms)), 0, 0)
		dtype, rank := s.Operands[0].DType, len(s.Operands[1].Dims)
		wellFormed(rank >= 2 && rank == len(s.Operands[2].Dims))
		wellFormed(slices.Contains(factorTypes, dtype) || s.Kernel == Product && dtype.Is(tensor.Complexes))
		wellFormed(s.Kernel == Product || rank-2 <= MaxImageAxes && len(s.Params) > 4*(rank-2))
		s.validateEpilogue()
	case Gather:
		has(3, 0, 0)
	case Scatter:
		has(3, 1, 0)
		wellFormed(isOperationNumber(s.Params[0]))
	case Rank:
		has(2, 2, 0)
		wellFormed(s.Params[0] > 0)
	case Sort:
		has(4, 1, 1)
		wellFormed(s.Params[0] > 0)
	case Iota, Replica:
		has(1, 0, 0)
	case While:
		has(1, 0, 2)
	case Branch:
		has(1, 0, max(len(s.Blocks), 1))
	case Exchange:
		has(2, 3*replicas, 0)
		wellFormed(len(s.Operands[1].Dims) > 0)
	case Fourier:
		has(2, 2, 0)
		s.validateFourier()
	case Lapack:
		s.Plan()
	}
}

func (s *Step) validateFourier() {
	result, x, axes := s.Operands[0], s.Operands[1], s.Params[1]
	wellFormed(len(result.Dims) == len(x.Dims) && axes > 0 && axes <= len(x.Dims) && result.IsDense() && x.IsDense())
	lengths := x.Dims[len(x.Dims)-axes:]
	if s.Params[0] == hlo.FourierInverseReal {
		lengths = result.Dims[len(x.Dims)-axes:]
	}
	want, ok := hlo.FourierShape(s.Params[0], hlo.Array(x.DType, x.Dims...), lengths)
	wellFormed(ok && want.Compatible(hlo.Array(result.DType, result.Dims...)))
}

// Plan returns that of a step of Lapack. It throws if the operands do not suit it.
func (s *Step) Plan() *lapack.Plan {
	plan, ok := lapack.FromParams(s.Params, slicex.Map(s.Operands, func(o Operand) lapack.Array {
		wellFormed(o.IsDense())
		return lapack.Array{DType: o.DType, Dims: o.Dims}
	}))
	wellFormed(ok)
	return plan
}

var factorTypes = []tensor.DType{tensor.Float32, tensor.Float64, tensor.Int32, tensor.Int64}

func (s *Step) validateEpilogue() {
	e, result, filter := s.Epilogue, s.Operands[0], s.Operands[2]
	wellFormed(e == Epilogue{} || result.DType == tensor.Float32)
	wellFormed(e.Activation == prim.OpCopy || IsActivation(e.Activation))
	for i, o := range s.Operands[3:] {
		count := filter.Dims[len(filter.Dims)-1]
		if e.Terms&TermResidual != 0 && 3+i == len(s.Operands)-1 {
			count = result.Count()
		}
		wellFormed(o.DType == tensor.Float32 && o.IsDense() && o.Count() == count)
	}
}

func isElementType(dtype tensor.DType) bool { return dtype.Valid() && dtype.Is(hlo.ElementTypes) }

func (s *Step) validateFusion() {
	wellFormed(len(s.Params) > 2 && len(s.Operands) > 0)
	rows, width := s.Params[0], s.Params[1]
	wellFormed(hlo.Array(tensor.Bool, rows, width).Validate() == nil && rows*width > 0)
	for p := s.Params[2:]; len(p) > 0; p = p[instructionHeader+p[instructionHeader-1]:] {
		wellFormed(len(p) >= instructionHeader)
		args := p[instructionHeader-1]
		wellFormed(args > 0 && args <= len(prim.Operands{}) && instructionHeader+args <= len(p) && isOperationNumber(p[1]))
	}
	code := s.Code().Instructions
	slots := len(s.Operands)
	if !s.IsScalar() {
		slots += len(code)
	}
	for _, in := range code {
		wellFormed(in.Mode >= loop.EachElement && in.Mode <= loop.Spread)
		wellFormed(isElementType(in.Result) && isElementType(in.Operand) && in.Loop() != nil)
		wellFormed(min(in.Dst, slices.Min(in.Args)) >= 0 && max(in.Dst, slices.Max(in.Args)) < slots)
	}
}
