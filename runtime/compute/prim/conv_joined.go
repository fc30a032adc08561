package prim

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// A convolution with few outputs leaves most of a tile idle. Neighbouring pixels of its result can then count as one
// pixel with more channels. The window of that covers theirs, and its filter has zeros where a pixel does not look.

// pixelsToJoin returns how many neighbours are best computed as one, which is 1 if that saves little.
func pixelsToJoin(s *ConvShape) (best int) {
	const (
		// In steps along the depth: starting and storing a tile, and finding a line of taps.
		tileCost, lineCost = 10, 3
		// Making a row of the filter costs as much as using it for so many pixels.
		filterCost = 40
		// A tile of one vector waits for its loads, and takes the time of so many.
		singleVector = 1.45
		margin       = 0.8
	)
	dense, width := simd.DenseFor[float32](), &s.Axes[2]
	if s.Groups > 1 || width.Dilation > 1 || width.Taps < width.Stride || s.OutChannels > dense.Lanes {
		return 1
	}
	cost := func(pixels int) float64 {
		lines, taps := s.Taps()/width.Taps, width.Taps+(pixels-1)*width.Stride
		steps, rows := lines*(taps*s.Channels+lineCost)+tileCost, s.OutPixels()/width.Out*DivideUp(width.Out, pixels)
		vectors := max(float64(DivideUp(pixels*s.OutChannels, dense.Lanes)), singleVector)
		return float64(steps) * vectors * float64(rows+OneIf(pixels > 1)*filterCost*dense.Lanes)
	}
	best, least := 1, margin*cost(1)
	for pixels := 2; pixels*s.OutChannels <= dense.Vectors*dense.Lanes; pixels++ {
		if next := cost(pixels); next < least {
			best, least = pixels, next
		}
	}
	return best
}

// joinPixels computes c if that pays, and reports whether it did. The zeros must not meet an infinity or a NaN.
func joinPixels[T simd.Factor](team parallel.Team, c *Conv[T]) bool {
	if !isFloat32[T]() {
		return false
	}
	pixels := pixelsToJoin(&c.ConvShape)
	fillsLines := c.Axes[2].Out%pixels == 0
	if pixels == 1 || !fillsLines && c.Residual != nil || !AreFinite(slicex.As[float32](c.In)) {
		return false
	}
	joined, width := *c, &c.Axes[2]
	joined.OutChannels *= pixels
	joined.Axes[2].Taps += (pixels - 1) * width.Stride
	joined.Axes[2].Stride, joined.Axes[2].Out = pixels*width.Stride, DivideUp(width.Out, pixels)
	for _, values := range [...]*[]T{&joined.Shifts, &joined.Scales, &joined.Bias} {
		if *values != nil {
			*values = slices.Repeat((*values)[:c.OutChannels], pixels)
		}
	}
	filter := buffer.NewScratch[T](joined.depth() * joined.OutChannels)
	defer filter.Free()
	joined.Filter, joined.Packed = filter.Data, nil
	c.withFilter(func(plain []T) { joined.staggerFilter(plain, &c.ConvShape) })
	if fillsLines {
		joined.multiplyPatches(team)
		return true
	}
	longer := buffer.NewScratch[T](joined.OutPixels() * joined.OutChannels)
	defer longer.Free()
	joined.Out, joined.Then = longer.Data, nil
	joined.multiplyPatches(team)
	length, stride := width.Out*c.OutChannels, joined.Axes[2].Out*joined.OutChannels
	team.For(c.OutPixels()/width.Out, parallel.Grain(length), func(start, end int) {
		gatherRows(c.Out[start*length:], length, Matrix[T]{longer.Data[start*stride:], end - start, length, stride, 1})
		c.announce(MatrixOf(c.Out, end-start, length), start*length)
	})
	return true
}

// staggerFilter fills the filter of joined pixels with a copy of the original for each, a stride further along.
func (c *Conv[T]) staggerFilter(plain []T, original *ConvShape) {
	clear(c.Filter)
	width, outputs := &original.Axes[2], original.OutChannels
	lineRows := width.Taps * c.Channels
	for line := range original.Taps() / width.Taps {
		for pixel := range c.OutChannels / outputs {
			row := (line*c.Axes[2].Taps + pixel*width.Stride) * c.Channels
			weights := MatrixOf(plain[line*lineRows*outputs:], lineRows, outputs)
			gatherRows(c.Filter[row*c.OutChannels+pixel*outputs:], c.OutChannels, weights)
		}
	}
}

// withFilter lends the filter of a convolution with one group, in its plain layout.
func (c *Conv[T]) withFilter(use func(plain []T)) {
	if c.Packed == nil {
		use(c.Filter[:c.depth()*c.OutChannels])
		return
	}
	plain := buffer.NewScratch[T](c.depth() * c.OutChannels)
	defer plain.Free()
	c.Packed.Unpack(parallel.Team{Limit: 1}, MatrixOf(plain.Data, c.depth(), c.OutChannels))
	use(plain.Data)
}
