package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"libtfgo/runtime/compute/simd/gen/isa"
)

func parameter(name string) Register { return Load(Param(name), GP64()) }

func pack(t isa.Target) string {
	t.Func("pack", "func(dst, src *T, stride, rows, columns int)")
	dst, src, columns := parameter("dst"), parameter("src"), parameter("columns")
	stride, whole := wholeBytes(t, parameter("stride"), t.Size), wholeBytes(t, columns, t.Bytes)
	countDown(parameter("rows"), func() {
		acrossRow(t, columns, whole, func(a access, offset Register) {
			t.Move(Mem{Base: dst}, a.load(plus(src, offset)))
			ADDQ(U8(t.Bytes), dst)
		})
		ADDQ(stride, src)
	})
	isa.End()
	return t.Symbol("pack")
}

// rowsTogether is how many rows share each load of the vector or of the sums. The CPU fetches four streams of memory
// faster than one or eight.
const rowsTogether = 4

// inGroups emits body for rowsTogether rows at a time and then for single ones, and moves matrix past them.
func inGroups(left, matrix, stride Register, body func(rows []Register)) {
	for _, count := range []int{rowsTogether, 1} {
		whileAtLeast(left, count, func() {
			rows := make([]Register, count)
			for i := range rows {
				rows[i] = copyOf(matrix)
				ADDQ(stride, matrix)
			}
			body(rows)
		})
	}
}

func addRows(t isa.Target) string {
	t.Func("addRows", "func(sums, factors, matrix *T, stride, rows, columns int)")
	sums, factors, columns := parameter("sums"), parameter("factors"), parameter("columns")
	stride, whole := wholeBytes(t, parameter("stride"), t.Size), wholeBytes(t, columns, t.Bytes)
	inGroups(parameter("rows"), parameter("matrix"), stride, func(rows []Register) {
		splats := t.Vecs(len(rows))
		for i, splat := range splats {
			t.Broadcast(splat, Mem{Base: factors, Disp: i * t.Size})
		}
		acrossRow(t, columns, whole, func(a access, offset Register) {
			sum := a.load(plus(sums, offset))
			for i, splat := range splats {
				t.AddProduct(sum, splat, a.operand(plus(rows[i], offset)))
			}
			a.store(plus(sums, offset), sum)
		})
		ADDQ(U8(len(rows)*t.Size), factors)
	})
	isa.End()
	return t.Symbol("addRows")
}

func dots(t isa.Target) string {
	t.Func("dots", "func(out, vector, matrix *T, stride, rows, depth int)")
	out, vector, matrix := parameter("out"), parameter("vector"), parameter("matrix")
	left, depth := parameter("rows"), parameter("depth")
	stride, whole := wholeBytes(t, parameter("stride"), t.Size), wholeBytes(t, depth, t.Bytes)
	inGroups(left, matrix, stride, func(rows []Register) {
		sums := t.Vecs(len(rows))
		for _, sum := range sums {
			t.Zero(sum)
		}
		acrossRow(t, depth, whole, func(a access, offset Register) {
			x := a.load(plus(vector, offset))
			for i, sum := range sums {
				t.AddProduct(sum, x, a.operand(plus(rows[i], offset)))
			}
		})
		storeTotals(t, out, sums)
		ADDQ(U8(len(rows)*t.Size), out)
	})
	isa.End()
	return t.Symbol("dots")
}

// storeTotals stores the sum of the lanes of one vector or of four. It adds within each 16 bytes first, so that the
// later steps serve several vectors at once. The order is the same for one as for four, and so are the results.
func storeTotals(t isa.Target, out Register, sums []VecVirtual) {
	single := len(sums) == 1
	interleave := func(low, high func(...Op)) {
		var merged []VecVirtual
		for pair := range slices.Chunk(sums, 2) {
			a, b, sum, other := pair[0], pair[len(pair)-1], t.Vec(), t.Vec()
			low(b, a, sum)
			high(b, a, other)
			t.Add(sum, sum, other)
			merged = append(merged, sum)
		}
		sums = merged
	}
	if t.Size == 4 {
		interleave(VUNPCKLPS, VUNPCKHPS)
	}
	interleave(VUNPCKLPD, VUNPCKHPD)
	for i, lanes := range sums {
		sum, half := lanes.AsX(), t.Vec()
		if t.Is512() {
			VEXTRACTF64X4(U8(1), lanes, half.AsY())
			t.Add(lanes.AsY(), lanes.AsY(), half.AsY())
			VEXTRACTF32X4(U8(1), lanes.AsY(), half.AsX())
		} else {
			VEXTRACTF128(U8(1), lanes, half.AsX())
		}
		t.Add(sum, sum, half.AsX())
		if single {
			isa.Pick(t, VMOVSS, VMOVSD)(sum, Mem{Base: out})
		} else {
			t.Move(Mem{Base: out, Disp: 16 * i}, sum)
		}
	}
}
