package wire

import (
	"cmp"
	"encoding/binary"
	"io"
	"slices"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"

	"libtfgo/internal/slicex"
	"libtfgo/proto/clusterpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/state/collective"
)

// CollectiveDeviceType is the type of every member of a group.
const CollectiveDeviceType = "CPU"

// Members returns the devices that attributes describe.
func Members(described ...*clusterpb.DeviceAttributes) []collective.Member {
	return slicex.Map(described, func(attributes *clusterpb.DeviceAttributes) collective.Member {
		return collective.Member{Name: attributes.GetName(), Incarnation: attributes.GetIncarnation()}
	})
}

// DescribeMember returns the attributes of a member of a group.
func DescribeMember(member collective.Member) *clusterpb.DeviceAttributes {
	return &clusterpb.DeviceAttributes{
		Name: member.Name, DeviceType: CollectiveDeviceType, MemoryLimit: device.MemoryBytes, Incarnation: member.Incarnation,
	}
}

// The bytes of a RecvBufResponse are in transport_options, an Any whose value is a RecvBufRespExtra that lists chunks.
var chunkPath = Path{4, 2, 1}

const chunksTypeURL = "type.googleapis.com/tensorflow.RecvBufRespExtra"

// Posted is a RecvBufResponse to send.
type Posted struct {
	// ChunkBytes, if positive, is the most that a chunk holds. Otherwise there is one, which need not be copied.
	ChunkBytes int

	// chunks is the RecvBufRespExtra.
	chunks mem.BufferSlice
}

// appendChunkHead adds what comes before a chunk of that size.
func appendChunkHead(to []byte, size int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(to, chunkPath[2], protowire.BytesType), uint64(size))
}

// Hold is a collective.Take that fills the response.
func (p *Posted) Hold(data []byte, owner *tensor.Tensor) error {
	length, count := len(data), 1
	if 0 < p.ChunkBytes && p.ChunkBytes < length {
		length, count = p.ChunkBytes, (length+p.ChunkBytes-1)/p.ChunkBytes
	}
	head := appendChunkHead(nil, length)
	size := len(data) + count*len(head)
	if size > maxTensorBytes {
		return status.Errorf(status.ResourceExhausted,
			"the post of %d bytes takes %d to send, and a message between tasks holds %d", len(data), size, maxTensorBytes)
	}
	if size < BulkBytes {
		p.chunks = mem.BufferSlice{mem.SliceBuffer(appendChunks(make([]byte, 0, size), data, length))}
		return nil
	}
	if owner != nil && count == 1 {
		p.chunks = mem.BufferSlice{mem.SliceBuffer(head), Lend(owner, data)}
		return nil
	}
	copied, err := tensor.New(tensor.Uint8, tensor.Shape{size})
	if err != nil {
		return err
	}
	defer copied.Release()
	p.chunks = mem.BufferSlice{Lend(copied, appendChunks(copied.Bytes()[:0], data, length))}
	return nil
}

func appendChunks(to, data []byte, length int) []byte {
	for chunk := range slices.Chunk(data, max(length, 1)) {
		to = append(appendChunkHead(to, len(chunk)), chunk...)
	}
	return to
}

// MarshalWire implements Marshaler.
func (p *Posted) MarshalWire() (mem.BufferSlice, error) {
	options := protowire.AppendString(protowire.AppendTag(nil, 1, protowire.BytesType), chunksTypeURL)
	message := protowire.AppendBytes(protowire.AppendTag(nil, chunkPath[0], protowire.BytesType), options)
	return append(mem.BufferSlice{mem.SliceBuffer(leadUpTo(message, chunkPath[:2], p.chunks.Len()))}, p.chunks...), nil
}

// Pulled is a RecvBufResponse to receive. Its chunks go straight to Into, if they fill it exactly.
type Pulled struct {
	Into []byte
	// Size is how many bytes came.
	Size int
}

// UnmarshalWire implements Unmarshaler.
func (p *Pulled) UnmarshalWire(data mem.BufferSlice) error {
	walk := func(chunk func(reader *mem.Reader, size int)) error {
		reader := data.Reader()
		defer reader.Close()
		return visit(reader, 0, chunkPath, chunk)
	}
	if err := walk(func(_ *mem.Reader, size int) { p.Size += size }); err != nil || p.Size != len(p.Into) {
		return err
	}
	rest := p.Into
	return walk(func(reader *mem.Reader, size int) {
		_, _ = io.ReadFull(reader, rest[:size]) // The first walk has found that much.
		rest = rest[size:]
	})
}

// visit reads a message that ends where the reader has end bytes left, and lets found read each field at path.
func visit(reader *mem.Reader, end int, path Path, found func(reader *mem.Reader, size int)) error {
	for reader.Remaining() > end {
		tag, err := binary.ReadUvarint(reader)
		number, kind := protowire.DecodeTag(tag)
		size, sizeErr := fieldSize(reader, kind)
		if left := reader.Remaining() - end; cmp.Or(err, sizeErr) != nil || left < 0 || size > uint64(left) {
			return status.Errorf(status.Internal, "the reply to RecvBuf is damaged")
		}
		after := reader.Remaining() - int(size)
		switch {
		case number != path[0] || kind != protowire.BytesType:
		case len(path) == 1:
			found(reader, int(size))
		default:
			if err := visit(reader, after, path[1:], found); err != nil {
				return err
			}
		}
		if _, err := reader.Discard(reader.Remaining() - after); err != nil {
			return err
		}
	}
	return nil
}

// fieldSize reads the varint that follows a tag, if one does, and returns how many more bytes the field has.
func fieldSize(reader *mem.Reader, kind protowire.Type) (uint64, error) {
	switch kind {
	case protowire.BytesType:
		return binary.ReadUvarint(reader)
	case protowire.VarintType:
		_, err := binary.ReadUvarint(reader)
		return 0, err
	case protowire.Fixed32Type:
		return 4, nil
	case protowire.Fixed64Type:
		return 8, nil
	}
	return 0, io.ErrUnexpectedEOF
}
