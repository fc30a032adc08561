package image

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "ImageProjectiveTransformV2", New: newProjective},
		op.Def{Name: "ImageProjectiveTransformV3", New: newProjective},
	)
}

// projective fills each output pixel from the point of the input that a 3 by 3 matrix maps it to. The matrix is given
// as 8 numbers, and the ninth is 1.
type projective struct {
	// fold brings a coordinate that is beyond an edge back into the image. It is nil if the outside has a colour.
	fold     func(x, size float32) float32
	bilinear bool
}

func newProjective(a *op.Attrs) op.Kernel {
	var p projective
	switch mode := a.String("fill_mode"); mode {
	case "REFLECT":
		p.fold = reflectInto
	case "WRAP":
		p.fold = wrapInto
	case "NEAREST":
		p.fold = func(x, _ float32) float32 { return x }
	case "CONSTANT":
	default:
		status.Refusef("fill_mode must be REFLECT, WRAP, NEAREST or CONSTANT, got %q", mode)
	}
	method := a.String("interpolation")
	p.bilinear = method == "BILINEAR"
	if !p.bilinear && method != "NEAREST" {
		status.Refusef("interpolation must be NEAREST or BILINEAR, got %q", method)
	}
	return op.Kernel{Shape: shapeProjective, Run: p.run}
}

func reflectInto(x, size float32) float32 {
	period := 2 * size
	if x < 0 {
		x += period * floor(-x/period)
		if x < -size {
			return x + period
		}
		return -x - 1
	}
	x -= period * floor(x/period)
	if x >= size {
		return period - x - 1
	}
	return x
}

// wrapInto counts whole turns as TensorFlow does, in steps of one pixel less than the size.
func wrapInto(x, size float32) float32 {
	if x < 0 {
		return x + size*(floor(-x/(size-1))+1)
	}
	return x - size*floor(x/(size-1))
}

func shapeProjective(s *op.Shapes) {
	images, transforms, size := s.Ranked(0, 4), shapedAs(s, 1, tensor.Unknown, 8), sizesAt(s, 2, 2, 1)
	s.ScalarsFrom(3)
	if transforms[0] != 1 && !tensor.SizesMatch(transforms[0], images[0]) {
		status.Refusef("there must be one transform, or one for each of the %d images, got %d", images[0], transforms[0])
	}
	s.Set(0, images[0], size[0], size[1], images[3])
}

func (p projective) folded(x float32, size int) float32 {
	last := float32(size - 1)
	switch {
	case p.fold == nil || x >= 0 && x <= last:
		return x
	case size <= 1:
		return 0
	}
	return min(max(p.fold(x, float32(size)), 0), last)
}

func (p projective) run(c *op.Call) {
	if c.OutShape(0).Count() == 0 {
		c.Out(0)
		return
	}
	in := c.In(0)
	outside := c.Temp(in.DType(), in.Dim(3))
	clear(outside.Bytes())
	if c.NumInputs() > 3 {
		prim.Fill(c.Team(), outside, c.Converted(c.In(3), in.DType()))
	}
	if !p.bilinear {
		warp(c, p, c.Out(0).Bytes(), in.Bytes(), outside.Bytes(), func(dst []byte, from picture[byte], y, x float32) {
			copy(dst, from.at(round(y), round(x)))
		})
		return
	}
	computeInFloat32(c, func(out *tensor.Tensor) {
		surround := tensor.Data[float32](c.Converted(outside, tensor.Float32))
		warp(c, p, tensor.Data[float32](out), floatsAt(c, 0), surround, blend)
	})
}

// picture is one image, and the pixel that surrounds it.
type picture[T any] struct {
	pixels, outside []T
	height, width   int
}

func (p picture[T]) at(y, x float32) []T {
	if y >= 0 && x >= 0 && float64(y) < float64(p.height) && float64(x) < float64(p.width) {
		return p.pixels[(int(y)*p.width+int(x))*len(p.outside):][:len(p.outside)]
	}
	return p.outside
}

func blend(dst []float32, from picture[float32], y, x float32) {
	top, left := floor(y), floor(x)
	bottom, right := top+1, left+1
	var a, b, c, d []float32
	const exactFloats = 1 << 24
	height, width := float32(min(from.height, exactFloats)), float32(min(from.width, exactFloats))
	if top >= 0 && left >= 0 && bottom < height && right < width {
		a = from.pixels[(int(top)*from.width+int(left))*len(dst):]
		c = a[from.width*len(dst):]
		b, d = a[len(dst):], c[len(dst):]
	} else {
		a, b, c, d = from.at(top, left), from.at(top, right), from.at(bottom, left), from.at(bottom, right)
	}
	a, b, c, d = a[:len(dst)], b[:len(dst)], c[:len(dst)], d[:len(dst)]
	for i := range dst {
		upper := float32((right-x)*a[i]) + float32((x-left)*b[i])
		lower := float32((right-x)*c[i]) + float32((x-left)*d[i])
		dst[i] = float32((bottom-y)*upper) + float32((y-top)*lower)
	}
}

func warp[T any](c *op.Call, p projective, dst, src, outside []T, sample func(dst []T, from picture[T], y, x float32)) {
	in, out, transforms, pixel := c.Shape(0), c.OutShape(0), op.In[float32](c, 1), len(outside)
	forRows(c.Team(), out[0], out[1], out[2]*(32+in[3]), func(image, start, end int) {
		from, t := picture[T]{src[image*in[1]*in[2]*pixel:], outside, in[1], in[2]}, transforms[8*image%len(transforms):][:8]
		for row := start; row < end; row++ {
			for column := range out[2] {
				to := dst[((image*out[1]+row)*out[2]+column)*pixel:][:pixel]
				project := func(a, b, c float32) float32 { return float32(a*float32(column)) + float32(b*float32(row)) + c }
				if depth := project(t[6], t[7], 1); depth == 0 {
					copy(to, outside)
				} else {
					y, x := project(t[3], t[4], t[5])/depth, project(t[0], t[1], t[2])/depth
					sample(to, from, p.folded(y, in[1]), p.folded(x, in[2]))
				}
			}
		}
	})
}
