package prim

import (
	"unsafe"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

// wordwise returns a loop on bits, which runs on whole vectors whatever the size of an element.
func wordwise[T tensor.UnsignedInteger](words func(dst, x, y []uint64), rest func(x, y T) T) *Loop {
	perWord, each := 8/int(unsafe.Sizeof(T(0))), simd.Each2(rest)
	return Loop2(CostVector, func(dst, x, y []T) {
		done := 0
		if len(dst) >= wordwiseFrom {
			count := len(dst) / perWord
			done = count * perWord
			words(asWords(dst, count), asWords(x, count), asWords(y, count))
		}
		each(dst[done:], simd.Part(x, done, len(dst)), simd.Part(y, done, len(dst)))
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
	r := simd.Slices()
	t[OpAnd], t[OpOr] = wordwise(r.And, func(x, y T) T { return x & y }), wordwise(r.Or, func(x, y T) T { return x | y })
	t[OpXor] = wordwise(r.Xor, func(x, y T) T { return x ^ y })
	t[OpNot] = t[OpXor].withLastSpan(SliceSpan([]T{all}))
}
