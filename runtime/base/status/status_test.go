package status

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestCodeOf(t *testing.T) {
	for _, c := range []struct {
		err  error
		want string
	}{
		{nil, "OK"},
		{Invalidf("x"), "INVALID_ARGUMENT"},
		{fmt.Errorf("a: %w", fmt.Errorf("b: %w", Unimplementedf("x"))), "UNIMPLEMENTED"},
		{&os.PathError{Op: "open", Err: syscall.EACCES}, "PERMISSION_DENIED"},
		{syscall.ENOSPC, "RESOURCE_EXHAUSTED"},
		{syscall.Errno(9999), "UNKNOWN"},
		{fs.ErrNotExist, "NOT_FOUND"},
		{errors.New("plain"), "UNKNOWN"},
		{Errorf(Unauthenticated+1, "x"), "CODE_17"},
	} {
		if got := CodeOf(c.err).String(); got != c.want {
			t.Errorf("the code of %v is %s, want %s", c.err, got, c.want)
		}
	}
}

func TestTryReturnsWhatWasThrown(t *testing.T) {
	thrown := Errorf(DataLoss, "torn")
	if err := Try(func() { Must(0, thrown) }); !errors.Is(err, thrown) {
		t.Errorf("got %v, want %v", err, thrown)
	}
	if err := Try(func() { Check(nil) }); err != nil {
		t.Errorf("got %v from a body that threw nothing", err)
	}
}

func TestAPanicBecomesAnInternalErrorThatNamesItsPlace(t *testing.T) {
	var short []int
	err := Try(func() { short[len(t.Name())]++ })
	if CodeOf(err) != Internal || !strings.Contains(err.Error(), "status_test.go:") ||
		!strings.Contains(err.Error(), "out of range") {
		t.Errorf("got %v: %v", CodeOf(err), err)
	}
}
