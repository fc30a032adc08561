package libtfgo

import (
	"errors"

	"libtfgo/runtime/base/status"
)

// The kinds of failure that a program may want to tell apart, with [errors.Is]. A run that its context has ended
// matches the context's error, and an op that libtfgo lacks matches [errors.ErrUnsupported].
var (
	// ErrInvalid is an input or option that is missing, unknown, or of the wrong type or shape.
	ErrInvalid = errors.New("invalid argument")
	// ErrNotFound is a model, signature or variable that does not exist.
	ErrNotFound = errors.New("not found")
	// ErrOutOfMemory is work that does not fit in memory, or under TFGO_MEMORY_LIMIT.
	ErrOutOfMemory = errors.New("out of memory")
)

// failure is an error of the runtime that also matches one of the kinds.
type failure struct{ cause error }

func (f failure) Error() string { return f.cause.Error() }
func (f failure) Unwrap() error { return f.cause }

func (f failure) Is(kind error) bool {
	switch status.CodeOf(f.cause) {
	case status.InvalidArgument:
		return kind == ErrInvalid
	case status.NotFound:
		return kind == ErrNotFound
	case status.ResourceExhausted:
		return kind == ErrOutOfMemory
	case status.Unimplemented:
		return kind == errors.ErrUnsupported
	}
	return false
}

// classified makes an error of the runtime, which may be nil, match its kind.
func classified(err error) error {
	if err != nil {
		return failure{err}
	}
	return nil
}
