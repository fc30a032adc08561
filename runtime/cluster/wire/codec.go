package wire

import (
	"encoding/binary"
	"io"
	"sync"

	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"libtfgo/internal/spawn"
	"libtfgo/runtime/base/tensor"
)

// BulkBytes is the size from which the elements of a tensor travel apart from their message.
const BulkBytes = 32 << 10

// Codec is gRPC's codec for protocol buffers, except for values that write or read their own bytes.
type Codec struct{}

// Marshaler is a value that Codec asks for its bytes.
type Marshaler interface {
	MarshalWire() (mem.BufferSlice, error)
}

// Unmarshaler is a value to which Codec lends the bytes that have arrived.
type Unmarshaler interface {
	UnmarshalWire(data mem.BufferSlice) error
}

func plain() encoding.CodecV2 { return encoding.GetCodecV2(protocodec.Name) }

// Name implements encoding.CodecV2. Without a name, the content type is plain application/grpc.
func (Codec) Name() string { return "" }

// Marshal implements encoding.CodecV2.
func (Codec) Marshal(value any) (mem.BufferSlice, error) {
	if own, ok := value.(Marshaler); ok {
		return own.MarshalWire()
	}
	return plain().Marshal(value)
}

// Unmarshal implements encoding.CodecV2.
func (Codec) Unmarshal(data mem.BufferSlice, value any) error {
	if own, ok := value.(Unmarshaler); ok {
		return own.UnmarshalWire(data)
	}
	return plain().Unmarshal(data, value)
}

// Path is the field numbers that lead from a message to a field of bytes.
type Path []protowire.Number

// Where the elements of a tensor are in a RecvTensorResponse, and in an EnqueueRequest that sends one.
var (
	Received = Path{1, 4}
	Pushed   = Path{3, 3, 2, 4}
)

// Bulk is a message whose one large field is kept in a tensor. The field is sent without a copy and received with one,
// where a plain message would take three.
type Bulk struct {
	Message proto.Message
	Path    Path
	// Content is nil if Message is whole. Sending takes over the reference, and receiving gives one to a vector of bytes.
	Content *tensor.Tensor
}

// MarshalWire implements Marshaler.
func (b *Bulk) MarshalWire() (mem.BufferSlice, error) {
	if b.Content == nil {
		return plain().Marshal(b.Message)
	}
	defer b.Release()
	message, err := proto.Marshal(b.Message)
	if err != nil {
		return nil, err
	}
	content := b.Content.Bytes()
	return mem.BufferSlice{mem.SliceBuffer(leadUpTo(message, b.Path, len(content))), Lend(b.Content, content)}, nil
}

// Release drops the content, if there is any.
func (b *Bulk) Release() {
	b.Content.Release()
	b.Content = nil
}

// leadUpTo reorders a serialized message so that the field at path comes last, and ends it with the header of that
// field. The caller sends the field's size bytes next.
func leadUpTo(message []byte, path Path, size int) []byte {
	var others, inner []byte
	for len(message) > 0 {
		number, _, length := protowire.ConsumeField(message)
		if number == path[0] {
			inner, _ = protowire.ConsumeBytes(message[protowire.SizeTag(number):])
		} else {
			others = append(others, message[:length]...)
		}
		message = message[length:]
	}
	if len(path) > 1 {
		inner = leadUpTo(inner, path[1:], size)
	}
	others = protowire.AppendTag(others, path[0], protowire.BytesType)
	return append(protowire.AppendVarint(others, uint64(len(inner)+size)), inner...)
}

// loan is a mem.BufferPool for a single buffer, by which gRPC says when it is done with that buffer.
type loan struct{ end func() }

func (*loan) Get(length int) *[]byte { return new(make([]byte, length)) }
func (l *loan) Put(*[]byte)          { l.end() }

// Lend returns a buffer of data, which is memory of t. The buffer has a reference of its own to t.
func Lend(t *tensor.Tensor, data []byte) mem.Buffer {
	if mem.IsBelowBufferPoolingThreshold(len(data)) {
		return mem.SliceBuffer(append([]byte(nil), data...))
	}
	l := &loan{sync.OnceFunc(t.Retain().Release)}
	spawn.OnCollect(l, l.end) // gRPC forgets the buffers of a connection that breaks.
	return mem.NewBuffer(&data, l)
}

// UnmarshalWire implements Unmarshaler.
func (b *Bulk) UnmarshalWire(data mem.BufferSlice) error {
	if data.Len() >= BulkBytes {
		reader := data.Reader()
		defer reader.Close()
		if rest, ok := b.extract(reader, 0, b.Path); ok && proto.Unmarshal(rest, b.Message) == nil {
			return nil
		}
		b.Release()
	}
	return plain().Unmarshal(data, b.Message)
}

// extract reads a message that ends where the reader has end bytes left. It puts the field at path in b.Content, and
// returns the other fields. For anything unusual, such as a second tensor, it reports false.
func (b *Bulk) extract(reader *mem.Reader, end int, path Path) (rest []byte, ok bool) {
	for seen := false; reader.Remaining() > end; {
		tag, err1 := binary.ReadUvarint(reader)
		number, kind := protowire.DecodeTag(tag)
		value, err2 := uint64(8), error(nil)
		if kind != protowire.Fixed64Type {
			value, err2 = binary.ReadUvarint(reader)
		}
		left := reader.Remaining() - end
		switch {
		case err1 != nil || err2 != nil || left < 0:
			return nil, false
		case kind == protowire.VarintType:
			rest = protowire.AppendVarint(protowire.AppendVarint(rest, tag), value)
		case kind != protowire.BytesType && kind != protowire.Fixed64Type || value > uint64(left):
			return nil, false
		case number != path[0] || kind != protowire.BytesType:
			if value >= BulkBytes {
				return nil, false
			}
			rest = protowire.AppendVarint(rest, tag)
			if kind == protowire.BytesType {
				rest = protowire.AppendVarint(rest, value)
			}
			rest = append(rest, make([]byte, value)...)
			_, _ = io.ReadFull(reader, rest[len(rest)-int(value):]) // That much is left.
		case seen || value == 0:
			return nil, false
		case len(path) > 1:
			inner, ok := b.extract(reader, reader.Remaining()-int(value), path[1:])
			if !ok {
				return nil, false
			}
			rest, seen = protowire.AppendBytes(protowire.AppendVarint(rest, tag), inner), true
		default:
			b.Content, err1 = tensor.New(tensor.Uint8, tensor.Shape{int(value)})
			if err1 != nil {
				return nil, false
			}
			_, _ = io.ReadFull(reader, b.Content.Bytes())
			seen = true
		}
	}
	return rest, true
}
