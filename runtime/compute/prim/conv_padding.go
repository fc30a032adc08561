package prim

import (
	"slices"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// sourceImage is the input of a convolution, or a copy of it that includes the padding.
type sourceImage[T simd.Factor] struct {
	Window
	image       []T
	pixelStride int
}

// readsPadding reports whether any window reaches outside the input.
func (w *Window) readsPadding() bool {
	return slices.ContainsFunc(w.Axes[:], func(a Axis) bool { return a.Pad > 0 || a.Start(a.Out-1)+a.Reach() > a.In })
}

// repaysPadding reports whether one padded copy of the image costs less than finding the patches at its edges, each of
// which is copied. Costs are in bytes that are copied within the cache.
func (r *sourceImage[T]) repaysPadding() bool {
	const callCost, imageByteCost = 1024, 6
	if !r.readsPadding() || slices.ContainsFunc(r.Axes[:], func(a Axis) bool { return a.Pad < 0 }) {
		return false
	}
	width, padded, pixelBytes := &r.Axes[2], r.padded(), float64(r.Channels*bytesOf[T]())
	start, end := width.OutputsInside(0, width.Taps-1)
	edges := float64(width.Out-end+start)*(callCost+2*float64(width.Taps)*pixelBytes) + callCost
	copying := callCost + imageByteCost*float64(padded.Axes[2].In)*pixelBytes
	for i, a := range r.Axes[:2] {
		edges *= float64(a.Out) * float64(a.Taps)
		copying *= float64(padded.Axes[i].In)
	}
	return copying < edges
}

// padded returns the layout of an image that holds all that the windows read. It is that of r if r will do.
func (r *sourceImage[T]) padded() sourceImage[T] {
	padded := *r
	for i, a := range r.Axes {
		switch reach := (a.Out-1)*a.Stride + a.Reach(); {
		case a.Pad == 0 && reach <= a.In:
		case reach <= a.Out*a.Taps:
			a.In, a.Pad = reach, 0
		default: // The windows skip so much that it takes less room to give each its own pixels.
			a = Axis{In: a.Out * a.Taps, Out: a.Out, Taps: a.Taps, Stride: a.Taps, Dilation: 1}
		}
		padded.Axes[i] = a
	}
	return padded
}

// source returns the input of from that belongs at a place along an axis, and whether it is not padding.
func (r *sourceImage[T]) source(from *sourceImage[T], axis, place int) (in int, inside bool) {
	a, original := &r.Axes[axis], &from.Axes[axis]
	in = place - original.Pad
	if a.Stride != original.Stride || a.Dilation != original.Dilation {
		in = original.Start(place/a.Taps) + place%a.Taps*original.Dilation
	}
	return in, uint(in) < uint(original.In)
}

// fill copies the image of from, and zeros for its padding, into the layout that padded gave.
func (r *sourceImage[T]) fill(team parallel.Team, from *sourceImage[T]) {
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

func (r *sourceImage[T]) fillLine(line []T, from *sourceImage[T], pixels []T) {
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
