package pixel

func init() {
	avx2 = &routines{
		inverseFast: inverseFastAVX2, forward: forwardAVX2, subtractPaeth: subtractPaethAVX2, present: presentAVX2,
		fromYCbCr: fromYCbCrAVX2, toYCbCr: toYCbCrAVX2, halve: halveAVX2, double: doubleAVX2,
	}
	avx2.inverse[1], avx2.inverse[2] = inverse1AVX2, inverse2AVX2
	avx2.inverse[4], avx2.inverse[8] = inverse4AVX2, inverse8AVX2
	avx2.unfilter[FilterLeft], avx2.unfilter[FilterUp] = unfilterLeftAVX2, unfilterUpAVX2
	avx2.unfilter[FilterMean], avx2.unfilter[FilterPaeth] = unfilterMeanAVX2, unfilterPaethAVX2
}
