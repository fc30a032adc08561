package prim

import (
	"math"
	"slices"
	"sync"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

// Operation is an elementwise function, of any dtype for which it makes sense.
type Operation int

// Operations of one operand.
const (
	OpCopy Operation = iota // The operand itself. See Conversion for a copy to another dtype.
	OpNeg
	OpAbs // Of a complex number, a float.
	OpSign
	OpSquare
	OpSqrt
	OpRsqrt
	OpReciprocal
	OpFloor
	OpCeil
	OpRound     // Ties go to even.
	OpRoundAway // Ties go away from zero.
	OpCbrt
	OpExp
	OpExpm1
	OpLog
	OpLog1p
	OpSin
	OpCos
	OpTan
	OpAsin
	OpAcos
	OpAtan
	OpSinh
	OpCosh
	OpTanh
	OpAsinh
	OpAcosh
	OpAtanh
	OpErf
	OpErfc
	OpSigmoid
	OpRelu
	OpRelu6
	OpElu
	OpSelu
	OpSoftplus
	OpSoftsign
	OpSwish // This and the next three are those of simd.SliceRoutines, and are not for float64.
	OpGelu
	OpGeluTanh
	OpHardSwish
	OpRoundToBFloat // For float32 alone.
	OpIsNaN
	OpIsInf
	OpIsFinite
	OpNot // Logical for bools, bitwise for integers, as are OpAnd, OpOr and OpXor.
	OpPopCount
	OpConj
	OpReal
	OpImag
	OpAngle
	numUnary
)

// Operations of more operands. Integer division by zero and a negative integer power throw INVALID_ARGUMENT.
const (
	OpAdd Operation = numUnary + iota
	OpSub
	OpMul
	OpDiv // Integers round towards zero.
	OpFloorDiv
	OpTruncateDiv
	OpMod // With the sign of the dividend.
	OpFloorMod
	OpPow
	OpRootOrPow // OpPow, but the much faster OpSqrt where the one power for all is a half.
	OpMin       // NaN if either operand is, as is OpMax.
	OpMax
	OpSquaredDifference
	OpShare // exp(x - y), where y is the greatest x of a softmax.
	OpAtan2
	OpLogAddExp
	OpLeakyRelu // Of x and a slope.
	OpMulNoNaN  // Zero where y is, as is OpDivNoNaN.
	OpDivNoNaN
	OpXdivy    // Zero where x is.
	OpReluGrad // The gradients take their operands as simd.GradientRoutines do, and are for floats.
	OpRelu6Grad
	OpSoftsignGrad
	OpEluGrad
	OpSeluGrad
	OpLeakyReluGrad
	OpTanhGrad
	OpSigmoidGrad
	OpSqrtGrad
	OpRsqrtGrad
	OpReciprocalGrad
	OpComplex
	OpAnd
	OpOr
	OpXor
	OpShiftLeft // Shifts clamp their count to the bits that there are.
	OpShiftRight
	OpEqual
	OpNotEqual
	OpLess
	OpLessEqual
	OpGreater
	OpGreaterEqual
	OpMulAdd    // x*y + z.
	OpClamp     // Of x, low and high.
	OpSelect    // Of a bool, and the values for true and for false. The dtype is that of the values.
	OpNormalize // (x-mean)*scale + offset.
	OpSnap      // floor(x*scale + offset + 0.5) * step, for float32 alone.
	numOperations
)

// Result returns the dtype that the operation makes of operands of the given one.
func (o Operation) Result(dtype tensor.DType) tensor.DType {
	switch {
	case o >= OpIsNaN && o <= OpIsFinite, o >= OpEqual && o <= OpGreaterEqual:
		return tensor.Bool
	case o == OpPopCount:
		return tensor.Uint8
	case o == OpComplex, dtype.Is(tensor.Complexes) && (o == OpAbs || o >= OpReal && o <= OpAngle):
		return complexPartner[dtype]
	}
	return dtype
}

// complexPartner maps a complex dtype to that of its parts, and back.
var complexPartner = tensor.Table[tensor.DType]{
	tensor.Complex64: tensor.Float32, tensor.Float32: tensor.Complex64,
	tensor.Complex128: tensor.Float64, tensor.Float64: tensor.Complex128,
}

type loopTable [numOperations]*Loop

// loopTables are filled a dtype at a time, on first use.
var loopTables tensor.Table[struct {
	once  sync.Once
	loops loopTable
}]

// For returns the loop for operands of a dtype, or nil if there is none.
func (o Operation) For(dtype tensor.DType) *Loop { return loopsOf(dtype)[o] }

// Fusible returns o, and reports whether it has a loop for a plain dtype that never throws. Only such a loop can be
// fused with others, since an error must name its op.
func (o Operation) Fusible(dtype tensor.DType) (Operation, bool) {
	divides := slices.Contains([]Operation{OpDiv, OpFloorDiv, OpTruncateDiv, OpMod, OpFloorMod, OpPow}, o)
	return o, dtype.Is(tensor.Plain) && o.For(dtype) != nil && (!divides || dtype.Is(tensor.Floats|tensor.Complexes))
}

func loopsOf(dtype tensor.DType) *loopTable {
	entry := &loopTables[dtype]
	entry.once.Do(func() {
		loops := &entry.loops
		loops.fill(dtype)
		if loops[OpLess] != nil {
			loops[OpGreater], loops[OpGreaterEqual] = loops[OpLess].Swapped(), loops[OpLessEqual].Swapped()
		}
		for _, o := range [...]Operation{OpAnd, OpOr, OpMin, OpMax, OpMul} {
			if loop := loops[o]; loop != nil && loop.fold != nil && !dtype.Is(tensor.Quantized) {
				loop.foldShortRowsByColumns(dtype.Size())
			}
		}
		if dtype.Is(tensor.Plain) {
			loops[OpCopy] = Conversion(dtype, dtype)
		}
		loops[OpSelect] = selection(dtype)
	})
	return &entry.loops
}

func (t *loopTable) fill(dtype tensor.DType) {
	switch {
	case dtype == tensor.Float32:
		fillFloats[float32](t)
		t.fillSingles()
	case dtype == tensor.Float64:
		fillFloats[float64](t)
		t[OpPow] = withSquares[float64](Loop2(4*CostScalar, simd.Slices().Pow64))
	case dtype.Is(tensor.Halves):
		t.fillHalves(dtype)
	case dtype == tensor.Complex64:
		fillComplexes[complex64, float32](t)
		t.borrowComplexFunctions()
	case dtype == tensor.Complex128:
		fillComplexes[complex128, float64](t)
		t.fillComplexFunctions()
	case dtype.Is(tensor.Integers):
		integerFillers[dtype](t)
		t.vectoriseIntegers(dtype)
	case dtype.Is(tensor.Quantized):
		*t = *loopsOf(storedAs[dtype])
	case dtype == tensor.Bool:
		t.fillBools()
	case dtype == tensor.String:
		t[OpAdd] = Loop2(CostFunction, joinStrings)
		t[OpEqual], t[OpNotEqual] = stringComparison(true), stringComparison(false)
	}
}

func (t *loopTable) fillHalves(dtype tensor.DType) {
	for o, loop := range loopsOf(tensor.Float32) {
		if o := Operation(o); loop != nil && o != OpComplex {
			t[o] = loop.Staged(o.Result(dtype), o.Result(tensor.Float32), tensor.Float32, dtype)
		}
	}
	// The quotient is rounded to a half before it is rounded to an integer.
	t[OpFloorDiv] = t[OpDiv].then(t[OpFloor])
	t[OpTruncateDiv] = t[OpDiv].then(truncation[float32]().For(dtype, tensor.Float32))
}

func selection(dtype tensor.DType) *Loop {
	switch dtype.Size() {
	case 1:
		return Loop3(CostScalar, selectBits[uint8])
	case 2:
		return Loop3(CostScalar, selectBits[uint16])
	case 4:
		return Loop3(CostVector, simd.Slices().Select32)
	case 8:
		return Loop3(2*CostVector, simd.Slices().Select64)
	case 16:
		return Loop3(CostScalar, simd.PlainSelect[[2]uint64])
	}
	if dtype == tensor.String {
		return Loop3(CostScalar, simd.PlainSelect[string])
	}
	return Loop3(CostScalar, simd.PlainSelect[tensor.Object])
}

// stringComparison returns the loop that gives ifEqual for equal strings. Most graphs only look for empty ones.
func stringComparison(ifEqual bool) *Loop {
	return Loop2(CostScalar, func(dst []bool, x, y []string) {
		if len(y) == 1 && y[0] == "" && len(x) >= len(dst) {
			for i, text := range x[:len(dst)] {
				dst[i] = (text == "") == ifEqual
			}
			return
		}
		mx, my := simd.IndexMask(x), simd.IndexMask(y)
		for i := range dst {
			dst[i] = (x[i&mx] == y[i&my]) == ifEqual
		}
	})
}

// joinStrings asks first whether the results fit in memory, because broadcasting can repeat a long string many times.
func joinStrings(dst, x, y []string) {
	mx, my, total := simd.IndexMask(x), simd.IndexMask(y), 0
	for i := range dst {
		total += len(x[i&mx]) + len(y[i&my])
	}
	status.Check(buffer.Check(total, 1))
	store := tensor.TextStore{Expected: total}
	for i := range dst {
		dst[i] = store.Join(x[i&mx], y[i&my])
	}
}

// Bounds reports whether o with those further operands keeps its first between two numbers.
func (o Operation) Bounds(numbers []float64) (least, greatest float64, ok bool) {
	switch {
	case o == OpRelu:
		return 0, math.Inf(1), true
	case o == OpRelu6:
		return 0, 6, true
	case o == OpMax && len(numbers) == 1:
		return numbers[0], math.Inf(1), true
	case o == OpMin && len(numbers) == 1:
		return math.Inf(-1), numbers[0], true
	case o == OpClamp && len(numbers) == 2:
		return numbers[0], numbers[1], true
	}
	return 0, 0, false
}
