package random

import "libtfgo/runtime/base/buffer"

// Stream draws the numbers of a pair of seeds, for ops of other families. Each draw starts on a new block.
type Stream struct{ g philox }

// NewStream starts a stream. If both seeds are zero, it starts at a random place.
func NewStream(seed, seed2 int) Stream { return Stream{startAt(seed, seed2)} }

// Words draws count words.
func (s *Stream) Words(count int) []uint32 {
	words := buffer.Make[uint32](count)
	for i := 0; i < count; i += len(block{}) {
		next := s.g.next()
		copy(words[i:], next[:])
	}
	return words
}

// Uniform draws a number in [0, 1).
func (s *Stream) Uniform() float64 { return unitDoubles(s.g.next())[0] }
