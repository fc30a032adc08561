package grad

import (
	"slices"

	"libtfgo/runtime/base/tensor"
)

// This file is the vocabulary of the rules. They take sizes from Shape nodes, not from what the graph has inferred,
// because a run may feed a tensor of another size than its placeholder declares.

func (b *builder) plus(x, y any) value  { return b.op("AddV2", x, y) }
func (b *builder) minus(x, y any) value { return b.op("Sub", x, y) }
func (b *builder) times(x, y any) value { return b.op("Mul", x, y) }
func (b *builder) over(x, y any) value  { return b.op("RealDiv", x, y) }
func (b *builder) neg(x value) value    { return b.op("Neg", x) }
func (b *builder) square(x value) value { return b.op("Square", x) }
func (b *builder) shape(x value) value  { return b.op("Shape", x) }
func (b *builder) rank(x value) value   { return b.op("Rank", x) }
func (b *builder) int32(x value) value  { return b.cast(x, tensor.Int32) }

// when returns x where the condition holds, and unless returns it where it does not. The rest is zero.
func (b *builder) when(condition, x value) value   { return b.op("SelectV2", condition, x, 0.0) }
func (b *builder) unless(condition, x value) value { return b.op("SelectV2", condition, 0.0, x) }

func (b *builder) cast(x value, dtype tensor.DType) value {
	if typeOf(x) == dtype {
		return x
	}
	return b.op("Cast", x, attrs{"DstT": dtype})
}

func (b *builder) conj(x value) value {
	if !isComplex(x) {
		return x
	}
	return b.op("Conj", x)
}

// sum adds the terms that are not none.
func (b *builder) sum(terms ...value) value {
	switch terms = slices.DeleteFunc(slices.Clone(terms), func(v value) bool { return v == none }); len(terms) {
	case 0:
		return none
	case 1:
		return terms[0]
	}
	return b.op("AddN", terms)
}

// vector packs int32 scalars.
func (b *builder) vector(elements ...any) value {
	list := make([]value, len(elements))
	for i, element := range elements {
		list[i] = b.tensor(element)
	}
	return b.op("Pack", list)
}

// join concatenates vectors.
func (b *builder) join(vectors ...value) value { return b.op("ConcatV2", vectors, 0) }

// span returns vector[from:to].
func (b *builder) span(vector value, from, to any) value {
	return b.op("StridedSlice", vector, b.vector(from), b.vector(to), []int{1})
}

// dim returns the size of an axis of x, which counts from the end if it is negative.
func (b *builder) dim(x value, axis int) value {
	return b.op("StridedSlice", b.shape(x), []int{axis}, []int{axis + 1}, []int{1}, attrs{"shrink_axis_mask": 1})
}

func (b *builder) product(sizes value) value { return b.op("Prod", sizes, 0) }

// axes returns 0, 1 and so on, one number for each axis of x.
func (b *builder) axes(x value) value { return b.op("Range", 0, b.rank(x), 1) }

// normalised returns axes of x as int32 that are not negative.
func (b *builder) normalised(axes, x value) value {
	return b.op("FloorMod", b.int32(axes), b.op("Maximum", b.rank(x), 1))
}

func (b *builder) total(x value) value { return b.op("Sum", x, b.axes(x)) }

// sumLast sums along the last axis, which stays.
func (b *builder) sumLast(x value) value { return b.op("Sum", x, -1, attrs{"keep_dims": true}) }

func (b *builder) reshapeLike(gradient, x value) value { return b.op("Reshape", gradient, b.shape(x)) }

// unbroadcast sums a gradient over the axes along which x was broadcast.
func (b *builder) unbroadcast(gradient, x value) value {
	shape := b.shape(x)
	return b.op("Reshape", b.op("Sum", gradient, b.op("BroadcastGradientArgs", shape, b.shape(gradient))), shape)
}

// zeros returns a gradient of zeros for x, which may be the handle of a variable of the given dtype.
func (b *builder) zeros(x value, dtype tensor.DType) value {
	if typeOf(x) == tensor.Resource {
		return b.op("Fill", b.op("VariableShape", x), b.scalar(dtype, 0))
	}
	return b.op("ZerosLike", x)
}

// knownInt returns the value of a constant that is one integer.
func knownInt(v value) (int, bool) {
	if t := v.Static().Value; t != nil && t.Count() == 1 {
		return t.AppendInts(nil)[0], true
	}
	return 0, false
}
