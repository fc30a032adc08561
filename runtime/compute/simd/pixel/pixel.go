// Package pixel holds the innermost loops of image files: JPEG's cosine transforms and colours, and PNG's filters. Each
// has a routine for AVX2 and a twin in Go, which give the same bytes. JPEG's arithmetic is that of libjpeg.
package pixel

import "libtfgo/runtime/compute/simd"

//go:generate go run -C ../gen ./pixel

// routines is the assembly for one CPU. A routine takes a positive count of blocks, or of groups of a fixed size.
type routines struct {
	inverseFast func(dst *byte, stride int, blocks *Block, count int, factors *[64]int32)
	// inverse is indexed by the size, as bases is.
	inverse [9]func(
		dst *byte, stride int, blocks *Block, count int, factors *[64]int32, weights *[8]int32, passes *[2][2]int32)
	forward   func(blocks *Block, count int, src *byte, stride int, reciprocals *[64]float32, weights *[8][4]int16)
	present   func(b *Block) uint64
	fromYCbCr func(dst, luma, blueness, redness *byte, count int)
	toYCbCr   func(luma, blueness, redness, src *byte, count int)
	halve     func(dst, top, bottom *byte, count int)
	double    func(dst, near, far *byte, count int, biases *[2]int16)
	unfilter  [NumFilters]func(dst, src, above *byte, step, count int)

	subtractPaeth func(dst, here, left, up, corner *byte, count int)
}

// avx2 is nil on other architectures.
var avx2 *routines

// assembly returns nil if the twins must do all the work.
func assembly() *routines {
	if simd.Active() >= simd.AVX2 {
		return avx2
	}
	return nil
}

func clamp(level int32) byte {
	if uint32(level) > 0xff {
		return ^byte(level >> 31)
	}
	return byte(level)
}
