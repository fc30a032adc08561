package checkpoint

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Item is a tensor to save or, with a Slice, a part of one.
type Item struct {
	Name  string
	Value *tensor.Tensor
	Slice *Slice
}

type entries = map[string]*tfpb.BundleEntryProto

// Save writes a bundle of one data file. If it fails or is killed, an earlier bundle at prefix stays whole. Of
// several saves at once, the last to finish wins.
func Save(team parallel.Team, access *fileio.Access, prefix string, items []Item) (err error) {
	defer status.Catch(&err)
	prefix = status.Must(prepare(access, prefix))
	all := entries{}
	draft, err := access.Draft(dataPath(prefix, 0, 1), func(file *os.File) (err error) {
		defer status.Catch(&err)
		out, written := bufio.NewWriterSize(file, chunkSize/4), int64(0)
		write := func(data []byte) {
			status.Check(team.Cancel.Err())
			written += int64(status.Must(out.Write(data)))
		}
		for _, item := range items {
			entry, e := newEntry(all, item), encoder{write: write}
			entry.Offset = written
			e.tensor(item.Value)
			entry.Size, entry.Crc32C = written-entry.Offset, e.sum.masked()
		}
		return out.Flush()
	})
	if err != nil {
		return err
	}
	defer draft.Close()
	unlock := status.Must(access.LockFolders(team.Cancel, filepath.Dir(prefix)))
	defer unlock()
	return commit(access, prefix, []string{draft.Name}, all)
}

// prepare returns the local path of a prefix. It makes the folder or, if that exists, removes the drafts that killed
// saves have left in it. As in TensorFlow, the folder above must exist.
func prepare(access *fileio.Access, prefix string) (string, error) {
	prefix, err := fileio.Path(prefix)
	if err != nil {
		return "", err
	}
	err = access.Mkdir(filepath.Dir(prefix))
	if errors.Is(err, fs.ErrExist) {
		access.Sweep(filepath.Dir(prefix))
		return prefix, nil
	}
	return prefix, err
}

func (e *encoder) tensor(t *tensor.Tensor) {
	switch t.DType() {
	case tensor.String:
		e.strings(t)
	case tensor.Variant:
		e.variants(t)
	case tensor.Resource:
		status.Refusef("a resource handle cannot be saved; save the value of its variable")
	default:
		for chunk := range slices.Chunk(t.Bytes(), chunkSize) {
			e.bytes(chunk)
		}
	}
}

// newEntry adds the entry that will locate an item's bytes, and returns it. It throws.
func newEntry(all entries, item Item) *tfpb.BundleEntryProto {
	describe := func(shape tensor.Shape) *tfpb.BundleEntryProto {
		return &tfpb.BundleEntryProto{Dtype: tfpb.DataType(item.Value.DType()), Shape: tensor.Ranked(shape).Proto()}
	}
	key, shape := item.Name, item.Value.Shape()
	switch slice := item.Slice; {
	case key == "":
		status.Refusef("a saved tensor must have a name")
	case slice == nil:
	case !slice.Shape().Equal(shape):
		status.Refusef("tensor %q has the shape %v, and is saved as a slice of shape %v", key, shape, slice.Shape())
	case !slice.Full.Equal(shape):
		list := describe(slice.Full)
		list.Slices = []*tfpb.TensorSliceProto{slice.proto()}
		status.Check(addEntry(all, key, list))
		key = slice.key(key)
	}
	entry := describe(shape)
	status.Check(addEntry(all, key, entry))
	return entry
}

// addEntry adds an entry under a new key, or joins two lists of slices of one tensor.
func addEntry(all entries, key string, entry *tfpb.BundleEntryProto) error {
	switch known := all[key]; {
	case known == nil:
		all[key] = entry
	case len(known.Slices) == 0 || len(entry.Slices) == 0:
		return status.Invalidf("tensor %q is saved twice", key)
	case known.Dtype != entry.Dtype || !proto.Equal(known.Shape, entry.Shape):
		return status.Invalidf("the slices of tensor %q disagree on its dtype or shape", key)
	default:
		known.Slices = append(known.Slices, entry.Slices...)
	}
	return nil
}
