// Package resizing says where the pixels of a resized image lie in the original.
package resizing

import (
	"math"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

// Grid says how the pixels of a resized image lie over those of the original.
type Grid struct{ AlignCorners, HalfPixel bool }

// ReadGrid reads the attributes align_corners and half_pixel_centers.
func ReadGrid(a *op.Attrs) Grid {
	g := Grid{a.Bool("align_corners"), a.Has("half_pixel_centers") && a.Bool("half_pixel_centers")}
	if g.AlignCorners && g.HalfPixel {
		status.Refusef("align_corners and half_pixel_centers cannot both be true")
	}
	return g
}

// Axis is the rows or the columns of a resize.
type Axis struct {
	Grid
	Original, Resized int
	// Scale is the distance between resized pixels, in original ones.
	Scale float32
}

// Axes returns the rows and the columns of a resize between two batches of images.
func (g Grid) Axes(original, resized tensor.Shape) (rows, columns Axis) {
	along := func(from, to int) Axis {
		if g.AlignCorners && from > 1 && to > 1 {
			return Axis{g, from, to, float32(from-1) / float32(to-1)}
		}
		return Axis{g, from, to, float32(from) / float32(to)}
	}
	return along(original[1], resized[1]), along(original[2], resized[2])
}

// Position returns where resized pixel i lies in the original. The conversions keep products from being fused with
// sums, which would move a position that falls on a pixel to just beside it.
func (a Axis) Position(i int) float32 {
	if a.HalfPixel {
		return float32((float32(i)+0.5)*a.Scale) - 0.5
	}
	return float32(float32(i) * a.Scale)
}

// Between returns the two pixels on either side of a position, along an axis of the given size.
func Between(position float32, size int) simd.Between {
	below, above := float32(math.Floor(float64(position))), float32(math.Ceil(float64(position)))
	return simd.Between{Low: IndexWithin(below, size), High: IndexWithin(above, size), Fraction: position - below}
}

// Places returns the original pixels on either side of each resized one.
func (a Axis) Places() []simd.Between {
	places := buffer.Make[simd.Between](a.Resized)
	for i := range places {
		places[i] = Between(a.Position(i), a.Original)
	}
	return places
}

// IndexWithin returns the index below size that is nearest to the whole number x, and 0 for NaN.
func IndexWithin(x float32, size int) int32 {
	if x > 0 {
		return int32(min(float64(x), float64(size-1)))
	}
	return 0
}
