package ragged

import (
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/op"
)

func init() { op.Register(op.Def{Name: "RaggedTensorFromVariant", New: newFromVariant}) }

// fromVariant holds the ragged ranks of each element and of the result. If elementLevels is -1, it is inferred from the
// rank of the input.
type fromVariant struct {
	elementLevels, levels int
	splitsType            tensor.DType
}

func newFromVariant(a *op.Attrs) op.Kernel {
	k := fromVariant{a.Int("input_ragged_rank"), a.Int("output_ragged_rank"), a.Type("Tsplits")}
	return op.Kernel{Shape: k.shape, Run: k.run}
}

// shape also admits a vector of dense tensors for a dense result, which stacks them.
func (k fromVariant) shape(s *op.Shapes) {
	setSplits(s, k.levels)
	rank := len(s.Shape(0))
	stacksDense := k.levels == 0 && k.elementLevels <= 0 && rank == 1
	if own := k.levels - rank; !stacksDense && (own < 0 || k.elementLevels >= 0 && k.elementLevels != own) {
		status.Refusef("output_ragged_rank is %d, and must be input_ragged_rank, %d, plus the rank of encoded_ragged, %d",
			k.levels, k.elementLevels, rank)
	}
}

// elements returns the variants of the input, each of which must have the given ragged rank.
func (k fromVariant) elements(c *op.Call, levels int) []variant {
	elements := buffer.Make[variant](c.In(0).Count())
	for i, object := range op.In[tensor.Object](c, 0) {
		v, ok := object.(variant)
		if !ok {
			status.Refusef("element %d of encoded_ragged does not hold a ragged tensor", i)
		}
		if len(v.splits()) != levels || v.values().DType() != c.OutType(k.levels) {
			status.Refusef("element %d of encoded_ragged must have ragged rank %d and %v values, got %d and %v",
				i, levels, c.OutType(k.levels), len(v.splits()), v.values())
		}
		for _, splits := range v.splits() {
			if splits.DType() != k.splitsType || splits.Rank() != 1 || splits.Count() == 0 {
				status.Refusef("the splits of element %d of encoded_ragged must be %v vectors that are not empty, got %v",
					i, k.splitsType, splits)
			}
		}
		elements[i] = v
	}
	return elements
}

func (k fromVariant) run(c *op.Call) {
	batch := c.Shape(0)
	levels := max(k.levels-len(batch), 0)
	elements := k.elements(c, levels)
	if len(batch) == 0 {
		for o, part := range elements[0].Tensors {
			c.SetOut(o, part)
		}
		return
	}
	if k.levels == 0 {
		stackDense(c, elements)
		return
	}
	values := buffer.Make[*tensor.Tensor](len(elements))
	for i, v := range elements {
		values[i] = v.values()
	}
	concatRows(c, k.levels, values)
	emitUniform(c, batch)
	outer := c.ZeroedIndexes(len(elements) + 1)
	for i, v := range elements {
		count := v.values().Dim(0)
		if levels > 0 {
			count = v.splits()[0].Count() - 1
		}
		outer[i+1] = op.AddSizes(outer[i], count)
	}
	emit.Ints(c, len(batch)-1, outer...)
	for level := range levels {
		emit.Ints(c, len(batch)+level, joinSplits(c, elements, level)...)
	}
}

// joinSplits returns the splits of one level of all the elements, one after the other.
func joinSplits(c *op.Call, elements []variant, level int) []int {
	count := 1
	for _, v := range elements {
		count += v.splits()[level].Count() - 1
	}
	joined := c.ZeroedIndexes(count)[:1]
	for _, v := range elements {
		last := len(joined) - 1
		offset := joined[last]
		joined = v.splits()[level].AppendInts(joined[:last])
		for i := range joined[last:] {
			joined[last+i] += offset
		}
		joined[last] = offset
	}
	return joined
}

// concatRows makes output o the rows of all the parts. A part without rows may have any inner sizes.
func concatRows(c *op.Call, o int, parts []*tensor.Tensor) {
	shape := tensor.Shape{0}
	for i, part := range parts {
		switch {
		case part.Rank() == 0 || i > 0 && part.Rank() != len(shape):
			status.Refusef("the values of all elements must have one rank, which is not 0, got %v and %v", parts[0], part)
		case i == 0 || shape[0] == 0 && part.Dim(0) > 0:
			shape = slices.Clone(part.Shape())
		case part.Dim(0) > 0 && !part.Shape()[1:].Equal(shape[1:]):
			status.Refusef("the values of element %d have shape %v, and those before it have rows of %v",
				i, part.Shape(), shape[1:])
		default:
			shape[0] = op.AddSizes(shape[0], part.Dim(0))
		}
	}
	prim.Concat(c.Team(), c.Allocate(o, shape...), parts, 1)
}

func stackDense(c *op.Call, elements []variant) {
	parts, shape := buffer.Make[*tensor.Tensor](len(elements)), tensor.Shape{}
	for i, v := range elements {
		parts[i], shape = v.values(), elements[0].values().Shape()
		if !parts[i].Shape().Equal(shape) {
			status.Refusef("to be stacked, all elements must have one shape, got %v and %v", shape, parts[i].Shape())
		}
	}
	prim.Concat(c.Team(), c.Allocate(0, c.Joined([]int{len(parts)}, shape)...), parts, 1)
}
