package table

import (
	"hash/maphash"
	"math"
	"math/bits"
	"runtime"
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

var hashSeed = maphash.MakeSeed()

func hashOf[K key](k K) uint32 { return uint32(maphash.Comparable(hashSeed, k)) }

// slot is a place in an index. It is free if number is 0, and otherwise stands for keys[number-1].
type slot struct{ hash, number uint32 }

// index numbers distinct keys from 0. Unlike a Go map, it can look up many keys in stages, which lets the cache misses
// of a large vocabulary overlap.
type index[K key] struct {
	keys  []K
	slots []slot // A power of 2, at most half full, probed linearly.
}

// newIndex returns an empty index. It has free slots, at which a search can end.
func newIndex[K key]() index[K] { return index[K]{slots: make([]slot, 2)} }

func (x *index[K]) next(at int) int { return (at + 1) & (len(x.slots) - 1) }

func (x *index[K]) home(hash uint32) int { return int(hash) & (len(x.slots) - 1) }

// probe returns the first slot from at on that is free or has the hash.
func (x *index[K]) probe(at int, hash uint32) int {
	for x.slots[at].number != 0 && x.slots[at].hash != hash {
		at = x.next(at)
	}
	return at
}

// locate returns the slot of a key or, if there is none, the free one where it belongs.
func (x *index[K]) locate(k K, hash uint32) int {
	at := x.probe(x.home(hash), hash)
	for x.slots[at].number != 0 && x.keys[x.slots[at].number-1] != k {
		at = x.probe(x.next(at), hash)
	}
	return at
}

// reserve makes room for count keys in all.
func (x *index[K]) reserve(count int) {
	if count > math.MaxInt32 {
		status.Throw(status.Errorf(status.ResourceExhausted, "a table cannot hold %d entries", count))
	}
	if 2*count < len(x.slots) {
		return
	}
	old := x.slots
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

// add returns the number of a key, which is the next one if the key is new. There must be room.
func (x *index[K]) add(k K) (number int, isNew bool) {
	hash := hashOf(k)
	s := &x.slots[x.locate(k, hash)]
	isNew = s.number == 0
	if isNew {
		x.keys = append(x.keys, k)
		*s = slot{hash, uint32(len(x.keys))}
	}
	return int(s.number) - 1, isNew
}

// find sets numbers to those of the keys, or to -1.
func (x *index[K]) find(keys []K, numbers []int) {
	var hashes [64]uint32
	for batch := range slices.Chunk(keys, len(hashes)) {
		for i, k := range batch {
			hashes[i] = hashOf(k)
		}
		for i := range batch {
			numbers[i] = int(x.slots[x.probe(x.home(hashes[i]), hashes[i])].number) - 1
		}
		if texts, ok := any(x.keys).([]string); ok {
			preload(texts, numbers[:len(batch)])
		}
		for i, k := range batch {
			if numbers[i] >= 0 && x.keys[numbers[i]] != k {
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

// remove drops a key and returns its number, or -1 if it is absent. The last key takes over that number.
func (x *index[K]) remove(k K) int {
	gap, last := x.locate(k, hashOf(k)), len(x.keys)-1
	number := int(x.slots[gap].number) - 1
	if number < 0 {
		return number
	}
	x.slots[x.locate(x.keys[last], hashOf(x.keys[last]))].number = uint32(number + 1)
	x.keys[number] = x.keys[last]
	x.keys = slices.Delete(x.keys, last, last+1)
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
