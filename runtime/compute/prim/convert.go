package prim

import (
	"cmp"
	"sync/atomic"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

// Convert fills dst with the elements of src, in dst's dtype. Both dtypes are plain.
//
// Floats round to the nearest value, ties to even, and towards zero into integers. Integers wrap. A complex number
// gives its real part. What a float outside an integer's range becomes depends on the CPU, as it does in C.
func Convert(team parallel.Team, dst, src *tensor.Tensor) {
	Map(team, Conversion(dst.DType(), src.DType()), dst, src)
}

var conversions tensor.Table[tensor.Table[atomic.Pointer[Loop]]]

// Conversion returns the loop of Convert.
func Conversion(to, from tensor.DType) *Loop {
	known := &conversions[to][from]
	loop := known.Load()
	if loop == nil {
		loop = newConversion(to, from)
		known.Store(loop)
	}
	return loop
}

// storedAs gives the integers that quantized dtypes are.
var storedAs = tensor.Table[tensor.DType]{
	tensor.QInt8: tensor.Int8, tensor.QUint8: tensor.Uint8, tensor.QInt16: tensor.Int16,
	tensor.QUint16: tensor.Uint16, tensor.QInt32: tensor.Int32,
}

// convertsThrough gives the one native dtype with which each of the others converts directly.
var convertsThrough = tensor.Table[tensor.DType]{
	tensor.Float16: tensor.Float32, tensor.BFloat16: tensor.Float32,
	tensor.Complex64: tensor.Float32, tensor.Complex128: tensor.Float64,
	tensor.Int4: tensor.Int8, tensor.Uint4: tensor.Uint8,
	tensor.Float8E5M2: tensor.Float64, tensor.Float8E4M3FN: tensor.Float64, tensor.Float8E4M3FNUZ: tensor.Float64,
	tensor.Float8E4M3B11FNUZ: tensor.Float64, tensor.Float8E5M2FNUZ: tensor.Float64,
}

func newConversion(to, from tensor.DType) *Loop {
	switch {
	case to == from:
		return copying(to.Size())
	case to.Is(tensor.Quantized):
		return Conversion(storedAs[to], from)
	case from.Is(tensor.Quantized):
		return Conversion(to, storedAs[from])
	case from == tensor.Bool:
		return Conversion(to, tensor.Uint8)
	case to.Is(tensor.Complexes) && from.Is(tensor.Complexes):
		parts := Conversion(complexPartner[to], complexPartner[from])
		return &Loop{Arity: 1, Cost: 2 * parts.Cost, Run: func(dst Span, in Operands) {
			parts.Run(Span{dst.Data, 2 * dst.Count}, Operands{{in[0].Data, 2 * dst.Count}})
		}}
	case convertsThrough[from] == to:
		return toNative(from)
	case convertsThrough[to] == from:
		return fromNative(to)
	case convertsThrough[from] != tensor.Invalid:
		return convertInSteps(to, convertsThrough[from], from)
	case convertsThrough[to] != tensor.Invalid:
		return convertInSteps(to, convertsThrough[to], from)
	}
	if loop := cmp.Or(vectorConversion(to, from), integerConversion(to, from)); loop != nil {
		return loop
	}
	plain := nativeConversions[from](to)
	if inTwoVectorSteps(to, from) {
		return convertInSteps(to, tensor.Int32, from).orIfShort(plain)
	}
	return plain
}

func copying(size int) *Loop {
	return &Loop{Arity: 1, Cost: CostVector, Run: func(dst Span, in Operands) { copy(dst.bytes(size), in[0].bytes(size)) }}
}

func convertInSteps(to, through, from tensor.DType) *Loop {
	first, second := Conversion(through, from), Conversion(to, through)
	return &Loop{Arity: 1, Cost: first.Cost + second.Cost, Run: func(dst Span, in Operands) {
		scratch := buffer.NewScratch[byte](min(dst.Count, stagedBlock) * through.Size())
		defer scratch.Free()
		for start := 0; start < dst.Count; start += stagedBlock {
			between := Span{scratch.Pointer(), min(stagedBlock, dst.Count-start)}
			first.Run(between, Operands{in[0].part(start, between.Count, from.Size())})
			second.Run(dst.part(start, between.Count, to.Size()), Operands{between})
		}
	}}
}

// A 4-bit integer is the low half of a byte.
const nibble = 0x0f

func toNative(from tensor.DType) *Loop {
	switch from {
	case tensor.Float16:
		return Loop1(CostVector, simd.Slices().FromHalf)
	case tensor.BFloat16:
		return Loop1(CostVector, simd.Slices().FromBFloat)
	case tensor.Complex64, tensor.Complex128:
		return OpReal.For(from)
	case tensor.Int4:
		return Loop1(CostScalar, simd.Each1(func(x int8) int8 { return x << 4 >> 4 }))
	case tensor.Uint4:
		return fromNative(from)
	}
	return Loop1(CostScalar*4, simd.Each1(float8Formats[from].decode))
}

func fromNative(to tensor.DType) *Loop {
	switch to {
	case tensor.Float16:
		return Loop1(CostVector, simd.Slices().ToHalf)
	case tensor.BFloat16:
		return Loop1(CostVector, simd.Slices().ToBFloat)
	case tensor.Complex64:
		return OpComplex.For(tensor.Float32).withLastSpan(SliceSpan([]float32{0}))
	case tensor.Complex128:
		return OpComplex.For(tensor.Float64).withLastSpan(SliceSpan([]float64{0}))
	case tensor.Int4, tensor.Uint4:
		return Loop1(CostScalar, simd.Each1(func(x uint8) uint8 { return x & nibble }))
	}
	return Loop1(CostScalar*4, simd.Each1(float8Formats[to].encode))
}

func vectorConversion(to, from tensor.DType) *Loop {
	type pair struct{ to, from tensor.DType }
	r := simd.Slices()
	switch (pair{to, from}) {
	case pair{tensor.Float32, tensor.Float64}:
		return Loop1(CostVector, r.FromFloat64)
	case pair{tensor.Float64, tensor.Float32}:
		return Loop1(CostVector, r.ToFloat64)
	case pair{tensor.Float32, tensor.Uint8}:
		return Loop1(CostVector, r.FromUint8)
	case pair{tensor.Float32, tensor.Int32}:
		return Loop1(CostVector, r.FromInt32)
	case pair{tensor.Int32, tensor.Float32}:
		return Loop1(CostVector, r.ToInt32)
	case pair{tensor.Uint8, tensor.Float32}, pair{tensor.Int8, tensor.Float32}:
		return Loop1(CostVector, r.ToUint8)
	case pair{tensor.Bool, tensor.Float32}:
		return Loop2(CostVector, r.Float32.NotEqual).withLastSpan(SliceSpan([]float32{0}))
	case pair{tensor.Bool, tensor.Int32}:
		return Loop2(CostVector, r.NotEqualInt32).withLastSpan(SliceSpan([]int32{0}))
	case pair{tensor.Bool, tensor.Float64}:
		return Loop2(CostVector, r.Float64.NotEqual).withLastSpan(SliceSpan([]float64{0}))
	case pair{tensor.Bool, tensor.Int64}:
		return Loop2(CostVector, r.NotEqualInt64).withLastSpan(SliceSpan([]int64{0}))
	case pair{tensor.Float64, tensor.Int32}:
		return Loop1(CostVector, r.Int32ToFloat64)
	}
	return nil
}

// integerConversion returns a loop between integers of one size, or to or from those of 32 bits, or else nil.
func integerConversion(to, from tensor.DType) *Loop {
	if !to.Is(tensor.Integers) || !from.Is(tensor.Integers) {
		return nil
	}
	r, signed := simd.Slices(), from.Is(tensor.Signed)
	switch sizes := [2]int{from.Size(), to.Size()}; sizes {
	case [2]int{sizes[0], sizes[0]}:
		return copying(to.Size())
	case [2]int{1, 4}:
		return widening(signed, r.WidenInt8, r.WidenUint8)
	case [2]int{2, 4}:
		return widening(signed, r.WidenInt16, r.WidenUint16)
	case [2]int{4, 8}:
		return widening(signed, r.WidenInt32, r.WidenUint32)
	case [2]int{4, 1}:
		return Loop1(CostVector, r.NarrowTo8)
	case [2]int{4, 2}:
		return Loop1(CostVector, r.NarrowTo16)
	case [2]int{8, 4}:
		return Loop1(CostVector, r.NarrowTo32)
	}
	return nil
}

func widening[D, T any](signed bool, ofSigned, ofUnsigned func([]D, []T)) *Loop {
	if signed {
		return Loop1(CostVector, ofSigned)
	}
	return Loop1(CostVector, ofUnsigned)
}

// inTwoVectorSteps reports whether a conversion to or from a narrow integer is quicker by way of int32, and the same.
func inTwoVectorSteps(to, from tensor.DType) bool {
	narrow := func(dtype tensor.DType) bool { return dtype.Is(tensor.Integers) && dtype.Size() < 4 }
	return simd.Active() != simd.Go && (narrow(from) || narrow(to) && from != tensor.Float64)
}

var nativeConversions = tensor.Table[func(to tensor.DType) *Loop]{
	tensor.Int8: nativeConversion[int8], tensor.Int16: nativeConversion[int16], tensor.Int32: nativeConversion[int32],
	tensor.Int64: nativeConversion[int64], tensor.Uint8: nativeConversion[uint8], tensor.Uint16: nativeConversion[uint16],
	tensor.Uint32: nativeConversion[uint32], tensor.Uint64: nativeConversion[uint64],
	tensor.Float32: nativeConversion[float32], tensor.Float64: nativeConversion[float64],
}

// nativeConversion uses one loop for the signed and unsigned integers of a size. The exception is from floats to 32
// and 64 bits, where the range depends on the sign.
func nativeConversion[T tensor.Real](to tensor.DType) *Loop {
	switch to {
	case tensor.Bool:
		return Loop1(CostScalar, simd.Each1(func(x T) bool { return x != 0 }))
	case tensor.Int8, tensor.Uint8:
		return Loop1(CostScalar, convertSmall[uint8, T])
	case tensor.Int16, tensor.Uint16:
		return Loop1(CostScalar, convertSmall[uint16, T])
	case tensor.Int32:
		return Loop1(CostScalar, simd.PlainConvert[int32, T])
	case tensor.Uint32:
		return Loop1(CostScalar, simd.PlainConvert[uint32, T])
	case tensor.Int64:
		return Loop1(CostScalar, simd.PlainConvert[int64, T])
	case tensor.Uint64:
		return Loop1(CostScalar, simd.PlainConvert[uint64, T])
	case tensor.Float32:
		return Loop1(CostScalar, simd.PlainConvert[float32, T])
	}
	return Loop1(CostScalar, simd.PlainConvert[float64, T])
}

func convertSmall[D uint8 | uint16, T tensor.Real](dst []D, x []T) {
	for i, v := range x[:len(dst)] {
		dst[i] = D(int32(v))
	}
}
