package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"libtfgo/runtime/compute/simd/gen/isa"
)

// emitX86Walk returns the routine's symbol.
func emitX86Walk(t isa.Target, w walk) string {
	t.Func("walk"+w.name, "func(w Walk)")
	field := func(name string) reg.Register { return Load(Param("w").Field(name), GP64()) }
	dst, src, factors, runs := field("Dst"), field("Src"), field("Factors"), field("Runs")
	dstLeg, srcLeg := field("DstLeg"), field("SrcLeg")
	address := func(base, stride reg.Register, n node) Mem {
		leg, part := w.place(n)
		offset := part * w.vectorBytes(n.operation, t.Bytes)
		if leg == 0 {
			return Mem{Base: base, Disp: offset}
		}
		if leg > 2 {
			multiple := GP64()
			IMUL3Q(U8(leg), stride, multiple)
			stride, leg = multiple, 1
		}
		return Mem{Base: base, Index: stride, Scale: uint8(leg), Disp: offset}
	}
	x, e := newX86Emitter(t), w.record(x86Target(t))
	Label("run")
	steps := field("Steps")
	Label("step")
	interleave(e, nil, func(s step[vector]) (result vector) {
		switch s.operation {
		case opLoad:
			result = x.vectors.take()
			loadLeg(t, result, address(src, srcLeg, s.node), w.readsSingles)
		case opFactor:
			result = x.vectors.take()
			t.Broadcast(result, Mem{Base: factors, Disp: int(s.immediate) * t.Size})
		case opStore:
			storeLeg(t, address(dst, dstLeg, s.node), s.in[0], w.writesSingles)
		default:
			return x.step(e, s)
		}
		return x.vectors.finish(s, result)
	})
	ADDQ(U32(w.parts*w.vectorBytes(opStore, t.Bytes)), dst)
	ADDQ(U32(w.parts*w.vectorBytes(opLoad, t.Bytes)), src)
	DECQ(steps)
	JNZ(LabelRef("step"))
	ADDQ(field("DstSkip"), dst)
	ADDQ(field("SrcSkip"), src)
	ADDQ(field("SrcLegSkip"), srcLeg)
	ADDQ(U32(e.factorBytes()), factors)
	DECQ(runs)
	JNZ(LabelRef("run"))
	isa.End()
	return t.Symbol("walk" + w.name)
}

func loadLeg(t isa.Target, dst vector, src Mem, singles bool) {
	if singles {
		VCVTPS2PD(src, dst)
	} else {
		t.Move(dst, src)
	}
}

func storeLeg(t isa.Target, dst Mem, src vector, singles bool) {
	if !singles {
		t.Move(dst, src)
		return
	}
	narrow := narrower(t)
	if t.Is512() {
		VCVTPD2PS(src, narrow)
	} else {
		VCVTPD2PSY(src, narrow)
	}
	t.Move(dst, narrow)
}
