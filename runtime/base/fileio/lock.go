package fileio

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/system"
)

const (
	// lockName is the file whose lock stands for that of its folder. Locking the folder itself could clash with a lock
	// that the host holds on it.
	lockName = hiddenPrefix + "-lock"
	// lockPause is the time between two attempts at a lock. A wait in the kernel could not be cancelled.
	lockPause = 2 * time.Millisecond
)

type lockOutcome int

const (
	lockTaken lockOutcome = iota
	lockBusy
	lockUnsupported
)

// tryLock locks an open file, if no one else has and it is still the one at path. Closing it gives up the lock, and so
// does the end of the process.
func (a *Access) tryLock(file *os.File, path string) lockOutcome {
	switch err := system.TryLock(file); {
	case errors.Is(err, syscall.EWOULDBLOCK) || errors.Is(err, syscall.EINTR):
		return lockBusy
	case err != nil:
		return lockUnsupported
	}
	opened, errOpened := file.Stat()
	named, errNamed := a.Lstat(path)
	switch {
	case errors.Is(errNamed, fs.ErrNotExist):
		return lockBusy
	case errOpened != nil || errNamed != nil:
		return lockUnsupported
	case !os.SameFile(opened, named) && system.IsUnlinked(opened): // Some file systems change a file's inode number.
		return lockBusy
	}
	return lockTaken
}

// openToLock opens a file for writing, which NFS asks of a lock, or else for reading, as with that of another user.
func (a *Access) openToLock(path string, flag int) (*os.File, error) {
	const careful = syscall.O_NONBLOCK | syscall.O_NOFOLLOW
	file, err := a.OpenFile(path, os.O_RDWR|careful|flag)
	if errors.Is(err, fs.ErrPermission) {
		return a.OpenFile(path, os.O_RDONLY|careful|flag)
	}
	return file, err
}

func (a *Access) removeAndUnlock(file *os.File, path string) {
	_ = a.Remove(path) // One that stays is removed by a later writer.
	// Closing is not enough if the host has forked, since the child has the file open too.
	system.Unlock(file)
	file.Close()
}

// lockedHere has a key for each folder that this process has locked. It keeps threads apart even on a file system
// that has no locks.
var lockedHere sync.Map

// LockFolders waits until no other thread or process has any of the folders locked, and locks them. It passes over
// those that do not exist. It fails only if it is cancelled.
func (a *Access) LockFolders(stop *cancel.Manager, folders ...string) (unlock func(), err error) {
	paths := map[system.FileID]string{}
	for _, folder := range folders {
		if info, err := a.Stat(folder); err == nil {
			paths[system.IDOf(info)] = folder
		}
	}
	var unlocks []func()
	unlockAll := func() {
		for _, unlock := range unlocks {
			unlock()
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(paths), system.FileID.Compare) { // One order for all avoids deadlock.
		unlockOne := a.tryLockFolder(id, paths[id])
		for unlockOne == nil {
			if err := stop.Err(); err != nil {
				unlockAll()
				return nil, err
			}
			time.Sleep(lockPause)
			unlockOne = a.tryLockFolder(id, paths[id])
		}
		unlocks = append(unlocks, unlockOne)
	}
	return unlockAll, nil
}

// tryLockFolder returns nil if someone else has the lock.
func (a *Access) tryLockFolder(id system.FileID, folder string) (unlock func()) {
	if _, busy := lockedHere.LoadOrStore(id, nil); busy {
		return nil
	}
	path := filepath.Join(folder, lockName)
	file, err := a.openToLock(path, os.O_CREATE)
	if err != nil { // If the folder cannot be written, the caller's own work gives the better error.
		return func() { lockedHere.Delete(id) }
	}
	if a.tryLock(file, path) == lockBusy {
		file.Close()
		lockedHere.Delete(id)
		return nil
	}
	return func() {
		a.removeAndUnlock(file, path)
		lockedHere.Delete(id)
	}
}
