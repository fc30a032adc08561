package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"libtfgo/cmd/tfgo/internal/array"
	"libtfgo/cmd/tfgo/internal/jsonarray"
	"libtfgo/cmd/tfgo/internal/npy"
	"libtfgo/cmd/tfgo/internal/picture"
	"libtfgo/cmd/tfgo/internal/sheet"
	"libtfgo/internal/text"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// maxStreamBytes is the most that is read from a pipe or a device, which may never end.
const maxStreamBytes = 2 << 30

// Reader turns files into the inputs of a model.
type Reader struct {
	// Format is that of every file, or "" to find out.
	Format string
	Sheet  sheet.Options
	Pixels picture.Range
	Stdin  io.Reader
	// Note takes what was assumed of a file.
	Note func(path, note string)
}

// Read returns the items in a file, which are for some of the inputs. There is always at least one: if the
// file as a whole cannot be read, one item holds that error.
func (r *Reader) Read(path string, specs []model.Spec) []array.Item {
	var items []array.Item
	err := status.Try(func() {
		data := status.Must(Contents(path, r.Stdin))
		format := r.Format
		if format == "" {
			format = status.Must(formatOf(path, data, specs))
		}
		items = r.decode(format, data, specs, func(format string, args ...any) { r.Note(path, fmt.Sprintf(format, args...)) })
	})
	if failed := (*fs.PathError)(nil); errors.As(err, &failed) {
		err = failed.Err // Callers name the file.
	}
	if err != nil {
		return []array.Item{{Err: err}}
	}
	return items
}

// decode returns the items in data of the given format. It throws if the data as a whole is faulty.
func (r *Reader) decode(format string, data []byte, specs []model.Spec, note text.Notes) []array.Item {
	switch format {
	case NPZ:
		return []array.Item{{Values: status.Must(npy.ReadArchive(data, specs, note))}}
	case JSON:
		return jsonarray.Read(status.Must(decodeText(data, note)), specs, note)
	case CSV:
		return status.Must(sheet.Read(status.Must(decodeText(data, note)), specs, r.Sheet, note))
	}
	var value *tensor.Tensor
	spec := status.Must(array.Only(specs))
	switch {
	case format == NPY:
		value = status.Must(npy.Read(bytes.NewReader(data), int64(len(data)), spec))
	case format == Image && spec.DType != tensor.String:
		value = status.Must(picture.Read(string(data), spec, r.Pixels, note))
	default:
		value = status.Must(oneString(string(data), spec))
	}
	return []array.Item{{Values: model.Values{spec.Name: value}}}
}

func oneString(s string, spec model.Spec) (_ *tensor.Tensor, err error) {
	defer status.Catch(&err)
	t := tensor.Scalar(s)
	defer t.Release()
	return spec.Fit(t)
}

// Contents returns the bytes of a file, a pipe or standard input.
func Contents(path string, stdin io.Reader) ([]byte, error) {
	stream := stdin
	if path != Stdin {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			if err := buffer.Check(int(info.Size()), 1); err != nil {
				return nil, err
			}
			data := make([]byte, info.Size())
			_, err := io.ReadFull(file, data)
			return data, err
		}
		stream = file
	}
	data, err := io.ReadAll(io.LimitReader(stream, maxStreamBytes+1))
	if len(data) > maxStreamBytes {
		return nil, fmt.Errorf("it goes on beyond %d bytes, the limit for a pipe; save it as a file", maxStreamBytes)
	}
	return data, err
}

// ReadNamed returns the one value that is given for an input by name.
func (r *Reader) ReadNamed(named Named, spec model.Spec) (*tensor.Tensor, error) {
	spec.Optional = false
	var items []array.Item
	specs := []model.Spec{spec}
	switch {
	case named.Path != "":
		items = r.Read(named.Path, specs)
	case spec.DType == tensor.String && strings.IndexAny(named.Literal, `["{`) != 0:
		return oneString(named.Literal, spec)
	default:
		items = jsonarray.Read(named.Literal, specs, func(string, ...any) {})
	}
	err := items[0].Err
	if len(items) > 1 {
		for _, item := range items {
			item.Values.Release()
		}
		err = fmt.Errorf("it holds %d values for the input %v, and NAME=FILE takes one; give it without %s= to run each",
			len(items), spec, named.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", text.Printable(cmp.Or(named.Path, "--value "+named.Name)), err)
	}
	return items[0].Values[spec.Name], nil
}
