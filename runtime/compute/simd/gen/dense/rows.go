package main

import (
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
		again, done := newLabel("again"), newLabel("done")
		Label(again)
		CMPQ(left, U8(count))
		JLT(LabelRef(done))
		rows := make([]Register, count)
		for i := range rows {
			rows[i] = copyOf(matrix)
			ADDQ(stride, matrix)
		}
		body(rows)
		SUBQ(U8(count), left)
		JMP(LabelRef(again))
		Label(done)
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
		for i, sum := range sums {
			storeTotal(t, Mem{Base: out, Disp: i * t.Size}, sum)
		}
		ADDQ(U8(len(rows)*t.Size), out)
	})
	isa.End()
	return t.Symbol("dots")
}

// storeTotal stores the sum of the lanes, by adding halves.
func storeTotal(t isa.Target, dst Mem, lanes VecVirtual) {
	sum, half := lanes.AsX(), t.Vec()
	if t.Is512() {
		VEXTRACTF64X4(U8(1), lanes, half.AsY())
		t.Add(lanes.AsY(), lanes.AsY(), half.AsY())
		VEXTRACTF32X4(U8(1), lanes.AsY(), half.AsX())
	} else {
		VEXTRACTF128(U8(1), lanes, half.AsX())
	}
	t.Add(sum, sum, half.AsX())
	VUNPCKHPD(sum, sum, half.AsX())
	t.Add(sum, sum, half.AsX())
	if t.Size == 4 {
		VMOVSHDUP(sum, half.AsX())
		t.Add(sum, sum, half.AsX())
	}
	isa.Pick(t, VMOVSS, VMOVSD)(sum, dst)
}
