package checkpoint

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"maps"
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
func Save(team parallel.Team, access *fileio.Access, prefix string, items []Item) error {
	prefix, err := prepare(access, prefix)
	if err != nil {
		return err
	}
	all := entries{}
	draft, err := access.Draft(dataPath(prefix, 0, 1), func(file *os.File) error {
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
	unlock, err := access.LockFolders(team.Cancel, filepath.Dir(prefix))
	if err != nil {
		return err
	}
	defer unlock()
	return commit(access, prefix, []string{draft.Name}, all)
}

// prepare returns the local form of a prefix, after making its folder or clearing that of what killed saves have left.
// As in TensorFlow, the folder above must exist.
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

// Merge moves the bundles at sources into one at prefix. Their data files are renamed, not copied. If it fails or is
// killed, an earlier bundle at prefix stays whole.
func Merge(team parallel.Team, access *fileio.Access, sources []string, prefix string, allowMissing bool) error {
	prefix, err := prepare(access, prefix)
	if err != nil {
		return err
	}
	paths, folders := make([]string, len(sources)), []string{filepath.Dir(prefix)}
	for i, source := range sources {
		paths[i], err = fileio.Path(source)
		if err != nil {
			return err
		}
		folders = append(folders, filepath.Dir(paths[i]))
	}
	// The sources are locked too, as two runs of one saver write their shards to the same place.
	unlock, err := access.LockFolders(team.Cancel, folders...)
	if err != nil {
		return err
	}
	defer unlock()
	return mergeLocked(access, paths, prefix, allowMissing)
}

func mergeLocked(access *fileio.Access, sources []string, prefix string, allowMissing bool) error {
	all, files, spent := entries{}, []string(nil), []string(nil)
	for _, source := range sources {
		index, err := readIndex(access, source)
		switch missing := status.CodeOf(err) == status.NotFound; {
		case missing && allowMissing:
			continue
		case missing:
			return status.Invalidf("cannot merge a checkpoint that does not exist: %v", err)
		case err != nil:
			return err
		case filepath.Clean(source) == filepath.Clean(prefix) && len(sources) == 1:
			return nil
		case filepath.Clean(source) == filepath.Clean(prefix):
			return status.Invalidf("cannot merge the checkpoint %s into itself", source)
		}
		if files, err = index.moveTo(all, files, source); err != nil {
			return err
		}
		spent = append(spent, indexPath(source), dataPath(source, 0, index.shards))
	}
	if len(spent) == 0 {
		return status.Invalidf("none of the checkpoints %q exists", sources)
	}
	if err := commit(access, prefix, files, all); err != nil {
		return err
	}
	removeAll(access, spent...)
	return nil
}

// moveTo adds the entries to all, and their data files to files, whose places become the numbers of the shards.
func (x *index) moveTo(all entries, files []string, prefix string) ([]string, error) {
	numbers := map[int32]int32{}
	for _, key := range slices.Sorted(maps.Keys(x.entries)) {
		entry := x.entries[key]
		if len(entry.Slices) == 0 {
			if _, seen := numbers[entry.ShardId]; !seen {
				numbers[entry.ShardId] = int32(len(files))
				files = append(files, dataPath(prefix, entry.ShardId, x.shards))
			}
			entry.ShardId = numbers[entry.ShardId]
		}
		if err := addEntry(all, key, entry); err != nil {
			return nil, fmt.Errorf("merging %s: %w", prefix, err)
		}
	}
	return files, nil
}
