package system

import (
	"cmp"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// TryLock takes the exclusive lock of a file without waiting. If someone else has it, the error is EWOULDBLOCK.
func TryLock(file *os.File) error { return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) }

// Unlock gives up the lock of a file, even if a forked child has the file open too.
func Unlock(file *os.File) { _ = unix.Flock(int(file.Fd()), unix.LOCK_UN) } // It fails only for a closed file.

// Duplicate returns a second descriptor of an open file, which goes by the given name.
func Duplicate(file *os.File, name string) (*os.File, error) {
	descriptor, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(descriptor), name), nil
}

// RemoveFolder removes an empty folder. Unlike os.Remove, it refuses a file.
func RemoveFolder(path string) error { return unix.Rmdir(path) }

// CanWrite reports whether the process may write to a file or a folder.
func CanWrite(path string) bool { return syscall.Access(path, unix.W_OK) == nil }

// IsUnlinked reports whether an open file has no name left.
func IsUnlinked(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink == 0 }

// FileID tells a file or a folder from all others, however its path is spelled.
type FileID struct{ device, inode uint64 }

// IDOf returns the ID of the file that os.Stat has described.
func IDOf(info fs.FileInfo) FileID {
	stat := info.Sys().(*syscall.Stat_t)
	return FileID{stat.Dev, stat.Ino}
}

// Compare orders IDs in the same way in every process.
func (id FileID) Compare(other FileID) int {
	return cmp.Or(cmp.Compare(id.device, other.device), cmp.Compare(id.inode, other.inode))
}

// BootID returns what tells this run of the kernel from all others, on any machine.
func BootID() ([]byte, error) { return os.ReadFile("/proc/sys/kernel/random/boot_id") }

// Exchange gives each of two files or folders the other's name, in one step. A file system that cannot gives EINVAL.
func Exchange(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}
