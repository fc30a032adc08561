package prim

import (
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// FilterGradient is the gradient of a convolution's filter. Each weight in Out gets the sum of the inputs under it
// times the gradients of their outputs. No size may be zero.
type FilterGradient[T simd.Factor] struct {
	ConvShape
	Out, In, Gradient []T
}

// Run computes the gradient.
func (f FilterGradient[T]) Run(team parallel.Team) {
	f.Out, f.In = f.Out[:f.depth()*f.OutChannels], f.In[:f.InPixels()*f.Channels]
	f.Gradient = f.Gradient[:f.OutPixels()*f.OutChannels]
	if f.Groups > 1 && f.Groups == f.Channels {
		f.byWindows(team)
	} else {
		f.byTiles(team)
	}
}

// byTiles makes a matrix product with a row for each tap and channel, and with the output pixels as its depth.
func (f *FilterGradient[T]) byTiles(team parallel.Team) {
	const minPartPixels, maxPartsBytes = 512, 1 << 20
	const crowdedBytes = cacheWayBytes / 8 // Pixels that lie a multiple of this apart use few sets of the cache.
	rows, cols, width := f.depth(), f.OutChannels/f.Groups, f.Axes[2].Out
	lines := f.OutPixels() / width
	parts := max(min(f.OutPixels()/minPartPixels, maxPartsBytes/(len(f.Out)*bytesOf[T]()), maxSumParts), 1)
	for lines%parts != 0 {
		parts--
	}
	taps := tapRows[T]{sourceImage[T]{f.Window, f.In, f.Channels}, f.Groups}
	padded := taps.padded()
	if f.Channels*bytesOf[T]()%crowdedBytes == 0 {
		padded.pixelStride += buffer.Alignment / bytesOf[T]()
	}
	if padded.Window != taps.Window || padded.pixelStride != taps.pixelStride {
		memory := buffer.NewScratch[T](padded.InPixels() * padded.pixelStride)
		defer memory.Free()
		padded.image = memory.Data
		padded.fill(team, &taps.sourceImage)
		taps.sourceImage = padded
	}
	sumParts(team, f.Out, parts, func(sums []T) {
		pixels := lines / parts * width
		m := newMultiplier(Product[T]{
			C: Matrix[T]{sums, rows, cols, f.OutChannels, 1}, B: Matrix[T]{f.Gradient, pixels, cols, f.OutChannels, 1},
			Batch: Batch{
				Shape: []int{parts, f.Groups}, A: []int{lines / parts, 0},
				B: []int{pixels * f.OutChannels, cols}, C: []int{len(f.Out), cols},
			},
		})
		defer m.recycle()
		m.taps, m.segments, m.segmentDepth = taps, lines/parts, width
		m.run(team)
	})
}

// tapRows finds the rows of the left factor of a filter's gradient in an image that includes its padding. A segment
// of a row is what one tap reads of one channel for a line of the output. The items of the batch are the groups of
// each part, and their offset in A is the part's first line.
type tapRows[T simd.Factor] struct {
	sourceImage[T]
	groups int
}

// locate fills in the offset of each row and the address of each segment, and returns the step along a run.
func (r *tapRows[T]) locate(table, starts []uintptr, b *block, s depthSlice) (step int) {
	height, width, channels := &r.Axes[1], &r.Axes[2], r.Channels/r.groups
	for tap, channel := b.row/channels, b.row%channels; len(table) > 0; tap, channel = tap+1, 0 {
		line, _ := r.inLine(0, 0, 0, tap/width.Taps/height.Taps, tap/width.Taps%height.Taps)
		offset := (line+tap%width.Taps*width.Dilation)*r.pixelStride + b.item%r.groups*channels + channel
		count := min(channels-channel, len(table))
		fillAddresses(table[:count], uintptr(offset*bytesOf[T]()), bytesOf[T]())
		table = table[count:]
	}
	for i := range starts {
		image, z, y := r.outLine(b.inA + s.segment + i)
		line, _ := r.inLine(image, z, y, 0, 0)
		starts[i] = addressIn(r.image, (line+width.Start(s.offset))*r.pixelStride)
	}
	return width.Stride * r.pixelStride
}
