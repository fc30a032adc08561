package checkpoint

import (
	"encoding/binary"
	"math"
	"unsafe"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// This file lays out the elements that are not plain memory. Their checksums cover each length as a fixed-size
// integer, though a varint is what is stored.

// encoder writes bytes and keeps their checksum. Its methods throw.
type encoder struct {
	write func([]byte)
	sum   checksum
}

func (e *encoder) bytes(data []byte) {
	e.sum.add(data)
	e.write(data)
}

func (e *encoder) length(length int, wide bool) {
	e.sum.addLength(uint64(length), wide)
	e.write(binary.AppendUvarint(nil, uint64(length)))
}

func (e *encoder) checksum() { e.bytes(binary.LittleEndian.AppendUint32(nil, e.sum.masked())) }

func (c *checksum) addLength(length uint64, wide bool) {
	fixed := binary.LittleEndian.AppendUint64(nil, length)
	if !wide && length <= math.MaxUint32 {
		fixed = fixed[:4]
	}
	c.add(fixed)
}

// strings writes all the lengths, a checksum, and all the bytes.
func (e *encoder) strings(t *tensor.Tensor) {
	for _, text := range tensor.Data[string](t) {
		e.length(len(text), false)
	}
	e.checksum()
	for _, text := range tensor.Data[string](t) {
		e.bytes(unsafe.Slice(unsafe.StringData(text), len(text)))
	}
}

// variants writes a length, a message and a checksum for each element.
func (e *encoder) variants(t *tensor.Tensor) {
	for _, variant := range status.Must(t.Proto()).GetVariantVal() {
		data := status.Must(proto.Marshal(variant))
		e.length(len(data), true)
		e.bytes(data)
		e.checksum()
	}
}

// decoder is the reverse of encoder. It throws DATA_LOSS when its data is not what it should be.
type decoder struct {
	data []byte
	sum  checksum
	// File and name say where the data is from.
	file, name string
}

func (d *decoder) require(condition bool) {
	if !condition {
		status.Throw(status.Errorf(status.DataLoss,
			"%s is damaged, or belongs to another index: tensor %q does not match its checksum", d.file, d.name))
	}
}

func (d *decoder) bytes(size int) []byte {
	d.require(size <= len(d.data))
	taken := d.data[:size]
	d.data = d.data[size:]
	d.sum.add(taken)
	return taken
}

func (d *decoder) length(wide bool) int {
	length, used := binary.Uvarint(d.data)
	d.require(used > 0 && length < uint64(len(d.data)))
	d.data = d.data[used:]
	d.sum.addLength(length, wide)
	return int(length)
}

func (d *decoder) checksum() {
	want := d.sum.masked()
	d.require(binary.LittleEndian.Uint32(d.bytes(4)) == want)
}

// strings returns a tensor that shares the decoder's data only if that holds nothing but one string.
func (d *decoder) strings(shape tensor.Shape) *tensor.Tensor {
	d.require(shape.Count() <= len(d.data))
	t, lengths := status.Must(tensor.New(tensor.String, shape)), d.data
	for range t.Count() {
		d.length(false)
	}
	d.checksum()
	for i := range t.Count() {
		length, used := binary.Uvarint(lengths)
		text := d.bytes(int(length))
		tensor.Data[string](t)[i], lengths = unsafe.String(unsafe.SliceData(text), len(text)), lengths[used:]
	}
	if t.Count() > 1 {
		if err := t.DetachStrings(); err != nil {
			t.Release()
			status.Throw(err)
		}
	}
	return t
}

func (d *decoder) variants(shape tensor.Shape) *tensor.Tensor {
	message := &tfpb.TensorProto{Dtype: tfpb.DataType_DT_VARIANT, TensorShape: tensor.Ranked(shape).Proto()}
	for range shape.Count() {
		data, variant := d.bytes(d.length(true)), &tfpb.VariantTensorDataProto{}
		d.checksum()
		d.require(proto.Unmarshal(data, variant) == nil)
		message.VariantVal = append(message.VariantVal, variant)
	}
	return status.Must(tensor.FromProto(message))
}
