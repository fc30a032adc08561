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
		isa.Pick(t, VPMOVZXBD, VPMOVZXBQ)(src, dst)
	case lows:
		VPMOVZXDQ(src, dst)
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
		isa.Pick(t, storeBytes, storeBytesOfLongs)(t, dst, src)
	case lows:
		storeLows(t, dst, src)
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

func packLows(src Op) reg.Register {
	const evenElements = 0b1000
	packed := YMM()
	VPSHUFD(U8(evenElements), src, packed)
	VPERMQ(U8(evenElements), packed, packed)
	return packed.AsX()
}

func storeLows(t isa.Target, dst Mem, src Op) {
	if t.Is512() {
		VPMOVQD(src, dst)
	} else {
		VMOVDQU(packLows(src), dst)
	}
}

func storeBytesOfLongs(t isa.Target, dst Mem, src Op) {
	if t.Is512() {
		VPMOVQB(src, dst)
		return
	}
	packed := packLows(src)
	VPACKUSDW(packed, packed, packed)
	VPACKUSWB(packed, packed, packed)
	VMOVD(packed, dst)
}

// loadPairs parts complex numbers. Shuffles do that within each 16 bytes, and sortPairs puts the lanes in order.
func loadPairs(t isa.Target, f format, re, im vector, src Mem) {
	const evenElements, oddElements = 0x88, 0xdd
	parts := t.Vecs(2)
	for i, part := range parts {
		if f.size == t.Size {
			VCVTPS2PD(src.Offset(i*t.Bytes/2), part)
		} else {
			t.Move(part, src.Offset(i*t.Bytes))
		}
	}
	if t.Size == 4 {
		VSHUFPS(U8(evenElements), parts[1], parts[0], re)
		VSHUFPS(U8(oddElements), parts[1], parts[0], im)
	} else {
		VUNPCKLPD(parts[1], parts[0], re)
		VUNPCKHPD(parts[1], parts[0], im)
	}
}

func sortPairs(t isa.Target, re, im vector) {
	permuteWords(t, "evensThenOdds", []uint64{0, 2, 4, 6, 1, 3, 5, 7}, re, im)
}

func unsortPairs(t isa.Target, re, im vector) {
	permuteWords(t, "halvesInTurn", []uint64{0, 4, 1, 5, 2, 6, 3, 7}, re, im)
}

// storePairs undoes loadPairs.
func storePairs(t isa.Target, f format, dst Mem, re, im vector) {
	parts := t.Vecs(2)
	isa.Pick(t, VUNPCKLPS, VUNPCKLPD)(im, re, parts[0])
	isa.Pick(t, VUNPCKHPS, VUNPCKHPD)(im, re, parts[1])
	for i, part := range parts {
		if f.size != t.Size {
			t.Move(dst.Offset(i*t.Bytes), part)
			continue
		}
		singles := narrower(t)
		if t.Is512() {
			VCVTPD2PS(part, singles)
		} else {
			VCVTPD2PSY(part, singles)
		}
		t.Move(dst.Offset(i*t.Bytes/2), singles)
	}
}

// permuteWords puts the eight words of each vector in the given order. Of four words, it swaps the middle ones.
func permuteWords(t isa.Target, name string, order []uint64, vectors ...vector) {
	var control Op = U8(0b11_01_10_00)
	if t.Is512() {
		control = t.Load(isa.Data(name, order...))
	}
	for _, v := range vectors {
		if t.Is512() {
			VPERMPD(v, control, v)
		} else {
			VPERMPD(control, v, v)
		}
	}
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
