package data

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/records"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/textual"
)

// cacheSuffix ends the name of a cache. The file has a TFRecord with a TensorProto for each component of each element.
const cacheSuffix = ".tfrecord-cache"

// cacheInFile returns the start of a dataset that reads its cache if there is one, and if not writes it.
func cacheInFile(input *dataset, name string) func(*iterator) producer {
	path := status.Must(fileio.Path(name)) + cacheSuffix
	return func(it *iterator) producer {
		_, err := it.env.Files.Stat(path)
		if errors.Is(err, fs.ErrNotExist) {
			return writeCache(it, it.open(input), path)
		}
		status.Check(err)
		cache := fileSource{names: []string{path}, read: func(f *openFile) producer { return readCache(f, input.types) }}
		return cache.start(it)
	}
}

func readCache(f *openFile, types []tensor.DType) producer {
	reader := records.NewReader(f.source, f.name)
	return func() element {
		if f.isAtEnd() {
			return nil
		}
		return makeElement(len(types), func(c int) *tensor.Tensor {
			offset := reader.Offset
			record, err := reader.Next()
			if errors.Is(err, io.EOF) {
				err = status.Errorf(status.DataLoss, "%s ends within an element, at offset %d", f.name, offset)
			}
			status.Check(err)
			t, err := textual.Unmarshal(textual.Of(record), types[c])
			if err != nil {
				status.Refusef("%s is the cache of another dataset: at offset %d, %v", f.name, offset, err)
			}
			return t
		})
	}
}

// writeCache passes on the elements of source. The cache appears only once it is whole.
func writeCache(it, source *iterator, path string) producer {
	files := it.env.Files
	status.Check(files.MkdirAll(filepath.Dir(path)))
	files.Sweep(filepath.Dir(path))
	draft := status.Must(files.Draft(path, func(*os.File) error { return nil }))
	it.onClose(draft.Close)
	file := status.Must(files.OpenFile(draft.Name, os.O_WRONLY))
	it.onClose(func() { _ = file.Close() }) // A cache that is kept has been closed, and checked, before.
	writer := bufio.NewWriterSize(file, fileBufferBytes)
	keep := func(e element) {
		for _, t := range e {
			writeRecord(writer, status.Must(textual.Marshal(status.Must(t.LentProto()))))
		}
	}
	return recording(source, keep, func() {
		status.Check(errors.Join(writer.Flush(), file.Close()))
		status.Check(files.Rename(draft.Name, path))
	})
}
