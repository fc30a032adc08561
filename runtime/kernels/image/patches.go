package image

import (
	"math"
	"slices"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "ExtractImagePatches", New: newPatches(2)},
		op.Def{Name: "ExtractVolumePatches", New: newPatches(3)},
	)
}

// patches lays the pixels under each place of a sliding window along the channels. Its lists have an element for
// each spatial axis.
type patches struct {
	sizes, strides, rates []int
	padded                bool
}

func newPatches(axes int) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		spatial := func(name string) []int {
			if !a.Has(name) {
				return slices.Repeat([]int{1}, axes)
			}
			list := a.Ints(name)
			switch {
			case len(list) != axes+2 || slices.Max(list) > math.MaxInt32:
				status.Refusef("%s must be %d numbers that fit in an int32, got %v", name, axes+2, list)
			case list[0] != 1 || list[axes+1] != 1:
				status.Throw(status.Unimplementedf("%s must be 1 for the batch and the channels, got %v", name, list))
			case slices.Min(list) < 1:
				status.Throw(status.Errorf(status.OutOfRange, "%s must be positive, got %v", name, list))
			}
			return list[1 : axes+1]
		}
		p := patches{spatial("ksizes"), spatial("strides"), spatial("rates"), a.String("padding") == "SAME"}
		return op.Kernel{Shape: p.shape, Run: p.run}
	}
}

// slide returns how many places the window has along an axis, and how far before the image the first one starts.
func (p patches) slide(axis, size int) (places, padding int) {
	extent, stride := (p.sizes[axis]-1)*p.rates[axis]+1, p.strides[axis]
	if !p.padded {
		return (size - extent + stride) / stride, 0
	}
	places = (size + stride - 1) / stride
	padding = ((places-1)*stride + extent - size) / 2
	if len(p.sizes) == 2 { // In a volume, windows that skip pixels are centred, and so may start inside.
		padding = max(padding, 0)
	}
	return places, padding
}

func (p patches) shape(s *op.Shapes) {
	last := len(p.sizes) + 1
	in := s.Ranked(0, last+1)
	out := slices.Clone(in)
	for axis := range p.sizes {
		if size := in[axis+1]; size != tensor.Unknown {
			out[axis+1], _ = p.slide(axis, size)
			if out[axis+1] < 0 {
				status.Refusef("a window of %v at rates %v does not fit in the shape %v", p.sizes, p.rates, in)
			}
		}
	}
	if in[last] != tensor.Unknown {
		out[last] = status.Must(append(tensor.Shape{in[last]}, p.sizes...).CheckedCount())
	}
	s.Set(0, out...)
}

// run works on bands along the first spatial axis, which stay in the cache while they are filled.
func (p patches) run(c *op.Call) {
	const bandBytes = 128 << 10
	in, out := c.In(0), c.Out(0)
	if out.Count() == 0 {
		return
	}
	places := out.Dim(1)
	placeBytes := len(out.Bytes()) / (out.Dim(0) * places)
	images, lines := max(bandBytes/(places*placeBytes), 1), min(max(bandBytes/placeBytes, 1), places)
	bands := prim.DivideUp(places, lines)
	c.Team().Tasks(prim.DivideUp(out.Dim(0), images)*bands, func(_, task int) {
		image, first := task/bands*images, task%bands*lines
		count, end := min(images, out.Dim(0)-image), min(first+lines, places)
		if p.padded {
			clear(out.Bytes()[(image*places+first)*placeBytes : ((image+count-1)*places+end)*placeBytes])
		}
		p.fillBand(c.Team().Serial(), out, in, [2]int{image, image + count}, [2]int{first, end})
	})
}

// fillBand makes one strided copy for each element of the window, over the places where that element is in the image.
// It is given the ranges of the images and of the places along the first spatial axis.
func (p patches) fillBand(team parallel.Team, out, in *tensor.Tensor, images, band [2]int) {
	dst, src, shape := prim.Whole(out), prim.Whole(in), slices.Clone(in.Shape())
	steps := slices.Clone(src.Strides)
	for axis, stride := range p.strides {
		src.Strides[axis+1] *= stride
	}
	var visit func(axis, element, to, from int)
	visit = func(axis, element, to, from int) {
		if axis == len(p.sizes) {
			status.Check(team.Cancel.Err())
			dst.Offset, src.Offset = to+element*in.Dim(-1), from
			prim.Copy(team, shape, dst, src)
			return
		}
		size, stride := in.Dim(axis+1), p.strides[axis]
		places, padding := p.slide(axis, size)
		for k := range p.sizes[axis] {
			shift := k*p.rates[axis] - padding
			first, end := max(stride-1-shift, 0)/stride, min((size-shift+stride-1)/stride, places)
			if axis == 0 {
				first, end = max(first, band[0]), min(end, band[1])
			}
			shape[axis+1] = end - first
			if first < end {
				visit(axis+1, element*p.sizes[axis]+k, to+first*dst.Strides[axis+1], from+(first*stride+shift)*steps[axis+1])
			}
		}
	}
	shape[0] = images[1] - images[0]
	visit(0, 0, images[0]*dst.Strides[0], images[0]*steps[0])
}
