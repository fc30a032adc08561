package hlo

import "slices"

// DotAxes are the dimensions of one factor of a dot, by their role.
type DotAxes struct{ Batch, Free, Contracted []int }

// DotAxes returns the dimension numbers of a dot.
func (in *Instruction) DotAxes() (left, right DotAxes) {
	side := func(i int, batch, contracted []int64) DotAxes {
		x, axes := in.array(i), DotAxes{Batch: Ints(batch), Contracted: Ints(contracted)}
		require(areAxes(x.Rank(), axes.Batch, axes.Contracted),
			"the batch dimensions %v and contracting dimensions %v do not suit %v", batch, contracted, x)
		axes.Free = OtherAxes(x.Rank(), axes.Batch, axes.Contracted)
		return axes
	}
	p := in.DotDimensionNumbers
	return side(0, p.GetLhsBatchDimensions(), p.GetLhsContractingDimensions()),
		side(1, p.GetRhsBatchDimensions(), p.GetRhsContractingDimensions())
}

func inferDot(in *Instruction) Shape {
	x, y := in.array(0), in.array(1)
	left, right := in.DotAxes()
	require(slices.Equal(Pick(x.Dims, left.Batch), Pick(y.Dims, right.Batch)),
		"the batch dimensions %v of %v do not match %v of %v", left.Batch, x, right.Batch, y)
	require(slices.Equal(Pick(x.Dims, left.Contracted), Pick(y.Dims, right.Contracted)),
		"the contracting dimensions %v of %v do not match %v of %v", left.Contracted, x, right.Contracted, y)
	dims := slices.Concat(Pick(x.Dims, left.Batch), Pick(x.Dims, left.Free), Pick(y.Dims, right.Free))
	return in.declared().sized(dims...)
}

// ConvolutionAxes returns the dimensions of the input and the output in the order batch, space, feature, and those
// of the kernel in the order space, input feature, output feature.
func (in *Instruction) ConvolutionAxes() (input, kernel, output []int) {
	p := in.ConvolutionDimensionNumbers
	require(p != nil, "it has no dimension numbers")
	return Ints(slices.Concat([]int64{p.InputBatchDimension}, p.InputSpatialDimensions, []int64{p.InputFeatureDimension})),
		Ints(slices.Concat(p.KernelSpatialDimensions,
			[]int64{p.KernelInputFeatureDimension, p.KernelOutputFeatureDimension})),
		Ints(slices.Concat([]int64{p.OutputBatchDimension}, p.OutputSpatialDimensions, []int64{p.OutputFeatureDimension}))
}

// GroupCounts returns a convolution's numbers of feature groups and of batch groups.
func (in *Instruction) GroupCounts() (features, batches int) {
	return int(max(in.FeatureGroupCount, 1)), int(max(in.BatchGroupCount, 1))
}

func inferConvolution(in *Instruction) Shape {
	x, w := in.array(0), in.array(1)
	input, kernel, output := in.ConvolutionAxes()
	rank := x.Rank()
	for _, axes := range [][]int{input, kernel, output} {
		require(len(axes) == rank && w.Rank() == rank && areAxes(rank, axes),
			"the dimension numbers %v do not suit %v and %v", axes, x, w)
	}
	image, filter := Pick(x.Dims, input), Pick(w.Dims, kernel)
	features, batches := in.GroupCounts()
	channels, outChannels := image[rank-1], filter[rank-1]
	require(min(in.FeatureGroupCount, in.BatchGroupCount) >= 0 && min(features, batches) == 1 && channels%features == 0 &&
		channels/features == filter[rank-2] && outChannels%(features*batches) == 0 && image[0]%batches == 0,
		"the input %v and the kernel %v do not form %d feature groups and %d batch groups",
		x, w, in.FeatureGroupCount, in.BatchGroupCount)
	sizes := slices.Concat([]int{image[0] / batches}, in.windowPlaces(image[1:rank-1]), []int{outChannels})
	for i, window := range in.Window.GetDimensions() {
		require(int(window.Size) == filter[i],
			"dimension %d of its window has the size %d, unlike the kernel %v", i, window.Size, w)
	}
	dims := make([]int, rank)
	for i, axis := range output {
		dims[axis] = sizes[i]
	}
	return in.declared().sized(dims...)
}
