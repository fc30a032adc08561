package buffer

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"libtfgo/runtime/base/status"
)

const hugePageSize = 2 << 20

// MapPages takes zeroed pages straight from the system, for an allocator. They count towards the limit, but not in InUse.
func MapPages(size int) (unsafe.Pointer, error) {
	if err := Charge(size); err != nil {
		return nil, err
	}
	data, err := mapAnonymous(size)
	if err != nil {
		Trim()
		if data, err = mapAnonymous(size); err != nil {
			Refund(size)
			return nil, status.Errorf(status.ResourceExhausted, "out of memory: cannot map %d bytes: %v", size, err)
		}
	}
	if size >= hugePageSize {
		_ = unix.Madvise(unsafe.Slice((*byte)(data), size), unix.MADV_HUGEPAGE) // Only a hint.
	}
	return data, nil
}

func mapAnonymous(size int) (unsafe.Pointer, error) {
	return unix.MmapPtr(-1, 0, nil, uintptr(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

// UnmapPages gives back any whole pages from MapPages.
func UnmapPages(data unsafe.Pointer, size int) {
	_ = unix.MunmapPtr(data, uintptr(size)) // On failure the pages stay mapped, and nothing better can be done.
	Refund(size)
}

// Trim returns to the system all the free memory that is kept for reuse.
func Trim() {
	trimLarge()
	for i := range smallHeaps {
		smallHeaps[i].trim()
	}
}
