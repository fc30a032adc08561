// Package isa lets one avo template emit a routine for AVX2 and for AVX-512, in float32 and in float64.
//
// A generator is a main package beside this one. It loops over Targets, starts each routine with Target.Func, ends it
// with End, and calls Write last. Methods take their destination first; the last source may be memory.
//
// The file of package simd that declares a group of routines carries the line that runs its generator, such as
// "go:generate go run -C gen ./dense", and the output is committed. A group keeps its routines in an array indexed by
// simd.Level: the entries start as the Go twins, and a file for amd64 replaces those for AVX2 and AVX512.
package isa

import (
	"fmt"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// Target is an instruction set and an element type.
type Target struct {
	// Name ends the name of each routine.
	Name string
	// Bytes is the size of a vector, and Registers is how many there are.
	Bytes, Registers int
	// Size is the bytes in one element: 4 or 8.
	Size int
}

// The targets for float32. Target.Float64 gives the others.
var (
	AVX2    = Target{Name: "AVX2", Bytes: 32, Registers: 16, Size: 4}
	AVX512  = Target{Name: "AVX512", Bytes: 64, Registers: 32, Size: 4}
	Targets = []Target{AVX2, AVX512}
)

// Float64 returns the same instruction set with 8-byte elements.
func (t Target) Float64() Target {
	t.Size = 8
	return t
}

// Is512 reports whether the target has AVX-512, and with it mask registers.
func (t Target) Is512() bool { return t.Bytes == AVX512.Bytes }

// Lanes returns the elements in one vector.
func (t Target) Lanes() int { return t.Bytes / t.Size }

// Shift returns the base-2 logarithm of Size.
func (t Target) Shift() U8 { return U8(bits.TrailingZeros(uint(t.Size))) }

// Type returns the Go name of the element type.
func (t Target) Type() string { return fmt.Sprintf("float%d", 8*t.Size) }

// Symbol returns the name of this target's version of a routine, such as addF32AVX2.
func (t Target) Symbol(name string) string { return fmt.Sprintf("%sF%d%s", name, 8*t.Size, t.Name) }

// Vec returns a new virtual vector register.
func (t Target) Vec() VecVirtual {
	if t.Is512() {
		return ZMM()
	}
	return YMM()
}

// Vecs returns count new virtual vector registers.
func (t Target) Vecs(count int) []VecVirtual {
	vecs := make([]VecVirtual, count)
	for i := range vecs {
		vecs[i] = t.Vec()
	}
	return vecs
}

// At returns the address of the given vector after base.
func (t Target) At(base Register, vector int) Mem { return Mem{Base: base, Disp: vector * t.Bytes} }

// Element returns the address of element index after base.
func (t Target) Element(base, index Register) Mem {
	return Mem{Base: base, Index: index, Scale: uint8(t.Size)}
}

// Pick returns whichever of two things, such as instructions, suits the element type.
func Pick[V any](t Target, single, double V) V {
	if t.Size == 4 {
		return single
	}
	return double
}
