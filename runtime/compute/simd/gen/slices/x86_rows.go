package main

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"libtfgo/runtime/compute/simd/gen/isa"
)

// rowRoutineNames are the routines that also have a version for many rows, in simd.RowRoutines.
var rowRoutineNames = []string{"Add", "Sub", "Mul", "Div", "SquaredDifference", "Share", "MulAdd", "Sum", "Greatest"}

func (r routine) hasRows() bool { return slices.Contains(rowRoutineNames, r.name) }

func (r routine) rowsSignature() string {
	params := "dst, " + strings.Join(operandNames[:len(r.in)], ", ")
	if r.fold != nil {
		return fmt.Sprintf("func(%s []T, width int)", params)
	}
	return fmt.Sprintf("func(%s []T, width int, moves uint)", params)
}

// rowCursor is the address of the next row of a slice, and the bytes to the one after. Both are on the stack.
type rowCursor struct{ next, stride Mem }

func newRowCursor(first, stride reg.Register) rowCursor {
	c := rowCursor{AllocLocal(8), AllocLocal(8)}
	MOVQ(first, c.next)
	MOVQ(stride, c.stride)
	return c
}

// take puts the address of the next row in at.
func (c rowCursor) take(at reg.Register) {
	after := GP64()
	MOVQ(c.next, at)
	MOVQ(c.stride, after)
	ADDQ(at, after)
	MOVQ(after, c.next)
}

// emitX86Rows writes the loop of a routine inside one over rows. It returns the symbol.
func emitX86Rows(t isa.Target, r routine) string {
	name := "rows" + r.name
	t.Func(name, r.rowsSignature())
	l := x86Loop{routine: r, layout: r.layoutFor(x86Target(t), t.Registers), x86Emitter: newX86Emitter(t), left: GP64()}
	remaining := AllocLocal(8)
	MOVQ(Load(Param("dst").Len(), GP64()), remaining)
	if r.fold != nil {
		l.foldRows(remaining)
	} else {
		l.mapRows(remaining)
	}
	JG(LabelRef("row"))
	isa.End()
	return t.Symbol(name)
}

func (l *x86Loop) rowBytes() reg.Register {
	bytes := Load(Param("width"), GP64())
	SHLQ(l.Shift(), bytes)
	return bytes
}

func (l *x86Loop) foldRows(remaining Mem) {
	l.inputs = []stream{openStream(l.Target, "x", l.in[0])}
	rows, result := newRowCursor(l.inputs[0].at, l.rowBytes()), Load(Param("dst").Base(), GP64())
	Label("row")
	rows.take(l.inputs[0].at)
	Load(Param("width"), l.left)
	for range l.totals {
		l.sums = append(l.sums, l.SplatBits(l.identity))
	}
	l.wholeBundles()
	l.tail()
	isa.Pick(l.Target, VMOVSS, VMOVSD)(l.foldLanes().AsX(), Mem{Base: result})
	ADDQ(U8(l.Size), result)
	SUBQ(U8(1), remaining)
}

func (l *x86Loop) mapRows(remaining Mem) {
	l.output = openStream(l.Target, "dst", *l.out)
	results := newRowCursor(l.output.at, l.rowBytes())
	var rows []rowCursor
	for i := range l.in {
		rows = append(rows, l.openRows(i))
	}
	spare := l.spareVectors()
	Label("row")
	results.take(l.output.at)
	for i, s := range l.inputs {
		rows[i].take(s.at)
		TESTQ(s.step, s.step)
		JNZ(LabelRef(operandNames[i] + "Ready"))
		s.repeat(l.Target, l.At(spare, i))
		Label(operandNames[i] + "Ready")
	}
	Load(Param("width"), l.left)
	l.wholeBundles()
	l.tail()
	SUBQ(Load(Param("width"), GP64()), remaining)
}

// openRows adds the stream of an operand, whose step and stride follow from its two bits in simd.Moves.
func (l *x86Loop) openRows(operand int) rowCursor {
	s := openStream(l.Target, operandNames[operand], l.in[operand])
	moves, zero, element, stride := Load(Param("moves"), GP64()), GP64(), GP64(), l.rowBytes()
	s.step = GP64()
	XORQ(zero, zero)
	MOVQ(U32(l.Size), element)
	MOVQ(U32(s.bytes), s.step)
	TESTQ(U32(1<<(2*operand)), moves)
	CMOVQEQ(zero, s.step)
	CMOVQEQ(element, stride)
	TESTQ(U32(2<<(2*operand)), moves)
	CMOVQEQ(zero, stride)
	l.inputs = append(l.inputs, s)
	return newRowCursor(s.at, stride)
}
