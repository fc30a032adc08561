package data

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"slices"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/parse"
)

// fileBufferBytes is as large as the buffer of a reader of TFRecords, which then needs no other.
const fileBufferBytes = 64 << 10

// fileSource is a dataset that reads files, one after another.
type fileSource struct {
	names       []string
	compression string
	// read returns the producer for one file.
	read func(*openFile) producer
}

// readFiles makes the dataset read the files in the input filenames.
func (b *builder) readFiles(read func(*openFile) producer) {
	s := fileSource{names: slices.Clone(tensor.Data[string](b.vector("filenames"))), read: read}
	b.atLeast("buffer_size", autotune)
	if b.has("compression_type") {
		s.compression = scalar[string](b, "compression_type")
		parse.Decompressor(s.compression)
	}
	b.start = s.start
}

// start returns a producer that goes on with the next file after an error, unless the file can still be read.
func (s fileSource) start(it *iterator) producer {
	var file *openFile
	var produce producer
	opened := 0
	it.onClose(func() { file.close() })
	return func() element {
		for {
			if file != nil && file.isIntact {
				file.isIntact = false
				if e := produce(); e != nil {
					file.isIntact = true
					return e
				}
			}
			file.close()
			file = nil
			if opened == len(s.names) {
				return nil
			}
			status.Check(it.env.Team.Cancel.Err())
			opened++
			file = s.open(it, opened-1)
			produce = s.read(file)
			file.isIntact = true
		}
	}
}

// openFile is one of the files of a source.
type openFile struct {
	name string
	// index is the place of the file in the list.
	index int
	file  *fileio.File
	// source has the contents, after any decompression.
	source       *bufio.Reader
	isCompressed bool
	// isIntact is cleared while the file is read. A reader sets it before it throws an error that costs only one record.
	isIntact bool
}

func (s fileSource) open(it *iterator, index int) *openFile {
	file := status.Must(it.env.Files.Open(s.names[index]))
	f := &openFile{name: s.names[index], index: index, file: file, isCompressed: s.compression != ""}
	contents := &contents{from: io.LimitReader(file, file.Size), cancel: it.env.Team.Cancel}
	if f.isCompressed && file.Size > 0 {
		contents.compression = s.compression
		contents.decompress = parse.Decompressor(s.compression)
	}
	f.source = bufio.NewReaderSize(contents, fileBufferBytes)
	return f
}

func (f *openFile) close() {
	if f != nil {
		_ = f.file.Close() // Closing what was only read loses nothing.
	}
}

// isAtEnd is false if reading fails, so that the next read reports that.
func (f *openFile) isAtEnd() bool {
	_, err := f.source.Peek(1)
	return errors.Is(err, io.EOF)
}

// contents reads a file until its pass is cancelled, and makes the errors of a decompressor DATA_LOSS.
type contents struct {
	from        io.Reader
	cancel      *cancel.Manager
	compression string
	// decompress is applied to from at the first read, since it reads a header.
	decompress func(io.Reader) (io.Reader, error)
	err        error
}

func (c *contents) Read(into []byte) (count int, err error) {
	if c.err == nil {
		c.err = c.cancel.Err()
	}
	if c.err == nil && c.decompress != nil {
		c.from, err = c.decompress(bufio.NewReaderSize(c.from, fileBufferBytes))
		c.decompress, c.err = nil, c.explain(err)
	}
	if c.err == nil {
		count, err = c.from.Read(into)
		c.err = c.explain(err)
	}
	return count, c.err
}

func (c *contents) explain(err error) error {
	_, isOfSystem := errors.AsType[*fs.PathError](err)
	if err == nil || errors.Is(err, io.EOF) || isOfSystem || c.compression == "" {
		return err
	}
	return status.Errorf(status.DataLoss, "the data is damaged, or not compressed with %s: %v", c.compression, err)
}
