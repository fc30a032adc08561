// Command pixel generates the routines of package pixel. They are for AVX2, and also serve CPUs with AVX-512.
package main

import (
	"encoding/binary"
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"libtfgo/runtime/compute/simd/gen/isa"
)

var avx2 = isa.AVX2

func main() {
	inverseFast()
	for _, size := range []int{1, 2, 4, 8} {
		inverse(size)
	}
	forward()
	present()
	fromYCbCr()
	toYCbCr()
	halve()
	double()
	unfilter("unfilterLeft", predictLeft)
	unfilter("unfilterUp", predictUp)
	unfilter("unfilterMean", predictMean)
	unfilter("unfilterPaeth", predictPaeth)
	subtractPaeth()
	isa.Write("pixel/routines")
}

func begin(name, signature string) {
	TEXT(name+avx2.Name, NOSPLIT, signature)
	Pragma("noescape")
}

func argument(name string) Register { return Load(Param(name), GP64()) }

// cursor is a pointer that moves on by step after each turn of a loop.
type cursor struct {
	Mem
	step Op
}

func newCursor(name string, step int) cursor { return cursor{Mem{Base: argument(name)}, U32(step)} }

// repeat runs body as often as the positive argument count says, and ends the routine.
func repeat(body func(), cursors ...cursor) {
	count := argument("count")
	Label("turn")
	body()
	for _, c := range cursors {
		ADDQ(c.step, c.Base)
	}
	DECQ(count)
	JNZ(LabelRef("turn"))
	isa.End()
}

// apply emits an instruction whose result goes to a new register. The operands are in Intel's order.
func apply[F func(...Op) | func(_, _ Op) | func(_, _, _ Op) | func(_, _, _, _ Op)](instruction F, in ...Op) VecVirtual {
	result, operands := YMM(), slices.Clone(in)
	slices.Reverse(operands)
	switch emit := any(instruction).(type) {
	case func(...Op):
		emit(append(operands, result)...)
	case func(_, _ Op):
		emit(operands[0], result)
	case func(_, _, _ Op):
		emit(operands[0], operands[1], result)
	case func(_, _, _, _ Op):
		emit(operands[0], operands[1], operands[2], result)
	}
	return result
}

func upperHalf(v VecVirtual) VecVirtual {
	half := XMM()
	VEXTRACTI128(U8(1), v, half)
	return half
}

// ints is a vector with value in each 32 bits, and pairs is one whose 16-bit elements alternate.
func ints(value int) Mem { return avx2.ConstBits(uint64(uint32(value))) }

func pairs(first, second int) Mem { return ints(second<<16 | first&0xffff) }

// none is the index that makes a shuffle give zero.
const none = 0x80

// indexes is a vector of the bytes that index gives. The two halves of a shuffle each pick among their own 16 bytes.
func indexes(index func(half, i int) int) Mem {
	var data []byte
	for i := range avx2.Bytes {
		data = append(data, byte(index(i/16, i%16)))
	}
	var words []uint64
	for word := range slices.Chunk(data, 8) {
		words = append(words, binary.LittleEndian.Uint64(word))
	}
	return isa.Data(fmt.Sprintf("indexes%x", data), words...)
}

// inOrder is the choice for VPERMQ that undoes the interleaving of halves by a pack.
const inOrder = U8(0xd8)

// storeBytes narrows 16 elements.
func storeBytes(dst Mem, v VecVirtual) {
	VMOVDQU(apply(VPERMQ, apply(VPACKUSWB, v, v), inOrder).AsX(), dst)
}
