package capi

import (
	"libtfgo/capi/handle"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
	"libtfgo/runtime/op/custom"
)

// shapeContext is a TF_ShapeInferenceContext. It has copies, so that a thread which uses it late harms no graph.
type shapeContext struct {
	attrs           op.Values
	inputs, outputs []tensor.Partial
}

// cDimension is a TF_DimensionHandle.
type cDimension struct{ size int }

var (
	shapeContexts = handle.NewTable[shapeContext]("TF_ShapeInferenceContext")
	shapeHandles  = handle.NewTable[tensor.Partial]("TF_ShapeHandle")
	dimensions    = handle.NewTable[cDimension]("TF_DimensionHandle")
)

// shapeRule returns the rule that calls a shape function, which may be NULL.
func shapeRule(function uintptr) func(*op.Shapes, op.Values) {
	return func(s *op.Shapes, attrs op.Values) {
		if function == 0 {
			return
		}
		c := &shapeContext{attrs: attrs, outputs: make([]tensor.Partial, s.NumOutputs())}
		for i := range s.NumInputs() {
			c.inputs = append(c.inputs, s.Partial(i))
		}
		lent := shapeContexts.Add(c)
		defer shapeContexts.TryDelete(lent)
		status.Check(callShapeFunction(function, lent))
		for o, shape := range c.outputs {
			s.SetPartial(o, shape)
		}
	}
}

// itemOf returns the place of one of an op's inputs or outputs, or throws the code.
func itemOf[T any](items []T, index int, kind string, code status.Code) *T {
	if index < 0 || index >= len(items) {
		status.Throw(status.Errorf(code, "the op has %d %ss, so there is no %[2]s %d", len(items), kind, index))
	}
	return &items[index]
}

func TF_NewShapeHandle() *tensor.Partial  { return &tensor.Partial{} }
func TF_DeleteShapeHandle(shape token)    { shapeHandles.Delete(shape, "handle") }
func TF_NewDimensionHandle() *cDimension  { return &cDimension{tensor.Unknown} }
func TF_DeleteDimensionHandle(size token) { dimensions.Delete(size, "handle") }

func TF_DimensionHandleValue(d *cDimension) int      { return d.size }
func TF_DimensionHandleValueKnown(d *cDimension) int { return prim.OneIf(d.size != tensor.Unknown) }

func TF_ShapeInferenceContextScalar(*shapeContext) *tensor.Partial { return new(tensor.Ranked(nil)) }

func TF_ShapeInferenceContextVectorFromSize(_ *shapeContext, size int) *tensor.Partial {
	if size < tensor.Unknown {
		status.Refusef("a vector cannot have the size %d", size)
	}
	return new(tensor.Ranked(tensor.Shape{size}))
}

func TF_ShapeInferenceContextNumInputs(c *shapeContext) int { return len(c.inputs) }

func TF_ShapeInferenceContextGetInput(c *shapeContext, i int, result *tensor.Partial) {
	*result = *itemOf(c.inputs, i, "input", status.InvalidArgument)
}

func TF_ShapeInferenceContextSetOutput(c *shapeContext, o int, shape *tensor.Partial) {
	*itemOf(c.outputs, o, "output", status.InvalidArgument) = *shape
}

func TF_ShapeInferenceContextSetUnknownShape(c *shapeContext) { clear(c.outputs) }

func TF_ShapeInferenceContext_GetAttrType(c *shapeContext, name string, result *tensor.DType) {
	value := presentAttr(c.attrs, name)
	if kind, _ := op.KindOf(value); kind != "type" {
		status.Refusef("the attribute %q is of type %s, not type", name, kind)
	}
	*result = tensor.DType(value.GetType())
}

func TF_ShapeInferenceContextRank(_ *shapeContext, shape *tensor.Partial) int { return rankOf(*shape) }

func TF_ShapeInferenceContextRankKnown(_ *shapeContext, shape *tensor.Partial) int {
	return prim.OneIf(shape.Ranked)
}

func TF_ShapeInferenceContextWithRank(_ *shapeContext, shape *tensor.Partial, rank int, result *tensor.Partial) {
	*result = custom.WithRank(*shape, rank)
}

func TF_ShapeInferenceContextWithRankAtLeast(_ *shapeContext, shape *tensor.Partial, rank int, result *tensor.Partial) {
	*result = custom.WithRankAtLeast(*shape, rank)
}

func TF_ShapeInferenceContextWithRankAtMost(_ *shapeContext, shape *tensor.Partial, rank int, result *tensor.Partial) {
	*result = custom.WithRankAtMost(*shape, rank)
}

func TF_ShapeInferenceContextDim(_ *shapeContext, shape *tensor.Partial, index int, result *cDimension) {
	result.size = custom.Dim(*shape, index)
}

func TF_ShapeInferenceContextSubshape(_ *shapeContext, shape *tensor.Partial, start, end int, result *tensor.Partial) {
	*result = custom.Subshape(*shape, start, end)
}

func TF_ShapeInferenceContextConcatenateShapes(_ *shapeContext, first, second, result *tensor.Partial) {
	*result = custom.Concatenate(*first, *second)
}
