package data

import (
	"bufio"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"os"

	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/records"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/kernels/parse"
	"libtfgo/runtime/op"
)

func init() {
	define(buildTFRecords, "TFRecordDataset", "TFRecordDatasetV2")
	for _, name := range []string{"DatasetToTFRecord", "ExperimentalDatasetToTFRecord"} {
		op.Register(op.Def{Name: name, New: op.Fixed(op.ShapesScalar, runToTFRecords)})
	}
}

func buildTFRecords(b *builder) {
	offsets := b.ints("byte_offsets")
	if files := b.vector("filenames").Count(); len(offsets) > 0 && len(offsets) != files {
		status.Refusef("there are %d byte_offsets for %d files", len(offsets), files)
	}
	b.readFiles(func(f *openFile) producer {
		reader := records.NewReader(f.source, f.name)
		if len(offsets) > 0 {
			f.skip(offsets[f.index])
			reader.Offset = int64(offsets[f.index])
		}
		return func() element {
			record, err := reader.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			return element{tensor.Scalar(textual.Of(status.Must(record, err)))}
		}
	})
}

// skip passes over the first bytes of a file that has not been read yet. It may have fewer.
func (f *openFile) skip(count int) {
	var err error
	switch {
	case count < 0:
		status.Refusef("%s cannot be read from the offset %d", f.name, count)
	case f.isCompressed:
		_, err = f.source.Discard(count)
	default:
		_, err = f.file.Seek(min(int64(count), f.file.Size), io.SeekStart)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		status.Throw(fmt.Errorf("%s: skipping %d bytes: %w", f.name, count, err))
	}
}

func writeRecord(to io.Writer, data string) {
	status.Must(to.Write(records.Append(nil, textual.Bytes(data))))
}

func runToTFRecords(c *op.Call) {
	path, compression := status.Must(fileio.Path(op.Scalar[string](&c.Shapes, 1))), op.Scalar[string](&c.Shapes, 2)
	parse.Decompressor(compression)
	write := func(to io.Writer) {
		drain(c, 0, func(e element) {
			if len(e) != 1 || e[0].DType() != tensor.String || e[0].Rank() != 0 {
				status.Refusef("each element must be one string scalar, got %v", e)
			}
			writeRecord(to, tensor.Data[string](e[0])[0])
		})
	}
	status.Check(c.Env.Files.Replace(path, func(file *os.File) (err error) {
		defer status.Catch(&err)
		buffered := bufio.NewWriterSize(file, fileBufferBytes)
		if compression == "" {
			write(buffered)
			return buffered.Flush()
		}
		var compressor io.WriteCloser = gzip.NewWriter(buffered)
		if compression == "ZLIB" {
			compressor = zlib.NewWriter(buffered)
		}
		write(compressor)
		return errors.Join(compressor.Close(), buffered.Flush())
	}))
}
