// Package guard gives tests memory between two pages that cannot be touched, so that a stray read or write faults.
package guard

import (
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Pool recycles guarded memory, which takes three system calls to make. The zero value is ready.
type Pool struct {
	mutex sync.Mutex
	free  map[int][][]byte
	taken map[unsafe.Pointer][]byte
}

// Take returns size bytes with arbitrary contents, which end at a guard page or else start at one.
func (p *Pool) Take(size int, atEnd bool) unsafe.Pointer {
	page := os.Getpagesize()
	length := (max(size, 1) + page - 1) / page * page
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.free == nil {
		p.free, p.taken = map[int][][]byte{}, map[unsafe.Pointer][]byte{}
	}
	if len(p.free[length]) == 0 {
		all, err := unix.Mmap(-1, 0, length+2*page, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
		if err == nil {
			err = unix.Mprotect(all[page:][:length], unix.PROT_READ|unix.PROT_WRITE)
		}
		if err != nil {
			panic(err)
		}
		p.free[length] = append(p.free[length], all[page:][:length])
	}
	last := len(p.free[length]) - 1
	pages := p.free[length][last]
	p.free[length] = p.free[length][:last]
	data := unsafe.Pointer(&pages[0])
	if atEnd {
		data = unsafe.Add(data, length-size)
	}
	p.taken[data] = pages
	return data
}

// Free takes back what Take returned, and panics for anything else.
func (p *Pool) Free(data unsafe.Pointer) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	pages := p.taken[data]
	if pages == nil {
		panic("guarded memory was freed twice")
	}
	delete(p.taken, data)
	p.free[len(pages)] = append(p.free[len(pages)], pages)
}

// Taken returns how many pieces have not been freed.
func (p *Pool) Taken() int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return len(p.taken)
}
