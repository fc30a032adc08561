package image

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "CropAndResizeGradImage", New: newCropGradImage},
		op.Def{Name: "CropAndResizeGradBoxes", New: op.Fixed(shapeCropGradBoxes, runCropGradBoxes)},
	)
}

// cell is one pixel of a crop, and the four pixels of the image around it. Those are given as element offsets.
type cell struct {
	y, x                                       int
	down, across                               float32
	topLeft, topRight, bottomLeft, bottomRight int
}

// eachCell visits the pixels of one crop that fall inside the image, each with its gradient.
func (cr cropper) eachCell(box int, grads []float32, visit func(at cell, grad []float32)) {
	rows, columns := cr.span(box, 0), cr.span(box, 1)
	channels := cr.images[3]
	for i, row := range rows.places {
		top, bottom := int(row.Low)*cr.images[2]*channels, int(row.High)*cr.images[2]*channels
		for j, column := range columns.places {
			y, x, left, right := rows.first+i, columns.first+j, int(column.Low)*channels, int(column.High)*channels
			visit(cell{y, x, row.Fraction, column.Fraction, top + left, top + right, bottom + left, bottom + right},
				grads[((box*cr.crops[1]+y)*cr.crops[2]+x)*channels:][:channels])
		}
	}
}

func newCropGradImage(a *op.Attrs) op.Kernel {
	nearest := a.String("method") == "nearest"
	shape := func(s *op.Shapes) {
		grads, size := imagesAt(s, 0), sizesAt(s, 3, 4, 0)
		countBoxes(s, 1, grads[0])
		if size[1] == 0 || size[2] == 0 || !tensor.SizesMatch(size[3], grads[3]) {
			status.Refusef("image_size must have rows, columns and the channels of grads %v, got %v", grads, size)
		}
		s.Set(0, size...)
	}
	return op.Kernel{Shape: shape, Run: func(c *op.Call) {
		cr := newCropper(c, 1, c.OutShape(0), c.Shape(0), nearest)
		computeInFloat32(c, func(out *tensor.Tensor) {
			clear(out.Bytes())
			// Boxes overlap, so each image belongs to one thread.
			shares := min(c.Team().Size(), cr.images[0])
			c.Team().Tasks(shares, func(_, share int) {
				for box, source := range cr.sources {
					if int(source)%shares == share {
						status.Check(c.Team().Cancel.Err())
						cr.spread(cr.imageOf(tensor.Data[float32](out), box), op.In[float32](c, 0), box)
					}
				}
			})
		})
	}}
}

// spread adds the gradients of one crop to its image.
func (cr cropper) spread(image, grads []float32, box int) {
	cr.eachCell(box, grads, func(at cell, grads []float32) {
		for i, grad := range grads {
			if cr.nearest {
				image[at.topLeft+i] += grad
				continue
			}
			top, bottom := (1-at.down)*grad, at.down*grad
			image[at.topLeft+i] += (1 - at.across) * top
			image[at.topRight+i] += at.across * top
			image[at.bottomLeft+i] += (1 - at.across) * bottom
			image[at.bottomRight+i] += at.across * bottom
		}
	})
}

func shapeCropGradBoxes(s *op.Shapes) {
	grads, images := imagesAt(s, 0), imagesAt(s, 1)
	if !tensor.SizesMatch(grads[3], images[3]) {
		status.Refusef("grads %v and image %v must have the same channels", grads, images)
	}
	s.Set(0, countBoxes(s, 2, grads[0]), 4)
}

func runCropGradBoxes(c *op.Call) {
	cr := newCropper(c, 2, c.Shape(1), c.Shape(0), false)
	cr.dividesFirst = true
	dst, grads, images := op.Out[float32](c, 0), op.In[float32](c, 0), floatsAt(c, 1)
	clear(dst)
	if len(grads) == 0 {
		return
	}
	// pull shares the gradient of a pixel's position between the two edges of its box.
	pull := func(box, axis, i int, grad float32) {
		share := float32(0.5)
		if count := cr.crops[axis+1]; count > 1 {
			share = float32(i) / float32(count-1)
		}
		grad *= float32(cr.images[axis+1] - 1)
		dst[4*box+axis] += grad * (1 - share)
		dst[4*box+axis+2] += grad * share
	}
	c.Team().For(cr.crops[0], parallel.Grain(8*cr.crops[1:].Count()), func(start, end int) {
		for box := start; box < end; box++ {
			image := cr.imageOf(images, box)
			cr.eachCell(box, grads, func(at cell, grads []float32) {
				var down, across float32
				for i, grad := range grads {
					a, b, c, d := image[at.topLeft+i], image[at.topRight+i], image[at.bottomLeft+i], image[at.bottomRight+i]
					down += grad * ((1-at.across)*(c-a) + at.across*(d-b))
					across += grad * ((1-at.down)*(b-a) + at.down*(d-c))
				}
				pull(box, 0, at.y, down)
				pull(box, 1, at.x, across)
			})
		}
	})
}
