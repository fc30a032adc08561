package fileio

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
)

func expectNames(t *testing.T, folder string, want ...string) {
	t.Helper()
	got := status.Must(Anywhere.List(folder))
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func TestAWriteRemovesOnlyAbandonedDrafts(t *testing.T) {
	folder, random := t.TempDir(), strings.Repeat("A", 26)
	path, nothing := filepath.Join(folder, "file"), func(*os.File) error { return nil }
	live, killed := status.Must(Anywhere.Draft(path, nothing)), status.Must(Anywhere.Draft(path, nothing))
	defer live.Close()
	status.Check(killed.locked.Close())
	recent, old, users := ".tempstate-00000000-"+random, ".tempstate-00000001-"+random, ".tempstate.txt"
	for name, age := range map[string]time.Duration{recent: 0, old: 2 * abandonedAfter, users: 2 * abandonedAfter} {
		status.Check(os.WriteFile(filepath.Join(folder, name), nil, 0o600))
		status.Check(os.Chtimes(filepath.Join(folder, name), time.Time{}, time.Now().Add(-age)))
	}
	status.Check(Anywhere.Write(path, "text"))
	expectNames(t, folder, "file", filepath.Base(live.Name), recent, users)
}

func TestALockedFolderKeepsOthersWaiting(t *testing.T) {
	folder, cancelled := t.TempDir(), new(cancel.Manager)
	cancelled.Cancel(cancel.ErrCancelled)
	expectWait := func(holder string) {
		if _, err := Anywhere.LockFolders(cancelled, folder); status.CodeOf(err) != status.Cancelled {
			t.Errorf("with %s holding the lock, got %v", holder, err)
		}
	}
	unlock := status.Must(Anywhere.LockFolders(cancelled, folder, folder+"/.", folder+"/absent"))
	expectWait("a thread")
	unlock()

	path := filepath.Join(folder, lockName)
	other := status.Must(os.Create(path))
	if Anywhere.tryLock(other, path) != lockTaken {
		t.Fatal("the lock was not given back")
	}
	expectWait("a process")
	status.Check(other.Close()) // As a kill would leave it.
	status.Must(Anywhere.LockFolders(cancelled, folder))()
	expectNames(t, folder)
}
