// Package boxed holds the variants that are nothing but a few tensors under a type name.
package boxed

import (
	"cmp"
	"sync/atomic"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Overhead is about what each tensor in a box takes on the Go heap, even if it has no elements.
const Overhead = 320

// OneTensor is the type name of a box that holds one tensor, such as a part of a sparse one.
const OneTensor = "tensorflow::Tensor"

// Box is an element of a variant tensor. It never changes.
type Box struct {
	TypeName string
	Metadata string
	Tensors  []*tensor.Tensor

	refs atomic.Int32
	tensor.Nesting
}

// New returns a box that takes a reference of its own to each tensor. Put it in a tensor at once, which will free it.
// It throws.
func New(typeName string, tensors ...*tensor.Tensor) *Box {
	box := &Box{TypeName: typeName}
	kept := make([]*tensor.Tensor, len(tensors))
	defer func() { tensor.ReleaseAll(kept) }() // On success, kept is nil by then.
	for i, t := range tensors {
		status.Check(box.Admit(t))
		kept[i] = t.Keep()
	}
	box.Tensors, kept = kept, nil
	return box
}

// Open returns object if it is a box of the given type, and nil if not.
func Open(object tensor.Object, typeName string) *Box {
	if box, ok := object.(*Box); ok && box.TypeName == typeName {
		return box
	}
	return nil
}

// Retain adds a reference.
func (b *Box) Retain() { b.refs.Add(1) }

// Release drops a reference.
func (b *Box) Release() {
	if b.refs.Add(-1) == 0 {
		tensor.ReleaseAll(b.Tensors)
	}
}

// Encode implements tensor.Encodable.
func (b *Box) Encode() (tensor.Encoding, error) {
	return tensor.Encoding{TypeName: b.TypeName, Metadata: []byte(b.Metadata), Tensors: b.Tensors}, nil
}

// Decode reads what Encode wrote, which must have at least the given number of tensors.
func Decode(message *tfpb.VariantTensorDataProto, minTensors int) (_ *Box, err error) {
	defer status.Catch(&err)
	if len(message.GetTensors()) < minTensors {
		return nil, status.Invalidf("a %s needs %d tensors, and has %d",
			message.GetTypeName(), minTensors, len(message.GetTensors()))
	}
	box := &Box{TypeName: message.GetTypeName(), Metadata: string(message.GetMetadata())}
	for _, encoded := range message.GetTensors() {
		t, err := tensor.FromProto(encoded)
		box.Tensors = append(box.Tensors, t)
		if err := cmp.Or(err, box.Admit(t)); err != nil {
			tensor.ReleaseAll(box.Tensors)
			return nil, err
		}
	}
	return box, nil
}

// Register lets TensorProtos hold boxes of a type. Call it from an init function.
func Register(typeName string, minTensors int) {
	tensor.RegisterVariant(typeName, func(message *tfpb.VariantTensorDataProto) (tensor.Object, error) {
		return Decode(message, minTensors)
	})
}
