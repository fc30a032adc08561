package data

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"libtfgo/runtime/base/records"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

func init() { define(buildFixedLength, "FixedLengthRecordDataset", "FixedLengthRecordDatasetV2") }

func buildFixedLength(b *builder) {
	header, length, footer := b.atLeast("header_bytes", 0), b.atLeast("record_bytes", 1), b.atLeast("footer_bytes", 0)
	frame := op.AddSizes(header, footer)
	op.AddSizes(frame, length)
	b.readFiles(func(f *openFile) producer {
		if body := int(f.file.Size) - frame; !f.isCompressed && (body < 0 || body%length != 0) {
			status.Refusef("%s has %d bytes, which are not a header of %d, whole records of %d and a footer of %d",
				f.name, f.file.Size, header, length, footer)
		}
		f.skip(header)
		offset := header
		take := func(count int) []byte {
			data, err := records.Take(f.source, count)
			if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
				status.Throw(fmt.Errorf("%s: reading the record at offset %d: %w", f.name, offset, err))
			}
			return data
		}
		// The end of a compressed file is not known in advance, so the bytes that may be its footer are held back.
		held := take(footer)
		return func() element {
			data := take(length)
			if len(data) == 0 && len(held) == footer {
				return nil
			}
			if len(data) < length {
				status.Throw(status.Errorf(status.DataLoss, "%s: the record at offset %d is cut off", f.name, offset))
			}
			if footer > 0 {
				held = append(held, data...)
				data, held = slices.Clone(held[:length]), held[length:]
			}
			offset += length
			return element{tensor.Scalar(textual.Of(data))}
		}
	})
}
