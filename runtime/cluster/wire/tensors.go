package wire

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"libtfgo/internal/limits"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/state/resource"
)

// maxTensorBytes leaves room for the rest of a message.
const maxTensorBytes = limits.MessageBytes - 64<<10

// Home encodes and decodes tensors for one task. It tells the handles of that task's resources from those of others.
type Home struct {
	Devices   device.Set
	Resources *resource.Manager
}

// Encode returns t as a message.
func (h Home) Encode(t *tensor.Tensor) (p *tfpb.TensorProto, err error) {
	if err := checkSize(t, plainBytes(t)); err != nil {
		return nil, err
	}
	if t.DType() == tensor.Resource {
		return h.encodeResources(t)
	}
	if p, err = t.Proto(); err != nil || t.DType().Is(tensor.Plain) {
		return p, err
	}
	return p, checkSize(t, proto.Size(p))
}

// EncodeApart is Encode for a Bulk. If t is large, the message lacks its elements, and content is a new reference to t.
func (h Home) EncodeApart(t *tensor.Tensor) (p *tfpb.TensorProto, content *tensor.Tensor, err error) {
	if size := plainBytes(t); size < BulkBytes || size > maxTensorBytes {
		p, err = h.Encode(t)
		return p, nil, err
	}
	return header(t), t.Retain(), nil
}

func header(t *tensor.Tensor) *tfpb.TensorProto {
	return &tfpb.TensorProto{Dtype: tfpb.DataType(t.DType()), TensorShape: tensor.Ranked(t.Shape()).Proto()}
}

func plainBytes(t *tensor.Tensor) int { return t.Count() * t.DType().Size() }

func checkSize(t *tensor.Tensor, size int) error {
	if size > maxTensorBytes {
		return status.Errorf(status.ResourceExhausted, "%v takes %d bytes, and a message between tasks holds %d",
			t, size, maxTensorBytes)
	}
	return nil
}

// Decode returns the tensor of a message, which it may change. Content is that of the Bulk that brought it, or nil.
func (h Home) Decode(p *tfpb.TensorProto, content *tensor.Tensor) (*tensor.Tensor, error) {
	shape, err := tensor.ShapeFromProto(p.GetTensorShape())
	if err != nil {
		return nil, err
	}
	dtype := tensor.DType(p.GetDtype())
	if content != nil {
		if size := dtype.Size(); size > 0 && content.Count()%size == 0 && content.Count()/size == shape.Count() {
			return content.Bitcast(dtype, shape)
		}
		p.TensorContent = content.Bytes()
		defer func() { p.TensorContent = nil }()
	}
	switch {
	case dtype == tensor.Resource:
		return h.decodeResources(p, shape)
	case dtype == tensor.Variant && len(p.TensorContent) > 0:
		elements, err := splitElements(p.TensorContent, shape.Count())
		if err != nil {
			return nil, err
		}
		for _, element := range elements {
			variant := new(tfpb.VariantTensorDataProto)
			if err := proto.Unmarshal(element, variant); err != nil {
				return nil, status.Invalidf("a variant in a TensorProto cannot be read: %v", err)
			}
			p.VariantVal = append(p.VariantVal, variant)
		}
	}
	return tensor.FromProto(p)
}

// splitElements reads count lengths, and then that many runs of bytes.
func splitElements(content []byte, count int) ([][]byte, error) {
	damaged := status.Invalidf("the %d bytes of content of a TensorProto do not hold %d elements", len(content), count)
	var lengths []uint64
	for range count {
		length, used := protowire.ConsumeVarint(content)
		if used < 0 {
			return nil, damaged
		}
		lengths, content = append(lengths, length), content[used:]
	}
	elements := make([][]byte, count)
	for i, length := range lengths {
		if length > uint64(len(content)) {
			return nil, damaged
		}
		elements[i], content = slices.Clip(content[:length]), content[length:]
	}
	if len(content) > 0 {
		return nil, damaged
	}
	return elements, nil
}
