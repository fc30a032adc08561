package prim

import (
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

// vectoriseIntegers replaces the plain loops of an integer dtype with vector routines, where there are any.
func (t *loopTable) vectoriseIntegers(dtype tensor.DType) {
	r := simd.Slices()
	switch dtype.Size() {
	case 4:
		signless[uint32]{r.AddUint32, r.SubUint32, r.MulUint32, r.SumUint32, r.ProductUint32}.fill(t)
		t[OpEqual], t[OpNotEqual] = Loop2(CostVector, r.EqualInt32), Loop2(CostVector, r.NotEqualInt32)
	case 8:
		signless[uint64]{r.AddUint64, r.SubUint64, r.MulUint64, r.SumUint64, r.ProductUint64}.fill(t)
		t[OpEqual], t[OpNotEqual] = Loop2(CostVector, r.EqualInt64), Loop2(CostVector, r.NotEqualInt64)
	default:
		if simd.Active() != simd.Go {
			t.borrowFromInt32(dtype)
			t.vectoriseNarrow(dtype)
		}
	}
	switch dtype {
	case tensor.Uint32:
		fillShifts(t, r.ShiftLeftUint32, r.ShiftRightUint32)
	case tensor.Uint64:
		fillShifts(t, r.ShiftLeftUint64, r.ShiftRightUint64)
	case tensor.Int32:
		fillShifts(t, r.ShiftLeftInt32, r.ShiftRightInt32)
		ordered[int32]{
			r.AbsInt32, r.MinInt32, r.MaxInt32, r.ClampInt32, r.LeastInt32, r.GreatestInt32, r.LessInt32, r.LessEqualInt32,
		}.fill(t)
		t.vectoriseDivision()
	case tensor.Int64:
		fillShifts(t, r.ShiftLeftInt64, r.ShiftRightInt64)
		ordered[int64]{
			r.AbsInt64, r.MinInt64, r.MaxInt64, r.ClampInt64, r.LeastInt64, r.GreatestInt64, r.LessInt64, r.LessEqualInt64,
		}.fill(t)
		t.vectoriseLongDivision()
	}
}

func fillShifts[T tensor.Integer](t *loopTable, left, right func(dst, x, count []T)) {
	t[OpShiftLeft], t[OpShiftRight] = Loop2(CostVector, left), Loop2(CostVector, right)
}

// signless holds the routines that serve both signed and unsigned integers.
type signless[T tensor.UnsignedInteger] struct {
	add, sub, mul func(dst, x, y []T)
	sum, product  func([]T) T
}

func (r signless[T]) fill(t *loopTable) {
	t[OpAdd].vectorise(Loop2(CostVector, r.add), foldRows(r.sum))
	t[OpMul].vectorise(Loop2(CostVector, r.mul), foldRows(r.product))
	t[OpSub] = Loop2(CostVector, r.sub)
	t[OpNeg], t[OpSquare] = t[OpSub].Swapped().withLastSpan(SliceSpan([]T{0})), t[OpMul].withItself()
	t[OpSquaredDifference] = t[OpSub].then(t[OpSquare])
}

// ordered holds the routines that compare signed integers.
type ordered[T int32 | int64] struct {
	abs             func(dst, x []T)
	min, max        func(dst, x, y []T)
	clamp           func(dst, x, low, high []T)
	least, greatest func([]T) T
	less, lessEqual func(dst []bool, x, y []T)
}

func (r ordered[T]) fill(t *loopTable) {
	t[OpMin].vectorise(Loop2(CostVector, r.min), foldRows(r.least))
	t[OpMax].vectorise(Loop2(CostVector, r.max), foldRows(r.greatest))
	t[OpLess], t[OpLessEqual] = Loop2(CostVector, r.less), Loop2(CostVector, r.lessEqual)
	t[OpAbs], t[OpClamp] = Loop1(CostVector, r.abs), Loop3(CostVector, r.clamp)
	within := func(low, high T) *Loop {
		return t[OpClamp].withLastSpan(SliceSpan([]T{high})).withLastSpan(SliceSpan([]T{low}))
	}
	t[OpSign], t[OpRelu6], t[OpRelu] = within(-1, 1), within(0, 6), t[OpMax].withLastSpan(SliceSpan([]T{0}))
}

// vectorise makes l run as another loop does, and fold all but short rows in another way.
func (l *Loop) vectorise(other *Loop, fold func(dst, src Span)) {
	plainFold := l.fold
	l.Run, l.Cost, l.fold = other.Run, other.Cost, func(dst, src Span) {
		if src.Count > 4*shortRow*dst.Count {
			fold(dst, src)
		} else {
			plainFold(dst, src)
		}
	}
}

func (t *loopTable) vectoriseDivision() {
	r := simd.Slices()
	for o, f := range map[Operation]func(dst, x, y []uint32){
		OpDiv: r.DivInt32, OpTruncateDiv: r.DivInt32, OpMod: r.ModInt32,
		OpFloorDiv: r.FloorDivInt32, OpFloorMod: r.FloorModInt32,
	} {
		t[o] = Loop2(CostScalar, func(dst, x, y []uint32) {
			if r.LeastInt32(slicex.As[int32](y)) <= 0 {
				refuseZeros(y)
			}
			f(dst, x, y)
		}).orIfShort(t[o])
	}
}

// vectoriseLongDivision leaves to the plain loops a block with large numbers, or a divisor that is not positive.
func (t *loopTable) vectoriseLongDivision() {
	r := simd.Slices()
	areWithin := func(values []int64, least int64) bool {
		return r.LeastInt64(values) >= least && r.GreatestInt64(values) < simd.MaxInt52
	}
	for o, f := range map[Operation]func(dst, x, y []int64){
		OpDiv: r.DivInt52, OpTruncateDiv: r.DivInt52, OpMod: r.ModInt52,
		OpFloorDiv: r.FloorDivInt52, OpFloorMod: r.FloorModInt52,
	} {
		plain := t[o]
		t[o] = Loop2(2*CostScalar, func(dst, x, y []int64) {
			for start := 0; start < len(dst); start += stagedBlock {
				end := min(start+stagedBlock, len(dst))
				dividends, divisors := simd.Part(x, start, end), simd.Part(y, start, end)
				if areWithin(divisors, 1) && areWithin(dividends, -simd.MaxInt52) {
					f(dst[start:end], dividends, divisors)
				} else {
					Apply(plain, dst[start:end], dividends, divisors)
				}
			}
		}).orIfShort(plain)
	}
}

// borrowFromInt32 has the narrow integers computed as int32, which is quicker than one at a time.
func (t *loopTable) borrowFromInt32(dtype tensor.DType) {
	wide := loopsOf(tensor.Int32)
	for _, o := range []Operation{
		OpNeg, OpAbs, OpSign, OpSquare, OpRelu, OpRelu6, OpAdd, OpSub, OpMul, OpMin, OpMax, OpSquaredDifference, OpClamp,
		OpDiv, OpTruncateDiv, OpMod, OpFloorDiv, OpFloorMod, OpEqual, OpNotEqual, OpLess, OpLessEqual,
	} {
		t[o] = wide[o].Staged(o.Result(dtype), o.Result(tensor.Int32), tensor.Int32, dtype).orIfShort(t[o])
		if wide[o].fold != nil {
			t[o].vectorise(t[o], foldInInt32(wide[o], dtype))
		}
	}
}

// foldInInt32 returns a Loop.fold for rows that are not empty.
func foldInInt32(wide *Loop, dtype tensor.DType) func(dst, src Span) {
	read, write, size := Conversion(tensor.Int32, dtype), Conversion(dtype, tensor.Int32), dtype.Size()
	return func(dst, src Span) {
		length := src.Count / dst.Count
		rows := min(max(rowPiece/2/length, 1), dst.Count)
		scratch := buffer.NewScratch[int32](rows * (length + 1))
		defer scratch.Free()
		for start := 0; start < dst.Count; start += rows {
			count := min(rows, dst.Count-start)
			terms, results := SliceSpan(scratch.Data[:count*length]), SliceSpan(scratch.Data[count*length:][:count])
			read.Run(terms, Operands{src.part(start*length, terms.Count, size)})
			wide.fold(results, terms)
			write.Run(dst.part(start, count, size), Operands{results})
		}
	}
}
