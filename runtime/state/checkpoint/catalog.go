package checkpoint

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Catalog lists the tensors of one saving of a bundle, and reads them by name. It keeps no file open, and is safe for
// concurrent use.
type Catalog struct {
	Prefix string
	// Entries is sorted by name.
	Entries []Entry

	index  *index
	access *fileio.Access
}

// Entry describes a stored tensor. One that is stored in slices has one entry.
type Entry struct {
	Name  string
	DType tensor.DType
	Shape tensor.Shape
}

// Open reads the index of the bundle that Find finds at path.
func Open(access *fileio.Access, path string) (_ *Catalog, err error) {
	defer status.Catch(&err)
	c := &Catalog{Prefix: status.Must(Find(access, path)), access: access}
	c.index = status.Must(readIndex(access, c.Prefix))
	for _, name := range slices.Sorted(maps.Keys(c.index.entries)) {
		if name[0] == 0 { // The key of a slice.
			continue
		}
		stored := c.index.entries[name]
		shape, err := tensor.ShapeFromProto(stored.Shape)
		if err == nil {
			_, err = shape.CheckedCount()
		}
		if err != nil || !tensor.DType(stored.Dtype).Valid() {
			return nil, status.Errorf(status.DataLoss, "%s is damaged: tensor %q has a bad dtype or shape",
				indexPath(c.Prefix), name)
		}
		c.Entries = append(c.Entries, Entry{name, tensor.DType(stored.Dtype), shape})
	}
	return c, nil
}

// Entry returns the entry of that name, or NOT_FOUND.
func (c *Catalog) Entry(name string) (Entry, error) {
	i, found := slices.BinarySearchFunc(c.Entries, name, func(e Entry, name string) int {
		return strings.Compare(e.Name, name)
	})
	if !found {
		return Entry{}, status.Errorf(status.NotFound, "there is no tensor %q in %s", name, indexPath(c.Prefix))
	}
	return c.Entries[i], nil
}

// Read returns a reference to the tensor of that name. It is ABORTED if another saving has taken the tensor's place.
func (c *Catalog) Read(team parallel.Team, name string) (*tensor.Tensor, error) {
	entry, err := c.Entry(name)
	if err != nil {
		return nil, err
	}
	results, err := c.index.restoreAll(team, c.access, c.Prefix, []Request{{Name: name, DType: entry.DType}})
	if err == nil {
		return results[0], nil
	}
	if latest, _ := readIndex(c.access, c.Prefix); latest != nil && latest.sum != c.index.sum {
		err = status.Errorf(status.Aborted, "the checkpoint %s has been saved again since it was opened", c.Prefix)
	}
	return nil, err
}

// stateFile is the text in which TensorFlow notes the latest checkpoint of a folder.
const stateFile = "checkpoint"

// Find returns the prefix of the bundle that a path stands for. That is a prefix itself, one of a bundle's files, a
// SavedModel's folder or its variables, or a folder with a file "checkpoint" that names its latest bundle.
func Find(access *fileio.Access, path string) (_ string, err error) {
	defer status.Catch(&err)
	path = status.Must(fileio.Path(path))
	stem := regexp.MustCompile(`\.(index|meta|data-\d{5}-of-\d{5})$`).ReplaceAllString(path, "")
	variables := filepath.Join(path, "variables")
	for _, prefix := range []string{path, stem, filepath.Join(variables, "variables"), variables} {
		if exists(access, indexPath(prefix)) {
			return prefix, nil
		}
	}
	info, err := access.Stat(path)
	switch {
	case err != nil || stem != path:
		_, err = access.Stat(indexPath(stem))
		return "", status.Errorf(status.CodeOf(err), "there is no checkpoint at %s: %v", path, err)
	case info.IsDir() && exists(access, filepath.Join(path, stateFile)):
		return latestIn(access, path), nil
	case info.IsDir():
		return "", status.Errorf(status.NotFound,
			"the folder %s has neither variables nor a file %q; give the path of an .index file", path, stateFile)
	case info.Name() == stateFile:
		return latestIn(access, filepath.Dir(path)), nil
	}
	return "", status.Unimplementedf(
		"%s has no .index file, and the single-file checkpoints of TensorFlow 0.x are not supported", path)
}

func exists(access *fileio.Access, path string) bool {
	_, err := access.Stat(path)
	return err == nil
}

// latestIn returns the prefix that the state file of a folder names, or throws.
func latestIn(access *fileio.Access, folder string) string {
	state := filepath.Join(folder, stateFile)
	line := regexp.MustCompile(`(?m)^\x{feff}?\s*model_checkpoint_path\s*:(.*)$`)
	match, latest := line.FindSubmatch(status.Must(access.Read(state))), &wrapperspb.BytesValue{}
	if match == nil || prototext.Unmarshal(append([]byte("value:"), match[1]...), latest) != nil {
		status.Throw(status.Errorf(status.DataLoss, "%s has no line such as model_checkpoint_path: \"ckpt-1\"", state))
	}
	prefix := string(latest.Value)
	if !filepath.IsAbs(prefix) {
		prefix = filepath.Join(folder, prefix)
	}
	if exists(access, indexPath(prefix)) {
		return prefix
	}
	// A folder that has been moved still names the place where it was written, perhaps on Windows.
	moved := filepath.Join(folder, filepath.Base(strings.ReplaceAll(prefix, `\`, "/")))
	if !exists(access, indexPath(moved)) {
		status.Throw(status.Errorf(status.NotFound, "%s names the checkpoint %s, which has no .index file", state, prefix))
	}
	return moved
}
