// Package output writes results: each file whole or not at all, and never over an input.
package output

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"libtfgo/runtime/base/fileio"
)

// Guard knows the files that a command reads, under whatever name.
type Guard struct{ inputs map[fileID]bool }

type fileID struct{ device, inode uint64 }

func idOf(info fs.FileInfo) fileID {
	stat := info.Sys().(*syscall.Stat_t)
	return fileID{stat.Dev, stat.Ino}
}

// NewGuard protects the files at the paths, and standard input if that is a file.
func NewGuard(stdin io.Reader, paths ...string) *Guard {
	g := &Guard{map[fileID]bool{}}
	protect := func(info fs.FileInfo, err error) {
		if err == nil && info.Mode().IsRegular() {
			g.inputs[idOf(info)] = true
		}
	}
	if file, ok := stdin.(*os.File); ok {
		protect(file.Stat())
	}
	for _, path := range paths {
		protect(os.Stat(path))
	}
	return g
}

// Check returns an error if path cannot be written, as far as that is known beforehand.
func (g *Guard) Check(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case g.inputs[idOf(info)]:
		return fmt.Errorf("%q is one of the inputs, and will not be written over; choose another output", path)
	case info.IsDir():
		return fmt.Errorf("%q is a folder, where a file is to be written", path)
	}
	const writable = 2
	if err := syscall.Access(path, writable); err != nil {
		return cannotWrite(path, err)
	}
	return nil
}

// Write makes the file at path, and its folders. If write fails, an earlier file stays as it was.
func (g *Guard) Write(path string, write func(io.Writer) error) error {
	if err := g.Check(path); err != nil {
		return err
	}
	fill := func(file *os.File) error {
		buffered := bufio.NewWriter(file)
		if err := write(buffered); err != nil {
			return err
		}
		return buffered.Flush()
	}
	earlier, err := os.Stat(path)
	if err == nil && !earlier.Mode().IsRegular() { // A pipe or a device cannot be replaced.
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err == nil {
			err = errors.Join(fill(file), file.Close())
		}
		return cannotWrite(path, err)
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		target = path
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return cannotWrite(path, err)
	}
	var cause error
	err = fileio.Anywhere.Replace(target, func(file *os.File) error {
		if earlier != nil {
			_ = file.Chmod(earlier.Mode()) // Some file systems have no modes.
		}
		cause = fill(file)
		return cause
	})
	if cause != nil {
		err = cause
	}
	return cannotWrite(path, err)
}

// WriteBytes is Write for contents that are at hand.
func (g *Guard) WriteBytes(path string, data []byte) error {
	return g.Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// cannotWrite names the file that the user chose, and not its draft.
func cannotWrite(path string, err error) error {
	if errno := syscall.Errno(0); errors.As(err, &errno) {
		err = errno
	}
	if err != nil {
		return fmt.Errorf("cannot write %q: %w", path, err)
	}
	return nil
}
