package conv

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "FractionalMaxPoolGrad", New: func(a *op.Attrs) op.Kernel {
			overlapping := a.Bool("overlapping")
			return op.Kernel{Shape: fractionalMaxGradientShape, Run: a.Typed("T", op.Runs{
				tensor.Float32: bind(overlapping, fractionalMaxGradient[float32]),
				tensor.Float64: bind(overlapping, fractionalMaxGradient[float64]),
				tensor.Int64:   bind(overlapping, fractionalMaxGradient[int64]),
			})}
		}},
		op.Def{Name: "FractionalAvgPoolGrad", New: func(a *op.Attrs) op.Kernel {
			return op.Kernel{Shape: fractionalMeanGradientShape, Run: bind(a.Bool("overlapping"), fractionalMeanGradient)}
		}},
	)
}

// checkParts throws unless the gradient at input i, and the two lists of bounds after it, suit the image.
func checkParts(s *op.Shapes, image tensor.Shape, i int) {
	pooled := s.Ranked(i, 4)
	if !tensor.SizesMatch(pooled[0], image[0]) || !tensor.SizesMatch(pooled[3], image[3]) {
		status.Refusef("%s %v must have the batch and the channels of the input %v", s.Name(i), pooled, image)
	}
	for axis := 1; axis <= 2; axis++ {
		if count := s.Shape(i + axis).Count(); count != tensor.Unknown && count <= pooled[axis] {
			status.Refusef("%s must have more than %d elements, got %d", s.Name(i+axis), pooled[axis], count)
		}
	}
}

// givenRegion returns the region of the bounds that follow the gradient at input i. No window may be empty.
func givenRegion(c *op.Call, i int, overlapping bool) region {
	image := c.OutShape(0)
	var bounds [2][]int
	for axis := range bounds {
		at, size := i+1+axis, image[1+axis]
		bounds[axis] = c.Ints(at)[:c.In(i).Dim(1+axis)+1]
		for j, end := range bounds[axis][1:] {
			if start := bounds[axis][j]; start < 0 || start >= size || end < start || end == start && !overlapping {
				status.Refusef("%s has a part from %d to %d, which is empty or outside the input's size %d",
					c.Name(at), start, end, size)
			}
			bounds[axis][j+1] = min(end, size)
		}
	}
	return partsRegion(image, bounds[0], bounds[1], overlapping)
}

func fractionalMaxGradientShape(s *op.Shapes) {
	image := s.Ranked(0, 4)
	if image.Count() == 0 || s.Ranked(1, 4).Count() == 0 {
		status.Refusef("orig_input and orig_output must not be empty, got %v and %v", image, s.Ranked(1, 4))
	}
	s.Set(0, image...)
	expect(s, 2, s.Ranked(1, 4), "output")
	checkParts(s, image, 2)
}

func fractionalMaxGradient[T tensor.Real](overlapping bool, c *op.Call) {
	prim.Fill(c.Team(), c.Out(0), nil)
	in, greatest, gradient, sums := op.In[T](c, 0), op.In[T](c, 1), op.In[T](c, 2), op.Out[T](c, 0)
	eachWindow(c, givenRegion(c, 2, overlapping), func(w *window[T]) {
		w.findGreatest(in)
		for i, given := range w.part(greatest, w.out) {
			if given != w.values[i] {
				status.Refusef("element %d of orig_output is %v, but the greatest in its window is %v", w.out+i, given, w.values[i])
			}
		}
		w.addToGreatest(sums, gradient)
	})
}

func fractionalMeanGradientShape(s *op.Shapes) {
	image := sizes(s, 0, 4)
	if image.Count() == 0 {
		status.Refusef("orig_input_tensor_shape must be positive, got %v", image)
	}
	s.Set(0, image...)
	checkParts(s, image, 1)
}

// fractionalMeanGradient sums in float64, so that the shares of integers are not cut off one by one.
func fractionalMeanGradient(overlapping bool, c *op.Call) {
	sums := c.Temp(tensor.Float64, c.OutShape(0)...)
	prim.Fill(c.Team(), sums, nil)
	gradient := tensor.Data[float64](c.Converted(c.In(1), tensor.Float64))
	spreadMeans(c, givenRegion(c, 1, overlapping), tensor.Data[float64](sums), gradient)
	c.SetOut(0, c.Converted(sums, c.OutType(0)))
}
