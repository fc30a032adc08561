package simd

import (
	"math"
	"slices"
	"testing"
)

func TestPhiloxMatchesItsTwinAcrossCarries(t *testing.T) {
	// The known answer of Random123 for a key and a counter of zeros.
	known := [4]uint32{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}
	ForEachLevel(func(level Level) {
		got, want := make([][4]uint32, 43), make([][4]uint32, 43)
		Philox(got, 0, 0, 0)
		if got[0] != known {
			t.Errorf("%v: the first block is %x, want %x", level, got[0], known)
		}
		for before := range uint64(50) {
			for _, low := range []uint64{1<<32 - before, math.MaxUint64 - before} {
				Philox(got, 0x1234567_89abcdef, low, 5<<32|7)
				plainPhilox(want, 0x1234567_89abcdef, low, 5<<32|7)
				if !slices.Equal(got, want) {
					t.Fatalf("%v: the blocks from %x differ", level, low)
				}
			}
		}
	})
}

func (f *fenced) philox(size int) {
	f.try(philoxOnVectors, size, func() {
		if philoxOnVectors(operand[[4]uint32](f, size), 1, 2, 3) > 0 {
			f.called["philoxAVX2"] = true
		}
	})
}
