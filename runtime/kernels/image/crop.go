package image

import (
	"math"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/kernels/internal/resizing"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(op.Def{Name: "CropAndResize", New: newCropAndResize})
}

// cropper takes boxes, in coordinates from 0 to 1, out of a batch of images.
type cropper struct {
	boxes         []float32
	sources       []int32
	images, crops tensor.Shape
	nearest       bool
	// dividesFirst computes positions in the order that TensorFlow uses for the gradient of the boxes. The rounding
	// decides whether a position on an edge is inside the image.
	dividesFirst bool
}

// newCropper reads the boxes at input i and the number of the image of each at input i+1.
func newCropper(c *op.Call, i int, images, crops tensor.Shape, nearest bool) cropper {
	cr := cropper{op.In[float32](c, i), op.In[int32](c, i+1), images, crops, nearest, false}
	for box, source := range cr.sources {
		if source < 0 || int(source) >= images[0] {
			status.Throw(status.Errorf(status.OutOfRange, "box_ind[%d] is %d, and there are %d images", box, source, images[0]))
		}
	}
	return cr
}

// span is the run of a crop's rows or columns that fall inside the image. It starts at index first of the crop, and
// places says where each lies in the image.
type span struct {
	first  int
	places []simd.Between
}

// span returns the rows of a box for axis 0, and its columns for axis 1.
func (cr cropper) span(box, axis int) span {
	from, to := cr.boxes[4*box+axis], cr.boxes[4*box+axis+2]
	size, count := cr.images[axis+1], cr.crops[axis+1]
	last := float32(size - 1)
	origin, step := float32(0.5*float64(from+to)*float64(last)), float32(0)
	if count > 1 {
		origin, step = float32(from*last), (to-from)*last/float32(count-1)
		if cr.dividesFirst {
			step = (to - from) * (last / float32(count-1))
		}
	}
	inside := span{places: buffer.Make[simd.Between](count)[:0]}
	for i := range count {
		position := origin + float32(float32(i)*step)
		if position >= 0 && position <= last {
			if cr.nearest {
				position = round(position)
			}
			inside.places = append(inside.places, resizing.Between(position, size))
		} else if len(inside.places) == 0 {
			inside.first++
		}
	}
	return inside
}

// imageOf returns the elements of the image that a box is taken from.
func (cr cropper) imageOf(images []float32, box int) []float32 {
	size := cr.images[1:].Count()
	return images[int(cr.sources[box])*size:][:size]
}

// countBoxes checks the boxes at input i and their image numbers at input i+1.
func countBoxes(s *op.Shapes, i, want int) int {
	count := max(want, shapedAs(s, i, want, 4)[0])
	return max(count, shapedAs(s, i+1, count)[0])
}

func newCropAndResize(a *op.Attrs) op.Kernel {
	nearest, outside := a.String("method") == "nearest", a.Float("extrapolation_value")
	shape := func(s *op.Shapes) {
		images, size := imagesAt(s, 0), sizesAt(s, 3, 2, 1)
		count := s.Ranked(2, 1)[0]
		if boxes := s.Ranked(1, 2); count > 0 || boxes.Count() > 0 { // Without boxes, any empty shape will do.
			count = countBoxes(s, 1, count)
		}
		s.Set(0, count, size[0], size[1], images[3])
	}
	run := func(c *op.Call) {
		for i, corner := range op.In[float32](c, 1) {
			if finite := abs(corner) <= math.MaxFloat32; !finite {
				status.Refusef("boxes must be finite, and box %d holds %v", i/4, corner)
			}
		}
		cr := newCropper(c, 1, c.Shape(0), c.OutShape(0), nearest)
		computeInFloat32(c, func(out *tensor.Tensor) {
			dst, images, size := tensor.Data[float32](out), floatsAt(c, 0), cr.crops[1:].Count()
			forRows(c.Team(), cr.crops[0], cr.crops[1], cr.crops[2]*(cr.crops[3]+4), func(box, start, end int) {
				cr.crop(dst[box*size:][:size], cr.imageOf(images, box), box, start, end, outside)
			})
		})
	}
	return op.Kernel{Shape: shape, Run: run}
}

// crop fills the rows of one crop from start to end.
func (cr cropper) crop(dst, image []float32, box, start, end int, outside float32) {
	rows, columns := cr.span(box, 0), cr.span(box, 1)
	channels := cr.images[3]
	stride, width := cr.images[2]*channels, cr.crops[2]*channels
	if len(rows.places) < cr.crops[1] || len(columns.places) < cr.crops[2] {
		for i := start * width; i < end*width; i++ {
			dst[i] = outside
		}
	}
	start, end = max(start, rows.first), min(end, rows.first+len(rows.places))
	if start >= end || len(columns.places) == 0 {
		return
	}
	dst, places := dst[start*width+columns.first*channels:], rows.places[start-rows.first:end-rows.first]
	if !cr.nearest {
		rowAt := func(row int) []float32 { return image[row*stride:][:stride] }
		interpolate(dst, width, rowAt, channels, places, columns.places)
		return
	}
	for y, row := range places {
		for x, column := range columns.places {
			copy(dst[y*width+x*channels:][:channels], image[int(row.Low)*stride+int(column.Low)*channels:])
		}
	}
}
