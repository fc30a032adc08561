package parse

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/bits"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "DecodeRaw", New: newDecodeRaw},
		op.Def{Name: "DecodePaddedRaw", New: newDecodeRaw},
		op.Def{Name: "DecodeCompressed", New: newDecodeCompressed},
		op.Def{Name: "ParseTensor", New: op.Fixed(shapeOfParseTensor, runParseTensor)},
		op.Def{Name: "SerializeTensor", New: op.Fixed(op.ShapesScalar, runSerializeTensor)},
	)
}

// rowBytes returns how many bytes of each string are decoded.
func rowBytes(s *op.Shapes) int {
	if s.NumInputs() == 2 {
		length := int(op.Scalar[int32](s, 1))
		if length <= 0 {
			status.Refusef("fixed_length must be positive, got %d", length)
		}
		return length
	}
	texts := tensor.Data[string](s.In(0))
	if len(texts) == 0 {
		return 0
	}
	if i := slices.IndexFunc(texts, func(text string) bool { return len(text) != len(texts[0]) }); i >= 0 {
		status.Refusef("all strings must have one length: element %d has %d bytes, and the first has %d",
			i, len(texts[i]), len(texts[0]))
	}
	return len(texts[0])
}

func newDecodeRaw(a *op.Attrs) op.Kernel {
	dtype, littleEndian := a.Type("out_type"), a.Bool("little_endian")
	wordSize := dtype.Size()
	if dtype.Is(tensor.Complexes) {
		wordSize /= 2
	}
	shape := func(s *op.Shapes) {
		shape := append(slices.Clip(s.Shape(0)), tensor.Unknown)
		s.Set(0, shape...)
		length := rowBytes(s)
		if length%dtype.Size() != 0 {
			status.Refusef("a length of %d bytes is not a multiple of %d, the size of %v", length, dtype.Size(), dtype)
		}
		shape[len(shape)-1] = length / dtype.Size()
		s.Set(0, shape...)
	}
	return op.Kernel{Shape: shape, Run: func(c *op.Call) {
		in, out, length := op.In[string](c, 0), c.Out(0).Bytes(), c.Out(0).Dim(-1)*dtype.Size()
		c.Team().For(len(in), parallel.Grain(8+length/4), func(start, end int) {
			for i := start; i < end; i++ {
				row := out[i*length:][:length]
				clear(row[copy(row, in[i]):])
				if !littleEndian {
					reverseWords(row, wordSize)
				}
				for at := 0; dtype == tensor.Bool && at < length; at++ {
					row[at] = min(row[at], 1)
				}
			}
		})
	}}
}

// reverseWords turns around the bytes of each word, and where it can of all those in eight bytes at once.
func reverseWords(data []byte, size int) {
	const evenBytes = 0x00ff00ff00ff00ff
	for ; len(data) >= 8 && size > 1; data = data[8:] {
		word := binary.BigEndian.Uint64(data)
		switch size {
		case 2:
			word = binary.LittleEndian.Uint64(data)
			word = word&evenBytes<<8 | word>>8&evenBytes
		case 4:
			word = bits.RotateLeft64(word, 32)
		}
		binary.LittleEndian.PutUint64(data, word)
	}
	for at := 0; size > 1 && at < len(data); at += size {
		slices.Reverse(data[at : at+size])
	}
}

var decompressors = map[string]func(io.Reader) (io.Reader, error){
	"ZLIB": func(r io.Reader) (io.Reader, error) { return zlib.NewReader(r) },
	"GZIP": func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
}

// Decompressor returns what undoes a compression_type, or nil for none. It throws if there is no such type.
func Decompressor(kind string) func(io.Reader) (io.Reader, error) {
	open := decompressors[kind]
	if open == nil && kind != "" {
		status.Refusef("compression_type is %q, and must be \"\", \"ZLIB\" or \"GZIP\"", kind)
	}
	return open
}

// inflateStep is how many bytes are inflated between checks on memory and cancellation.
const inflateStep = 1 << 20

func newDecodeCompressed(a *op.Attrs) op.Kernel {
	kind := a.String("compression_type")
	open := Decompressor(kind)
	return op.Kernel{Shape: op.ShapeUnchanged, Run: func(c *op.Call) {
		if open == nil {
			c.SetOut(0, c.In(0))
			return
		}
		in, out := op.In[string](c, 0), op.Out[string](c, 0)
		var total atomic.Int64
		c.Team().Tasks(len(in), func(_, i int) {
			var text bytes.Buffer
			reader, err := open(strings.NewReader(in[i]))
			for err == nil {
				var count int64
				count, err = io.CopyN(&text, reader, inflateStep)
				textual.CheckSize(1, int(total.Add(count)))
				status.Check(c.Team().Cancel.Err())
			}
			if err != io.EOF && in[i] != "" { //nolint:errorlint // Readers do not wrap EOF.
				status.Throw(status.Errorf(status.DataLoss, "element %d is not valid %s data: %v", i, kind, err))
			}
			out[i] = text.String()
		})
	}}
}

func shapeOfParseTensor(s *op.Shapes) {
	s.Ranked(0, 0)
}

func runParseTensor(c *op.Call) {
	c.SetOut(0, c.Own(status.Must(textual.Unmarshal(op.In[string](c, 0)[0], c.OutType(0)))))
}

func runSerializeTensor(c *op.Call) {
	message := status.Must(c.In(0).LentProto())
	op.Out[string](c, 0)[0] = status.Must(textual.Marshal(message))
}
