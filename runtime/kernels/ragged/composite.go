package ragged

import (
	"google.golang.org/protobuf/encoding/protowire"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/boxed"
	"libtfgo/runtime/op"
)

// compositeTypeName marks a variant that holds the components of any composite tensor: ragged, sparse or a user's own.
const compositeTypeName = "CompositeTensorVariant"

func init() {
	boxed.Register(compositeTypeName, 0)
	op.Register(
		op.Def{Name: "CompositeTensorVariantFromComponents", New: newFromComponents},
		op.Def{Name: "CompositeTensorVariantToComponents", New: newToComponents},
	)
}

// firstField returns the encoded value of field 1 of a message, or nil. It throws if the message is malformed.
func firstField(message []byte) (value []byte) {
	for len(message) > 0 {
		number, _, length := protowire.ConsumeField(message)
		if length < 0 {
			status.Refusef("metadata is not a serialized CompositeTensorVariantMetadata: %v", protowire.ParseError(length))
		}
		if number == 1 {
			value = message[protowire.SizeTag(number):length]
		}
		message = message[length:]
	}
	return value
}

// specClass returns type_spec_proto.type_spec_class, which tells the kinds of composite tensor apart.
func specClass(metadata string) uint64 {
	spec, _ := protowire.ConsumeBytes(firstField([]byte(metadata)))
	class, _ := protowire.ConsumeVarint(firstField(spec))
	return class
}

func newFromComponents(a *op.Attrs) op.Kernel {
	metadata := a.String("metadata")
	specClass(metadata)
	run := func(c *op.Call) {
		out := op.Out[tensor.Object](c, 0)
		box := boxed.New(compositeTypeName, c.Inputs()...)
		out[0], box.Metadata = box, metadata
	}
	return op.Kernel{Shape: op.ShapesScalar, Run: run}
}

func newToComponents(a *op.Attrs) op.Kernel {
	class := specClass(a.String("metadata"))
	run := func(c *op.Call) {
		var box *boxed.Box
		if objects := op.In[tensor.Object](c, 0); len(objects) > 0 {
			box = boxed.Open(objects[0], compositeTypeName)
		}
		switch {
		case box == nil:
			status.Refusef("encoded does not hold a composite tensor")
		case specClass(box.Metadata) != class:
			status.Refusef("encoded holds a composite tensor of class %d, and %d was expected", specClass(box.Metadata), class)
		case len(box.Tensors) != c.NumOutputs():
			status.Refusef("encoded has %d components, and %d were expected", len(box.Tensors), c.NumOutputs())
		}
		for o, component := range box.Tensors {
			if component.DType() != c.OutType(o) {
				status.Refusef("component %d is %v, and %v was expected", o, component.DType(), c.OutType(o))
			}
			c.SetOut(o, component)
		}
	}
	return op.Kernel{Shape: op.ShapesUnknown, Run: run}
}
