// Package murmur is the hash by which TensorFlow buckets strings and tells loops apart.
package murmur

import "encoding/binary"

// Hash64 is MurmurHash64A with TensorFlow's seed.
func Hash64(data []byte) uint64 {
	const seed, multiplier, shift = 0xdecafcaffe, 0xc6a4a7935bd1e995, 47
	hash := seed ^ uint64(len(data))*multiplier
	for ; len(data) >= 8; data = data[8:] {
		word := binary.LittleEndian.Uint64(data) * multiplier
		hash = (hash ^ (word^word>>shift)*multiplier) * multiplier
	}
	if len(data) > 0 {
		for i, b := range data {
			hash ^= uint64(b) << (8 * i & 63)
		}
		hash *= multiplier
	}
	hash = (hash ^ hash>>shift) * multiplier
	return hash ^ hash>>shift
}
