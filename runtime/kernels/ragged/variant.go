package ragged

import (
	"bytes"
	"slices"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/algebra"
	"libtfgo/runtime/kernels/internal/boxed"
	"libtfgo/runtime/kernels/internal/rows"
	"libtfgo/runtime/op"
)

const variantTypeName = "RaggedTensorVariant"

func init() {
	tensor.RegisterVariant(variantTypeName, func(message *tfpb.VariantTensorDataProto) (tensor.Object, error) {
		box, err := boxed.Decode(message, 1)
		return variant{box}, err
	})
	op.Register(
		op.Def{Name: "RaggedTensorToVariant", New: newToVariant},
		op.Def{Name: "RaggedTensorToVariantGradient", New: op.Fixed(shapeVariantGradient, runVariantGradient)},
	)
}

// variant is a ragged tensor in one element: its splits, and then its values.
type variant struct{ *boxed.Box }

func newVariant(splits []*tensor.Tensor, values *tensor.Tensor) variant {
	return variant{boxed.New(variantTypeName, append(splits[:len(splits):len(splits)], values)...)}
}

func (v variant) splits() []*tensor.Tensor { return v.Tensors[:len(v.Tensors)-1] }

func (v variant) values() *tensor.Tensor { return v.Tensors[len(v.Tensors)-1] }

// ZerosLike implements algebra.Variant: the zeros have the same rows.
func (v variant) ZerosLike(walk *algebra.Walk) tensor.Object {
	zeros := walk.ZerosLike(v.values())
	defer zeros.Release()
	return newVariant(v.splits(), zeros)
}

// Plus implements algebra.Variant.
func (v variant) Plus(walk *algebra.Walk, object tensor.Object) tensor.Object {
	equal := func(a, b *tensor.Tensor) bool { return a.DType() == b.DType() && bytes.Equal(a.Bytes(), b.Bytes()) }
	other, ok := object.(variant)
	if !ok || !slices.EqualFunc(v.splits(), other.splits(), equal) {
		status.Refusef("a ragged tensor can be added only to another with the same row splits")
	}
	sum := walk.Sum(v.values(), other.values())
	defer sum.Release()
	return newVariant(v.splits(), sum)
}

func newToVariant(a *op.Attrs) op.Kernel {
	batched, levels := a.Bool("batched_input"), a.Int("RAGGED_RANK")
	rule := func(s *op.Shapes) {
		for i := range levels {
			s.Ranked(i, 1)
		}
		if !batched {
			s.Set(0)
			return
		}
		s.Set(0, unknown)
		values := s.AtLeast(levels, 1)
		if levels == 0 {
			s.Set(0, values[0])
		} else {
			s.Set(0, max(s.Ranked(0, 1)[0]-1, unknown))
		}
	}
	run := func(c *op.Call) {
		if batched {
			emitRows(c, levels)
		} else {
			op.Out[tensor.Object](c, 0)[0] = newVariant(c.Inputs()[:levels], c.In(levels))
		}
	}
	return op.Kernel{Shape: rule, Run: run}
}

// emitRows makes a variant of each outermost row, which shares the input's values.
func emitRows(c *op.Call, levels int) {
	nested, values := readNested(c, levels, rows.CheckOrder), c.In(levels)
	shape, width := c.Joined(values.Shape()), values.Shape()[1:].Count()
	status.Check(buffer.Check(c.OutShape(0)[0], (levels+1)*boxed.Overhead))
	out, splits := op.Out[tensor.Object](c, 0), make([]*tensor.Tensor, max(levels-1, 0))
	for row := range out {
		status.Check(c.Team().Cancel.Err())
		if levels == 0 {
			out[row] = newVariant(nil, c.Own(values.View(row*width, shape[1:])))
			continue
		}
		start, end := nested[0][row], nested[0][row+1]
		for level, all := range nested[1:] {
			own := c.Temp(tensor.Int64, end-start+1)
			for i, split := range all[start : end+1] {
				tensor.Data[int](own)[i] = split - all[start]
			}
			splits[level], start, end = c.Converted(own, c.In(0).DType()), all[start], all[end]
		}
		shape[0] = end - start
		out[row] = newVariant(splits, c.Own(values.View(start*width, shape)))
	}
}

func shapeVariantGradient(s *op.Shapes) { s.Set(0, s.AsShape(2)...) }

// runVariantGradient joins the values of the variants. One that holds nothing stands for zeros, on the rows that the
// splits give it.
func runVariantGradient(c *op.Call) {
	out, splits, objects, at := c.Out(0), c.ReadIndexes(1), op.In[tensor.Object](c, 0), 0
	prim.Fill(c.Team(), out, nil)
	for i, object := range objects {
		count := out.Count()
		v, ok := object.(variant)
		switch {
		case ok && v.values().DType() != out.DType():
			status.Refusef("element %d of encoded_ragged_grad must have %v values, got %v", i, out.DType(), v.values())
		case ok:
			count = v.values().Count()
		case c.In(0).Rank() > 0:
			if out.Rank() == 0 || len(splits) <= len(objects) ||
				rows.CheckOrder("row_splits", splits[i:i+2], out.Dim(0)) != nil {
				status.Refusef("row_splits does not say which rows of %v go with element %d, which holds no ragged tensor",
					out.Shape(), i)
			}
			count = (splits[i+1] - splits[i]) * out.Shape()[1:].Count()
		}
		if ok && count <= out.Count()-at {
			tensor.Copy(out, at, v.values(), 0, count)
		}
		at = op.AddSizes(at, count)
	}
	if at != out.Count() {
		status.Refusef("the gradients have %d values, which do not fill the shape %v", at, out.Shape())
	}
}
