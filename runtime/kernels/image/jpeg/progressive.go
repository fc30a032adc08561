package jpeg

import (
	"math/bits"

	"libtfgo/runtime/compute/simd/pixel"
)

func (s *scan) refineDC(_ *member, b *block) {
	b[0] |= int16(s.take(1)) << s.shift
}

// nextRun returns how many zeros come before the next coefficient, and its size in bits. It reports false if it has
// read a count of empty blocks instead, of which the present one is the first.
func (s *scan) nextRun(m *member) (zeros, size int, more bool) {
	symbol := s.symbol(m.ac)
	if zeros, size = symbol>>4, symbol&15; size == 0 && zeros < 15 {
		s.emptyBlocks = 1<<zeros + s.take(zeros)
	}
	return zeros, size, s.emptyBlocks == 0
}

func (s *scan) firstAC(m *member, b *block) {
	for k := s.first; k <= s.last && s.emptyBlocks == 0; k++ {
		if zeros, size, more := s.nextRun(m); more {
			k += zeros
			if size > 0 {
				b[pixel.Zigzag[k]] = int16(s.number(size) << s.shift)
			}
		}
	}
	s.emptyBlocks = max(s.emptyBlocks-1, 0)
}

func (s *scan) refineAC(m *member, b *block) {
	// Each has a bit for a place of the band that has not been passed: with a coefficient, and without.
	band := uint64(1)<<(s.last+1) - 1<<s.first
	known := pixel.Present(b) & band
	free := band &^ known
	for known|free != 0 && s.emptyBlocks == 0 {
		zeros, size, more := s.nextRun(m)
		if !more {
			break
		}
		value := int16(2*s.take(min(size, 1))-1) << s.shift
		for range zeros {
			free &= free - 1
		}
		passed := free ^ (free - 1)
		s.refine(b, known&passed)
		if size > 0 {
			b[pixel.Zigzag[min(bits.TrailingZeros64(free), s.last+1)]] = value
		}
		known, free = known&^passed, free&^passed
	}
	if s.emptyBlocks > 0 {
		s.refine(b, known)
		s.emptyBlocks--
	}
}

// refine reads one more bit of the coefficient at each of the places.
func (s *scan) refine(b *block, places uint64) {
	for ; places != 0; places &= places - 1 {
		value := &b[pixel.Zigzag[bits.TrailingZeros64(places)&63]&63]
		*value += int16(s.take(1)) << (s.shift & 15) &^ *value * (*value>>15 | 1)
	}
}
