package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"libtfgo/runtime/compute/simd/gen/isa"
)

// loadX86 reads one vector's worth of elements.
func loadX86(t isa.Target, f format, dst vector, src Mem) {
	switch f {
	case halves:
		VCVTPH2PS(src, dst)
	case words:
		VPMOVZXWD(src, dst)
	case bytes, bools:
		VPMOVZXBD(src, dst)
	case doubles:
		loadDoubles(t, dst, src)
	default:
		t.Move(dst, src)
	}
}

func storeX86(t isa.Target, f format, dst Mem, src Op) {
	switch f {
	case halves:
		VCVTPS2PH(U8(0), src, dst)
	case words:
		storeWords(t, dst, src)
	case bytes, bools:
		storeBytes(t, dst, src)
	case doubles:
		storeDoubles(t, dst, src)
	default:
		t.Move(dst, src)
	}
}

// narrower returns a new register of half a vector's size.
func narrower(t isa.Target) reg.VecVirtual {
	if t.Is512() {
		return YMM()
	}
	return XMM()
}

func packWords(src Op) reg.VecVirtual {
	packed := YMM()
	VPACKUSDW(src, src, packed)
	VPERMQ(U8(0b1000), packed, packed)
	return packed
}

func storeWords(t isa.Target, dst Mem, src Op) {
	if t.Is512() {
		VPMOVDW(src, dst)
	} else {
		VMOVDQU(packWords(src).AsX(), dst)
	}
}

func storeBytes(t isa.Target, dst Mem, src Op) {
	if t.Is512() {
		VPMOVDB(src, dst)
		return
	}
	packed := packWords(src).AsX()
	VPACKUSWB(packed, packed, packed)
	VMOVQ(packed, dst)
}

func loadDoubles(t isa.Target, dst vector, src Mem) {
	high := narrower(t)
	if t.Is512() {
		VCVTPD2PS(src, dst.AsY())
		VCVTPD2PS(src.Offset(t.Bytes), high)
		VINSERTF64X4(U8(1), high, dst, dst)
	} else {
		VCVTPD2PSY(src, dst.AsX())
		VCVTPD2PSY(src.Offset(t.Bytes), high)
		VINSERTF128(U8(1), high, dst, dst)
	}
}

func storeDoubles(t isa.Target, dst Mem, src Op) {
	for part := range 2 {
		half, wide := narrower(t), t.Vec()
		if t.Is512() {
			VEXTRACTF64X4(U8(part), src, half)
		} else {
			VEXTRACTF128(U8(part), src, half)
		}
		VCVTPS2PD(half, wide)
		t.Move(dst.Offset(part*t.Bytes), wide)
	}
}
