package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A block is held in 8 vectors of 32-bit elements. A pass of a transform combines the vectors, and so works on columns.
const blockBytes, rowBytes = 128, 16

func add(a, b Op) VecVirtual { return apply(VPADDD, a, b) }
func sub(a, b Op) VecVirtual { return apply(VPSUBD, a, b) }

// inverseWith emits the loop over a row of blocks. Each pass gives at most 8 vectors.
func inverseWith(size int, pass func(in []VecVirtual, isLast bool) []VecVirtual) {
	dst, blocks := newCursor("dst", size), newCursor("blocks", blockBytes)
	stride, factors := argument("stride"), argument("factors")
	padded := func(vectors []VecVirtual) []VecVirtual {
		for len(vectors) < 8 {
			vectors = append(vectors, vectors[0])
		}
		return vectors
	}
	repeat(func() {
		rows := make([]VecVirtual, 8)
		for y := range rows {
			rows[y] = apply(VPMULLD, apply(VPMOVSXWD, blocks.Offset(y*rowBytes)), avx2.At(factors, y))
		}
		storeColumns(dst.Base, stride, size, padded(pass(avx2.Transposed(padded(pass(rows, false))), true)))
	}, dst, blocks)
}

// storeColumns clamps the columns to bytes, and stores so many rows of 8.
func storeColumns(dst, stride Register, count int, columns []VecVirtual) {
	squareTransposed := indexes(func(_, i int) int { return i%4*4 + i/4 })
	squares := func(c []VecVirtual) VecVirtual {
		return apply(VPSHUFB, apply(VPACKUSWB, apply(VPACKSSDW, c[0], c[1]), apply(VPACKSSDW, c[2], c[3])), squareTransposed)
	}
	left, right, at := squares(columns[:4]), squares(columns[4:]), GP64()
	low, high := apply(VPUNPCKLDQ, left, right), apply(VPUNPCKHDQ, left, right)
	MOVQ(dst, at)
	for y := range count {
		twoRows := []VecVirtual{low, high}[y/2%2].AsX()
		if y >= 4 {
			twoRows = upperHalf([]VecVirtual{low, high}[y/2%2])
		}
		VPEXTRQ(U8(y%2), twoRows, Mem{Base: at})
		ADDQ(stride, at)
	}
}

func inverseFast() {
	begin("inverseFast", "func(dst *byte, stride int, blocks *[64]int16, count int, factors *[64]int32)")
	scaled := func(x VecVirtual, factor int) VecVirtual {
		return apply(VPSRAD, apply(VPMULLD, x, ints(factor)), U8(8))
	}
	inverseWith(8, func(f []VecVirtual, isLast bool) []VecVirtual {
		if isLast {
			f[0] = add(f[0], ints(128<<5))
		}
		outer, sum, difference := add(f[2], f[6]), add(f[0], f[4]), sub(f[0], f[4])
		inner := sub(scaled(sub(f[2], f[6]), 362), outer)
		even := []VecVirtual{add(sum, outer), add(difference, inner), sub(difference, inner), sub(sum, outer)}

		ends, middle, endsApart, middleApart := add(f[1], f[7]), add(f[3], f[5]), sub(f[1], f[7]), sub(f[3], f[5])
		shared, first := scaled(sub(endsApart, middleApart), 473), add(ends, middle)
		second := sub(add(scaled(middleApart, 669), shared), first)
		third := sub(scaled(sub(ends, middle), 362), second)
		out := make([]VecVirtual, 8)
		for i, odd := range []VecVirtual{first, second, third, sub(sub(shared, scaled(endsApart, 277)), third)} {
			out[i], out[7-i] = add(even[i], odd), sub(even[i], odd)
			if isLast {
				out[i], out[7-i] = apply(VPSRAD, out[i], U8(5)), apply(VPSRAD, out[7-i], U8(5))
			}
		}
		return out
	})
}

func inverse(size int) {
	begin(fmt.Sprint("inverse", size),
		"func(dst *byte, stride int, blocks *[64]int16, count int, factors *[64]int32, "+
			"weights *[8]int32, passes *[2][2]int32)")
	weights, passes, spilled := argument("weights"), argument("passes"), AllocLocal(8*avx2.Bytes)
	inverseWith(size, func(f []VecVirtual, isLast bool) []VecVirtual {
		for k, frequency := range f {
			VMOVDQU(frequency, spilled.Offset(k*avx2.Bytes))
		}
		rounding := Mem{Base: passes}
		if isLast {
			rounding = rounding.Offset(8)
		}
		shift, out := apply(VPBROADCASTD, rounding.Offset(4)), make([]VecVirtual, size)
		for i := range (size + 1) / 2 {
			term := func(k int) VecVirtual {
				return apply(VPMULLD, apply(VPBROADCASTD, avx2.At(weights, i).Offset(4*k)), spilled.Offset(k*avx2.Bytes))
			}
			even, odd := add(term(0), apply(VPBROADCASTD, rounding)), term(1)
			for k := 2; k < 8; k += 2 {
				even, odd = add(even, term(k)), add(odd, term(k+1))
			}
			out[i], out[size-1-i] = apply(VPSRAVD, add(even, odd), shift), apply(VPSRAVD, sub(even, odd), shift)
		}
		return out
	})
}

// forwardPass multiplies two 16-bit terms at a time.
func forwardPass(s []VecVirtual, weights Register, shift int) []VecVirtual {
	const oddElements = U8(0xaa)
	var terms [2][2]VecVirtual
	for half := range 2 {
		for parity, fold := range []func(a, b Op) VecVirtual{add, sub} {
			i := 2 * half
			terms[parity][half] = apply(VPBLENDW, fold(s[i], s[7-i]), apply(VPSLLD, fold(s[i+1], s[6-i]), U8(16)), oddElements)
		}
	}
	out := make([]VecVirtual, 8)
	for k := range out {
		product := func(half int) VecVirtual {
			return apply(VPMADDWD, terms[k%2][half], apply(VPBROADCASTD, Mem{Base: weights, Disp: 8*k + 4*half}))
		}
		out[k] = apply(VPSRAD, add(add(product(0), product(1)), ints(1<<(shift-1))), U8(shift))
	}
	return out
}

func forward() {
	const firstShift, secondShift, signBit = 11, 15, -1 << 31
	begin("forward",
		"func(blocks *[64]int16, count int, src *byte, stride int, reciprocals *[64]float32, weights *[8][4]int16)")
	blocks, src := newCursor("blocks", blockBytes), newCursor("src", 8)
	stride, reciprocals, weights := argument("stride"), argument("reciprocals"), argument("weights")
	repeat(func() {
		rows, at := make([]VecVirtual, 8), GP64()
		MOVQ(src.Base, at)
		for y := range rows {
			rows[y] = sub(apply(VPMOVZXBD, Mem{Base: at}), ints(128))
			ADDQ(stride, at)
		}
		rows = forwardPass(avx2.Transposed(forwardPass(avx2.Transposed(rows), weights, firstShift)), weights, secondShift)
		quantized := func(y int) VecVirtual {
			quotient := apply(VMULPS, apply(VCVTDQ2PS, rows[y]), avx2.At(reciprocals, y))
			half := apply(VPOR, apply(VPAND, quotient, ints(signBit)), avx2.Const(0.5))
			return apply(VCVTTPS2DQ, apply(VADDPS, quotient, half))
		}
		for y := 0; y < 8; y += 2 {
			VMOVDQU(apply(VPERMQ, apply(VPACKSSDW, quantized(y), quantized(y+1)), inOrder), blocks.Offset(y*rowBytes))
		}
	}, blocks, src)
}

// zigzag returns the places of a block by diagonals, which go up and down in turn.
func zigzag() (places []int) {
	for diagonal := range 15 {
		for i := range 8 {
			x, y := i, diagonal-i
			if diagonal%2 == 1 {
				x, y = y, x
			}
			if min(x, y) >= 0 && max(x, y) < 8 {
				places = append(places, 8*y+x)
			}
		}
	}
	return places
}

// present narrows the coefficients to bytes, and shuffles them into order from each quarter of the block.
func present() {
	begin("present", "func(b *[64]int16) uint64")
	block, order := Mem{Base: argument("b")}, zigzag()
	var quarters [4]VecVirtual
	for q := range quarters {
		upper := apply(VBROADCASTI128, block.Offset(2*q*rowBytes))
		quarters[q] = apply(VPACKSSWB, upper, apply(VBROADCASTI128, block.Offset((2*q+1)*rowBytes)))
	}
	zeros := [2]GPVirtual{GP64(), GP64()}
	for part, mask := range zeros {
		pick := func(q int) VecVirtual {
			return apply(VPSHUFB, quarters[q], indexes(func(half, i int) int {
				if place := order[32*part+16*half+i]; place/16 == q {
					return place % 16
				}
				return none
			}))
		}
		ordered := apply(VPOR, apply(VPOR, pick(0), pick(1)), apply(VPOR, pick(2), pick(3)))
		VPMOVMSKB(apply(VPCMPEQB, ordered, ints(0)), mask.As32())
	}
	SHLQ(U8(32), zeros[1])
	ORQ(zeros[1], zeros[0])
	NOTQ(zeros[0])
	Store(zeros[0], ReturnIndex(0))
	VZEROUPPER()
	RET()
}
