package tensor

import (
	"slices"
	"unsafe"

	"google.golang.org/protobuf/encoding/protowire"

	"libtfgo/internal/limits"
	"libtfgo/internal/slicex"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

// PartialFromProto reads a shape in which sizes, or the rank, may be unknown.
func PartialFromProto(p *tfpb.TensorShapeProto) (Partial, error) {
	if p.GetUnknownRank() {
		return Partial{}, nil
	}
	if len(p.GetDim()) > limits.Rank {
		return Partial{}, status.Invalidf("a shape has %d dimensions, and the limit is %d", len(p.GetDim()), limits.Rank)
	}
	dims := make(Shape, len(p.GetDim()))
	for i, dim := range p.GetDim() {
		dims[i] = int(dim.GetSize())
		if dims[i] < Unknown {
			return Partial{}, status.Invalidf("dimension %d of a shape is %d, and must be -1 or more", i, dims[i])
		}
	}
	return Ranked(dims), nil
}

// ShapeFromProto reads the shape of an actual tensor.
func ShapeFromProto(p *tfpb.TensorShapeProto) (Shape, error) {
	partial, err := PartialFromProto(p)
	if err != nil {
		return nil, err
	}
	if !partial.Known() {
		return nil, status.Invalidf("the shape of a tensor must be fully known, got %v", partial)
	}
	_, err = partial.Dims.CheckedCount()
	return partial.Dims, err
}

// Proto returns p as a message.
func (p Partial) Proto() *tfpb.TensorShapeProto {
	message := &tfpb.TensorShapeProto{UnknownRank: !p.Ranked}
	for _, size := range p.Dims {
		message.Dim = append(message.Dim, &tfpb.TensorShapeProto_Dim{Size: int64(size)})
	}
	return message
}

// FromProto returns the tensor that a message describes.
func FromProto(p *tfpb.TensorProto) (*Tensor, error) {
	shape, err := ShapeFromProto(p.GetTensorShape())
	if err != nil {
		return nil, err
	}
	dtype, content := DType(p.GetDtype()), p.GetTensorContent()
	if len(content) > 0 && !couldHold(len(content), dtype, shape.Count()) {
		return nil, status.Invalidf("a TensorProto of %v%v has %d bytes of content", dtype, shape, len(content))
	}
	t, err := New(dtype, shape)
	if err != nil {
		return nil, err
	}
	switch {
	case t.count == 0:
	case dtype.Is(Objects):
		err = decodeVariants(t, p.GetVariantVal())
	case len(content) == 0:
		listReaders[dtype](t, p)
	case dtype == String:
		err = decodeStrings(t, content)
	default:
		copy(t.Bytes(), content)
	}
	t.Seal()
	if err != nil {
		t.Release()
		return nil, err
	}
	return t, nil
}

// couldHold reports whether a tensor_content of so many bytes could be count elements. A string takes at least a byte.
func couldHold(bytes int, dtype DType, count int) bool {
	if size := dtype.Size(); size > 0 {
		return bytes%size == 0 && bytes/size == count
	}
	return dtype != String || bytes >= count
}

type listReader func(*Tensor, *tfpb.TensorProto)

// readList fills a tensor from a typed list. A short list repeats its last value, and an empty one means zeros.
func readList[T, V any](list func(*tfpb.TensorProto) []V, convert func(V) T) listReader {
	return func(t *Tensor, p *tfpb.TensorProto) {
		values, data := list(p), Data[T](t)
		var last T
		for i := range data {
			if i < len(values) {
				last = convert(values[i])
			}
			data[i] = last
		}
	}
}

// paired reads a list of real and imaginary parts as complex numbers.
func paired[C Complex, F Float](parts func(*tfpb.TensorProto) []F) func(*tfpb.TensorProto) []C {
	return func(p *tfpb.TensorProto) []C { return slicex.As[C](parts(p)) }
}

func same[T any](value T) T { return value }

func narrow[T Integer](value int32) T { return T(value) }

var listReaders = func() (readers Table[listReader]) {
	type message = tfpb.TensorProto
	bySize := map[int]listReader{
		1: readList((*message).GetIntVal, narrow[int8]),
		2: readList((*message).GetIntVal, narrow[int16]),
		4: readList((*message).GetIntVal, same),
	}
	for dtype := range Plain.Members() {
		switch {
		case dtype.Is(Halves):
			readers[dtype] = readList((*message).GetHalfVal, narrow[uint16])
		case dtype.Is(Float8s):
			readers[dtype] = readList((*message).GetFloat8Val, same)
		default:
			readers[dtype] = bySize[dtype.Size()]
		}
	}
	readers[Float32] = readList((*message).GetFloatVal, same)
	readers[Float64] = readList((*message).GetDoubleVal, same)
	readers[Int64] = readList((*message).GetInt64Val, same)
	readers[Uint32] = readList((*message).GetUint32Val, same)
	readers[Uint64] = readList((*message).GetUint64Val, same)
	readers[Bool] = readList((*message).GetBoolVal, same)
	readers[String] = readList((*message).GetStringVal, func(b []byte) string { return string(b) })
	readers[Complex64] = readList(paired[complex64]((*message).GetScomplexVal), same)
	readers[Complex128] = readList(paired[complex128]((*message).GetDcomplexVal), same)
	return readers
}()

// decodeStrings reads tensor_content: every length as a varint, then all the bytes.
func decodeStrings(t *Tensor, content []byte) error {
	damaged := status.Invalidf("the %d bytes of content of a TensorProto do not hold %v", len(content), t)
	body := content
	for range t.count {
		_, used := protowire.ConsumeVarint(body)
		if used < 0 {
			return damaged
		}
		body = body[used:]
	}
	text, strings := unsafe.String(unsafe.SliceData(body), len(body)), Data[string](t)
	for i := range strings {
		length, used := protowire.ConsumeVarint(content)
		if length > uint64(len(text)) {
			return damaged
		}
		strings[i], text, content = text[:length], text[length:], content[used:]
	}
	if text != "" {
		return damaged
	}
	return t.DetachStrings()
}

// messageBytes returns what the elements take in a message, where strings that share their text each have a copy.
func (t *Tensor) messageBytes() int {
	total := len(t.Bytes())
	if t.dtype.Is(Objects) {
		total = t.count * int(unsafe.Sizeof(tfpb.VariantTensorDataProto{}))
	}
	if t.dtype == String {
		for _, text := range Data[string](t) {
			total += int(unsafe.Sizeof([]byte{})) + len(text)
		}
	}
	return total
}

// Proto returns t as a message.
func (t *Tensor) Proto() (*tfpb.TensorProto, error) {
	if t.dtype.Is(Objects) {
		return encodeVariants(t)
	}
	if err := buffer.Check(t.messageBytes(), 1); err != nil {
		return nil, err
	}
	return t.protoWithoutObjects(), nil
}

// LentProto is Proto for a message that is dropped before t is released or changed. It shares the memory of numbers.
func (t *Tensor) LentProto() (*tfpb.TensorProto, error) {
	if !t.dtype.Is(Plain) {
		return t.Proto()
	}
	shape := Ranked(t.shape).Proto()
	return &tfpb.TensorProto{Dtype: tfpb.DataType(t.dtype), TensorShape: shape, TensorContent: t.Bytes()}, nil
}

func (t *Tensor) protoWithoutObjects() *tfpb.TensorProto {
	p := &tfpb.TensorProto{Dtype: tfpb.DataType(t.dtype), TensorShape: Ranked(t.shape).Proto()}
	if t.dtype == String {
		for _, text := range Data[string](t) {
			p.StringVal = append(p.StringVal, []byte(text))
		}
	} else if t.dtype.Is(Plain) {
		p.TensorContent = slices.Clone(t.Bytes())
	}
	return p
}
