// Transpose generates the routines that transpose and reverse 4-byte elements.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"libtfgo/runtime/compute/simd/gen/isa"
)

func main() {
	for _, t := range isa.Targets {
		transposeStrip(t)
	}
	reverseGroups(isa.AVX2)
	isa.Write("transpose")
}

// rows walks down a matrix.
type rows struct{ at, stride Register }

func (r rows) next() Mem {
	ADDQ(r.stride, r.at)
	return Mem{Base: r.at}
}

// transposeStrip emits a loop over square tiles of one vector a side, which lie side by side in the destination.
func transposeStrip(t isa.Target) {
	t.Func("transposeStrip", "func(dst *uint32, dstStride int, src *uint32, srcStride, tiles int)")
	dst, tiles := Load(Param("dst"), GP64()), Load(Param("tiles"), GP64())
	to := rows{GP64(), Load(Param("dstStride"), GP64())}
	from := rows{Load(Param("src"), GP64()), Load(Param("srcStride"), GP64())}
	SHLQ(t.Shift(), to.stride)
	SHLQ(t.Shift(), from.stride)
	SUBQ(from.stride, from.at)
	SUBQ(to.stride, dst)

	Label("tile")
	tile := make([]VecVirtual, t.Lanes())
	for i := range tile {
		tile[i] = t.Load(from.next())
	}
	MOVQ(dst, to.at)
	for _, row := range t.Transposed(tile) {
		t.Move(to.next(), row)
	}
	ADDQ(U8(t.Bytes), dst)
	DECQ(tiles)
	JNZ(LabelRef("tile"))
	isa.End()
}

// reverseGroups emits a loop that reads vectors downwards and stores them upwards, each with its lanes reversed.
func reverseGroups(t isa.Target) {
	const reversedQuarter, swappedHalves = 0x1b, 0x4e
	t.Func("reverseGroups", "func(dst, src *uint32, groups int)")
	dst, src, groups := Load(Param("dst"), GP64()), Load(Param("src"), GP64()), Load(Param("groups"), GP64())
	group := t.Vec()

	Label("group")
	VPERMILPS(U8(reversedQuarter), Mem{Base: src}, group)
	VPERMPD(U8(swappedHalves), group, group)
	t.Move(Mem{Base: dst}, group)
	ADDQ(U8(t.Bytes), dst)
	SUBQ(U8(t.Bytes), src)
	DECQ(groups)
	JNZ(LabelRef("group"))
	isa.End()
}
