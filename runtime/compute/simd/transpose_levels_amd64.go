package simd

func init() {
	narrow, wide := tileTransposer{8, transposeStripF32AVX2}, tileTransposer{16, transposeStripF32AVX512}
	tileTransposers[AVX2], tileTransposers[AVX512] = []tileTransposer{narrow}, []tileTransposer{wide, narrow}
	reversers[AVX2], reversers[AVX512] = reverseGroupsF32AVX2, reverseGroupsF32AVX2
}
