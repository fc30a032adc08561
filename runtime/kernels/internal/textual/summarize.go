package textual

import (
	"fmt"
	"strconv"
	"strings"

	"libtfgo/runtime/base/tensor"
)

type elementWriter func(dst []byte, t *tensor.Tensor, i int) []byte

func appendSigned[T tensor.SignedInteger](dst []byte, t *tensor.Tensor, i int) []byte {
	return strconv.AppendInt(dst, int64(tensor.Data[T](t)[i]), 10)
}

func appendUnsigned[T tensor.UnsignedInteger](dst []byte, t *tensor.Tensor, i int) []byte {
	return strconv.AppendUint(dst, uint64(tensor.Data[T](t)[i]), 10)
}

// appendExactly appends x with few significant digits if that reads back as x, and otherwise with many.
func appendExactly(dst []byte, x float64, bits, few, many int) []byte {
	short := AppendFloat(dst, x, 'g', few, false)
	if back, _ := strconv.ParseFloat(string(short[len(dst):]), bits); back == x {
		return short
	}
	return AppendFloat(dst, x, 'g', many, false)
}

func appendSingle(dst []byte, x float32) []byte { return appendExactly(dst, float64(x), 32, 6, 9) }

func appendHalf[T interface{ Float32() float32 }](dst []byte, t *tensor.Tensor, i int) []byte {
	return appendSingle(dst, tensor.Data[T](t)[i].Float32())
}

var elementWriters = tensor.Table[elementWriter]{
	tensor.Int8: appendSigned[int8], tensor.Int16: appendSigned[int16], tensor.Int32: appendSigned[int32],
	tensor.Int64: appendSigned[int64], tensor.QInt8: appendSigned[int8], tensor.QInt16: appendSigned[int16],
	tensor.Uint8: appendUnsigned[uint8], tensor.Uint16: appendUnsigned[uint16], tensor.Uint32: appendUnsigned[uint32],
	tensor.Uint64: appendUnsigned[uint64], tensor.QUint8: appendUnsigned[uint8], tensor.QUint16: appendUnsigned[uint16],
	tensor.Bool: appendUnsigned[uint8], tensor.Float16: appendHalf[tensor.F16], tensor.BFloat16: appendHalf[tensor.BF16],
	tensor.Float32: func(dst []byte, t *tensor.Tensor, i int) []byte {
		return appendSingle(dst, tensor.Data[float32](t)[i])
	},
	tensor.Float64: func(dst []byte, t *tensor.Tensor, i int) []byte {
		return appendExactly(dst, tensor.Data[float64](t)[i], 64, 15, 17)
	},
	tensor.String: appendEscaped,
}

// AppendElement appends element i of t, which is a real number or a string.
func AppendElement(dst []byte, t *tensor.Tensor, i int) []byte {
	return elementWriters[t.DType()](dst, t, i)
}

func appendEscaped(dst []byte, t *tensor.Tensor, i int) []byte {
	const special, letters = "\n\r\t\"'\\", "nrt\"'\\"
	for _, b := range []byte(tensor.Data[string](t)[i]) {
		switch at := strings.IndexByte(special, b); {
		case at >= 0:
			dst = append(dst, '\\', letters[at])
		case b < ' ' || b == 0x7f:
			dst = fmt.Appendf(dst, `\%03o`, b)
		default:
			dst = append(dst, b)
		}
	}
	return dst
}

// DescribeVariant names the type of a variant's element.
func DescribeVariant(object tensor.Object) string {
	typeName := ""
	if encodable, ok := object.(tensor.Encodable); ok {
		encoded, _ := encodable.Encode() // Without an encoding there is no name.
		typeName = encoded.TypeName
	}
	return fmt.Sprintf("Variant<type: %s value: %s>", typeName, typeName[strings.LastIndexByte(typeName, ':')+1:])
}

type summary struct {
	text  []byte
	t     *tensor.Tensor
	limit int
	next  int
}

func newSummary(dst []byte, t *tensor.Tensor, limit int) *summary {
	if limit < 0 || limit > t.Count() {
		limit = t.Count()
	}
	return &summary{text: dst, t: t, limit: limit}
}

func (s *summary) write(text string) { s.text = append(s.text, text...) }

func (s *summary) element(i int, quote string) {
	switch dtype := s.t.DType(); {
	case dtype == tensor.String:
		s.write(quote)
		s.text = appendEscaped(s.text, s.t, i)
		s.write(quote)
	case dtype == tensor.Variant:
		s.write("<" + DescribeVariant(tensor.Data[tensor.Object](s.t)[i]) + ">")
	case elementWriters[dtype] == nil:
		s.write("?")
	default:
		s.text = AppendElement(s.text, s.t, i)
	}
}

func (s *summary) flat(quote string) {
	for i := range s.limit {
		if i > 0 {
			s.write(" ")
		}
		s.element(i, quote)
	}
	if s.limit < s.t.Count() {
		s.write("...")
	}
}

// AppendHead appends the first elements of t, up to limit or all if that is negative, on one line.
func AppendHead(dst []byte, t *tensor.Tensor, limit int) []byte {
	s := newSummary(dst, t, limit)
	if t.Rank() < 2 || elementWriters[t.DType()] == nil {
		s.flat("")
		return s.text
	}
	s.head(0)
	if s.limit < t.Count() {
		s.write("...")
	}
	return s.text
}

func (s *summary) head(axis int) {
	innermost := axis == s.t.Rank()-1
	for i := range s.t.Dim(axis) {
		if s.next == s.limit {
			if innermost {
				s.write("...")
			}
			return
		}
		if innermost {
			if i > 0 {
				s.write(" ")
			}
			s.element(s.next, "")
			s.next++
			continue
		}
		s.write("[")
		s.head(axis + 1)
		s.write("]")
	}
}

// AppendEdges appends t with a line for each row. Of each dimension it shows limit indices at either end, or all if
// limit is negative.
func AppendEdges(dst []byte, t *tensor.Tensor, limit int) []byte {
	s := newSummary(dst, t, limit)
	switch {
	case elementWriters[t.DType()] == nil:
		s.write("[")
		s.flat("")
		s.write("]")
	case t.Rank() == 0:
		s.flat(`"`)
	default:
		s.edges(0, 0)
	}
	return s.text
}

func (s *summary) edges(axis, offset int) {
	rank := s.t.Rank()
	if axis == rank {
		s.element(offset, `"`)
		return
	}
	size, stride, gap := s.t.Dim(axis), s.t.Shape()[axis+1:].Count(), " "
	if axis < rank-1 {
		gap = strings.Repeat("\n", rank-axis-1) + strings.Repeat(" ", axis+1)
	}
	s.write("[")
	for i := 0; i < size; i++ {
		if i == s.limit && size > 2*s.limit {
			s.write(gap + "...")
			i = size - s.limit - 1
			continue
		}
		if i > 0 {
			s.write(gap)
		}
		s.edges(axis+1, offset+i*stride)
	}
	s.write("]")
}
