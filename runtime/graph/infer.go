package graph

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// MaxInferredElements is the size of the largest tensor whose value inference works out. Shapes, axes and paddings
// are far below it.
const MaxInferredElements = 256

// Inference works out the shapes of outputs, and the values of small ones. It owns those values until it is closed.
// The zero value is ready.
type Inference struct {
	values []*tensor.Tensor
	call   op.Call
}

// Close releases the values.
func (in *Inference) Close() {
	tensor.ReleaseAll(in.values)
	in.values = nil
}

func (in *Inference) own(t *tensor.Tensor) *tensor.Tensor {
	in.values = append(in.values, t)
	return t
}

// Infer fills n.Static from that of its inputs. It fails only if the op's shape rule refuses them: nothing is known of
// the outputs of an op without a kernel.
func (in *Inference) Infer(n *Node) error { return in.infer(n, true) }

// InferLeniently is Infer, except that it ignores errors that depend on the values of inputs. TensorFlow finds many of
// those only when the node runs, which it may never do.
func (in *Inference) InferLeniently(n *Node) error {
	if in.infer(n, true) == nil {
		return nil
	}
	return in.infer(n, false)
}

func (in *Inference) infer(n *Node, useValues bool) (err error) {
	defer status.Catch(&err)
	if n.Role == Const {
		return in.inferConst(n)
	}
	instance := n.Instance
	if instance == nil {
		if instance, _ = n.Instantiate(); instance == nil {
			return nil
		}
	}
	inputs := make([]op.Static, len(n.Inputs))
	for i, input := range n.Inputs {
		inputs[i] = input.Static()
		if !useValues {
			inputs[i].Value, inputs[i].Sizes = nil, tensor.Partial{}
		}
	}
	n.Static = status.Must(instance.Infer(inputs))
	if n.isComputable() {
		in.inferValues(n, instance, inputs)
	}
	return nil
}

func (in *Inference) inferConst(n *Node) error {
	if n.Value != nil {
		n.Static[0] = op.Static{Shape: tensor.Ranked(n.Value.Shape()), Value: n.Value}
		return nil
	}
	value := n.Attrs["value"].GetTensor()
	if dtype := tensor.DType(value.GetDtype()); dtype != n.Types[0] {
		return status.Invalidf("dtype is %v, but value is a tensor of %v", n.Types[0], dtype)
	}
	shape, err := tensor.ShapeFromProto(value.GetTensorShape())
	if err != nil {
		return err
	}
	count, err := shape.CheckedCount()
	if err != nil {
		return err
	}
	n.Static[0].Shape = tensor.Ranked(shape)
	if count <= MaxInferredElements && n.Types[0] != tensor.Variant { // One variant may stand for any number of elements.
		if t, err := tensor.FromProto(value); err == nil { // A malformed value is reported when it is used.
			n.Static[0].Value = in.own(t)
		}
	}
	return nil
}

// IsPure reports whether the outputs depend on nothing but the values of the inputs.
func (n *Node) IsPure() bool {
	return !n.Signature.IsStateful && !slices.ContainsFunc(n.InTypes, isState) && !slices.ContainsFunc(n.Types, isState) &&
		len(n.Types) > 0 && len(n.Functions()) == 0 && !isFed[n.Op()] && op.TraitsOf(n.Op())&op.ReadsFiles == 0 &&
		!n.IsForeign()
}

// OnlyReads reports whether the node is a kernel that always runs and changes nothing.
func (n *Node) OnlyReads() bool {
	readsState := readsVariable[n.Op()] || n.Op() == "HashTableV2" || n.Op() == "LookupTableFindV2"
	return !n.Guarded && n.Role == Kernel && (n.IsPure() || readsState && !n.Signature.IsFunction)
}

// readsVariable lists the ops that a function need not run for their own sake, though they are stateful.
var readsVariable = map[string]bool{
	"ReadVariableOp": true, "ResourceGather": true, "ResourceGatherNd": true, "VarHandleOp": true,
}

// isComputable reports whether the node is pure and has a kernel, so that it can be computed outside a run.
func (n *Node) isComputable() bool {
	return n.Role == Kernel && n.IsPure() && op.MissingKernel(n.Signature, n.Attrs) == ""
}

// isFed lists the ops that are there to be replaced by a feed.
var isFed = map[string]bool{"Placeholder": true, "PlaceholderV2": true, "PlaceholderWithDefault": true}

func isState(dtype tensor.DType) bool { return dtype.IsRef() || dtype == tensor.Resource }

func isIndex(dtype tensor.DType) bool { return dtype == tensor.Int32 || dtype == tensor.Int64 }

func isSmall(s op.Static) bool {
	if !s.Shape.Known() {
		return false
	}
	count, err := s.Shape.Dims.CheckedCount()
	return err == nil && count <= MaxInferredElements
}

func (in *Inference) inferValues(n *Node, instance *op.Instance, inputs []op.Static) {
	traits := op.TraitsOf(n.Op())
	switch {
	case traits&op.Forwards != 0:
		copy(n.Static, inputs)
		return
	case slices.ContainsFunc(n.Static, func(s op.Static) bool { return !isSmall(s) }):
		return
	case n.Static[0].Sizes.Ranked: // The rule has read them off a shape.
	case slices.ContainsFunc(n.Types, func(dtype tensor.DType) bool { return !dtype.Is(tensor.Plain) }):
		return // A few strings or variants may be of any size, and double at each node.
	case !slices.ContainsFunc(inputs, func(s op.Static) bool { return s.Value == nil || !isSmall(s) }):
		for i, result := range in.run(instance, inputs) {
			n.Static[i].Value = in.own(result)
		}
	case n.Op() == "Cast" && n.InTypes[0] == tensor.Int32 && n.Types[0] == tensor.Int64:
		n.Static[0].Sizes = inputs[0].Sizes
	case traits&op.Rearranges != 0 && isIndex(n.Types[0]):
		in.rearrangeSizes(n, instance, inputs)
	}
	for i, s := range n.Static {
		if s.Value == nil && s.Sizes.Known() {
			n.Static[i].Value = sizesTensor(n.Types[i], s)
			if n.Static[i].Value != nil {
				in.own(n.Static[i].Value)
			}
		}
	}
}

// run returns the results of an op on known values, or nil if it fails: that is for a run to report.
func (in *Inference) run(instance *op.Instance, inputs []op.Static) []*tensor.Tensor {
	args, results := make([]*tensor.Tensor, len(inputs)), make([]*tensor.Tensor, len(instance.Outputs))
	for i, input := range inputs {
		args[i] = input.Value.Retain()
	}
	if in.call.Run(instance, &op.Env{}, args, results) != nil {
		return nil
	}
	return results
}

// rearrangeSizes runs an op that only moves integers on sizes of which some are Unknown.
func (in *Inference) rearrangeSizes(n *Node, instance *op.Instance, inputs []op.Static) {
	moved, first := n.Signature.OutputArg[0].TypeAttr, 0
	for _, arg := range n.Signature.InputArg {
		count, _ := op.ArgLength(arg, n.Attrs)
		for i := first; i < first+count; i++ {
			if inputs[i].Value != nil {
				continue
			}
			if arg.TypeAttr != moved || !isSmall(inputs[i]) || len(inputs[i].Shape.Dims) > 1 {
				return
			}
			if !inputs[i].Sizes.Ranked {
				inputs[i].Sizes = tensor.Ranked(tensor.UnknownShape(inputs[i].Shape.Dims.Count()))
			}
			inputs[i].Value = sizesTensor(n.InTypes[i], inputs[i])
			if inputs[i].Value == nil {
				return
			}
			defer inputs[i].Value.Release()
		}
		first += count
	}
	for i, result := range in.run(instance, inputs) {
		if result.Rank() <= 1 {
			n.Static[i].Sizes = tensor.Ranked(result.AppendInts(nil))
		}
		result.Release()
	}
}

// sizesTensor returns s.Sizes as a tensor, or nil if they do not fit the dtype or the shape.
func sizesTensor(dtype tensor.DType, s op.Static) *tensor.Tensor {
	if !isIndex(dtype) || len(s.Sizes.Dims) != s.Shape.Dims.Count() {
		return nil
	}
	if dtype == tensor.Int32 {
		return integers[int32](s.Shape.Dims, s.Sizes.Dims)
	}
	return integers[int64](s.Shape.Dims, s.Sizes.Dims)
}

func integers[T int32 | int64](shape tensor.Shape, sizes []int) *tensor.Tensor {
	values := make([]T, len(sizes))
	for i, size := range sizes {
		values[i] = T(size)
		if int(values[i]) != size {
			return nil
		}
	}
	return tensor.Of(shape, values...)
}
