package isa

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// shuffle sets dst from a and b.
type shuffle func(b, a, dst Op)

// Transposed overwrites tile, a square of 4-byte elements, and returns it.
// It first transposes each square of four elements a side, and then moves the squares to their places.
func (t Target) Transposed(tile []VecVirtual) []VecVirtual {
	exchange := func(distance int, low, high shuffle) {
		for i := range tile {
			if i&distance == 0 {
				a, b := tile[i], tile[i+distance]
				tile[i], tile[i+distance] = t.Vec(), t.Vec()
				low(b, a, tile[i])
				high(b, a, tile[i+distance])
			}
		}
	}
	plain := func(instruction func(...Op)) shuffle { return func(b, a, dst Op) { instruction(b, a, dst) } }
	exchange(2, plain(VUNPCKLPS), plain(VUNPCKHPS))
	exchange(1, plain(VUNPCKLPS), plain(VUNPCKHPS))
	if !t.Is512() {
		exchange(4, JoinLowHalves, JoinHighHalves)
		return tile
	}
	const evenQuarters, oddQuarters = 0x88, 0xdd
	quarters := func(choice U8) shuffle { return func(b, a, dst Op) { VSHUFF32X4(choice, b, a, dst) } }
	exchange(4, quarters(evenQuarters), quarters(oddQuarters))
	exchange(8, quarters(evenQuarters), quarters(oddQuarters))
	return tile
}

// JoinLowHalves sets dst to the first 16 bytes of a and of b. VPERM2F128 would take three times as long on early Zen.
func JoinLowHalves(b, a, dst Op) { VINSERTF128(U8(1), b.(Vec).AsX(), a, dst) }

// JoinHighHalves is JoinLowHalves for the last 16 bytes. Dst is not b.
func JoinHighHalves(b, a, dst Op) {
	const highTwice, highLanes = 0xee, 0xf0
	VPERMPD(U8(highTwice), a, dst)
	VBLENDPS(U8(highLanes), b, dst, dst)
}
