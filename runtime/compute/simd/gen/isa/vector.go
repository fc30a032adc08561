package isa

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Move copies a vector between registers, or to or from unaligned memory.
func (Target) Move(dst, src Op) { VMOVUPS(src, dst) }

// Load returns a new register that holds src.
func (t Target) Load(src Op) reg.VecVirtual {
	dst := t.Vec()
	t.Move(dst, src)
	return dst
}

// Zero clears dst.
func (Target) Zero(dst Op) { VXORPS(dst, dst, dst) }

// Broadcast fills dst with one element of memory, or with the first of an XMM register.
func (t Target) Broadcast(dst, src Op) { Pick(t, VBROADCASTSS, VBROADCASTSD)(src, dst) }

// Add sets dst to a + b.
func (t Target) Add(dst, a, b Op) { Pick(t, VADDPS, VADDPD)(b, a, dst) }

// Sub sets dst to a - b.
func (t Target) Sub(dst, a, b Op) { Pick(t, VSUBPS, VSUBPD)(b, a, dst) }

// Mul sets dst to a * b.
func (t Target) Mul(dst, a, b Op) { Pick(t, VMULPS, VMULPD)(b, a, dst) }

// Div sets dst to a / b.
func (t Target) Div(dst, a, b Op) { Pick(t, VDIVPS, VDIVPD)(b, a, dst) }

// Min sets dst to the lesser of a and b, and to b if either is NaN.
func (t Target) Min(dst, a, b Op) { Pick(t, VMINPS, VMINPD)(b, a, dst) }

// Max sets dst to the greater of a and b, and to b if either is NaN.
func (t Target) Max(dst, a, b Op) { Pick(t, VMAXPS, VMAXPD)(b, a, dst) }

// AddProduct adds a * b to sum, rounding once.
func (t Target) AddProduct(sum, a, b Op) { Pick(t, VFMADD231PS, VFMADD231PD)(b, a, sum) }

// MulAdd sets x to x * a + b, rounding once: one step of Horner's rule.
func (t Target) MulAdd(x, a, b Op) { Pick(t, VFMADD213PS, VFMADD213PD)(b, a, x) }

// Mask selects lanes. It is a mask register with AVX-512, and a vector whose lanes are all ones or zero with AVX2.
type Mask struct{ reg.Register }

// NewMask returns a virtual register for a mask.
func (t Target) NewMask() Mask {
	if t.Is512() {
		return Mask{K()}
	}
	return Mask{YMM()}
}

// FirstLanes returns the mask of the first count lanes. Count is a 64-bit register that holds 0 to Lanes.
func (t Target) FirstLanes(count reg.Register) Mask {
	mask, temp := t.NewMask(), GP64()
	if t.Is512() {
		MOVQ(I32(-1), temp)
		BZHIQ(count, temp, temp)
		KMOVW(temp.As32(), mask.Register)
		return mask
	}
	back := GP64()
	MOVQ(count, back)
	NEGQ(back)
	LEAQ(Data("onesThenZeros", ^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0), 0, 0, 0, 0), temp)
	t.Move(mask.Register, t.Element(temp, back).Offset(t.Bytes))
	return mask
}

// LoadMasked reads the selected lanes and zeroes the others, whose memory it does not touch.
func (t Target) LoadMasked(dst Op, src Mem, mask Mask) {
	if t.Is512() {
		Pick(t, VMOVUPS_Z, VMOVUPD_Z)(src, mask.Register, dst)
	} else {
		Pick(t, VMASKMOVPS, VMASKMOVPD)(src, mask.Register, dst)
	}
}

// StoreMasked writes the lanes of a mask from FirstLanes. With AVX2 it writes them in pieces of 16, 8 and 4 bytes,
// since a masked store takes dozens of cycles on AMD's CPUs.
func (t Target) StoreMasked(dst Mem, src Op, mask Mask) {
	if t.Is512() {
		Pick(t, VMOVUPS, VMOVUPD)(src, mask.Register, dst)
		return
	}
	words, place, rest := GP32(), GP64(), XMM()
	partial, done := NewLabel("partial"), NewLabel("stored")
	VMOVMSKPS(mask.Register, words)
	TESTB(words.As8(), words.As8())
	JPL(LabelRef(partial))
	t.Move(dst, src)
	JMP(LabelRef(done))
	Label(partial)
	LEAQ(dst, place)
	VMOVAPS(src.(reg.Vec).AsX(), rest)
	piece := func(bytes int, store func(Op, Op), shift func()) {
		skip := NewLabel("skip")
		TESTB(U8(1<<(bytes/4-1)), words.As8())
		JEQ(LabelRef(skip))
		store(rest, Mem{Base: place})
		if shift != nil {
			shift()
			ADDQ(U8(bytes), place)
			SHRL(U8(bytes/4), words)
		}
		Label(skip)
	}
	piece(16, func(from, to Op) { t.Move(to, from) }, func() { VEXTRACTF128(U8(1), src, rest) })
	piece(8, VMOVQ, func() { VMOVHLPS(rest, rest, rest) })
	if t.Size == 4 {
		piece(4, func(from, to Op) { VMOVSS(from, to) }, nil)
	}
	Label(done)
}

// Predicate is a comparison. Only NE and Unordered hold for NaN.
type Predicate uint8

// The predicates, as VCMPPS encodes them.
const (
	EQ        Predicate = 0x00
	Unordered Predicate = 0x03
	NE        Predicate = 0x04
	LT        Predicate = 0x11
	LE        Predicate = 0x12
	GE        Predicate = 0x1d
	GT        Predicate = 0x1e
)

// Compare returns the mask of the lanes in which the predicate holds for a and b.
func (t Target) Compare(a Op, predicate Predicate, b Op) Mask {
	mask := t.NewMask()
	Pick(t, VCMPPS, VCMPPD)(U8(predicate), b, a, mask.Register)
	return mask
}

// Select sets dst to chosen in the selected lanes and to otherwise in the rest. Chosen may be memory.
func (t Target) Select(dst Op, mask Mask, chosen, otherwise Op) {
	if t.Is512() {
		Pick(t, VBLENDMPS, VBLENDMPD)(chosen, otherwise, mask.Register, dst)
	} else {
		Pick(t, VBLENDVPS, VBLENDVPD)(mask.Register, chosen, otherwise, dst)
	}
}
