// Package status defines errors that carry one of TensorFlow's status codes.
package status

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

// Code is a TF_Code.
type Code int32

// The codes, with the values that the C API and gRPC share.
const (
	OK Code = iota
	Cancelled
	Unknown
	InvalidArgument
	DeadlineExceeded
	NotFound
	AlreadyExists
	PermissionDenied
	ResourceExhausted
	FailedPrecondition
	Aborted
	OutOfRange
	Unimplemented
	Internal
	Unavailable
	DataLoss
	Unauthenticated
)

// Error is a message with a code. Wrapping it with fmt.Errorf and %w keeps the code.
type Error struct {
	Code    Code
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an error with the given code.
func Errorf(code Code, format string, args ...any) error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

// Invalidf reports input that no implementation could accept.
func Invalidf(format string, args ...any) error { return Errorf(InvalidArgument, format, args...) }

// Unimplementedf reports valid input that libtfgo does not handle.
func Unimplementedf(format string, args ...any) error { return Errorf(Unimplemented, format, args...) }

// CodeOf returns the code of err. Errors of the operating system are mapped by their errno.
func CodeOf(err error) Code {
	if err == nil {
		return OK
	}
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return CodeOfErrno(errno)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return NotFound
	}
	return Unknown
}
