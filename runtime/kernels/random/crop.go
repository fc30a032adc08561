package random

import (
	"image"
	"math"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "SampleDistortedBoundingBox", New: newCropper(seeded)},
		op.Def{Name: "SampleDistortedBoundingBoxV2", New: newCropper(seeded)},
		op.Def{Name: "StatelessSampleDistortedBoundingBox", New: newCropper(stateless)},
	)
}

// cropper draws a part of an image that covers enough of some object in it. Failing that, it takes the whole image.
type cropper struct {
	source
	aspects, areas []float32
	attempts       int
	coverage       float32
	boxesOptional  bool
}

func newCropper(newSource newSource) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		cr := cropper{
			source: newSource(a), aspects: a.Floats("aspect_ratio_range"), areas: a.Floats("area_range"),
			attempts: a.Int("max_attempts"), boxesOptional: a.Bool("use_image_if_no_bounding_boxes"),
		}
		if a.Has("min_object_covered") {
			cr.coverage = a.Float("min_object_covered")
		}
		valid := len(cr.aspects) == 2 && slices.Min(cr.aspects) > 0 &&
			len(cr.areas) == 2 && slices.Min(cr.areas) > 0 && slices.Max(cr.areas) <= 1
		if !valid || cr.attempts <= 0 {
			status.Refusef("aspect_ratio_range must be two positive numbers, area_range two in (0, 1] and "+
				"max_attempts positive, got %v, %v and %d", cr.aspects, cr.areas, cr.attempts)
		}
		return op.Kernel{Shape: cr.shape, Run: cr.run}
	}
}

func (cr cropper) shape(s *op.Shapes) {
	cr.check(s)
	checkLength(s, 0, 3)
	s.Set(0, 3)
	s.Set(1, 3)
	s.Set(2, 1, 1, 4)
	if boxes := s.Ranked(1, 3); !tensor.SizesMatch(boxes[2], 4) {
		status.Refusef("bounding_boxes must have shape [batch, count, 4], got %v", boxes)
	}
}

func (cr cropper) run(c *op.Call) {
	size := c.Ints(0)
	if min(size[0], size[1]) <= 0 || max(size[0], size[1]) > math.MaxInt32 {
		status.Refusef("the height and width in image_size must be from 1 to %d, got %v", math.MaxInt32, size)
	}
	if c.NumInputs() > 2 {
		cr.coverage = op.Scalar[float32](&c.Shapes, 2)
	}
	if valid := cr.coverage >= 0; !valid {
		status.Refusef("min_object_covered must not be negative, got %v", cr.coverage)
	}
	whole, height, width := image.Rect(0, 0, size[1], size[0]), float32(size[0]), float32(size[1])
	var objects []image.Rectangle
	for box := range slices.Chunk(op.In[float32](c, 1), 4) {
		if valid := slices.Min(box) >= 0 && slices.Max(box) <= 1; !valid {
			status.Refusef("the corners of bounding_boxes must be from 0 to 1, got %v", box)
		}
		objects = append(objects, image.Rectangle{
			Min: image.Pt(int(box[1]*width), int(box[0]*height)),
			Max: image.Pt(int(box[3]*width), int(box[2]*height)),
		})
	}
	if objects == nil {
		objects = append(objects, whole)
		if !cr.boxesOptional {
			status.Refusef("there are no bounding_boxes, and use_image_if_no_bounding_boxes is false")
		}
	}
	crop, w := whole, &words{philox: cr.take(c, uint64(cr.attempts))}
	for range cr.attempts {
		status.Check(c.Team().Cancel.Err())
		tried := cr.propose(w, whole.Max)
		isCovered := func(object image.Rectangle) bool {
			return !object.Empty() && area(tried.Intersect(object).Size())/area(object.Size()) >= cr.coverage
		}
		if !tried.Empty() && slices.ContainsFunc(objects, isCovered) {
			crop = tried
			break
		}
	}
	for o, values := range [][]int{{crop.Min.Y, crop.Min.X, 0}, {crop.Dy(), crop.Dx(), -1}} {
		wide := c.Temp(tensor.Int64, len(values))
		copy(tensor.Data[int](wide), values)
		c.SetOut(o, c.Converted(wide, c.OutType(o)))
	}
	copy(op.Out[float32](c, 2), []float32{
		float32(crop.Min.Y) / height, float32(crop.Min.X) / width,
		float32(crop.Max.Y) / height, float32(crop.Max.X) / width,
	})
}

func area(size image.Point) float32 { return float32(size.X * size.Y) }

// propose draws an aspect ratio, a height and a place. The result is empty if no crop has that ratio.
func (cr cropper) propose(w *words, whole image.Point) image.Rectangle {
	aspect := float32(unitFloat(w.word())*(cr.aspects[1]-cr.aspects[0])) + cr.aspects[0]
	least, most := cr.areas[0]*float32(whole.X)*float32(whole.Y), cr.areas[1]*float32(whole.X)*float32(whole.Y)
	if least > most {
		return image.Rectangle{}
	}
	nearest := func(x float32) int { return int(math.RoundToEven(min(float64(x), 1<<32))) }
	heightOf := func(area float32) int { return nearest(float32(math.Sqrt(float64(area / aspect)))) }
	sizeOf := func(height int) image.Point { return image.Pt(nearest(float32(height)*aspect), height) }
	upTo := func(count int) int {
		if count == 0 {
			return 0
		}
		return int(below(uint32(count), w.word))
	}
	tallest := heightOf(most)
	if sizeOf(tallest).X > whole.X {
		if tallest = int((float64(whole.X) + 0.5 - 1e-7) / float64(aspect)); sizeOf(tallest).X > whole.X {
			tallest--
		}
	}
	tallest = min(tallest, whole.Y)
	size := sizeOf(min(heightOf(least), tallest))
	if size.Y < tallest {
		size = sizeOf(size.Y + upTo(tallest-size.Y+1))
	}
	if area(size) < least {
		size = sizeOf(size.Y + 1)
	}
	if area(size) > most {
		size = sizeOf(size.Y - 1)
	}
	if area(size) < least || area(size) > most || size.X > whole.X || size.Y > whole.Y || min(size.X, size.Y) <= 0 {
		return image.Rectangle{}
	}
	top := upTo(whole.Y - size.Y)
	return image.Rectangle{Max: size}.Add(image.Pt(upTo(whole.X-size.X), top))
}
