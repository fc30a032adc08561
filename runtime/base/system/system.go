// Package system holds the runtime's direct calls of Linux, and its reading of /proc and /sys. A port to another
// operating system starts here. Elsewhere the runtime uses only flags and errno values of package syscall.
package system

import "golang.org/x/sys/unix"

// ThreadID returns the system's number for the calling thread.
func ThreadID() int32 { return int32(unix.Gettid()) }

// Yield lets another thread have the caller's CPU. Unlike runtime.Gosched, it keeps Go's processor.
func Yield() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }
