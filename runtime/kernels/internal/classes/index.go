package classes

import (
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"
	"unsafe"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

// Key is the types that an Index takes.
type Key interface {
	int | int64 | string | complex128
}

// The hashes are seeded, so that no input is slow every time.
var hashSeed, multiplier = maphash.MakeSeed(), rand.Uint64() | 1

func hashOf[K Key](k K) uint32 {
	const goldenRatio = 0x9e3779b97f4a7c15 // It spreads the low bits of what it multiplies over the high ones.
	if unsafe.Sizeof(k) == unsafe.Sizeof(multiplier) {
		high, low := bits.Mul64(*(*uint64)(unsafe.Pointer(&k)), multiplier)
		return uint32((high ^ low) * goldenRatio >> 32)
	}
	return uint32(maphash.Comparable(hashSeed, k))
}

// slot is a place in an index. It is free if number is 0, and otherwise stands for Keys[number-1].
type slot struct{ hash, number uint32 }

// Index numbers distinct keys from 0. Unlike a Go map, it can look up many keys in stages, which lets the cache misses
// of a large vocabulary overlap.
type Index[K Key] struct {
	// Keys are in the order of their numbers.
	Keys  []K
	slots []slot // A power of 2, at most half full, probed linearly.
}

// NewIndex returns an empty index. It has free slots, at which a search can end.
func NewIndex[K Key]() Index[K] { return Index[K]{slots: make([]slot, 2)} }

func (x *Index[K]) next(at int) int { return (at + 1) & (len(x.slots) - 1) }

func (x *Index[K]) home(hash uint32) int { return int(hash) & (len(x.slots) - 1) }

// probe returns the first slot from at on that is free or has the hash.
func (x *Index[K]) probe(at int, hash uint32) int {
	for x.slots[at].number != 0 && x.slots[at].hash != hash {
		at = x.next(at)
	}
	return at
}

// locate returns the slot of a key or, if there is none, the free one where it belongs.
func (x *Index[K]) locate(k K, hash uint32) int {
	at := x.probe(x.home(hash), hash)
	for x.slots[at].number != 0 && x.Keys[x.slots[at].number-1] != k {
		at = x.probe(x.next(at), hash)
	}
	return at
}

// Reserve makes room for count keys in all.
func (x *Index[K]) Reserve(count int) {
	if count > math.MaxInt32 {
		status.Throw(status.Errorf(status.ResourceExhausted, "a table cannot hold %d entries", count))
	}
	if 2*count < len(x.slots) {
		return
	}
	old := x.slots
	x.Keys = slices.Grow(x.Keys, max(count-len(x.Keys), 0))
	x.slots = buffer.Make[slot](2 << bits.Len(uint(count)))
	for _, s := range old {
		if s.number != 0 {
			at := x.home(s.hash)
			for x.slots[at].number != 0 {
				at = x.next(at)
			}
			x.slots[at] = s
		}
	}
}

// keysTogether are hashed before any is looked up.
const keysTogether = 64

func hashAll[K Key](hashes *[keysTogether]uint32, keys []K) {
	for i, k := range keys {
		hashes[i] = hashOf(k)
	}
}

// Add sets numbers to those of the keys. A new key gets the next number.
func (x *Index[K]) Add(keys []K, numbers []int) {
	var hashes [keysTogether]uint32
	for batch := range slices.Chunk(keys, keysTogether) {
		x.Reserve(len(x.Keys) + len(batch))
		hashAll(&hashes, batch)
		var touched uint32
		for _, hash := range hashes[:len(batch)] {
			touched += x.slots[x.home(hash)].number
		}
		runtime.KeepAlive(touched)
		for i, k := range batch {
			s := &x.slots[x.locate(k, hashes[i])]
			if s.number == 0 {
				x.Keys = append(x.Keys, k)
				*s = slot{hashes[i], uint32(len(x.Keys))}
			}
			numbers[i] = int(s.number) - 1
		}
		numbers = numbers[len(batch):]
	}
}

// Find sets numbers to those of the keys, or to -1.
func (x *Index[K]) Find(keys []K, numbers []int) {
	var hashes [keysTogether]uint32
	for batch := range slices.Chunk(keys, keysTogether) {
		hashAll(&hashes, batch)
		for i := range batch {
			numbers[i] = int(x.slots[x.probe(x.home(hashes[i]), hashes[i])].number) - 1
		}
		if texts, ok := any(x.Keys).([]string); ok {
			preload(texts, numbers[:len(batch)])
		}
		for i, k := range batch {
			if numbers[i] >= 0 && x.Keys[numbers[i]] != k {
				numbers[i] = int(x.slots[x.locate(k, hashes[i])].number) - 1
			}
		}
		numbers = numbers[len(batch):]
	}
}

// preload brings strings into the cache together. Comparing them would fetch one at a time.
func preload(texts []string, numbers []int) {
	var sum byte
	for _, number := range numbers {
		if number >= 0 && texts[number] != "" {
			sum += texts[number][0]
		}
	}
	runtime.KeepAlive(sum)
}

// Remove drops a key and returns its number, or -1 if it is absent. The last key takes over that number.
func (x *Index[K]) Remove(k K) int {
	gap, last := x.locate(k, hashOf(k)), len(x.Keys)-1
	number := int(x.slots[gap].number) - 1
	if number < 0 {
		return number
	}
	x.slots[x.locate(x.Keys[last], hashOf(x.Keys[last]))].number = uint32(number + 1)
	x.Keys[number] = x.Keys[last]
	x.Keys = slices.Delete(x.Keys, last, last+1)
	// Later slots of the run move up into the gap, unless that would put them before their home.
	mask := len(x.slots) - 1
	for at := x.next(gap); x.slots[at].number != 0; at = x.next(at) {
		if (at-x.home(x.slots[at].hash))&mask >= (at-gap)&mask {
			x.slots[gap], gap = x.slots[at], at
		}
	}
	x.slots[gap] = slot{}
	return number
}
