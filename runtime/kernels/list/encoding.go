package list

import (
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

const (
	listTypeName     = "tensorflow::TensorList"
	optionalTypeName = "tensorflow::data::Optional"
)

func init() {
	tensor.RegisterVariant(listTypeName, decodeList)
	tensor.RegisterVariant(optionalTypeName, decodeOptional)
}

// Encode implements tensor.Encodable. The metadata is varints (the number of unset elements, their indexes, the dtype
// and the limit) and then the element shape.
func (l *list) Encode() (data tensor.Encoding, err error) {
	data.TypeName = listTypeName
	for _, item := range l.items.all() {
		data.Tensors = append(data.Tensors, item)
	}
	unset := l.items.length - len(data.Tensors)
	if err := buffer.Check(unset, 4*binary.MaxVarintLen32); err != nil {
		return data, err
	}
	metadata := binary.AppendUvarint(nil, uint64(unset))
	for i := range l.items.length {
		if l.items.at(i) == nil {
			metadata = binary.AppendUvarint(metadata, uint64(i))
		}
	}
	metadata = binary.AppendUvarint(binary.AppendUvarint(metadata, uint64(l.dtype)), uint64(l.limit))
	data.Metadata, err = proto.MarshalOptions{}.MarshalAppend(metadata, l.shape.Proto())
	return data, err
}

var errDamagedList = status.Invalidf("the encoding of a tensor list is damaged")

func decodeList(data *tfpb.VariantTensorDataProto) (_ tensor.Object, err error) {
	defer status.Catch(&err)
	rest := data.GetMetadata()
	next := func() int {
		value, size := binary.Uvarint(rest)
		if size <= 0 {
			status.Throw(errDamagedList)
		}
		rest = rest[size:]
		return int(value)
	}
	var unset []int
	for count := next(); len(unset) != count; {
		unset = append(unset, next())
	}
	dtype, limit, shape := next(), next(), new(tfpb.TensorShapeProto)
	if uint(dtype) > math.MaxInt32 || proto.Unmarshal(rest, shape) != nil {
		return nil, errDamagedList
	}
	l := &list{dtype: tensor.DType(dtype), shape: status.Must(tensor.PartialFromProto(shape)), limit: limit}
	return l.built(func() {
		stored := data.GetTensors()
		l.items.resize(len(unset) + len(stored))
		for i := range l.items.length {
			if len(unset) > 0 && unset[0] == i {
				unset = unset[1:]
				continue
			}
			if len(stored) == 0 {
				status.Throw(errDamagedList)
			}
			l.items.set(i, status.Must(tensor.FromProto(stored[0])))
			l.checkDType(l.items.at(i).DType())
			stored = stored[1:]
		}
	}), nil
}

// Encode implements tensor.Encodable. The metadata is one byte, which says whether there is a value.
func (o *optional) Encode() (tensor.Encoding, error) {
	hasValue := byte(min(len(o.values), 1))
	return tensor.Encoding{TypeName: optionalTypeName, Metadata: []byte{hasValue}, Tensors: o.values}, nil
}

func decodeOptional(data *tfpb.VariantTensorDataProto) (_ tensor.Object, err error) {
	defer status.Catch(&err)
	stored := data.GetTensors()
	if metadata := data.GetMetadata(); len(metadata) != 1 || (metadata[0] != 0) != (len(stored) > 0) {
		return nil, status.Invalidf("the encoding of an optional is damaged")
	}
	return newOptional(len(stored), func(i int) *tensor.Tensor { return status.Must(tensor.FromProto(stored[i])) }), nil
}
