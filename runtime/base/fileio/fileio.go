// Package fileio opens the files that graphs name. They are local paths, with or without file:// in front.
package fileio

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/system"
)

// File is open for reading.
type File struct {
	*os.File
	// Size is the length at the time of opening. Reading no further keeps a device or a pipe from going on for ever.
	Size int64
}

// Open opens a file for reading, without waiting for the other end of a pipe.
func (a *Access) Open(name string) (*File, error) {
	path, err := Path(name)
	if err != nil {
		return nil, err
	}
	file, err := a.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		err = &fs.PathError{Op: "read", Path: path, Err: syscall.EISDIR}
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &File{file, info.Size()}, nil
}

// Fill reads all of data from an offset. A file that ends first is OUT_OF_RANGE.
func (f *File) Fill(data []byte, offset int64) error {
	_, err := f.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		return status.Errorf(status.OutOfRange, "%s ends before byte %d", f.Name(), offset+int64(len(data)))
	}
	return err
}

// Read returns the contents of a file.
func (a *Access) Read(name string) ([]byte, error) {
	file, err := a.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := buffer.Check(int(file.Size), 1); err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	data := make([]byte, file.Size)
	return data, file.Fill(data, 0)
}

// Write sets the contents of a file, making its folders if need be. A failure leaves an earlier regular file whole.
func (a *Access) Write(name, contents string) error {
	path, err := Path(name)
	if err != nil {
		return err
	}
	if err := a.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	info, err := a.Lstat(path)
	if err == nil && (!info.Mode().IsRegular() || !replaceable(path)) {
		return a.put(path, os.O_TRUNC, contents)
	}
	return a.Replace(path, func(file *os.File) error {
		if info != nil {
			_ = file.Chmod(info.Mode()) // Some file systems have no modes.
		}
		_, err := file.WriteString(contents)
		return err
	})
}

// Append adds text to a file, which it makes if need be.
func (a *Access) Append(path, text string) error { return a.put(path, os.O_APPEND, text) }

// put writes to a file in place. A pipe that nobody reads is an error, and no reason to wait.
func (a *Access) put(path string, flag int, text string) error {
	file, err := a.OpenFile(path, os.O_WRONLY|os.O_CREATE|syscall.O_NONBLOCK|flag)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// replaceable reports whether the process may both write to path and rename another file over it.
func replaceable(path string) bool {
	return system.CanWrite(path) && system.CanWrite(filepath.Dir(path))
}
