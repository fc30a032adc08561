package system

import (
	"math"
	"testing"
	"testing/fstest"
	"unsafe"
)

func TestContainerLimits(t *testing.T) {
	const groups, v1, v2 = "proc/self/cgroup", "sys/fs/cgroup/memory/", "sys/fs/cgroup/"
	for name, c := range map[string]struct {
		files map[string]string
		want  int64
	}{
		"none":          {nil, math.MaxInt64},
		"v2, unlimited": {map[string]string{groups: "0::/\n", v2 + "memory.max": "max\n"}, math.MaxInt64},
		"v2, own root":  {map[string]string{groups: "0::/\n", v2 + "memory.max": "4096\n"}, 4096},
		"v2, on a parent": {
			map[string]string{groups: "0::/a/b:c\n", v2 + "a/b:c/memory.max": "9000\n", v2 + "a/memory.max": "7000\n"}, 7000,
		},
		"v2, a sibling's": {map[string]string{groups: "0::/a\n", v2 + "b/memory.max": "7000\n"}, math.MaxInt64},
		"v1, own group": {map[string]string{
			groups: "3:cpu:/b\n2:blkio,memory:/a\n0::/\n", v1 + "a/memory.limit_in_bytes": "5000\n",
			v1 + "b/memory.limit_in_bytes": "1\n",
		}, 5000},
		"v1, mounted root": {map[string]string{groups: "4:memory:/docker/abc\n", v1 + "memory.limit_in_bytes": "6000\n"},
			6000},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := containerLimit(root); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestLargeMappingsStartAHugePage(t *testing.T) {
	for _, size := range []int{hugePageSize, hugePageSize + 1, 5*hugePageSize/2 + 4096} {
		data, err := Map(size)
		if err != nil {
			t.Fatal(err)
		}
		if uintptr(data)%hugePageSize != 0 {
			t.Errorf("%d bytes start at %p", size, data)
		}
		bytes := unsafe.Slice((*byte)(data), size)
		bytes[0], bytes[size-1] = 1, 1
		Unmap(data, size)
	}
}
