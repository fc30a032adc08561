package reduce

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/algebra"
	"libtfgo/runtime/kernels/internal/mapping"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "AddN", Types: op.Types{"T": tensor.Numbers | 1<<tensor.Variant}, New: newAddN},
		op.Def{Name: "AccumulateNV2", Types: op.Types{"T": tensor.Numbers}, New: newAccumulate},
	)
}

func newAddN(a *op.Attrs) op.Kernel {
	kernel := op.Kernel{Shape: shapeAddN, Run: runAddN}
	if _, fusible := prim.OpAdd.Fusible(a.Type("T")); fusible {
		kernel.Formula = func(b *loop.Builder, terms []loop.Value) loop.Value {
			sum := terms[0]
			for _, term := range terms[1:] {
				sum = b.Apply(prim.OpAdd, sum, term)
			}
			return sum
		}
	}
	return kernel
}

func shapeAddN(s *op.Shapes) {
	s.SetPartial(0, mapping.Common(s, 0, s.NumInputs()))
	held := s.Held(0)
	for i := 1; i < s.NumInputs(); i++ {
		held = held.Relax(s.Held(i))
	}
	s.SetHeld(0, held)
}

func newAccumulate(a *op.Attrs) op.Kernel {
	declared := a.Shape("shape")
	rule := func(s *op.Shapes) {
		common := mapping.Common(s, 0, s.NumInputs())
		shape, agree := common.Merge(declared)
		if !agree {
			status.Refusef("the inputs have the shape %v, but the attribute shape is %v", common, declared)
		}
		s.SetPartial(0, shape)
	}
	return op.Kernel{Shape: rule, Run: runAddN}
}

// addBlock is how many elements are summed over all the terms at a time, so that the sums stay in the L1 cache.
const addBlock = 2048

func runAddN(c *op.Call) {
	terms := c.Inputs()
	if len(terms) == 1 {
		c.SetOut(0, terms[0])
		return
	}
	if c.OutType(0) == tensor.Variant {
		addVariants(c)
		return
	}
	out, add := c.OutReusing(0, 0, 1), prim.OpAdd.For(c.OutType(0))
	if grain := parallel.Grain(add.Cost * (len(terms) - 1)); out.Count() < 2*grain {
		addRange(add, out, terms, 0, out.Count())
	} else {
		c.Team().For(out.Count(), max(grain/addBlock, 1)*addBlock, func(start, end int) {
			addRange(add, out, terms, start, end)
		})
	}
}

func addRange(add *prim.Loop, out *tensor.Tensor, terms []*tensor.Tensor, start, end int) {
	for ; start < end; start += addBlock {
		count := min(addBlock, end-start)
		dst, sum := prim.SpanOf(out, start, count), prim.SpanOf(terms[0], start, count)
		for _, term := range terms[1:] {
			add.Run(dst, prim.Operands{sum, prim.SpanOf(term, start, count)})
			sum = dst
		}
	}
}

func addVariants(c *op.Call) {
	sums := c.In(0)
	for _, term := range c.Inputs()[1:] {
		sums = c.Own(algebra.Sum(c.Team(), sums, term))
	}
	c.SetOut(0, sums)
}
