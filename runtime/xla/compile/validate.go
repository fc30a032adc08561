package compile

import (
	"math/bits"
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/hlo"
)

// validate throws unless a stored step has all that binding it needs. It does not prove that the step is safe to run:
// the distances of a gather, for one, are data.
func (s *step) validate(replicas int) {
	has := func(operands, params, blocks int) {
		wellFormed(len(s.operands) == operands && len(s.params) >= params && len(s.blocks) == blocks)
	}
	switch s.kernel {
	case kernelCopy:
		has(2, 0, 0)
		wellFormed(s.operands[0].dtype.Size() == s.operands[1].dtype.Size() && s.operands[0].Dims.Equal(s.operands[1].Dims))
	case kernelMap:
		s.validateFusion()
	case kernelReduce:
		has(2, 1, 0)
		wellFormed(function(s.params[0]).exists())
	case kernelProduct, kernelConvolve:
		has(3+bits.OnesCount(uint(s.epilogue.terms)), 0, 0)
		dtype, rank := s.operands[0].dtype, len(s.operands[1].Dims)
		wellFormed(rank >= 2 && rank == len(s.operands[2].Dims))
		wellFormed(slices.Contains(factorTypes, dtype) || s.kernel == kernelProduct && dtype.Is(tensor.Complexes))
		wellFormed(s.kernel == kernelProduct || rank-2 <= maxImageAxes && len(s.params) > 4*(rank-2))
		s.validateEpilogue()
	case kernelGather:
		has(3, 0, 0)
	case kernelScatter:
		has(3, 1, 0)
		wellFormed(function(s.params[0]).exists())
	case kernelRank:
		has(2, 2, 0)
		wellFormed(s.params[0] > 0)
	case kernelSort:
		has(4, 1, 1)
		wellFormed(s.params[0] > 0)
	case kernelIota, kernelReplica:
		has(1, 0, 0)
	case kernelWhile:
		has(1, 0, 2)
	case kernelBranch:
		has(1, 0, max(len(s.blocks), 1))
	case kernelExchange:
		has(2, 3*replicas, 0)
		wellFormed(len(s.operands[1].Dims) > 0)
	}
}

var factorTypes = []tensor.DType{tensor.Float32, tensor.Float64, tensor.Int32, tensor.Int64}

func (s *step) validateEpilogue() {
	e, result, filter := s.epilogue, s.operands[0], s.operands[2]
	wellFormed(e == epilogue{} || result.dtype == tensor.Float32)
	wellFormed(e.activation == fnNone || e.activation.isActivation())
	for i, o := range s.operands[3:] {
		count := filter.Dims[len(filter.Dims)-1]
		if e.terms&termResidual != 0 && 3+i == len(s.operands)-1 {
			count = result.Count()
		}
		wellFormed(o.dtype == tensor.Float32 && o.IsDense() && o.Count() == count)
	}
}

func (f function) exists() bool { return f >= 0 && f < numFunctions }

func isElementType(dtype tensor.DType) bool { return dtype.Valid() && dtype.Is(hlo.ElementTypes) }

func (s *step) validateFusion() {
	wellFormed(len(s.params) > 2 && len(s.operands) > 0)
	rows, width := s.params[0], s.params[1]
	wellFormed(hlo.Array(tensor.Bool, rows, width).Validate() == nil && rows*width > 0)
	for p := s.params[2:]; len(p) > 0; p = p[instructionHeader+p[instructionHeader-1]:] {
		wellFormed(len(p) >= instructionHeader)
		args := p[instructionHeader-1]
		wellFormed(args > 0 && args <= len(prim.Operands{}) && instructionHeader+args <= len(p) && function(p[1]).exists())
	}
	code := s.code().Instructions
	slots := len(s.operands)
	if !s.isScalar() {
		slots += len(code)
	}
	for _, in := range code {
		wellFormed(in.Mode >= loop.EachElement && in.Mode <= loop.Spread)
		wellFormed(isElementType(in.Result) && isElementType(in.Operand) && in.Loop() != nil)
		wellFormed(min(in.Dst, slices.Min(in.Args)) >= 0 && max(in.Dst, slices.Max(in.Args)) < slots)
	}
}
