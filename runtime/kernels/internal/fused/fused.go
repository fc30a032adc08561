// Package fused reads the attributes of the ops that TensorFlow's optimiser leaves in a graph in place of a product
// and what follows it.
package fused

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

// Types are the dtypes that have a kernel.
var Types = op.Types{"T": tensor.Halves | tensor.SetOf(tensor.Float32), "TArgs": tensor.Floats}

var activations = map[string]prim.Operation{
	"Relu": prim.OpRelu, "Relu6": prim.OpRelu6, "LeakyRelu": prim.OpLeakyRelu, "Elu": prim.OpElu,
	"Sigmoid": prim.OpSigmoid, "Tanh": prim.OpTanh, "_MklSwish": prim.OpSwish,
	"GeluExact": prim.OpGelu, "GeluApproximate": prim.OpGeluTanh,
}

// The inputs after the two factors are a bias and perhaps a residual, or the scale, offset, mean and variance of a
// batch norm.
const firstArg = 2

// Steps are what follows the product: a bias or a batch norm, perhaps a residual, and perhaps an activation.
type Steps struct {
	normalizes, adds bool
	epsilon          float32
	activation       prim.Operation
	slope            float32
}

// Read returns the steps that fused_ops names. It throws for a list that it does not know.
func Read(a *op.Attrs) *Steps {
	names := a.Strings("fused_ops")
	s, rest, args := &Steps{epsilon: a.Float("epsilon"), slope: a.Float("leakyrelu_alpha")}, names, 1
	if len(names) == 0 {
		status.Refusef("fused_ops must not be empty")
	}
	if activation, ok := activations[names[len(names)-1]]; ok {
		s.activation, rest = activation, names[:len(names)-1]
	}
	switch {
	case slices.Equal(rest, []string{"BiasAdd"}):
	case slices.Equal(rest, []string{"BiasAdd", "Add"}):
		s.adds, args = true, 2
	case slices.Equal(rest, []string{"FusedBatchNorm"}):
		s.normalizes, args = true, 4
	default:
		status.Throw(status.Unimplementedf("the fusion %v is not handled", names))
	}
	if start, end := a.Inputs("args"); a.Int("num_args") != args || end-start != args {
		status.Refusef("the fusion %v takes %d args, got %d and num_args %d", names, args, end-start, a.Int("num_args"))
	}
	return s
}

// Check throws unless the args suit a result of the given shape and channels.
func (f *Steps) Check(s *op.Shapes, result tensor.Shape, channels int) {
	vectors := 1
	if f.normalizes {
		vectors = 4
	}
	for i := firstArg; i < firstArg+vectors; i++ {
		if shape := s.Partial(i); shape.Ranked && !tensor.SizesMatch(shape.Dims.Count(), channels) {
			status.Refusef("%s must hold a value for each of %d channels, got shape %v", s.Name(i), channels, shape)
		}
	}
	if f.adds && !s.Ranked(firstArg+1, len(result)).Compatible(result) {
		status.Refusef("%s must have the result's shape %v, got %v", s.Name(firstArg+1), result, s.Partial(firstArg+1))
	}
}

// Epilogue returns the steps for one call. Read returns an input with its channels last.
func (f *Steps) Epilogue(c *op.Call, read func(input int) *tensor.Tensor) prim.Epilogue[float32] {
	floats := func(t *tensor.Tensor) []float32 { return tensor.Data[float32](c.Converted(t, tensor.Float32)) }
	arg := func(i int) []float32 { return floats(c.In(firstArg + i)) }
	finish := layer.Finish{Bias: arg(0)}
	if f.normalizes {
		finish = layer.Normalizing(arg(0), arg(1), arg(2), arg(3), f.epsilon)
	}
	finish.Activation, finish.Constant = f.activation, f.slope
	e := finish.Epilogue()
	if f.adds {
		e.Residual = floats(read(firstArg + 1))
	}
	return e
}
