package capi

import (
	"maps"
	"slices"
	"sync/atomic"

	"libtfgo/capi/handle"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// construction is a TF_OpKernelConstruction.
type construction struct {
	node *kernelNode
	// operation shows the node to the functions that read the attributes of a TF_Operation.
	operation cOperation
	failure   atomic.Pointer[error]
}

var constructions = handle.NewTable[construction]("TF_OpKernelConstruction")

func newConstruction(node *kernelNode, signature *op.Signature) *construction {
	shown := &graph.Node{Name: node.def.Name, Signature: signature, Attrs: node.def.Attr}
	return &construction{node: node, operation: cOperation{Node: shown}}
}

// presentAttr returns an attribute, or throws NOT_FOUND.
func presentAttr(attrs op.Values, name string) *tfpb.AttrValue {
	if attrs[name] == nil {
		status.Throw(status.Errorf(status.NotFound,
			"the op has no attribute %q; its attributes are %q", name, slices.Sorted(maps.Keys(attrs))))
	}
	return attrs[name]
}

// having returns the node as an operation. It throws NOT_FOUND unless that has the attribute.
func (c *construction) having(name string) *cOperation {
	presentAttr(c.operation.Attrs, name)
	return &c.operation
}

func TF_OpKernelConstruction_Failure(c *construction, failure cStatus) {
	if err := failure.err(); err != nil {
		c.failure.CompareAndSwap(nil, &err)
	}
}

func TF_OpKernelConstruction_GetName(c *construction) stringView        { return c.node.view(c.node.def.Name) }
func TF_OpKernelConstruction_GetNodeDef(c *construction) array[cBuffer] { return newBuffer(c.node.def) }

func TF_OpKernelConstruction_HasAttr(c *construction, name string) bool {
	return c.operation.Attrs[name] != nil
}

func TF_OpKernelConstruction_GetAttrSize(c *construction, name string, listSize, totalSize *int32) {
	metadata := TF_OperationGetAttrMetadata(&c.operation, name)
	*listSize, *totalSize = int32(metadata.listSize), narrowAttr(name, int64(metadata.totalSize))
}

func narrowAttr(name string, value int64) int32 {
	if int64(int32(value)) != value {
		status.Refusef("the attribute %q has the value %d, which does not fit in an int32", name, value)
	}
	return int32(value)
}

func TF_OpKernelConstruction_GetAttrInt32(c *construction, name string, out *int32) {
	*out = narrowAttr(name, c.having(name).attr(name, "int").GetI())
}

func TF_OpKernelConstruction_GetAttrInt32List(c *construction, name string, out []int32) {
	fill(out, c.having(name).list(name, "int").GetI(), func(value int64) int32 { return narrowAttr(name, value) })
}

func TF_OpKernelConstruction_GetAttrFunction(c *construction, name string) array[cBuffer] {
	return newBuffer(c.having(name).attr(name, "func").GetFunc())
}

func TF_OpKernelConstruction_GetAttrTensorShape(c *construction, name string, out []int64) {
	shape := c.having(name).attr(name, "shape").GetShape()
	if protoRank(shape) != len(out) {
		status.Refusef("num_dims is %d, and the attribute %q has rank %d", len(out), name, protoRank(shape))
	}
	copy(out, dimsOf(shape))
}

func TF_OpKernelConstruction_GetAttrStringList(
	c *construction, name string, values array[array[byte]], lengths []int, storage []byte,
) {
	TF_OperationGetAttrStringList(c.having(name), name, values, lengths, storage)
}

func TF_OpKernelConstruction_GetAttrString(c *construction, name string, out []byte) {
	TF_OperationGetAttrString(c.having(name), name, out)
}

func TF_OpKernelConstruction_GetAttrType(c *construction, name string, out *tensor.DType) {
	TF_OperationGetAttrType(c.having(name), name, out)
}

func TF_OpKernelConstruction_GetAttrTypeList(c *construction, name string, out []tensor.DType) {
	TF_OperationGetAttrTypeList(c.having(name), name, out)
}

func TF_OpKernelConstruction_GetAttrInt64(c *construction, name string, out *int64) {
	TF_OperationGetAttrInt(c.having(name), name, out)
}

func TF_OpKernelConstruction_GetAttrInt64List(c *construction, name string, out []int64) {
	TF_OperationGetAttrIntList(c.having(name), name, out)
}

func TF_OpKernelConstruction_GetAttrFloat(c *construction, name string, out *float32) {
	TF_OperationGetAttrFloat(c.having(name), name, out)
}

func TF_OpKernelConstruction_GetAttrFloatList(c *construction, name string, out []float32) {
	TF_OperationGetAttrFloatList(c.having(name), name, out)
}

func TF_OpKernelConstruction_GetAttrBool(c *construction, name string, out *bool) {
	TF_OperationGetAttrBool(c.having(name), name, out)
}

func TF_OpKernelConstruction_GetAttrBoolList(c *construction, name string, out []bool) {
	TF_OperationGetAttrBoolList(c.having(name), name, out)
}

func TF_OpKernelConstruction_GetAttrTensor(c *construction, name string, out *token) {
	TF_OperationGetAttrTensor(c.having(name), name, out)
}

func TF_OpKernelConstruction_GetAttrTensorList(c *construction, name string, out []token) {
	TF_OperationGetAttrTensorList(c.having(name), name, out)
}
