package tensor

import (
	"libtfgo/internal/limits"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

// Encodable is an Object that can be stored in a TensorProto.
type Encodable interface {
	Encode() (Encoding, error)
}

// Encoding is what is stored of a variant. It borrows the tensors, which may hold variants in turn.
type Encoding struct {
	TypeName string
	Metadata []byte
	Tensors  []*Tensor
}

// tensorMessageBytes is about what the message of a tensor takes on the Go heap, without its elements.
const tensorMessageBytes = 512

// variantEncoder writes variants in two passes. A message has no way to share parts, so a variant that holds another
// twice, at each of many levels, is exponentially larger as a message. The first pass measures each distinct variant
// once, and so refuses such a message before any of it is built.
type variantEncoder struct {
	measured map[Object]*measuredVariant
	total    messageSize
	// repeats counts the tensors that are written again because the variant that holds them is shared.
	repeats int
}

type messageSize struct{ tensors, bytes int }

type measuredVariant struct {
	Encoding
	size    messageSize
	message *tfpb.VariantTensorDataProto
}

func encodeVariants(t *Tensor) (*tfpb.TensorProto, error) {
	e := variantEncoder{measured: map[Object]*measuredVariant{}}
	if err := e.measure(t); err != nil {
		return nil, err
	}
	if err := buffer.Check(e.total.bytes, 1); err != nil {
		return nil, err
	}
	return e.write(t), nil
}

func (e *variantEncoder) measure(t *Tensor) error {
	e.total.tensors++
	e.total.bytes += tensorMessageBytes + t.messageBytes()
	if !t.dtype.Is(Objects) {
		return nil
	}
	for _, object := range Data[Object](t) {
		if object == nil {
			continue
		}
		encodable, ok := object.(Encodable)
		if !ok {
			return status.Unimplementedf("writing a %v that holds a %T to a TensorProto", t.dtype, object)
		}
		var err error
		if known := e.measured[object]; known != nil {
			err = e.repeat(known.size)
		} else {
			e.measured[object], err = e.measureNew(encodable)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *variantEncoder) measureNew(variant Encodable) (*measuredVariant, error) {
	encoding, err := variant.Encode()
	if err != nil {
		return nil, err
	}
	before := e.total
	e.total.bytes += len(encoding.Metadata)
	for _, held := range encoding.Tensors {
		if err := e.measure(held); err != nil {
			return nil, err
		}
	}
	size := messageSize{e.total.tensors - before.tensors, e.total.bytes - before.bytes}
	return &measuredVariant{Encoding: encoding, size: size}, nil
}

func (e *variantEncoder) repeat(size messageSize) error {
	e.total.tensors += size.tensors
	e.total.bytes += size.bytes
	e.repeats += size.tensors
	if e.repeats > limits.VariantRepeats {
		return status.Errorf(status.ResourceExhausted,
			"cannot write variants that share their parts so often: more than %d tensors would be repeated",
			limits.VariantRepeats)
	}
	return buffer.CheckSize(e.total.bytes, 1)
}

// write returns the message of a tensor that has been measured. Variants that are shared share their messages.
func (e *variantEncoder) write(t *Tensor) *tfpb.TensorProto {
	p := t.protoWithoutObjects()
	if t.dtype.Is(Objects) {
		for _, object := range Data[Object](t) {
			p.VariantVal = append(p.VariantVal, e.writeVariant(object))
		}
	}
	return p
}

func (e *variantEncoder) writeVariant(object Object) *tfpb.VariantTensorDataProto {
	if object == nil {
		return &tfpb.VariantTensorDataProto{}
	}
	v := e.measured[object]
	if v.message == nil {
		v.message = &tfpb.VariantTensorDataProto{TypeName: v.TypeName, Metadata: v.Metadata}
		for _, held := range v.Tensors {
			v.message.Tensors = append(v.message.Tensors, e.write(held))
		}
	}
	return v.message
}
