package fileio

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"libtfgo/internal/environ"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/system"
)

const accessVariable = "TFGO_FILE_OPS"

// Access says which files an op may use, and is its only way to them. A nil Access allows none. A method with the name
// of a function of package os does the same as that function, on local paths.
type Access struct {
	// spellings are the absolute paths of the one folder that may be used: with its links resolved, and as given.
	spellings []string
	// rule is what keeps the model in, for messages.
	rule string
}

// Anywhere reaches every file that the process can.
var Anywhere = new(Access)

// NewAccess returns what the environment allows a model from the given folder, which is empty if there is none.
func NewAccess(folder string) (*Access, error) {
	switch value := environ.Get(accessVariable); {
	case value == "" || value == "1":
		return Anywhere, nil
	case value != "0":
		return nil, status.Invalidf("%s is %q, and must be 0 or 1", accessVariable, value)
	}
	return Inside(folder, accessVariable+"=0")
}

// Inside allows only the files in a folder, or none if that is empty. Its errors name the rule.
func Inside(folder, rule string) (*Access, error) {
	if folder == "" {
		return &Access{rule: rule}, nil
	}
	given, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	resolved, err := filepath.EvalSymlinks(given)
	if err != nil {
		return nil, err
	}
	return &Access{[]string{resolved, given}, rule}, nil
}

func (a *Access) denied(path string) error {
	if a == nil {
		return status.Errorf(status.PermissionDenied, "%q is out of reach: no file may be used here", path)
	}
	if a.spellings == nil {
		return status.Errorf(status.PermissionDenied,
			"%q is out of reach: with %s, only a SavedModel may use files, in its own folder", path, a.rule)
	}
	return status.Errorf(status.PermissionDenied, "%q leads out of the model's folder %q, which %s forbids",
		path, a.spellings[0], a.rule)
}

// relative returns a path as seen from the folder. It goes by the names alone: os.Root keeps links from leading out.
func (a *Access) relative(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if a != nil && err == nil {
		for _, folder := range a.spellings {
			if inner, err := filepath.Rel(folder, absolute); err == nil && filepath.IsLocal(inner) {
				return inner, nil
			}
		}
	}
	return "", a.denied(path)
}

// use calls free if the access allows every file, and otherwise calls confined with the folder as the root.
func use[T any](
	a *Access, path string, free func(string) (T, error), confined func(*os.Root, string) (T, error),
) (result T, err error) {
	if a == Anywhere {
		return free(path)
	}
	inner, err := a.relative(path)
	if err != nil {
		return result, err
	}
	root, err := os.OpenRoot(a.spellings[0])
	if err != nil {
		return result, err
	}
	defer root.Close()
	result, err = confined(root, inner)
	// os.Root's error for a path that leads out is the only one without an errno.
	if _, fromSystem := errors.AsType[syscall.Errno](err); err != nil && !fromSystem {
		return result, a.denied(path)
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		failure.Path = path
	}
	return result, err
}

// change is use for an operation that returns only an error.
func (a *Access) change(path string, free func(string) error, confined func(*os.Root, string) error) error {
	_, err := use(a, path,
		func(path string) (any, error) { return nil, free(path) },
		func(root *os.Root, path string) (any, error) { return nil, confined(root, path) })
	return err
}

// changePair is change for an operation on two paths.
func (a *Access) changePair(
	from, to string, free func(from, to string) error, confined func(*os.Root, string, string) error,
) error {
	if a == Anywhere {
		return free(from, to)
	}
	from, err := a.relative(from)
	if err != nil {
		return err
	}
	return a.change(to, nil, func(root *os.Root, to string) error { return confined(root, from, to) })
}

const fileMode, folderMode = 0o666, 0o777

// OpenFile is os.OpenFile.
func (a *Access) OpenFile(path string, flag int) (*os.File, error) {
	return use(a, path,
		func(path string) (*os.File, error) { return os.OpenFile(path, flag, fileMode) },
		func(root *os.Root, path string) (*os.File, error) { return root.OpenFile(path, flag, fileMode) })
}

// Stat is os.Stat.
func (a *Access) Stat(path string) (fs.FileInfo, error) {
	return use(a, path, os.Stat, (*os.Root).Stat)
}

// Lstat is os.Lstat.
func (a *Access) Lstat(path string) (fs.FileInfo, error) {
	return use(a, path, os.Lstat, (*os.Root).Lstat)
}

// List returns the names in a folder, in no order.
func (a *Access) List(path string) ([]string, error) {
	folder, err := a.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdirnames(0)
}

// Mkdir is os.Mkdir.
func (a *Access) Mkdir(path string) error {
	return a.change(path,
		func(path string) error { return os.Mkdir(path, folderMode) },
		func(root *os.Root, path string) error { return root.Mkdir(path, folderMode) })
}

// MkdirAll is os.MkdirAll.
func (a *Access) MkdirAll(path string) error {
	return a.change(path,
		func(path string) error { return os.MkdirAll(path, folderMode) },
		func(root *os.Root, path string) error { return root.MkdirAll(path, folderMode) })
}

// Remove is os.Remove.
func (a *Access) Remove(path string) error { return a.change(path, os.Remove, (*os.Root).Remove) }

// RemoveFolder removes an empty folder, and nothing else.
func (a *Access) RemoveFolder(path string) error {
	return a.change(path, system.RemoveFolder, func(root *os.Root, path string) error {
		if info, err := root.Lstat(path); err == nil && !info.IsDir() {
			return syscall.ENOTDIR
		}
		return root.Remove(path)
	})
}

// Rename is os.Rename.
func (a *Access) Rename(from, to string) error {
	return a.changePair(from, to, os.Rename, (*os.Root).Rename)
}

// Link is os.Link.
func (a *Access) Link(from, to string) error { return a.changePair(from, to, os.Link, (*os.Root).Link) }
