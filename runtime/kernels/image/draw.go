package image

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	newDraw := func(a *op.Attrs) op.Kernel {
		return op.Kernel{Shape: shapeDrawBoxes, Run: a.Typed("T", op.Runs{tensor.Float32: runDrawBoxes})}
	}
	op.Register(op.Def{Name: "DrawBoundingBoxes", New: newDraw}, op.Def{Name: "DrawBoundingBoxesV2", New: newDraw})
}

// defaultColors are RGBA: yellow, blue, red, lime, purple, olive, maroon, navy, aqua and fuchsia.
var defaultColors = [...][4]float32{
	{1, 1, 0, 1}, {0, 0, 1, 1}, {1, 0, 0, 1}, {0, 1, 0, 1}, {0.5, 0, 0.5, 1},
	{0.5, 0.5, 0, 1}, {0.5, 0, 0, 1}, {0, 0, 0.5, 1}, {0, 1, 1, 1}, {1, 0, 1, 1},
}

func shapeDrawBoxes(s *op.Shapes) {
	images := s.Ranked(0, 4)
	shapedAs(s, 1, images[0], tensor.Unknown, 4)
	channels := images[3]
	if !tensor.SizesMatch(channels, 1) && channels != 3 && channels != 4 {
		status.Refusef("images must have 1, 3 or 4 channels, got shape %v", images)
	}
	if s.NumInputs() > 2 {
		if colors := s.Ranked(2, 2); colors[1] != tensor.Unknown && colors[1] < channels {
			status.Refusef("colors %v must have the %d channels of the images", colors, channels)
		}
	}
	s.Set(0, images...)
}

func runDrawBoxes(c *op.Call) {
	shape, boxes := c.Shape(0), op.In[float32](c, 1)
	dst := tensor.Data[float32](c.OutReusing(0, 0))
	copy(dst, op.In[float32](c, 0))
	if len(dst) == 0 {
		return
	}
	count, channels := c.Shape(1)[1], shape[3]
	colorOf := func(box int) []float32 {
		switch {
		case c.NumInputs() > 2 && c.In(2).Count() > 0:
			return op.In[float32](c, 2)[box%c.In(2).Dim(0)*c.In(2).Dim(1):][:channels]
		case channels == 1:
			return []float32{1}
		}
		return defaultColors[box%len(defaultColors)][:channels]
	}
	c.Team().Tasks(shape[0], func(_, image int) {
		for box := range count {
			status.Check(c.Team().Cancel.Err())
			outline(dst[image*shape[1:].Count():], shape[1], shape[2], boxes[4*(image*count+box):], colorOf(box))
		}
	})
}

// outline draws the parts of a box's edges that lie in the image.
func outline(image []float32, height, width int, corners, color []float32) {
	pixel := func(corner float32, size int) int {
		if position := corner * float32(size-1); position > -1 {
			return int(min(position, float32(size)))
		}
		return -1
	}
	top, left := pixel(corners[0], height), pixel(corners[1], width)
	bottom, right := pixel(corners[2], height), pixel(corners[3], width)
	if top > bottom || left > right {
		return
	}
	for _, edge := range [][4]int{
		{top, left, top, right}, {bottom, left, bottom, right}, {top, left, bottom, left}, {top, right, bottom, right},
	} {
		for y := max(edge[0], 0); y <= min(edge[2], height-1); y++ {
			for x := max(edge[1], 0); x <= min(edge[3], width-1); x++ {
				copy(image[(y*width+x)*len(color):], color)
			}
		}
	}
}
