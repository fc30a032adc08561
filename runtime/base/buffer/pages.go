package buffer

import (
	"unsafe"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/system"
)

// MapPages takes zeroed pages straight from the system, for an allocator. They count towards the limit, but not in
// InUse.
func MapPages(size int) (unsafe.Pointer, error) {
	if err := Charge(size); err != nil {
		return nil, err
	}
	data, err := system.Map(size)
	if err != nil {
		Trim()
		if data, err = system.Map(size); err != nil {
			Refund(size)
			return nil, status.Errorf(status.ResourceExhausted, "out of memory: cannot map %d bytes: %v", size, err)
		}
	}
	return data, nil
}

// UnmapPages gives back any whole pages from MapPages.
func UnmapPages(data unsafe.Pointer, size int) {
	system.Unmap(data, size)
	Refund(size)
}

// Trim returns to the system all the free memory that is kept for reuse.
func Trim() {
	trimLarge()
	for i := range smallHeaps {
		smallHeaps[i].trim()
	}
}
