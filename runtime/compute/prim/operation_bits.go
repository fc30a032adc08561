package prim

import (
	"unsafe"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

// wordwise returns a loop that runs on whole vectors whatever the size of an element. Rest does what fills no word.
func wordwise[T tensor.UnsignedInteger](words func(dst, x, y []uint64), rest *Loop) *Loop {
	perWord := 8 / bytesOf[T]()
	return Loop2(CostVector, func(dst, x, y []T) {
		done := 0
		if len(dst) >= wordwiseFrom {
			count := len(dst) / perWord
			done = count * perWord
			words(asWords(dst, count), asWords(x, count), asWords(y, count))
		}
		if done < len(dst) {
			Apply(rest, dst[done:], simd.Part(x, done, len(dst)), simd.Part(y, done, len(dst)))
		}
	})
}

// wordwiseFrom is the fewest elements for which allocating a word is worth it. They always fill more than one word.
const wordwiseFrom = 64

// asWords returns the first count words of an operand, or one word that repeats its single element.
func asWords[T tensor.UnsignedInteger](operand []T, count int) []uint64 {
	if len(operand) == 1 {
		return []uint64{^uint64(0) / uint64(^T(0)) * uint64(operand[0])}
	}
	return unsafe.Slice((*uint64)(unsafe.Pointer(&operand[0])), count)
}

// fillBits adds the bitwise operations. OpNot flips the bits that are set in all.
func fillBits[T tensor.UnsignedInteger](t *loopTable, all T) {
	r, each := simd.Slices(), func(f func(x, y T) T) *Loop { return Loop2(CostScalar, simd.Each2(f)) }
	t[OpAnd] = wordwise[T](r.And, each(func(x, y T) T { return x & y }))
	t[OpOr] = wordwise[T](r.Or, each(func(x, y T) T { return x | y }))
	t[OpXor] = wordwise[T](r.Xor, each(func(x, y T) T { return x ^ y }))
	t[OpNot] = t[OpXor].withLastSpan(SliceSpan([]T{all}))
}

// runOnWords makes the loop of two operands of type T use a routine for their words.
func runOnWords[T uint8 | uint16](l *Loop, words func(dst, x, y []uint64)) {
	before := *l
	l.Run, l.Cost = wordwise[T](words, &before).Run, CostVector
}

// vectoriseNarrow has the commonest operations on integers of 8 and 16 bits computed without widening them.
func (t *loopTable) vectoriseNarrow(dtype tensor.DType) {
	r, not := simd.Slices(), OpNot.For(tensor.Bool)
	t[OpSquare] = t[OpMul].withItself()
	if dtype.Size() == 2 {
		runOnWords[uint16](t[OpAdd], r.AddShorts)
		runOnWords[uint16](t[OpSub], r.SubShorts)
		runOnWords[uint16](t[OpMul], r.MulShorts)
		return
	}
	runOnWords[uint8](t[OpAdd], r.AddBytes)
	runOnWords[uint8](t[OpSub], r.SubBytes)
	runOnWords[uint8](t[OpMul], r.MulBytes)
	runOnWords[uint8](t[OpNotEqual], r.NotEqualBytes)
	t[OpEqual] = t[OpNotEqual].then(not)
	if dtype != tensor.Uint8 {
		return
	}
	runOnWords[uint8](t[OpMin], r.MinBytes)
	runOnWords[uint8](t[OpMax], r.MaxBytes)
	runOnWords[uint8](t[OpLess], r.LessBytes)
	t[OpLessEqual] = t[OpLess].Swapped().then(not)
	t[OpRelu], t[OpRelu6] = copying(1), t[OpMin].withLastSpan(SliceSpan([]uint8{6}))
	anyBounds := t[OpClamp]
	t[OpClamp] = Loop3(CostVector, func(dst, x, low, high []uint8) {
		if len(low) == len(dst) { // It may be dst itself.
			Apply(anyBounds, dst, x, low, high)
			return
		}
		Apply(t[OpMin], dst, x, high)
		Apply(t[OpMax], dst, dst, low)
	})
}

// selectBits is simd.PlainSelect without a branch, which the compiler would give to so narrow a type.
func selectBits[T uint8 | uint16](dst []T, condition []bool, x, y []T) {
	mc, mx, my := simd.IndexMask(condition), simd.IndexMask(x), simd.IndexMask(y)
	for i := range dst {
		other := y[i&my]
		dst[i] = other ^ (other^x[i&mx])&-T(OneIf(condition[i&mc]))
	}
}
