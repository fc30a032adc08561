package image

import (
	"cmp"
	"math"
	"slices"

	"libtfgo/runtime/buffer"
	"libtfgo/runtime/op"
	"libtfgo/runtime/parallel"
	"libtfgo/runtime/status"
	"libtfgo/runtime/tensor"
)

func init() {
	for _, version := range []string{"", "V2", "V3", "V4", "V5", "WithOverlaps"} {
		op.Register(op.Def{Name: "NonMaxSuppression" + version, New: newNonMaxSuppression})
	}
	op.Register(op.Def{Name: "CombinedNonMaxSuppression", New: newCombinedSuppression})
}

// maxBoxes is the most boxes that an int32 can number.
const maxBoxes = math.MaxInt32

func checkIoUThreshold(threshold float32) {
	if valid := threshold >= 0 && threshold <= 1; !valid {
		status.Throw(status.Invalidf("iou_threshold must be from 0 to 1, got %v", threshold))
	}
}

// nonMaxSuppression serves every version: each adds inputs and outputs after those of the one before.
type nonMaxSuppression struct {
	givenOverlaps, pad bool
	iouThreshold       float32
}

func newNonMaxSuppression(a *op.Attrs) (op.Kernel, error) {
	n := nonMaxSuppression{
		givenOverlaps: a.Op() == "NonMaxSuppressionWithOverlaps",
		pad:           a.Has("pad_to_max_output_size") && a.Bool("pad_to_max_output_size"),
	}
	if a.Has("iou_threshold") {
		n.iouThreshold = a.Float("iou_threshold")
	}
	return op.Kernel{Shape: n.shape, Run: n.run}, nil
}

func (n nonMaxSuppression) shape(s *op.Shapes) error {
	count, columns := s.Ranked(0, 2)[0], 4
	if n.givenOverlaps {
		columns = count
	}
	shapedAs(s, 0, count, columns)
	shapedAs(s, 1, count)
	s.ScalarsFrom(2)
	if count > maxBoxes {
		return status.Invalidf("there are %d boxes, and the limit is %d", count, maxBoxes)
	}
	length := tensor.Unknown
	if s.Known(2) {
		if limit := s.Int(2); limit < 0 {
			return status.Invalidf("max_output_size must not be negative, got %d", limit)
		} else if n.pad {
			length = limit
		}
	}
	for o := range s.NumOutputs() {
		s.Set(o, length)
	}
	if s.NumOutputs() > 1 {
		s.Set(s.NumOutputs() - 1)
	}
	return nil
}

func (n nonMaxSuppression) run(c *op.Call) error {
	s := suppression{limit: c.Int(2), maxOverlap: n.iouThreshold, minScore: -math.MaxFloat32, narrow: unchanged, cancel: c.Team().Cancel}
	if c.In(1).DType() == tensor.Float16 {
		s.narrow = func(x float32) float32 { return tensor.ToF16(x).Float32() }
	}
	for i, setting := range []*float32{&s.maxOverlap, &s.minScore, &s.sigma}[:c.NumInputs()-3] {
		*setting = s.narrow(floatsAt(c, 3+i)[0])
	}
	if valid := s.sigma >= 0; !valid {
		return status.Invalidf("soft_nms_sigma must not be negative, got %v", s.sigma)
	}
	given, scores := floatsAt(c, 0), floatsAt(c, 1)
	overlap := func(a, b int32) float32 { return given[int(a)*len(scores)+int(b)] }
	if !n.givenOverlaps {
		checkIoUThreshold(s.maxOverlap)
		boxes := rectangles(given)
		overlap = func(a, b int32) float32 { return s.narrow(boxes[a].overlap(&boxes[b])) }
	}
	selected := s.choose(scores, len(scores), 1, overlap)

	length := len(selected)
	if n.pad {
		length = s.limit
	}
	indexes := tensor.Data[int32](c.Allocate(0, length))
	clear(indexes)
	for i, chosen := range selected {
		indexes[i] = chosen.box
	}
	if c.NumOutputs() > 1 {
		op.Out[int32](c, c.NumOutputs()-1)[0] = int32(len(selected))
	}
	if c.NumOutputs() > 2 {
		finalScores := c.Temp(tensor.Float32, length)
		clear(finalScores.Bytes())
		for i, chosen := range selected {
			tensor.Data[float32](finalScores)[i] = chosen.score
		}
		c.SetOut(1, c.Converted(finalScores, c.OutType(1)))
	}
	return nil
}

// combinedSuppression suppresses within each class of each image, and keeps an image's best boxes of any class.
type combinedSuppression struct{ padPerClass, clip bool }

func newCombinedSuppression(a *op.Attrs) (op.Kernel, error) {
	n := combinedSuppression{a.Bool("pad_per_class"), a.Bool("clip_boxes")}
	return op.Kernel{Shape: n.shape, Run: n.run}, nil
}

func (n combinedSuppression) shape(s *op.Shapes) error {
	boxes := shapedAs(s, 0, tensor.Unknown, tensor.Unknown, tensor.Unknown, 4)
	scores := shapedAs(s, 1, boxes[0], boxes[1], tensor.Unknown)
	if boxes[2] != 1 && !tensor.SizesMatch(boxes[2], scores[2]) {
		return status.Invalidf("boxes %v must have one box for all classes of scores %v, or one for each", boxes, scores)
	}
	if boxes[1] > maxBoxes {
		return status.Invalidf("there are %d boxes, and the limit is %d", boxes[1], maxBoxes)
	}
	s.ScalarsFrom(2)
	batch, length := max(boxes[0], scores[0]), tensor.Unknown
	if s.Known(2) && s.Known(3) {
		perClass, total := s.Int(2), s.Int(3)
		switch {
		case perClass <= 0 || total <= 0:
			return status.Invalidf("max_output_size_per_class and max_total_size must be positive, got %d and %d", perClass, total)
		case !n.padPerClass:
			length = total
		case scores[2] != tensor.Unknown:
			length = min(total, perClass*min(scores[2], total))
		}
	}
	s.Set(0, batch, length, 4)
	s.Set(1, batch, length)
	s.Set(2, batch, length)
	s.Set(3, batch)
	return nil
}

func (n combinedSuppression) run(c *op.Call) error {
	length := c.OutShape(1)[1]
	s := suppression{limit: min(c.Int(2), length), maxOverlap: op.In[float32](c, 4)[0], minScore: op.In[float32](c, 5)[0],
		narrow: unchanged, cancel: c.Team().Cancel}
	checkIoUThreshold(s.maxOverlap)
	for o := range c.NumOutputs() {
		clear(c.Out(o).Bytes())
	}
	corners, scores := op.In[float32](c, 0), op.In[float32](c, 1)
	if len(scores) == 0 {
		return nil
	}
	batch, count, variants, classes := c.Shape(0)[0], c.Shape(0)[1], c.Shape(0)[2], c.Shape(1)[2]
	boxes, selected := rectangles(corners), buffer.Make[[]candidate](batch*classes)
	c.Team().For(len(selected), parallel.Grain(8*count), func(start, end int) {
		for task := start; task < end; task++ {
			image, class := task/classes, task%classes
			own := boxes[image*count*variants+class%variants:]
			selected[task] = s.choose(scores[image*count*classes+class:], count, classes, func(a, b int32) float32 {
				return own[int(a)*variants].overlap(&own[int(b)*variants])
			})
		}
	})
	for image := range batch {
		best := bestOfClasses(selected[image*classes:][:classes], length)
		op.Out[int32](c, 3)[image] = int32(len(best))
		for i, found := range best {
			at := image*length + i
			op.Out[float32](c, 1)[at], op.Out[float32](c, 2)[at] = found.score, float32(found.class)
			for j, corner := range corners[4*((image*count+int(found.box))*variants+found.class%variants):][:4] {
				if n.clip {
					corner = min(max(corner, 0), 1)
				}
				op.Out[float32](c, 0)[4*at+j] = corner
			}
		}
	}
	return nil
}

type detection struct {
	candidate
	class int
}

func bestOfClasses(classes [][]candidate, limit int) (best []detection) {
	for class, selected := range classes {
		for _, chosen := range selected {
			best = append(best, detection{chosen, class})
		}
	}
	slices.SortFunc(best, func(a, b detection) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.class, b.class), cmp.Compare(a.box, b.box))
	})
	return best[:min(len(best), limit)]
}
