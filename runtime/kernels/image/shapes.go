// Package image holds the ops that decode, encode, resize, crop, warp and recolour images, and those that choose
// among boxes. A batch of images has the shape [batch, height, width, channels].
package image

import (
	"math"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// maxSide is the greatest height or width of an image that is resampled.
const maxSide = math.MaxInt32

// imagesAt returns the shape of the batch of images at input i, which must have rows and columns.
func imagesAt(s *op.Shapes, i int) tensor.Shape {
	shape := s.Ranked(i, 4)
	if shape[1] == 0 || shape[2] == 0 || max(shape[1], shape[2]) > maxSide {
		status.Refusef("the height and width of %s must be from 1 to %d, got shape %v", s.Name(i), maxSide, shape)
	}
	return shape
}

// shapedAs returns the shape of input i, which must fit the given one.
func shapedAs(s *op.Shapes, i int, want ...int) tensor.Shape {
	shape := s.Ranked(i, len(want))
	if !shape.Compatible(want) {
		status.Refusef("%s must have shape %s, got %v", s.Name(i), tensor.Shape(want).String(), shape)
	}
	return shape
}

// sizesAt returns the count sizes in the vector at input i, which must be at least as large as least.
func sizesAt(s *op.Shapes, i, count, least int) tensor.Shape {
	if !shapedAs(s, i, count).Known() && !s.Known(i) {
		return tensor.UnknownShape(count)
	}
	sizes := s.Sizes(i)
	for _, size := range sizes {
		if size < least && (s.Known(i) || size != tensor.Unknown) {
			status.Refusef("the elements of %s must be at least %d, got %v", s.Name(i), least, []int(sizes))
		}
	}
	return sizes
}

// floatsAt returns the elements of input i as float32.
func floatsAt(c *op.Call, i int) []float32 {
	return tensor.Data[float32](c.Converted(c.In(i), tensor.Float32))
}

// computeInFloat32 has fill compute output 0 in float32, and converts that to the output's dtype.
func computeInFloat32(c *op.Call, fill func(dst *tensor.Tensor)) {
	dst := c.Temp(tensor.Float32, c.OutShape(0)...)
	if dst.Count() > 0 {
		fill(dst)
	}
	c.SetOut(0, c.Converted(dst, c.OutType(0)))
}

func floor(x float32) float32 { return float32(math.Floor(float64(x))) }
func ceil(x float32) float32  { return float32(math.Ceil(float64(x))) }
func round(x float32) float32 { return float32(math.Round(float64(x))) }

func abs[T tensor.Float](x T) T { return T(math.Abs(float64(x))) }
