package buffer

import (
	"cmp"
	"slices"
	"sync"
	"unsafe"

	"libtfgo/internal/shard"
)

const (
	maxSmall     = 16 << 10
	smallClasses = 6 * classesPerDoubling // The classes up to maxSmall.
	slabSize     = 256 << 10
)

// smallHeap carves small blocks from slabs, which go back to the system only when memory is short.
type smallHeap struct {
	sync.Mutex
	free  [smallClasses]unsafe.Pointer // A free block starts with the address of the next one.
	rest  []byte                       // What is left of the last slab.
	slabs []slab
	inUse int
	_     shard.Padding
}

type slab struct {
	start  unsafe.Pointer
	carved int
}

var smallHeaps [shard.Count]smallHeap

func nextFree(block unsafe.Pointer) unsafe.Pointer { return unsafe.Add(nil, *(*uintptr)(block)) }

func (h *smallHeap) push(class uint16, block unsafe.Pointer) {
	*(*uintptr)(block), h.free[class] = uintptr(h.free[class]), block
}

func allocSmall(class uint16) (Block, error) {
	index, size := shard.Index(), sizeOf(class)
	heap := &smallHeaps[index]
	heap.Lock()
	data := heap.free[class]
	if data != nil {
		heap.free[class] = nextFree(data)
	} else {
		if len(heap.rest) < size {
			heap.Unlock() // Making room may trim this heap.
			start, err := MapPages(slabSize)
			if err != nil {
				return Block{}, err
			}
			heap.Lock()
			heap.rest, heap.slabs = unsafe.Slice((*byte)(start), slabSize), append(heap.slabs, slab{start: start})
		}
		data, heap.rest = unsafe.Pointer(&heap.rest[0]), heap.rest[size:]
		heap.slabs[len(heap.slabs)-1].carved += size
		carved.Add(int64(size))
		notePeak()
	}
	heap.inUse += size
	heap.Unlock()
	return Block{data, class, uint8(index)}, nil
}

func freeSmall(b Block) {
	heap := &smallHeaps[b.shard]
	heap.Lock()
	heap.push(b.class, b.data)
	heap.inUse -= sizeOf(b.class)
	heap.Unlock()
}

// trim unmaps the slabs of which no block is in use.
func (h *smallHeap) trim() {
	h.Lock()
	defer h.Unlock()
	slabs := slices.SortedFunc(slices.Values(h.slabs), func(a, b slab) int { return a.compare(b.start) })
	used := make(map[unsafe.Pointer]int, len(slabs))
	for _, s := range slabs {
		used[s.start] = s.carved
	}
	startOf := func(block unsafe.Pointer) unsafe.Pointer {
		i, _ := slices.BinarySearchFunc(slabs, block, slab.compare)
		return slabs[i].start
	}
	lists := h.free
	for class, block := range lists {
		for ; block != nil; block = nextFree(block) {
			used[startOf(block)] -= sizeOf(uint16(class))
		}
	}
	clear(h.free[:])
	for class, block := range lists {
		for block != nil {
			next := nextFree(block)
			if used[startOf(block)] > 0 {
				h.push(uint16(class), block)
			}
			block = next
		}
	}
	if len(h.slabs) > 0 && used[h.slabs[len(h.slabs)-1].start] == 0 {
		h.rest = nil
	}
	h.slabs = slices.DeleteFunc(h.slabs, func(s slab) bool {
		if used[s.start] == 0 {
			carved.Add(-int64(s.carved))
			UnmapPages(s.start, slabSize)
		}
		return used[s.start] == 0
	})
}

// compare is zero for an address in the slab, and otherwise says on which side of it the slab lies.
func (s slab) compare(address unsafe.Pointer) int {
	if uintptr(address)-uintptr(s.start) < slabSize {
		return 0
	}
	return cmp.Compare(uintptr(s.start), uintptr(address))
}
