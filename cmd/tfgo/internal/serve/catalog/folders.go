package catalog

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"libtfgo/runtime/run/model"
)

// folder is where one version is stored.
type folder struct {
	number int64
	path   string
}

// versionNumber reads the name of a version's folder, such as 3 or 00000123.
func versionNumber(name string) (number int64, ok bool) {
	unsigned, err := strconv.ParseUint(name, 10, 63)
	return int64(unsigned), err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// numberedIn returns the versions in a folder, the highest first.
func numberedIn(base string) ([]folder, error) {
	entries, err := os.ReadDir(base)
	if err != nil {
		return nil, err
	}
	var folders []folder
	for _, entry := range entries {
		path := filepath.Join(base, entry.Name())
		if number, ok := versionNumber(entry.Name()); ok && (entry.IsDir() || isFolder(path)) {
			folders = append(folders, folder{number, path})
		}
	}
	slices.SortStableFunc(folders, func(a, b folder) int { return cmp.Compare(b.number, a.number) })
	return slices.CompactFunc(folders, func(a, b folder) bool { return a.number == b.number }), nil
}

// isOneModel reports whether the path is to be loaded as it is. For one that is neither a model nor a folder of
// versions, loading says what it is.
func (s *Source) isOneModel() bool {
	for _, graph := range []string{"saved_model.pb", "saved_model.pbtxt"} {
		if _, err := os.Stat(filepath.Join(s.Path, graph)); err == nil {
			return true
		}
	}
	versions, err := numberedIn(s.Path)
	return err != nil || len(versions) == 0 && !s.MayBeEmpty
}

// Identify returns the name and the version that a path implies: "mnist" and 3 for mnist/3, "mnist" and 1 for mnist.pb.
func Identify(path string) (name string, number int64) {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if strings.HasPrefix(filepath.Base(path), "saved_model.pb") {
		path = filepath.Dir(path)
	}
	name = filepath.Base(path)
	number, isNumbered := versionNumber(name)
	switch {
	case isNumbered:
		return filepath.Base(filepath.Dir(path)), number
	case isFolder(path):
		return name, 1
	}
	return strings.TrimSuffix(name, filepath.Ext(name)), 1
}

// fingerprint returns a text that changes when a file of the model does.
func (f folder) fingerprint() string {
	var all strings.Builder
	stored := model.Stored{Path: f.path, IsSavedModel: isFolder(f.path)}
	for _, path := range stored.Files() {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			fmt.Fprintln(&all, path, info.Size(), info.Mode(), info.ModTime().UnixNano())
		}
	}
	return cmp.Or(all.String(), "no files")
}
