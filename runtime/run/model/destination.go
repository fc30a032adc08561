package model

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/system"
)

// hiddenPrefix starts the name of whatever is being written, here as in package fileio.
const hiddenPrefix = ".tempstate"

// destination is the folder that a model is saved to. Its methods throw, and need its parent to be locked.
type destination struct {
	// path is absolute, and has no links.
	path string
}

// findDestination also makes the folders above it.
func findDestination(folder string) destination {
	if folder == "" {
		status.Refusef("the path is empty")
	}
	path := status.Must(filepath.Abs(status.Must(fileio.Path(folder))))
	status.Check(fileio.Anywhere.MkdirAll(filepath.Dir(path)))
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return destination{resolved}
	}
	return destination{filepath.Join(status.Must(filepath.EvalSymlinks(filepath.Dir(path))), filepath.Base(path))}
}

func exists(path ...string) bool {
	_, err := os.Lstat(filepath.Join(path...))
	return !errors.Is(err, fs.ErrNotExist)
}

func isSameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// write puts at the destination the model that fill writes into an empty folder.
func (d destination) write(fill func(draft string)) {
	place, commit := filepath.Dir(d.path), d.swapIn
	switch info, err := os.Lstat(d.path); {
	case errors.Is(err, fs.ErrNotExist):
		commit = func(draft string) { status.Check(os.Rename(draft, d.path)) }
	case err != nil:
		status.Throw(err)
	case !info.IsDir():
		status.Throw(status.Errorf(status.AlreadyExists, "that is a file, and a SavedModel is a folder"))
	case graphFileIn(d.path) == "": // It may be a mount point, which cannot be replaced.
		d.checkVacant()
		place, commit = d.path, d.moveIn
	case isSameFile(d.path, "."):
		status.Throw(status.Errorf(status.FailedPrecondition,
			"the working directory holds another model, and cannot be replaced; save to it from outside"))
	}
	draft := d.newDraft(place)
	defer d.discard(draft)
	fill(draft)
	syncTree(draft)
	commit(draft)
}

func (d destination) checkVacant() {
	for _, part := range parts {
		if exists(d.path, part) {
			status.Throw(status.Errorf(status.AlreadyExists,
				"the folder holds no model, and its %q would be lost; remove that, or choose another folder", part))
		}
	}
}

// newDraft makes a hidden folder in the given one. Its name is always the same, so that it takes the place of one whose
// writer was killed.
func (d destination) newDraft(place string) string {
	draft := filepath.Join(place, fmt.Sprintf("%s-model-%08x", hiddenPrefix, crc32.ChecksumIEEE([]byte(d.path))))
	d.discard(draft)
	status.Check(fileio.Anywhere.Mkdir(draft))
	return draft
}

// discard removes a draft, or the model that it was swapped with. What lay beside that model goes back to the
// destination, and is never removed.
func (d destination) discard(draft string) {
	entries, _ := os.ReadDir(draft) // There may be no draft.
	for _, entry := range entries {
		path, home := filepath.Join(draft, entry.Name()), filepath.Join(d.path, entry.Name())
		if slices.Contains(parts, entry.Name()) || strings.HasPrefix(entry.Name(), hiddenPrefix) {
			_ = os.RemoveAll(path) // What stays is removed by the next save.
		} else if !exists(home) {
			_ = os.Rename(path, home) // What stays is moved by the next save.
		}
	}
	_ = system.RemoveFolder(draft) // It fails unless all has gone.
}

// swapIn exchanges the draft with the model that is there.
func (d destination) swapIn(draft string) {
	_ = os.Chmod(draft, status.Must(os.Stat(d.path)).Mode()) // Some file systems have no modes.
	err := system.Exchange(draft, d.path)
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = status.Errorf(status.Unimplemented,
			"this file system cannot replace a folder in one step; save to a new folder")
	}
	if err != nil {
		status.Throw(fmt.Errorf("replacing the model that is there: %w", err))
	}
}

// moveIn moves the parts of the draft into a folder that has none. The graph goes last, since it makes that a model.
func (d destination) moveIn(draft string) {
	var moved []string
	for _, part := range slices.Backward(parts) {
		err := os.Rename(filepath.Join(draft, part), filepath.Join(d.path, part))
		if err == nil {
			moved = append(moved, part)
		} else if !errors.Is(err, fs.ErrNotExist) {
			for _, part := range moved {
				_ = os.RemoveAll(filepath.Join(d.path, part)) // The first error is the one to report.
			}
			status.Throw(err)
		}
	}
}

// syncTree waits until the files under a folder are on the disk, so that a crash cannot leave a model with holes.
func syncTree(folder string) {
	status.Check(filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(path) //nolint:gosec // It lies in the draft.
		if err != nil {
			return err
		}
		return errors.Join(file.Sync(), file.Close())
	}))
}
