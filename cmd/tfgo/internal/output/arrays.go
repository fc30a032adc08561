package output

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"libtfgo/cmd/tfgo/internal/npy"
	"libtfgo/internal/text"
)

// Kind is how results are stored at a path.
type Kind int

// The kinds.
const (
	Folder Kind = iota
	JSONLines
	NPY
	NPZ
)

var kinds = map[string]Kind{"": Folder, ".json": JSONLines, ".jsonl": JSONLines, ".npy": NPY, ".npz": NPZ}

// KindOf returns the kind that the extension names. A path without one is a folder, unless it is a pipe or a device.
func KindOf(path string) (Kind, error) {
	extension := strings.ToLower(filepath.Ext(path))
	kind, known := kinds[extension]
	switch info, err := os.Stat(path); {
	case err == nil && info.IsDir():
		return Folder, nil
	case err == nil && !info.Mode().IsRegular() && kind == Folder:
		return JSONLines, nil
	case !known || err == nil && kind == Folder:
		return 0, fmt.Errorf(
			"--out must end in .json, .jsonl, .npy or .npz, or be a folder such as results/, and %q is none of these", path)
	}
	return kind, nil
}

// Arrays stores results as NumPy's files.
type Arrays struct {
	*Guard
	Path    string
	Kind    Kind
	folders names
}

// Admit returns an error unless the path can hold the outputs, of several runs if several is set.
func (a *Arrays) Admit(several bool, outputs []string) error {
	switch {
	case a.Kind == Folder:
		return nil
	case several:
		return fmt.Errorf("%q can hold one run, and there are several; give a folder or a .json file", a.Path)
	case a.Kind == NPY && len(outputs) > 1:
		return fmt.Errorf(
			"%q can hold one array, and the outputs are %s; choose one with --fetch, or give a .npz file or a folder",
			a.Path, text.List(outputs))
	}
	return a.Check(a.Path)
}

// Save writes the outputs of a run that has succeeded, and notes their files in the result. A failure that
// concerns only this run becomes the result's error. One that every run would meet, such as a full disk, is returned.
func (a *Arrays) Save(r *Result) error {
	if err := a.Admit(!r.Alone, r.Names); err != nil {
		return err
	}
	files := slices.Repeat([]string{a.Path}, len(r.Names))
	if a.Kind == Folder {
		folder := a.folderOf(r) // A run that fails takes its name too, so that those of the others stay the same.
		for i, name := range fileNames(r.Names) {
			files[i] = filepath.Join(folder, name+".npy")
		}
	}
	for i := 0; i < len(files) && r.Err == nil; i++ {
		r.Err = a.Check(files[i])
		if r.Err == nil {
			r.Err = npy.Check(r.Outputs[i], r.Names[i])
		}
	}
	if r.Err != nil {
		return nil //nolint:nilerr // It is the error of this run alone.
	}
	r.Files = files
	if a.Kind == NPZ {
		return a.Write(a.Path, func(w io.Writer) error { return npy.WriteArchive(w, fileNames(r.Names), r.Outputs) })
	}
	for i, path := range files {
		if err := a.Write(path, func(w io.Writer) error { return npy.Write(w, r.Outputs[i]) }); err != nil {
			return err
		}
	}
	return nil
}

// folderOf gives each of several runs a folder that is named after its input.
func (a *Arrays) folderOf(r *Result) string {
	if r.Alone {
		return a.Path
	}
	if a.folders == nil {
		a.folders = names{}
	}
	base := filepath.Base(r.Input)
	name := cmp.Or(strings.TrimSuffix(base, filepath.Ext(base)), base)
	if r.Input == "-" {
		name = "stdin"
	}
	if r.Line > 0 {
		name += "-" + strconv.Itoa(r.Line)
	}
	return filepath.Join(a.Path, a.folders.add(name))
}
