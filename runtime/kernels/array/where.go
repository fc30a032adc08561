package array

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(op.Def{Name: "Where", New: op.Fixed(shapeWhere, runWhere)})
}

// truths returns a byte for each element of t: 1 unless it is zero or, for a string, empty.
func truths(c *op.Call, t *tensor.Tensor) []byte {
	dtype, flags := t.DType(), c.Temp(tensor.Uint8, t.Count()).Bytes()
	if dtype == tensor.String {
		for i, text := range tensor.Data[string](t) {
			flags[i] = byte(min(len(text), 1))
		}
		return flags
	}
	// A float is zero whatever its sign, and a complex number is two floats.
	size, mask := dtype.Size(), uint64(math.MaxUint64)
	switch {
	case dtype == tensor.Complex64:
		mask &^= 1<<63 | 1<<31
	case dtype.Is(tensor.Floats | tensor.Complexes):
		mask &^= 1 << (8*min(size, 8) - 1)
	}
	c.Team().For(len(flags), parallel.Grain(2), func(start, end int) {
		truthMarkers[size](flags[start:end], t.Bytes()[start*size:end*size], mask)
	})
	return flags
}

var truthMarkers = [...]func(flags, elements []byte, mask uint64){
	1: markBytes, 2: markWords[uint16], 4: markWords[uint32], 8: markWords[uint64], 16: markWordPairs,
}

func markWords[T tensor.UnsignedInteger](flags, elements []byte, mask uint64) {
	for i, word := range slicex.As[T](elements) {
		flags[i] = byte(min(word&T(mask), 1))
	}
}

// markBytes takes eight at a time. Adding to the low bits of a byte carries into its top bit unless they are zero.
func markBytes(flags, elements []byte, mask uint64) {
	const lowBits, ones = 0x7f7f7f7f7f7f7f7f, 0x0101010101010101
	for ; len(flags) >= 8 && len(elements) >= 8; flags, elements = flags[8:], elements[8:] {
		word := binary.LittleEndian.Uint64(elements)
		binary.LittleEndian.PutUint64(flags, (word&lowBits+lowBits|word)>>7&ones)
	}
	markWords[uint8](flags, elements, mask)
}

func markWordPairs(flags, elements []byte, mask uint64) {
	for i := range flags {
		words := binary.NativeEndian.Uint64(elements[16*i:]) | binary.NativeEndian.Uint64(elements[16*i+8:])
		flags[i] = byte(min(words&mask, 1))
	}
}

func shapeWhere(s *op.Shapes) {
	s.Set(0, unknown, unknown)
	s.Set(0, unknown, len(s.AtLeast(0, 1)))
}

// whereBlock is how many elements one task of Where searches.
const whereBlock = 16 << 10

func runWhere(c *op.Call) {
	shape, flags := c.Shape(0), truths(c, c.In(0))
	blocks := (len(flags) + whereBlock - 1) / whereBlock
	blockFlags := func(block int) []byte { return flags[block*whereBlock : min((block+1)*whereBlock, len(flags))] }
	found := c.IndexRoom(blocks + 1)
	found[0] = 0
	for block := range blocks {
		found[block+1] = found[block] + bytes.Count(blockFlags(block), []byte{1})
	}
	out := tensor.Data[int](c.Allocate(0, found[blocks], len(shape)))
	if len(out) == 0 {
		return
	}
	c.Team().Tasks(blocks, func(_, block int) {
		listCoordinates(out[found[block]*len(shape):found[block+1]*len(shape)], shape, block*whereBlock, blockFlags(block))
	})
}

// listCoordinates fills out with the coordinates of the flagged elements, of which the first is element start.
func listCoordinates(out []int, shape tensor.Shape, start int, flags []byte) {
	rank := len(shape)
	found := out[len(out)-len(out)/rank:] // The coordinates overwrite only those that have been read.
	listFlagged(found, start, flags)
	if rank == 1 {
		return
	}
	var room [8]int
	point, width, lineStart := append(room[:0], shape...), shape[rank-1], math.MinInt/2
	for i, element := range found {
		if element-lineStart >= width {
			shape.Unravel(point, element)
			lineStart = element - point[rank-1]
		}
		if rank == 2 {
			out[2*i], out[2*i+1] = point[0], element-lineStart
			continue
		}
		copy(out[i*rank:], point)
		out[(i+1)*rank-1] = element - lineStart
	}
}

// listFlagged fills found with the numbers of the flagged elements, which count from start.
func listFlagged(found []int, start int, flags []byte) {
	const wordBits, gathering = 64, 0x0102040810204080 // A product with that has eight flags in its top byte.
	for count := 0; count < len(found); flags, start = flags[wordBits:], start+wordBits {
		if len(flags) < wordBits {
			flags = append(flags[:len(flags):len(flags)], make([]byte, wordBits)...)
		}
		var word uint64
		for i := 0; i < wordBits; i += 8 {
			word |= binary.LittleEndian.Uint64(flags[i:]) * gathering >> 56 << i
		}
		for ; word != 0; word &= word - 1 {
			found[count] = start + bits.TrailingZeros64(word)
			count++
		}
	}
}
