package eager

import (
	"iter"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/messages"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// attrs holds names and serialized AttrValues in turn, each after its length. The bytes go into the key of the
// kernel cache as they are, so only a kernel that is not cached pays for parsing them.
type attrs []byte

// The fields of AttrValue that are written without building a message.
const (
	stringField protowire.Number = iota + 2
	intField
	floatField
	boolField
	typeField
	listField protowire.Number = 1
)

func (a attrs) all() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for rest := a; len(rest) > 0; {
			name, nameSize := protowire.ConsumeBytes(rest)
			value, valueSize := protowire.ConsumeBytes(rest[nameSize:])
			rest = rest[nameSize+valueSize:]
			if !yield(name, value) {
				return
			}
		}
	}
}

// set stores an attribute unless it has a value already, from an earlier call or from an input. It keeps neither
// argument.
func (o *Op) set(name string, value []byte) {
	for existing := range o.attrs.all() {
		if string(existing) == name {
			return
		}
	}
	for _, arg := range o.signature.InputArg[:len(o.argLengths)] {
		if name == arg.NumberAttr || name == arg.TypeListAttr || name == arg.TypeAttr && len(o.inputs) > 0 {
			return
		}
	}
	o.attrs = protowire.AppendBytes(protowire.AppendString(o.attrs, name), value)
}

func (o *Op) setVarint(name string, field protowire.Number, value uint64) {
	var room [16]byte
	o.set(name, protowire.AppendVarint(protowire.AppendTag(room[:0], field, protowire.VarintType), value))
}

// SetInt sets an attribute of type int.
func (o *Op) SetInt(name string, value int64) { o.setVarint(name, intField, uint64(value)) }

// SetBool sets an attribute of type bool.
func (o *Op) SetBool(name string, value bool) {
	o.setVarint(name, boolField, protowire.EncodeBool(value))
}

// SetType sets an attribute of type type.
func (o *Op) SetType(name string, value tensor.DType) { o.setVarint(name, typeField, uint64(value)) }

// SetFloat sets an attribute of type float.
func (o *Op) SetFloat(name string, value float32) {
	var room [8]byte
	tag := protowire.AppendTag(room[:0], floatField, protowire.Fixed32Type)
	o.set(name, protowire.AppendFixed32(tag, math.Float32bits(value)))
}

// SetString sets an attribute of type string.
func (o *Op) SetString(name string, value []byte) {
	var room [64]byte
	o.set(name, protowire.AppendBytes(protowire.AppendTag(room[:0], stringField, protowire.BytesType), value))
}

// SetInts sets an attribute of type list(int).
func (o *Op) SetInts(name string, values []int64) {
	var listRoom, room [64]byte
	list := listRoom[:0]
	for _, value := range values {
		list = protowire.AppendVarint(protowire.AppendTag(list, intField, protowire.VarintType), uint64(value))
	}
	o.set(name, protowire.AppendBytes(protowire.AppendTag(room[:0], listField, protowire.BytesType), list))
}

// Set sets an attribute to anything that op.Value takes. It throws if the value cannot be serialized.
func (o *Op) Set(name string, value any) {
	o.set(name, status.Must(messages.Marshal(op.Value(value))))
}

// Values returns the attributes that have been set or that follow from the inputs, without defaults.
func (o *Op) Values() (op.Values, error) {
	values := op.Values{}
	for name, serialized := range o.attrs.all() {
		value := &tfpb.AttrValue{}
		if err := proto.Unmarshal(serialized, value); err != nil {
			return nil, status.Invalidf("attribute %q cannot be read: %v", name, err)
		}
		values[string(name)] = value
	}
	types, rest := make([][]tensor.DType, len(o.argLengths)), o.inputTypes()
	for i, length := range o.argLengths {
		types[i], rest = rest[:length], rest[length:]
	}
	o.signature.Infer(values, types)
	return values, nil
}
