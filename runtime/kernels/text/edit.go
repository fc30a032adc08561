package text

import (
	"unicode/utf8"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "StringLength", New: newLength},
		op.Def{Name: "StringStrip", Traits: op.CutsStrings, New: newStrip},
		op.Def{Name: "Substr", Traits: op.CutsStrings, New: newSubstr},
	)
}

func countsCharacters(a *op.Attrs) bool { return a.String("unit") == "UTF8_CHAR" }

func newLength(a *op.Attrs) op.Kernel {
	if countsCharacters(a) {
		return mapping(func(text string) int32 { return int32(countStarts(text)) })
	}
	return op.Kernel{Shape: op.ShapeUnchanged, Run: func(c *op.Call) {
		lengths := op.Out[int32](c, 0)
		for i, text := range op.In[string](c, 0) {
			lengths[i] = int32(len(text))
		}
	}}
}

func newStrip(*op.Attrs) op.Kernel { return mapping(textual.TrimSpaces) }

func shapeOfSubstr(s *op.Shapes) {
	positions, lengths := s.Shape(1), s.Shape(2)
	if !positions.Compatible(lengths) {
		status.Refusef("pos and len must have one shape, got %v and %v", positions, lengths)
	}
	s.Set(0, s.Broadcast(s.Shape(0), positions)...)
}

// broadcast returns input i in the shape of the first output.
func broadcast(c *op.Call, i int) *tensor.Tensor {
	in, shape := c.In(i), c.OutShape(0)
	if in.Count() == shape.Count() {
		return in
	}
	strides := in.Shape().BroadcastStrides(c.Dims(len(shape)))
	wide := c.Temp(in.DType(), shape...)
	prim.Copy(c.Team(), shape, prim.Whole(wide), prim.Strided{Tensor: in, Strides: strides})
	return wide
}

func newSubstr(a *op.Attrs) op.Kernel {
	cut := cutBytes
	if countsCharacters(a) {
		cut = cutCharacters
	}
	return op.Kernel{Shape: shapeOfSubstr, Run: func(c *op.Call) {
		out, in := op.Out[string](c, 0), tensor.Data[string](broadcast(c, 0))
		numbers := func(i int) []int {
			if c.In(i).Count() == 1 {
				return c.ReadIndexes(i)
			}
			return tensor.Data[int](c.Converted(broadcast(c, i), tensor.Int64))
		}
		positions, lengths := numbers(1), numbers(2)
		c.Team().For(len(out), lightGrain, func(start, end int) {
			mask := simd.IndexMask(positions) // The lengths have the same shape.
			for i := start; i < end; i++ {
				var ok bool
				out[i], ok = cut(in[i], positions[i&mask], lengths[i&mask])
				if !ok {
					status.Refusef("pos %d is out of range for element %d, %.100q", positions[i&mask], i, in[i])
				}
			}
		})
	}}
}

// cutBytes counts a negative position from the end, and takes all the rest for a negative length.
func cutBytes(text string, position, length int) (string, bool) {
	if position < 0 {
		position += len(text)
	}
	if position < 0 || position > len(text) {
		return "", false
	}
	if text = text[position:]; 0 <= length && length < len(text) {
		text = text[:length]
	}
	return text, true
}

// skipCharacters returns the offset after up to count characters, and how many of them were missing.
func skipCharacters(text string, count int) (offset, missing int) {
	for count > 8 && offset+8 < len(text) { // Each start after the first byte ends a character.
		count, offset = count-countStarts(text[offset+1:offset+9]), offset+8
	}
	for ; count > 0 && offset < len(text); count-- {
		for offset++; offset < len(text) && !utf8.RuneStart(text[offset]); {
			offset++
		}
	}
	return offset, count
}

func cutCharacters(text string, position, length int) (string, bool) {
	if position < 0 {
		_, spare := skipCharacters(text, len(text))
		position += len(text) - spare
	}
	start, missing := skipCharacters(text, position)
	if missing != 0 {
		return "", false
	}
	end, _ := skipCharacters(text[start:], length)
	return text[start:][:end], true
}
