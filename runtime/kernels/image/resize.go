package image

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "ResizeBilinear", New: onGrid(shapeResized, resizeBilinear)},
		op.Def{Name: "ResizeNearestNeighbor", New: onGrid(shapeResized, resizeNearest)},
		op.Def{Name: "ResizeBicubic", New: onGrid(shapeResized, resizeWith(axis.cubicFilter))},
		op.Def{Name: "ResizeArea", New: onGrid(shapeResized, resizeWith(axis.areaFilter))},
		op.Def{Name: "ResizeBilinearGrad", New: onGrid(shapeResizeGrad, resizeGradWith(axis.linearFilter))},
		op.Def{Name: "ResizeBicubicGrad", New: onGrid(shapeResizeGrad, resizeGradWith(axis.cubicFilter))},
		op.Def{Name: "ResizeNearestNeighborGrad", New: newResizeNearestGrad},
	)
}

// grid says how the pixels of a resized image lie over those of the original.
type grid struct{ alignCorners, halfPixel bool }

func readGrid(a *op.Attrs) grid {
	g := grid{a.Bool("align_corners"), a.Has("half_pixel_centers") && a.Bool("half_pixel_centers")}
	if g.alignCorners && g.halfPixel {
		status.Refusef("align_corners and half_pixel_centers cannot both be true")
	}
	return g
}

func onGrid(shape func(*op.Shapes), run func(*op.Call, grid)) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		g := readGrid(a)
		return op.Kernel{Shape: shape, Run: func(c *op.Call) { run(c, g) }}
	}
}

// axis is the rows or the columns of a resize.
type axis struct {
	grid
	original, resized int
	// scale is the distance between resized pixels, in original ones.
	scale float32
}

// axes returns the rows and the columns of a resize between two batches of images.
func (g grid) axes(original, resized tensor.Shape) (rows, columns axis) {
	along := func(from, to int) axis {
		if g.alignCorners && from > 1 && to > 1 {
			return axis{g, from, to, float32(from-1) / float32(to-1)}
		}
		return axis{g, from, to, float32(from) / float32(to)}
	}
	return along(original[1], resized[1]), along(original[2], resized[2])
}

// position returns where resized pixel i lies in the original. The conversions keep products from being fused with
// sums, which would move a position that falls on a pixel to just beside it.
func (a axis) position(i int) float32 {
	if a.halfPixel {
		return float32((float32(i)+0.5)*a.scale) - 0.5
	}
	return float32(float32(i) * a.scale)
}

func shapeResized(s *op.Shapes) {
	images, size := imagesAt(s, 0), sizesAt(s, 1, 2, 1)
	if images[3] == 0 {
		status.Refusef("%s must have at least one channel, got shape %v", s.Name(0), images)
	}
	s.Set(0, images[0], size[0], size[1], images[3])
}

func shapeResizeGrad(s *op.Shapes) {
	grads, original := imagesAt(s, 0), imagesAt(s, 1)
	s.Set(0, grads[0], original[1], original[2], grads[3])
}

func resizeWith(newFilter func(axis) filter) func(*op.Call, grid) {
	return func(c *op.Call, g grid) {
		computeInFloat32(c, func(dst *tensor.Tensor) {
			rows, columns := g.axes(c.Shape(0), dst.Shape())
			applyFilters(c, dst, newFilter(rows), newFilter(columns))
		})
	}
}

func resizeGradWith(newFilter func(axis) filter) func(*op.Call, grid) {
	return func(c *op.Call, g grid) {
		computeInFloat32(c, func(dst *tensor.Tensor) {
			rows, columns := g.axes(dst.Shape(), c.Shape(0))
			applyFilters(c, dst, newFilter(rows).transposed(), newFilter(columns).transposed())
		})
	}
}
