package simd

func init() {
	resamplers[AVX2] = resampleRoutines{lerpRowsF32AVX2, mixRowsF32AVX2, addMovedRowsF32AVX2}
	resamplers[AVX512] = resampleRoutines{lerpRowsF32AVX512, mixRowsF32AVX512, addMovedRowsF32AVX512}
}
