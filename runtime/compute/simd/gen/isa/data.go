package isa

import (
	"fmt"
	"math"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

var symbols = map[string]Mem{}

// Data returns the address of read-only words. Only the first call with a name defines them.
func Data(name string, words ...uint64) Mem {
	if _, defined := symbols[name]; !defined {
		symbols[name] = GLOBL(name, RODATA|NOPTR)
		for i, word := range words {
			DATA(8*i, U64(word))
		}
	}
	return symbols[name]
}

// Const returns a whole vector in memory with value in each lane.
func (t Target) Const(value float64) Mem { return t.ConstBits(t.bitsOf(value)) }

// ConstBits is Const for the bits of an element.
func (t Target) ConstBits(element uint64) Mem {
	word := t.word(element)
	return Data(fmt.Sprintf("vector%016x", word), slices.Repeat([]uint64{word}, AVX512.Bytes/8)...)
}

// Splat returns a new register with value in each lane.
func (t Target) Splat(value float64) VecVirtual { return t.SplatBits(t.bitsOf(value)) }

// SplatBits is Splat for the bits of an element.
func (t Target) SplatBits(element uint64) VecVirtual {
	dst := t.Vec()
	t.BroadcastBits(dst, element)
	return dst
}

// BroadcastBits is SplatBits into a given register.
func (t Target) BroadcastBits(dst Op, element uint64) {
	word := t.word(element)
	t.Broadcast(dst, Data(fmt.Sprintf("scalar%016x", word), word))
}

func (t Target) bitsOf(value float64) uint64 {
	return Pick(t, uint64(math.Float32bits(float32(value))), math.Float64bits(value))
}

func (t Target) word(element uint64) uint64 { return Pick(t, element<<32|element, element) }
