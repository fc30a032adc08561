package buffer

import (
	"sync"

	"libtfgo/runtime/base/system"
)

// systemMemory is what the process may occupy. Linux grants more, and ends the process when the pages are touched.
var systemMemory = sync.OnceValue(func() bound {
	most := bound{system.MachineMemory(), "the machine"}
	if bytes := system.ContainerMemory(); bytes < most.bytes {
		most = bound{bytes, "the container"}
	}
	return most
})

// checkAddressSpace keeps size more bytes from using up what `ulimit -v` or `ulimit -d` allows: Go ends the process
// when it cannot grow its heap, or start a thread.
func checkAddressSpace(used system.Usage, size int64) error {
	// Go reserves addresses 64 MiB at a time, and so does the C library for a new thread, which maps twice that at first.
	const addressReserve, dataReserve = 192 << 20, 64 << 20
	for _, kind := range [...]struct {
		needed int64
		most   bound
	}{
		{used.Addresses + addressReserve, bound{system.AddressLimit(), "ulimit -v"}},
		{used.Data + dataReserve, bound{system.DataLimit(), "ulimit -d"}},
	} {
		if size > kind.most.bytes-kind.needed {
			return noRoom(size, "the process needs", kind.needed, kind.most)
		}
	}
	return nil
}
