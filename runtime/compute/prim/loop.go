package prim

import (
	"unsafe"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
)

// MaxOperands is the most operands of a Loop.
const MaxOperands = 4

// Span is a run of neighbouring elements, of a dtype that the holder knows.
type Span struct {
	Data  unsafe.Pointer
	Count int
}

// Operands are the spans that a Loop reads.
type Operands [MaxOperands]Span

// SpanOf returns count elements of t from start on.
func SpanOf(t *tensor.Tensor, start, count int) Span {
	if start < 0 || count < 0 || count > t.Count()-start {
		panic("a span leaves its tensor")
	}
	return wholeSpan(t).part(start, count, t.DType().Stride())
}

// SliceSpan returns the elements of a slice.
func SliceSpan[T any](slice []T) Span {
	return Span{unsafe.Pointer(unsafe.SliceData(slice)), len(slice)}
}

func wholeSpan(t *tensor.Tensor) Span { return Span{t.Pointer(), t.Count()} }

func (s Span) part(start, count, size int) Span { return Span{unsafe.Add(s.Data, start*size), count} }

// operandPart returns count elements of the given size from start on, or the single element that stands for all.
func (s Span) operandPart(start, count, size int) Span {
	if s.Count == 1 {
		return s
	}
	return s.part(start, count, size)
}

func (s Span) bytes(size int) []byte { return unsafe.Slice((*byte)(s.Data), s.Count*size) }

func elementsOf[T any](s Span) []T { return unsafe.Slice((*T)(s.Data), s.Count) }

// Loop is an elementwise function of particular dtypes, on one thread. Map broadcasts it and shares out the work.
type Loop struct {
	// Run fills dst. An operand has as many elements as dst, and may be dst itself. Where there are several, an
	// operand may have one element, which stands for all.
	Run func(dst Span, in Operands)
	// Arity is the number of operands.
	Arity int
	// Cost is the time for one element, as parallel.Grain counts it.
	Cost int

	// rows, if it is not nil, is Run for many rows of a width, whose operands may repeat along or across them.
	rows func(dst, x, y, z Span, width int, moves simd.Moves)
	// fold reduces src, as dst.Count rows, where the function is associative. Empty rows give its identity.
	fold func(dst, src Span)
	// scan stores the running results of count elements that are stride bytes apart.
	scan func(dst, src unsafe.Pointer, count, stride int)
}

// Typical values of Loop.Cost.
const (
	CostVector   = 1   // A few vector instructions.
	CostScalar   = 4   // A few scalar instructions, or a polynomial on vectors.
	CostFunction = 64  // A function of package math.
	CostSeries   = 512 // A sum that runs until it converges.
)

// Loop1 wraps a function over slices.
func Loop1[D, T any](cost int, f func(dst []D, x []T)) *Loop {
	return &Loop{Arity: 1, Cost: cost, Run: func(dst Span, in Operands) { f(elementsOf[D](dst), elementsOf[T](in[0])) }}
}

// Loop2 is Loop1 for two operands.
func Loop2[D, T any](cost int, f func(dst []D, x, y []T)) *Loop {
	return &Loop{Arity: 2, Cost: cost, Run: func(dst Span, in Operands) {
		f(elementsOf[D](dst), elementsOf[T](in[0]), elementsOf[T](in[1]))
	}}
}

// Loop3 is Loop1 for three operands.
func Loop3[T, X any](cost int, f func(dst []T, x []X, y, z []T)) *Loop {
	return &Loop{Arity: 3, Cost: cost, Run: func(dst Span, in Operands) {
		f(elementsOf[T](dst), elementsOf[X](in[0]), elementsOf[T](in[1]), elementsOf[T](in[2]))
	}}
}

// Loop4 is Loop1 for four operands.
func Loop4[T any](cost int, f func(dst, x, y, z, w []T)) *Loop {
	return &Loop{Arity: 4, Cost: cost, Run: func(dst Span, in Operands) {
		f(elementsOf[T](dst), elementsOf[T](in[0]), elementsOf[T](in[1]), elementsOf[T](in[2]), elementsOf[T](in[3]))
	}}
}

// Apply runs a loop on slices whose elements have the size that it expects.
func Apply[T any](loop *Loop, dst []T, operands ...[]T) {
	var in Operands
	for i, operand := range operands[:loop.Arity] {
		if len(operand) != 1 || loop.Arity == 1 {
			operand = operand[:len(dst):len(operand)]
		}
		in[i] = SliceSpan(operand)
	}
	loop.Run(SliceSpan(dst), in)
}

// then returns the loop that applies next, which keeps the dtype, to the results of l.
func (l *Loop) then(next *Loop) *Loop {
	return &Loop{Arity: l.Arity, Cost: l.Cost + next.Cost, Run: func(dst Span, in Operands) {
		l.Run(dst, in)
		next.Run(dst, Operands{dst})
	}}
}

// withItself returns the loop that gives l its one operand twice.
func (l *Loop) withItself() *Loop {
	return &Loop{Arity: 1, Cost: l.Cost, Run: func(dst Span, in Operands) { l.Run(dst, Operands{in[0], in[0]}) }}
}

// orIfShort returns the loop that leaves to plain the spans that are too short to repay l's preparations.
func (l *Loop) orIfShort(plain *Loop) *Loop {
	const short = 64
	either := *plain
	either.Cost, either.Run = l.Cost, func(dst Span, in Operands) {
		if dst.Count < short {
			plain.Run(dst, in)
		} else {
			l.Run(dst, in)
		}
	}
	return &either
}

// WithLast returns the loop of one operand fewer that gives l a number of a dtype as its last.
func (l *Loop) WithLast(dtype tensor.DType, value float64) *Loop {
	number := Span{unsafe.Pointer(new(complex128)), 1}
	Conversion(dtype, tensor.Float64).Run(number, Operands{SliceSpan([]float64{value})})
	return l.withLastSpan(number)
}

func (l *Loop) withLastSpan(number Span) *Loop {
	last := l.Arity - 1
	return &Loop{Arity: last, Cost: l.Cost, Run: func(dst Span, in Operands) {
		in[last] = number
		l.Run(dst, in)
	}}
}

// After returns the loop of two operands that applies first to the second, and then l. All have the one dtype.
func (l *Loop) After(dtype tensor.DType, first *Loop) *Loop {
	size := dtype.Size()
	return &Loop{Arity: 2, Cost: l.Cost + first.Cost, Run: func(dst Span, in Operands) {
		scratch := buffer.NewScratch[byte](min(dst.Count, stagedBlock) * size)
		defer scratch.Free()
		for start := 0; start < dst.Count; start += stagedBlock {
			count := min(stagedBlock, dst.Count-start)
			y := in[1].operandPart(start, count, size)
			between := Span{scratch.Pointer(), y.Count}
			first.Run(between, Operands{y})
			l.Run(dst.part(start, count, size), Operands{in[0].operandPart(start, count, size), between})
		}
	}}
}

// Swapped returns the loop that takes the two operands of l in the other order.
func (l *Loop) Swapped() *Loop {
	return &Loop{Arity: 2, Cost: l.Cost, Run: func(dst Span, in Operands) { l.Run(dst, Operands{in[1], in[0]}) }}
}

// stagedBlock is how many elements pass through another dtype at a time.
const stagedBlock = 512

// Staged returns a loop from one numeric dtype to another, made of a loop from inner to innerResult.
func (l *Loop) Staged(result, innerResult, inner, operand tensor.DType) *Loop {
	read, write := Conversion(inner, operand), Conversion(result, innerResult)
	operandSize, resultSize := operand.Size(), result.Size()
	room := max(inner.Size(), innerResult.Size())
	return &Loop{Arity: l.Arity, Cost: l.Cost + read.Cost + write.Cost, Run: func(dst Span, in Operands) {
		block := min(dst.Count, stagedBlock)
		scratch := buffer.NewScratch[byte]((l.Arity + 1) * block * room)
		defer scratch.Free()
		spare := SliceSpan(scratch.Data)
		for start := 0; start < dst.Count; start += block {
			count := min(block, dst.Count-start)
			var staged Operands
			for i, from := range in[:l.Arity] {
				from = from.operandPart(start, count, operandSize)
				staged[i] = spare.part((i+1)*block, from.Count, room)
				read.Run(staged[i], Operands{from})
			}
			results := spare.part(0, count, room)
			l.Run(results, staged)
			write.Run(dst.part(start, count, resultSize), Operands{results})
		}
	}}
}

// For returns l, a loop on the dtype inner, as a loop on another dtype.
func (l *Loop) For(dtype, inner tensor.DType) *Loop {
	if dtype == inner {
		return l
	}
	return l.Staged(dtype, inner, inner, dtype)
}

// OneIf turns a condition into a number without a branch, for loops in which that would often be mispredicted.
func OneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
