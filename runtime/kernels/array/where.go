package array

import (
	"bytes"
	"encoding/binary"
	"math"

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
	1: markWords[uint8], 2: markWords[uint16], 4: markWords[uint32], 8: markWords[uint64], 16: markWordPairs,
}

func markWords[T tensor.UnsignedInteger](flags, elements []byte, mask uint64) {
	for i, word := range slicex.As[T](elements) {
		flags[i] = byte(min(word&T(mask), 1))
	}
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
	var room [8]int
	var found [128]uint8
	point, last, previous := append(room[:0], shape...), len(shape)-1, start
	shape.Unravel(point, start)
	for len(out) > 0 {
		skipped := bytes.IndexByte(flags, 1)
		flags, start = flags[skipped:], start+skipped
		some, count := flags[:min(len(found), len(flags))], 0
		for i, flag := range some { // A branch on the flag would often be mispredicted.
			found[count%len(found)] = uint8(i)
			count += int(flag)
		}
		for _, i := range found[:count] {
			point[last] += start + int(i) - previous
			previous = start + int(i)
			if point[last] >= shape[last] {
				shape.Unravel(point, previous)
			}
			for axis, index := range point { //nolint:staticcheck // For so few elements, a loop is faster than copy.
				out[axis] = index
			}
			out = out[len(point):]
		}
		flags, start = flags[len(some):], start+len(some)
	}
}
