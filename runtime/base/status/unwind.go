package status

import (
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"

	"libtfgo/internal/warn"
)

// thrown marks a panic as an error on its way to a boundary, and not as a bug.
type thrown struct{ err error }

// String lets package spawn print a throw that has met no boundary.
func (t thrown) String() string { return t.err.Error() }

// Throw unwinds to the nearest Catch or Try, which reports err. Kernels, shape rules and loops throw, and return no
// error. A function that returns an error never throws: it catches what its callees do.
func Throw(err error) { panic(thrown{err}) }

// Refusef throws an INVALID_ARGUMENT error.
func Refusef(format string, args ...any) { Throw(Invalidf(format, args...)) }

// Check throws err unless it is nil.
func Check(err error) {
	if err != nil {
		Throw(err)
	}
}

// Must returns value, or throws err.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Catch stores in *err whatever was thrown, and must be deferred. Any other panic becomes an INTERNAL error.
func Catch(err *error) {
	if value := recover(); value != nil {
		*err = Recovered(value)
	}
}

// Try runs body as a boundary of its own.
func Try(body func()) (err error) {
	defer Catch(&err)
	body()
	return nil
}

// Tolerate runs work that can be done without, such as an optimisation, and reports whether it succeeded. It drops an
// error that is thrown, but writes that of a bug to stderr.
func Tolerate(work func()) bool {
	err := Try(work)
	if IsBug(err) {
		warn.Printf("%v", err)
	}
	return err == nil
}

// Recovered turns a result of recover into an error. Call it in the deferred function, where the stack still shows
// the place of a bug.
func Recovered(value any) error {
	if t, ok := value.(thrown); ok {
		return t.err
	}
	err := Errorf(Internal, "%s%s: %v", bugPrefix, panicSite(), value)
	lastBug.Store(err)
	return err
}

var lastBug atomic.Value

// LastBug returns the error of the latest panic that was not thrown, or nil. Tests see by it even the bugs whose
// errors were dropped, as those of constant folding are.
func LastBug() error {
	err, _ := lastBug.Load().(error)
	return err
}

const bugPrefix = "a bug in libtfgo"

// IsBug reports whether err comes from a panic that was not thrown.
func IsBug(err error) bool {
	return CodeOf(err) == Internal && strings.Contains(err.Error(), bugPrefix)
}

func panicSite() string {
	var counters [32]uintptr
	frames := runtime.CallersFrames(counters[:runtime.Callers(0, counters[:])])
	for panicking := false; ; {
		frame, more := frames.Next()
		if panicking && strings.HasPrefix(frame.Function, "libtfgo/") {
			return fmt.Sprintf(" at %s:%d", frame.File, frame.Line)
		}
		panicking = panicking || frame.Function == "runtime.gopanic"
		if !more {
			return ""
		}
	}
}
