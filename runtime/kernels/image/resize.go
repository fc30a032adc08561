package image

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/resizing"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "ResizeBilinear", New: onGrid(shapeResized, resizeBilinear)},
		op.Def{Name: "ResizeNearestNeighbor", New: onGrid(shapeResized, resizeNearest)},
		op.Def{Name: "ResizeBicubic", New: onGrid(shapeResized, resizeWith(cubicFilter))},
		op.Def{Name: "ResizeArea", New: onGrid(shapeResized, resizeWith(areaFilter))},
		op.Def{Name: "ResizeBilinearGrad", New: onGrid(shapeResizeGrad, resizeGradWith(linearFilter))},
		op.Def{Name: "ResizeBicubicGrad", New: onGrid(shapeResizeGrad, resizeGradWith(cubicFilter))},
		op.Def{Name: "ResizeNearestNeighborGrad", New: newResizeNearestGrad},
	)
}

func onGrid(shape func(*op.Shapes), run func(*op.Call, resizing.Grid)) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		g := resizing.ReadGrid(a)
		return op.Kernel{Shape: shape, Run: func(c *op.Call) { run(c, g) }}
	}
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

func resizeWith(newFilter func(resizing.Axis) filter) func(*op.Call, resizing.Grid) {
	return func(c *op.Call, g resizing.Grid) {
		computeInFloat32(c, func(dst *tensor.Tensor) {
			rows, columns := g.Axes(c.Shape(0), dst.Shape())
			applyFilters(c, dst, newFilter(rows), newFilter(columns))
		})
	}
}

func resizeGradWith(newFilter func(resizing.Axis) filter) func(*op.Call, resizing.Grid) {
	return func(c *op.Call, g resizing.Grid) {
		computeInFloat32(c, func(dst *tensor.Tensor) {
			rows, columns := g.Axes(dst.Shape(), c.Shape(0))
			applyFilters(c, dst, newFilter(rows).transposed(), newFilter(columns).transposed())
		})
	}
}
