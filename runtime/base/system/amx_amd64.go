package system

import "golang.org/x/sys/unix"

// EnableAMX asks that all threads of the process may use the registers of AMX, and reports whether they may. Linux
// refuses if a thread has a signal stack that is too small for them.
func EnableAMX() bool {
	const requestPermission, tileData = 0x1023, 18
	_, _, failure := unix.Syscall(unix.SYS_ARCH_PRCTL, requestPermission, tileData, 0)
	return failure == 0
}
