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
	rows, cols, width := f.depth(), f.OutChannels/f.Groups, f.Axes[2].Out
	lines := f.OutPixels() / width
	parts := max(min(f.OutPixels()/minPartPixels, maxPartsBytes/(len(f.Out)*bytesOf[T]()), maxSumParts), 1)
	for lines%parts != 0 {
		parts--
	}
	taps := tapRows[T]{Window: f.Window, image: f.In, pixelStride: f.Channels, groups: f.Groups}
	if padded := taps.padded(); padded.Window != taps.Window || padded.pixelStride != taps.pixelStride {
		memory := buffer.NewScratch[T](padded.InPixels() * padded.pixelStride)
		defer memory.Free()
		padded.image = memory.Data
		padded.fill(team, &taps)
		taps = padded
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
	Window
	image               []T
	pixelStride, groups int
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

// padded returns the layout of an image that holds all that the windows read. It is that of r if r will do.
func (r *tapRows[T]) padded() tapRows[T] {
	const crowdedBytes = cacheWayBytes / 8 // Pixels that lie a multiple of this apart use few sets of the cache.
	padded := *r
	for i, a := range r.Axes {
		switch reach := (a.Out-1)*a.Stride + (a.Taps-1)*a.Dilation + 1; {
		case a.Pad == 0 && reach <= a.In:
		case reach <= a.Out*a.Taps:
			a.In, a.Pad = reach, 0
		default: // The windows skip so much that it takes less room to give each its own pixels.
			a = Axis{In: a.Out * a.Taps, Out: a.Out, Taps: a.Taps, Stride: a.Taps, Dilation: 1}
		}
		padded.Axes[i] = a
	}
	if r.pixelStride*bytesOf[T]()%crowdedBytes == 0 {
		padded.pixelStride += buffer.Alignment / bytesOf[T]()
	}
	return padded
}

// source returns the input of from that belongs at a place along an axis, and whether it is not padding.
func (r *tapRows[T]) source(from *tapRows[T], axis, place int) (in int, inside bool) {
	a, original := &r.Axes[axis], &from.Axes[axis]
	in = place - original.Pad
	if a.Stride != original.Stride || a.Dilation != original.Dilation {
		in = original.Start(place/a.Taps) + place%a.Taps*original.Dilation
	}
	return in, uint(in) < uint(original.In)
}

// fill copies the image of from, and zeros for its padding, into the layout that padded gave.
func (r *tapRows[T]) fill(team parallel.Team, from *tapRows[T]) {
	depth, height, length := r.Axes[0].In, r.Axes[1].In, r.Axes[2].In*r.pixelStride
	team.For(r.Batch*depth*height, parallel.Grain(length), func(start, end int) {
		for i := start; i < end; i++ {
			line := r.image[i*length:][:length]
			z, insideZ := r.source(from, 0, i/height%depth)
			y, insideY := r.source(from, 1, i%height)
			if !insideZ || !insideY {
				clear(line)
				continue
			}
			first := ((i/height/depth*from.Axes[0].In+z)*from.Axes[1].In + y) * from.Axes[2].In
			r.fillLine(line, from, from.image[first*r.Channels:][:from.Axes[2].In*r.Channels])
		}
	})
}

func (r *tapRows[T]) fillLine(line []T, from *tapRows[T], pixels []T) {
	width, original := &r.Axes[2], &from.Axes[2]
	if width.Stride == original.Stride && width.Dilation == original.Dilation && r.pixelStride == r.Channels {
		before := min(original.Pad*r.Channels, len(line))
		clear(line[:before])
		clear(line[before+copy(line[before:], pixels):])
		return
	}
	for place := range width.In {
		pixel := line[place*r.pixelStride:][:r.Channels]
		if x, inside := r.source(from, 2, place); inside {
			copy(pixel, pixels[x*r.Channels:])
		} else {
			clear(pixel)
		}
	}
}
