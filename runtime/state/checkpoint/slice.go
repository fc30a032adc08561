package checkpoint

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// Slice is a box within a tensor.
type Slice struct {
	// Full is the shape of the whole tensor.
	Full    tensor.Shape
	extents []extent
}

// extent is a range in one dimension. Whether a length is spelled out matters, as it is part of a slice's key.
type extent struct{ start, length int }

const wholeDimension = -1

// ParseSlice reads a shape and a slice such as "35 8 12,12:-": the sizes, and then for each dimension a start and
// a length, or a dash for all of it. The empty text means no slice, and gives nil.
func ParseSlice(text string) (*Slice, error) {
	if text == "" {
		return nil, nil
	}
	malformed := status.Invalidf(`%q is not a shape and a slice within it, such as "35 8 12,12:-"`, text)
	words, s := strings.Split(text, " "), &Slice{}
	for _, word := range words[:len(words)-1] {
		size, err := strconv.Atoi(word)
		if err != nil {
			return nil, malformed
		}
		s.Full = append(s.Full, size)
	}
	for word := range strings.SplitSeq(words[len(words)-1], ":") {
		e := extent{0, wholeDimension}
		if word != "-" {
			start, length, _ := strings.Cut(word, ",")
			var startErr, lengthErr error
			e.start, startErr = strconv.Atoi(start)
			e.length, lengthErr = strconv.Atoi(length)
			if startErr != nil || lengthErr != nil || e.length <= 0 {
				return nil, malformed
			}
		}
		s.extents = append(s.extents, e)
	}
	if _, err := s.Full.CheckedCount(); err != nil || !s.valid() {
		return nil, malformed
	}
	return s, nil
}

func whole(shape tensor.Shape) *Slice {
	return &Slice{shape, slices.Repeat([]extent{{0, wholeDimension}}, len(shape))}
}

func sliceFromProto(full tensor.Shape, message *tfpb.TensorSliceProto) *Slice {
	s := &Slice{Full: full}
	for _, stored := range message.GetExtent() {
		e := extent{0, wholeDimension}
		if stored.GetHasLength() != nil {
			e = extent{int(stored.GetStart()), int(stored.GetLength())}
		}
		s.extents = append(s.extents, e)
	}
	return s
}

func (s *Slice) proto() *tfpb.TensorSliceProto {
	message := &tfpb.TensorSliceProto{}
	for _, e := range s.extents {
		stored := &tfpb.TensorSliceProto_Extent{Start: int64(e.start)}
		if e.length != wholeDimension {
			stored.HasLength = &tfpb.TensorSliceProto_Extent_Length{Length: int64(e.length)}
		}
		message.Extent = append(message.Extent, stored)
	}
	return message
}

func (s *Slice) valid() bool {
	return slices.EqualFunc(s.extents, s.Full, func(e extent, size int) bool {
		return e == extent{0, wholeDimension} || e.start >= 0 && e.length >= 0 && e.length <= size-e.start
	})
}

func (s *Slice) end(axis int) int {
	if e := s.extents[axis]; e.length != wholeDimension {
		return e.start + e.length
	}
	return s.Full[axis]
}

// Shape returns the sizes of the box.
func (s *Slice) Shape() tensor.Shape {
	shape := make(tensor.Shape, len(s.extents))
	for axis, e := range s.extents {
		shape[axis] = s.end(axis) - e.start
	}
	return shape
}

func (s *Slice) overlaps(other *Slice) bool {
	for axis, e := range s.extents {
		if min(s.end(axis), other.end(axis)) <= max(e.start, other.extents[axis].start) {
			return false
		}
	}
	return true
}

// intersect returns the box that two overlapping ones share.
func (s *Slice) intersect(other *Slice) *Slice {
	common := &Slice{Full: s.Full}
	for axis, e := range s.extents {
		start := max(e.start, other.extents[axis].start)
		common.extents = append(common.extents, extent{start, min(s.end(axis), other.end(axis)) - start})
	}
	return common
}

// pick returns a view of t, which holds the slice s, that starts where inner starts.
func (s *Slice) pick(t *tensor.Tensor, inner *Slice) prim.Strided {
	part := prim.Whole(t)
	for axis, e := range inner.extents {
		part.Offset += (e.start - s.extents[axis].start) * part.Strides[axis]
	}
	return part
}

// key returns where the index keeps this slice of the named tensor. Keys sort as their fields do.
func (s *Slice) key(name string) string {
	key := []byte{0}
	for _, b := range []byte(name) {
		key = append(key, b)
		if b == 0 || b == 0xff {
			key = append(key, ^b)
		}
	}
	key = append(key, 0, 1, 0)
	if rank := len(s.extents); rank > 0 {
		key = append(key[:len(key)-1], 1, byte(rank))
	}
	for _, e := range s.extents {
		key = appendOrdered(appendOrdered(key, e.start), e.length)
	}
	return string(key)
}

// appendOrdered appends a number from -1 up: big-endian, with a leading one bit for each byte, and then a zero bit.
func appendOrdered(key []byte, value int) []byte {
	if value < 0 {
		return append(key, 0x7f)
	}
	size := bits.Len(uint(value))/7 + 1
	code := binary.BigEndian.AppendUint64(make([]byte, 2, 10), uint64(value))[10-size:]
	for bit := range size {
		code[bit/8] |= 0x80 >> (bit % 8)
	}
	return append(key, code...)
}
