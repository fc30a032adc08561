package records

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

// bufferBytes is large enough to make system calls rare, and small enough to stay in the cache.
const bufferBytes = 64 << 10

// Reader reads the records of one file, in order.
type Reader struct {
	// Offset is where the next record starts. Set it if the source does not start at the beginning of the file.
	Offset int64

	source *bufio.Reader
	name   string
}

// NewReader returns a reader of source, which is not compressed. Messages call it name.
func NewReader(source io.Reader, name string) *Reader {
	return &Reader{source: bufio.NewReaderSize(source, bufferBytes), name: name}
}

// Next returns the data of the next record, which the caller may keep, or io.EOF after the last. A record that is
// damaged or cut off is DATA_LOSS. Nothing can be read after an error.
func (r *Reader) Next() ([]byte, error) {
	header, err := r.source.Peek(headerBytes)
	if len(header) == 0 && errors.Is(err, io.EOF) {
		return nil, io.EOF
	}
	if err != nil {
		return nil, r.explain(err)
	}
	if Checksum(header[:lengthBytes]) != binary.LittleEndian.Uint32(header[lengthBytes:]) {
		return nil, r.damaged("has a length that does not match its checksum" + r.hint(header))
	}
	length := int(min(binary.LittleEndian.Uint64(header), math.MaxInt-checksumBytes))
	_, _ = r.source.Discard(headerBytes) // They are in the buffer.
	data, err := Take(r.source, length+checksumBytes)
	if err != nil {
		return nil, r.explain(err)
	}
	if Checksum(data[:length]) != binary.LittleEndian.Uint32(data[length:]) {
		return nil, r.damaged("does not match its checksum")
	}
	r.Offset += int64(headerBytes + len(data))
	return data[:length], nil
}

// Take reads count bytes into new memory. That grows as they arrive, so a count that a file cannot honour costs little.
// If the source ends first, Take returns what there was, and io.EOF or io.ErrUnexpectedEOF.
func Take(source *bufio.Reader, count int) ([]byte, error) {
	const firstStep = 16 << 20
	if count <= source.Size() {
		data, err := source.Peek(count)
		_, _ = source.Discard(len(data)) // They are in the buffer.
		return bytes.Clone(data), err
	}
	var data []byte
	for len(data) < count {
		have := len(data)
		step := min(count-have, max(have, firstStep))
		if err := buffer.Check(have+step, 1); err != nil {
			return nil, err
		}
		data = slices.Grow(data, step)
		read, err := io.ReadFull(source, data[have:have+step])
		data = data[:have+read]
		if err != nil {
			return data, err
		}
	}
	return data, nil
}

func (r *Reader) damaged(how string) error {
	return status.Errorf(status.DataLoss, "%s: the record at offset %d %s", r.name, r.Offset, how)
}

func (r *Reader) explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return r.damaged("is cut off")
	}
	return fmt.Errorf("%s: reading the record at offset %d: %w", r.name, r.Offset, err)
}

// hint says what a file probably is whose first header is wrong.
func (r *Reader) hint(header []byte) string {
	const zlibDeflate, zlibCheck = 0x78, 31
	switch {
	case r.Offset > 0:
		return ""
	case bytes.HasPrefix(header, []byte("\x1f\x8b")):
		return "; the file seems to be compressed with GZIP"
	case header[0] == zlibDeflate && binary.BigEndian.Uint16(header)%zlibCheck == 0:
		return "; the file seems to be compressed with ZLIB"
	}
	return "; this may not be a TFRecord file"
}
