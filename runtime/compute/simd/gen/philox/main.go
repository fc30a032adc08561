// Command philox generates the random generator Philox-4x32-10 for AVX2, which also serves CPUs with AVX-512.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"libtfgo/runtime/compute/simd/gen/isa"
)

// A vector has one word of each of four blocks, in the low halves of its lanes. Two groups hide each other's latency.
const rounds, groups, lanes = 10, 2, 4

type state [4]VecVirtual

func broadcast(word Mem) VecVirtual {
	v := YMM()
	VPBROADCASTD(word, v)
	return v
}

func constant(word uint64) Mem { return isa.AVX2.ConstBits(word) }

// mixed returns the high half of a product, with a word and a key folded in.
func mixed(product, word, key VecVirtual) VecVirtual {
	v := YMM()
	VPSRLQ(U8(32), product, v)
	VPXOR(key, word, word)
	VPXOR(word, v, v)
	return v
}

func (s *state) round(keys [2]VecVirtual) {
	VPMULUDQ(constant(0xd2511f53), s[0], s[0])
	VPMULUDQ(constant(0xcd9e8d57), s[2], s[2])
	*s = state{mixed(s[2], s[1], keys[0]), s[2], mixed(s[0], s[3], keys[1]), s[0]}
}

// store writes the blocks of lanes 0, 2, 1 and 3, in that order.
func (s *state) store(dst Mem) {
	const oddWords = U8(0xaa)
	for i := 0; i < len(s); i += 2 {
		VPSLLQ(U8(32), s[i+1], s[i+1])
		VPBLENDD(oddWords, s[i+1], s[i], s[i])
	}
	VPUNPCKLQDQ(s[2], s[0], s[1])
	VPUNPCKHQDQ(s[2], s[0], s[3])
	VMOVDQU(s[1], dst)
	VMOVDQU(s[3], dst.Offset(isa.AVX2.Bytes))
}

func main() {
	TEXT("philoxAVX2", NOSPLIT, "func(dst *[4]uint32, turns int, counter *[4]uint32, keys *[10][2]uint32)")
	Pragma("noescape")
	pointer := func(name string) Mem { return Mem{Base: Load(Param(name), GP64())} }
	dst, counter, keys, turns := pointer("dst"), pointer("counter"), pointer("keys"), Load(Param("turns"), GP64())
	next := broadcast(counter)
	VPADDD(isa.Data("laneOrder", 0, 2, 1, 3), next, next)

	Label("turn")
	var states [groups]state
	for g := range states {
		states[g] = state{YMM(), broadcast(counter.Offset(4)), broadcast(counter.Offset(8)), broadcast(counter.Offset(12))}
		VMOVDQU(next, states[g][0])
		VPADDD(constant(lanes), next, next)
	}
	for round := range rounds {
		pair := [2]VecVirtual{broadcast(keys.Offset(8 * round)), broadcast(keys.Offset(8*round + 4))}
		for g := range states {
			states[g].round(pair)
		}
	}
	for g := range states {
		states[g].store(dst.Offset(16 * lanes * g))
	}
	ADDQ(U32(16*lanes*groups), dst.Base)
	DECQ(turns)
	JNZ(LabelRef("turn"))
	isa.End()
	isa.Write("philox")
}
