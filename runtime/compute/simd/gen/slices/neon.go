package main

import (
	"fmt"

	"libtfgo/runtime/compute/simd/gen/arm"
	"libtfgo/runtime/compute/simd/gen/isa"
)

const neonRegisters = 32

func writeNEON() {
	file := arm.NewFile("slices")
	file.Install("sliceInstallers[NEON] = func(s *SliceRoutines) {")
	for _, size := range []int{4, 8} {
		t := target{size: size, spreadsNaN: true}
		for _, r := range routinesFor(t) {
			file.Install("%s", r.installation(emitNEON(file, t, r)))
		}
	}
	file.Install("}")
	double := target{size: 8, spreadsNaN: true}
	file.Install("walks[NEON].Lanes = %d", arm.Bytes/double.size)
	for _, w := range walksFor(neonRegisters, arm.Bytes/double.size) {
		file.Install("walks[NEON].%s = %s", w.field, emitNEONWalk(file, double, w))
	}
	file.Write("slices")
}

// neonInstruction is the encoding, for lanes of 4 bytes, of an instruction on vectors. Go's assembler lacks most.
type neonInstruction struct {
	name string
	bits uint32
	// wide is added for lanes of 8 bytes.
	wide uint32
}

const sizeBit = 1 << 22

var (
	neonInstructions = map[operation]neonInstruction{
		opAdd: {"fadd", 0x4e20d400, sizeBit}, opSub: {"fsub", 0x4ea0d400, sizeBit}, opMul: {"fmul", 0x6e20dc00, sizeBit},
		opDiv: {"fdiv", 0x6e20fc00, sizeBit}, opMin: {"fmin", 0x4ea0f400, sizeBit}, opMax: {"fmax", 0x4e20f400, sizeBit},
		opSqrt: {"fsqrt", 0x6ea1f800, sizeBit}, opFMA: {"fmla", 0x4e20cc00, sizeBit},
		opAnd: {"and", 0x4e201c00, 0}, opOr: {"orr", 0x4ea01c00, 0}, opXor: {"eor", 0x6e201c00, 0},
		opAddInts: {"add", 0x4ea08400, sizeBit}, opSubInts: {"sub", 0x6ea08400, sizeBit}, opMulInts: {"mul", 0x4ea09c00, 0},
		opMinInts: {"smin", 0x4ea06c00, 0}, opMaxInts: {"smax", 0x4ea06400, 0},
		opAddBytes: {"add", 0x4e208400, 0}, opSubBytes: {"sub", 0x6e208400, 0},
		opMinBytes: {"umin", 0x6e206c00, 0}, opMaxBytes: {"umax", 0x6e206400, 0},
		opAddShorts: {"add", 0x4e608400, 0}, opSubShorts: {"sub", 0x6e608400, 0}, opMulShorts: {"mul", 0x4e609c00, 0},
		opShiftLeftBy: {"ushl", 0x6ea04400, sizeBit},
		opFromInts:    {"scvtf", 0x4e21d800, 0}, opToInts: {"fcvtzs", 0x4ea1b800, 0},
	}
	neonRoundings = map[rounding]neonInstruction{
		toEven: {"frintn", 0x4e218800, sizeBit}, down: {"frintm", 0x4e219800, sizeBit}, up: {"frintp", 0x4ea18800, sizeBit},
		toZero: {"frintz", 0x4ea19800, sizeBit},
	}
	neonNegate  = neonInstruction{"neg", 0x6ea0b800, sizeBit}
	neonEqual   = neonInstruction{"fcmeq", 0x4e20e400, sizeBit}
	neonAtLeast = neonInstruction{"fcmge", 0x6e20e400, sizeBit}
	neonAbove   = neonInstruction{"fcmgt", 0x6ea0e400, sizeBit}
	// neonSelect keeps the bits of its first source where the destination has ones, and of its second elsewhere.
	neonSelect = neonInstruction{"bsl", 0x6e601c00, 0}

	neonEvens, neonOdds       = neonInstruction{"uzp1", 0x4e801800, sizeBit}, neonInstruction{"uzp2", 0x4e805800, sizeBit}
	neonZipLows, neonZipHighs = neonInstruction{"zip1", 0x4e803800, sizeBit}, neonInstruction{"zip2", 0x4e807800, sizeBit}

	// Conversions read or write the low half of the narrower vector, and those that end in 2 the high half.
	neonFromHalves, neonToHalves      = neonInstruction{"fcvtl", 0x0e217800, 0}, neonInstruction{"fcvtn", 0x0e216800, 0}
	neonToDoubles, neonToDoubles2     = neonInstruction{"fcvtl", 0x0e617800, 0}, neonInstruction{"fcvtl2", 0x4e617800, 0}
	neonFromDoubles, neonFromDoubles2 = neonInstruction{"fcvtn", 0x0e616800, 0}, neonInstruction{"fcvtn2", 0x4e616800, 0}
	neonToWords, neonToBytes          = neonInstruction{"xtn", 0x0e612800, 0}, neonInstruction{"xtn", 0x0e212800, 0}
)

// neonEmitter writes formulas for NEON.
type neonEmitter struct {
	*arm.Func
	vectors *pool[arm.V]
	// constants are in a table, a whole vector each, that the register table points to.
	constants []uint64
	table     arm.R
}

func (n *neonEmitter) do(i neonInstruction, dst arm.V, sources ...arm.V) {
	word, text := i.bits|uint32(dst), fmt.Sprintf("%s v%d", i.name, dst)
	if n.Size == 8 {
		word |= i.wide
	}
	for k, source := range sources {
		word, text = word|uint32(source)<<[]int{5, 16}[k], fmt.Sprintf("%s, v%d", text, source)
	}
	n.Emit("WORD $%#x // %s", word, text)
}

func (n *neonEmitter) apply(e *formula, inputs ...[]arm.V) []arm.V {
	return interleave(e, inputs, n.result)
}

// result emits one step of a formula, and returns the register of its result.
func (n *neonEmitter) result(s step[arm.V]) arm.V {
	if s.operation == opFMA && s.last[2] {
		n.do(neonInstructions[opFMA], s.in[2], s.in[:2]...)
		return n.vectors.finish(s, s.in[2])
	}
	dst := n.vectors.take()
	n.step(dst, s)
	return n.vectors.finish(s, dst)
}

func (n *neonEmitter) step(dst arm.V, s step[arm.V]) {
	switch s.operation {
	case opConstant:
		n.Emit("FMOVQ %d(%v), F%d", arm.Bytes*n.constantIndex(s.immediate), n.table, dst)
	case opFMA:
		n.Move(dst, s.in[2])
		n.do(neonInstructions[opFMA], dst, s.in[:2]...)
	case opRound:
		n.do(neonRoundings[rounding(s.immediate)], dst, s.in...)
	case opShiftLeft:
		n.Emit("VSHL $%d, %s, %s", s.immediate, n.Whole(s.in[0]), n.Whole(dst))
	case opShiftRight:
		n.Emit("VUSHR $%d, %s, %s", s.immediate, n.Whole(s.in[0]), n.Whole(dst))
	case opShiftRightBy:
		n.do(neonNegate, dst, s.in[1])
		n.do(neonInstructions[opShiftLeftBy], dst, s.in[0], dst)
	case opPickLanes:
		n.do([...]neonInstruction{neonZipLows, neonZipHighs}[s.immediate], dst, s.in...)
	case opWhere:
		n.where(dst, s.in[0], isa.Predicate(s.immediate), s.in[1], s.in[2], s.in[3])
	default:
		n.do(neonInstructions[s.operation], dst, s.in...)
	}
}

func (n *neonEmitter) constantIndex(element uint64) int {
	for i, known := range n.constants {
		if known == element {
			return i
		}
	}
	n.constants = append(n.constants, element)
	return len(n.constants) - 1
}

// where takes the predicate Unordered only for a value and itself.
func (n *neonEmitter) where(dst, a arm.V, predicate isa.Predicate, b, yes, no arm.V) {
	switch predicate {
	case isa.NE, isa.Unordered:
		predicate, yes, no = isa.EQ, no, yes
	case isa.LT:
		predicate, a, b = isa.GT, b, a
	case isa.LE:
		predicate, a, b = isa.GE, b, a
	}
	comparisons := map[isa.Predicate]neonInstruction{isa.EQ: neonEqual, isa.GE: neonAtLeast, isa.GT: neonAbove}
	n.do(comparisons[predicate], dst, a, b)
	n.do(neonSelect, dst, yes, no)
}

func (n *neonEmitter) tableName() string { return n.Name + "Constants<>" }

// emitTable defines the constants, if there are any.
func (n *neonEmitter) emitTable() {
	if len(n.constants) == 0 {
		return
	}
	name := n.tableName()
	for i, element := range n.constants {
		if n.Size == 4 {
			element |= element << 32
		}
		n.Emit("DATA %s+%d(SB)/8, $%#x", name, arm.Bytes*i, element)
		n.Emit("DATA %s+%d(SB)/8, $%#x", name, arm.Bytes*i+8, element)
	}
	n.Emit("GLOBL %s(SB), RODATA|NOPTR, $%d", name, arm.Bytes*len(n.constants))
}

// load reads four elements of a converted format, or else one vector.
func (n *neonEmitter) load(f format, base arm.R, offset int) arm.V {
	dst := n.vectors.take()
	n.Emit("FMOV%s %d(%v), F%d", n.moveSuffix(f), offset, base, dst)
	switch f {
	case halves:
		n.do(neonFromHalves, dst, dst)
	case bytes, bools:
		n.Emit("VUXTL V%d.B8, V%[1]d.H8", dst)
		fallthrough
	case words:
		n.Emit("VUXTL V%d.H4, V%[1]d.S4", dst)
	case doubles:
		high := n.load(format{size: n.Size}, base, offset+arm.Bytes)
		n.do(neonFromDoubles, dst, dst)
		n.do(neonFromDoubles2, dst, high)
	}
	return dst
}

func (n *neonEmitter) loadPairs(base arm.R, offset int) (re, im arm.V) {
	whole := format{size: n.Size}
	first, second := n.load(whole, base, offset), n.load(whole, base, offset+arm.Bytes)
	re = n.vectors.take()
	n.do(neonEvens, re, first, second)
	n.do(neonOdds, first, first, second)
	n.vectors.free(second)
	return re, first
}

func (n *neonEmitter) storePairs(base arm.R, offset int, re, im arm.V) {
	zipped := n.vectors.take()
	for i, zip := range []neonInstruction{neonZipLows, neonZipHighs} {
		n.do(zip, zipped, re, im)
		n.store(format{size: n.Size}, base, offset+i*arm.Bytes, zipped)
	}
	n.vectors.free(zipped)
}

// store overwrites src if it converts.
func (n *neonEmitter) store(f format, base arm.R, offset int, src arm.V) {
	switch f {
	case halves:
		n.do(neonToHalves, src, src)
	case words:
		n.do(neonToWords, src, src)
	case bytes, bools:
		n.do(neonToWords, src, src)
		n.do(neonToBytes, src, src)
	case doubles:
		high := n.vectors.take()
		n.do(neonToDoubles2, high, src)
		n.do(neonToDoubles, src, src)
		n.store(format{size: n.Size}, base, offset+arm.Bytes, high)
	}
	n.Emit("FMOV%s F%d, %d(%v)", n.moveSuffix(f), src, offset, base)
}

func (n *neonEmitter) moveSuffix(f format) string {
	return map[int]string{4: "S", 8: "D", 16: "Q"}[min(f.size*n.Lanes(), arm.Bytes)]
}
