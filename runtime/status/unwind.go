package status

import (
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
)

// thrown marks a panic as an error on its way to a boundary, and not as a bug.
type thrown struct{ err error }

// Throw unwinds to the nearest boundary (a kernel call or a C export), which reports err. It is for accessors and
// allocations that would otherwise put an error check on every line. All other code returns its errors.
func Throw(err error) { panic(thrown{err}) }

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
