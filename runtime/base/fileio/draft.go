package fileio

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/system"
)

const (
	hiddenPrefix = ".tempstate"
	// abandonedAfter is how long a draft from another machine must have been left alone before it is removed. Some
	// shared file systems show a lock only to the machine that holds it.
	abandonedAfter = 6 * time.Hour
)

var draftName = regexp.MustCompile(`^\.tempstate(-[0-9a-f]{8}-)?[A-Z2-7]{26,}$`)

// localDraftPrefix starts the names of the drafts that were made under this running kernel, which knows their locks.
var localDraftPrefix = sync.OnceValue(func() string {
	boot, err := system.BootID()
	if err != nil {
		boot = []byte(rand.Text())
	}
	return fmt.Sprintf("%s-%08x-", hiddenPrefix, crc32.ChecksumIEEE(boot))
})

// Draft is a hidden file that is to be renamed into its place. It is locked until Close, so that a draft without a
// lock is known to be one whose writer was killed.
type Draft struct {
	Name string

	access *Access
	locked *os.File
}

// Draft writes a new file beside path. The caller must close it. If write fails or throws, nothing is left behind.
func (a *Access) Draft(path string, write func(*os.File) error) (*Draft, error) {
	draft, err := a.newDraft(filepath.Dir(path))
	if err != nil {
		return nil, fmt.Errorf("writing %s: %w", path, err)
	}
	if err := draft.fill(write); err != nil {
		draft.Close()
		return nil, fmt.Errorf("writing %s: %w", path, err)
	}
	return draft, nil
}

func (a *Access) newDraft(folder string) (*Draft, error) {
	for {
		name := filepath.Join(folder, localDraftPrefix()+rand.Text())
		file, err := a.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
		if err != nil {
			return nil, err
		}
		if a.tryLock(file, name) != lockBusy {
			return &Draft{name, a, file}, nil
		}
		file.Close() // A sweep found it before it was locked, and removes it.
	}
}

// fill writes through a second descriptor, since some file systems report a full disk only when one is closed.
func (d *Draft) fill(write func(*os.File) error) error {
	file, err := system.Duplicate(d.locked, d.Name)
	if err != nil {
		return err
	}
	return errors.Join(status.Try(func() { status.Check(write(file)) }), file.Close())
}

// Close removes the draft, unless it has been renamed.
func (d *Draft) Close() { d.access.removeAndUnlock(d.locked, d.Name) }

// Replace puts what write writes at path in one step. A failure leaves an earlier file whole.
func (a *Access) Replace(path string, write func(*os.File) error) error {
	if folder := filepath.Dir(path); isFirstVisit(folder) {
		a.Sweep(folder)
	}
	draft, err := a.Draft(path, write)
	if err != nil {
		return err
	}
	defer draft.Close()
	return a.Rename(draft.Name, path)
}

// visited has the folders that Replace has swept. Listing one for each file would make writing many files quadratic.
var visited struct {
	sync.Mutex
	folders map[string]bool
}

func isFirstVisit(folder string) bool {
	const mostFolders = 4096
	visited.Lock()
	defer visited.Unlock()
	if visited.folders[folder] {
		return false
	}
	if visited.folders == nil || len(visited.folders) == mostFolders {
		visited.folders = map[string]bool{}
	}
	visited.folders[folder] = true
	return true
}

// Sweep removes from a folder the drafts whose writers were killed. One that cannot be removed stays.
func (a *Access) Sweep(folder string) {
	names, _ := a.List(folder)
	for _, name := range names {
		if !draftName.MatchString(name) {
			continue
		}
		path := filepath.Join(folder, name)
		if info, err := a.Lstat(path); err == nil && lockTellsIfAbandoned(info) {
			a.removeUnlessLocked(path)
		}
	}
}

func lockTellsIfAbandoned(draft fs.FileInfo) bool {
	isLocal := strings.HasPrefix(draft.Name(), localDraftPrefix())
	return draft.Mode().IsRegular() && (isLocal || time.Since(draft.ModTime()) > abandonedAfter)
}

func (a *Access) removeUnlessLocked(path string) {
	file, err := a.openToLock(path, 0)
	if err != nil {
		return
	}
	if a.tryLock(file, path) == lockTaken {
		a.removeAndUnlock(file, path)
	} else {
		file.Close()
	}
}
