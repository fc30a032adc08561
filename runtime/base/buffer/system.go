package buffer

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// systemMemory is what the process may occupy. Linux grants more, and ends the process when the pages are touched.
var systemMemory = sync.OnceValue(func() bound {
	most := bound{math.MaxInt64 / 2, "the machine"}
	if info := new(unix.Sysinfo_t); unix.Sysinfo(info) == nil {
		most.bytes = int64((info.Totalram + info.Totalswap) * uint64(info.Unit))
	}
	if bytes := containerLimit(os.DirFS("/")); bytes < most.bytes {
		most = bound{bytes, "the container"}
	}
	return most
})

// containerLimit returns the least memory limit of the process's control group and of those above it. A container often
// has its own group mounted as the root, so the groups that cannot be found are passed over.
func containerLimit(root fs.FS) int64 {
	least := int64(math.MaxInt64)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		_, line, _ = strings.Cut(strings.TrimSuffix(line, "\n"), ":")
		controllers, group, _ := strings.Cut(line, ":")
		mount, file := "sys/fs/cgroup", "memory.max"
		if slices.Contains(strings.Split(controllers, ","), "memory") { // Version 1.
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		} else if controllers != "" {
			continue
		}
		for group = path.Clean("/" + group); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join(mount, group, file))
			if bytes, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil && bytes > 0 {
				least = min(least, bytes)
			}
			if group == "/" {
				break
			}
		}
	}
	return least
}

// usage is what the process has, in bytes.
type usage struct {
	// resident leaves out the pages of files, which the system can take back.
	resident        int64
	addresses, data int64
}

// processUsage returns zeros where there is no /proc.
func processUsage() usage {
	var addresses, resident, shared, code, unused, data int64
	text, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(text), &addresses, &resident, &shared, &code, &unused, &data)
	page := int64(os.Getpagesize())
	return usage{(resident - shared) * page, addresses * page, data * page}
}

// checkAddressSpace keeps size more bytes from using up what `ulimit -v` or `ulimit -d` allows: Go ends the process when
// it cannot grow its heap, or start a thread.
func (u usage) checkAddressSpace(size int64) error {
	// Go reserves addresses 64 MiB at a time, and so does the C library for a new thread, which maps twice that at first.
	const addressReserve, dataReserve = 192 << 20, 64 << 20
	for _, kind := range [...]struct {
		resource      int
		used, reserve int64
		source        string
	}{{unix.RLIMIT_AS, u.addresses, addressReserve, "ulimit -v"}, {unix.RLIMIT_DATA, u.data, dataReserve, "ulimit -d"}} {
		var limit unix.Rlimit
		if unix.Getrlimit(kind.resource, &limit) != nil || limit.Cur > math.MaxInt64 {
			continue
		}
		if most, needed := int64(limit.Cur), kind.used+kind.reserve; size > most-needed {
			return noRoom(size, "the process needs", needed, bound{most, kind.source})
		}
	}
	return nil
}
