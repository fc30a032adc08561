package system

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePageSize = 2 << 20

// Map returns new, zeroed pages. They are huge ones if the size and the system allow.
func Map(size int) (unsafe.Pointer, error) {
	if size < hugePageSize {
		return mapAnywhere(size)
	}
	// Only whole, aligned ranges get huge pages, so the block is cut from a larger one.
	room, err := mapAnywhere(size + hugePageSize)
	if err != nil {
		return nil, err
	}
	page := os.Getpagesize()
	before, whole := int(-uintptr(room)%hugePageSize), (size+page-1)/page*page
	data := unsafe.Add(room, before)
	if before > 0 {
		Unmap(room, before)
	}
	Unmap(unsafe.Add(data, whole), hugePageSize-before)
	_ = unix.Madvise(unsafe.Slice((*byte)(data), size), unix.MADV_HUGEPAGE) // Only a hint.
	return data, nil
}

func mapAnywhere(size int) (unsafe.Pointer, error) {
	return unix.MmapPtr(-1, 0, nil, uintptr(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

// Unmap gives back whole pages from Map.
func Unmap(data unsafe.Pointer, size int) {
	_ = unix.MunmapPtr(data, uintptr(size)) // On failure the pages stay mapped, and nothing better can be done.
}

// MachineMemory returns the bytes of memory and swap. If the system does not say, it is more than any machine has.
func MachineMemory() int64 {
	if info := new(unix.Sysinfo_t); unix.Sysinfo(info) == nil {
		return int64((info.Totalram + info.Totalswap) * uint64(info.Unit))
	}
	return math.MaxInt64 / 2
}

// ContainerMemory returns the least memory limit of the process's control group and of those above it, or the largest
// int64 if there is none.
func ContainerMemory() int64 { return containerLimit(os.DirFS("/")) }

// containerLimit passes over the groups that it cannot find, since a container often has its own mounted as the root.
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

// Usage is the memory that the process has, in bytes.
type Usage struct {
	// Resident leaves out the pages of files, which the system can take back.
	Resident int64
	// Addresses and Data are what counts towards AddressLimit and DataLimit.
	Addresses, Data int64
}

// ProcessUsage returns zeros where there is no /proc.
func ProcessUsage() Usage {
	var addresses, resident, shared, code, unused, data int64
	text, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(text), &addresses, &resident, &shared, &code, &unused, &data)
	page := int64(os.Getpagesize())
	return Usage{(resident - shared) * page, addresses * page, data * page}
}

// AddressLimit returns the bytes that `ulimit -v` allows, or the largest int64.
func AddressLimit() int64 { return softLimit(unix.RLIMIT_AS) }

// DataLimit returns the bytes that `ulimit -d` allows, or the largest int64.
func DataLimit() int64 { return softLimit(unix.RLIMIT_DATA) }

func softLimit(resource int) int64 {
	if limit := new(unix.Rlimit); unix.Getrlimit(resource, limit) == nil {
		return int64(min(limit.Cur, math.MaxInt64))
	}
	return math.MaxInt64
}
