package lower

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/program"
)

// factors converts the operands of a dot or a convolution to the dtype in which prim multiplies them. Integers wrap
// alike whatever their sign, and a sum of predicates is true unless it is zero.
func (b *builder) factors(operands []Value, result tensor.DType) (x, y Value) {
	dtype := widened(result)
	if result.Is(tensor.Integers) || result == tensor.Bool {
		dtype = signedOfSize[max(result.Size(), 4)]
	}
	return b.convert(operands[0], dtype), b.convert(operands[1], dtype)
}

func lowerDot(b *builder, in *hlo.Instruction, operands []Value) Value {
	if operands[0].Count() == 0 {
		return b.zeros(in.Shape)[0]
	}
	x, y := b.factors(operands, in.Shape.DType)
	left, right := in.DotAxes()
	if hasWeightsOnLeft(x, y, left, right) {
		product := b.product(b.matrices(y, nil, right.Free, right.Contracted), b.matrices(x, nil, left.Contracted, left.Free))
		dims := slices.Concat(hlo.Pick(y.Dims, right.Free), hlo.Pick(x.Dims, left.Free))
		axes := hlo.OtherAxes(len(dims))
		swapped := b.cast(b.reshape(product, dims...), in.Shape.DType)
		return swapped.transposed(slices.Concat(axes[len(right.Free):], axes[:len(right.Free)]))
	}
	product := b.product(
		b.matrices(x, left.Batch, left.Free, left.Contracted),
		b.matrices(y, right.Batch, right.Contracted, right.Free))
	return b.cast(b.reshape(product, in.Shape.Dims...), in.Shape.DType)
}

// hasWeightsOnLeft reports whether a dot is better computed as its transpose. Only a right factor is packed once, and a
// left one is read fastest where the terms of each sum lie together.
func hasWeightsOnLeft(x, y Value, left, right hlo.DotAxes) bool {
	return len(left.Batch) == 0 && x.Node.Name != "" && y.Node.Kernel != Constant &&
		slices.Contains(hlo.Pick(y.Strides, right.Contracted), 1)
}

// matrices returns x with the batch axes, one axis for the rows and one for the columns. It copies only where strides
// cannot say that, or where neither rows nor columns lie together.
func (b *builder) matrices(x Value, batch, rows, columns []int) Value {
	height := tensor.Shape(hlo.Pick(x.Dims, rows)).Count()
	dims := append(hlo.Pick(x.Dims, batch), height, tensor.Shape(hlo.Pick(x.Dims, columns)).Count())
	x = b.reshape(x.transposed(slices.Concat(batch, rows, columns)), dims...)
	row, column := len(batch), len(batch)+1
	liesAlong := func(inner, outer int) bool { return x.Strides[inner] == 1 && x.Strides[outer] >= dims[inner] }
	if slices.Min(x.Strides) >= 0 && (liesAlong(column, row) || liesAlong(row, column)) {
		return x
	}
	return b.dense(x)
}

func (b *builder) product(x, y Value) Value {
	last := len(x.Dims) - 1
	dims := append(slices.Clone(x.Dims[:last]), y.Dims[last])
	return b.add(&Node{Kernel: program.Product, DType: x.DType, Inputs: []Value{x, y}}, dims...)
}

func lowerConvolution(b *builder, in *hlo.Instruction, operands []Value) Value {
	if operands[0].Count() == 0 || operands[1].Count() == 0 {
		return b.zeros(in.Shape)[0]
	}
	image, filter := b.factors(operands, in.Shape.DType)
	inputAxes, kernelAxes, outputAxes := in.ConvolutionAxes()
	image, filter = image.transposed(inputAxes), filter.transposed(kernelAxes)
	for axis, w := range in.Window.GetDimensions() {
		if w.WindowReversal {
			filter = filter.reversed(axis)
		}
	}
	dims, last := hlo.Pick(in.Shape.Dims, outputAxes), len(outputAxes)-1
	groups, batchGroups := in.GroupCounts()
	if batchGroups > 1 {
		image, groups = b.batchesToChannels(image, batchGroups), batchGroups
	}
	convolve, w := b.convolve, windowingOf(in, dims[1:last])
	if len(w.slides) > program.MaxImageAxes || image.DType.Is(tensor.Complexes) {
		convolve = b.convolveByProduct
	}
	return b.cast(convolve(image, filter, w, groups, dims), in.Shape.DType).untransposed(outputAxes)
}

// batchesToChannels makes each group of the batch a group of channels.
func (b *builder) batchesToChannels(image Value, groups int) Value {
	last := len(image.Dims) - 1
	dims := slices.Clone(image.Dims)
	dims[0] /= groups
	split := b.reshape(image, append([]int{groups}, dims...)...)
	dims[last] *= groups
	return b.reshape(split.transposed(slices.Insert(hlo.OtherAxes(last+2, []int{0}), last, 0)), dims...)
}

// padImage writes out the padding and the dilation of the spatial axes.
func (b *builder) padImage(image Value, w windowing) Value {
	dims := slices.Clone(image.Dims)
	for axis, s := range w.slides {
		dims[axis+1] = s.extent()
	}
	starts := slices.Concat([]int{0}, w.starts, []int{0})
	return b.pad(image, b.number(image.DType, 0), dims, starts, slices.Concat([]int{1}, w.steps, []int{1}))
}

func (b *builder) convolve(image, filter Value, w windowing, groups int, dims []int) Value {
	pads := w.starts
	isDilated := slices.ContainsFunc(w.steps, func(step int) bool { return step > 1 })
	if isDilated || slices.ContainsFunc(pads, func(pad int) bool { return pad < 0 }) {
		image, pads = b.padImage(image, w), make([]int, len(pads))
	}
	params := []int{groups}
	for axis, s := range w.slides {
		params = append(params, s.places, s.stride, s.dilation, pads[axis])
	}
	inputs := []Value{b.dense(image), b.dense(filter)}
	return b.add(&Node{Kernel: program.Convolve, DType: image.DType, Inputs: inputs, Params: params}, dims...)
}

// convolveByProduct multiplies the filter with a copy of every window.
func (b *builder) convolveByProduct(image, filter Value, w windowing, groups int, dims []int) Value {
	spatial := len(w.slides)
	image = b.padImage(image, w)
	image = b.reshape(image, append(slices.Clone(image.Dims[:spatial+1]), groups, image.Dims[spatial+1]/groups)...)
	var taps []int
	for axis, s := range w.slides {
		taps, image = append(taps, len(image.Dims)), s.windows(image, axis+1)
	}
	filter = b.reshape(filter, filter.Dims[:spatial+1].Count(), groups, filter.Dims[spatial+1]/groups)
	product := b.product(
		b.matrices(image, []int{spatial + 1}, hlo.OtherAxes(spatial+1), append(taps, spatial+2)),
		b.matrices(filter, []int{1}, []int{0}, []int{2}))
	return b.reshape(product.transposed([]int{1, 0, 2}), dims...)
}
