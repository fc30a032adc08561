package image

import (
	"cmp"
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() { op.Register(op.Def{Name: "CombinedNonMaxSuppression", New: newCombinedSuppression}) }

// combinedSuppression suppresses within each class of each image, and keeps an image's best boxes of any class.
type combinedSuppression struct{ padPerClass, clip bool }

func newCombinedSuppression(a *op.Attrs) op.Kernel {
	n := combinedSuppression{a.Bool("pad_per_class"), a.Bool("clip_boxes")}
	return op.Kernel{Shape: n.shape, Run: n.run}
}

func (n combinedSuppression) shape(s *op.Shapes) {
	boxes := shapedAs(s, 0, tensor.Unknown, tensor.Unknown, tensor.Unknown, 4)
	scores := shapedAs(s, 1, boxes[0], boxes[1], tensor.Unknown)
	if boxes[2] != 1 && !tensor.SizesMatch(boxes[2], scores[2]) {
		status.Refusef("boxes %v must have one box for all classes of scores %v, or one for each", boxes, scores)
	}
	if boxes[1] > maxBoxes {
		status.Refusef("there are %d boxes, and the limit is %d", boxes[1], maxBoxes)
	}
	s.ScalarsFrom(2)
	batch, length := max(boxes[0], scores[0]), tensor.Unknown
	if s.Known(2) && s.Known(3) {
		perClass, total := s.Int(2), s.Int(3)
		switch {
		case perClass <= 0 || total <= 0:
			status.Refusef("max_output_size_per_class and max_total_size must be positive, got %d and %d", perClass, total)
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
}

func (n combinedSuppression) run(c *op.Call) {
	length := c.OutShape(1)[1]
	s := suppression{limit: min(c.Int(2), length), maxOverlap: op.In[float32](c, 4)[0], minScore: op.In[float32](c, 5)[0],
		narrow: unchanged, cancel: c.Team().Cancel}
	checkIoUThreshold(s.maxOverlap)
	for o := range c.NumOutputs() {
		clear(c.Out(o).Bytes())
	}
	corners, scores := op.In[float32](c, 0), op.In[float32](c, 1)
	if len(scores) == 0 {
		return
	}
	batch, count, variants, classes := c.Shape(0)[0], c.Shape(0)[1], c.Shape(0)[2], c.Shape(1)[2]
	selected := buffer.Make[[]selection](batch * classes)
	floors, all := make([]float32, batch), make([]int, batch)
	for image := range floors {
		all[image] = image
		floors[image] = raisedFloor(scores[image*count*classes:][:count*classes], length, s.minScore)
	}
	chooseIn := func(images []int) {
		c.Team().For(len(images)*classes, parallel.Grain(8*count), func(start, end int) {
			for task := start; task < end; task++ {
				image, class, above := images[task/classes], task%classes, s
				above.minScore = floors[image]
				boxes := boxList{rows: corners[4*(image*count*variants+class%variants):], stride: 4 * variants}
				selected[image*classes+class] = above.choose(scores[image*count*classes+class:], count, classes, boxes)
			}
		})
	}
	chooseIn(all)
	var lacking []int
	for image, floor := range floors {
		if floor > s.minScore && len(slices.Concat(selected[image*classes:][:classes]...)) < length {
			lacking, floors[image] = append(lacking, image), s.minScore
		}
	}
	chooseIn(lacking)
	for image := range batch {
		best := bestOfClasses(selected[image*classes:][:classes], length)
		op.Out[int32](c, 3)[image] = int32(len(best))
		for i, found := range best {
			at := image*length + i
			op.Out[float32](c, 1)[at], op.Out[float32](c, 2)[at] = found.score, float32(found.class)
			for j, corner := range corners[4*((image*count+int(found.box()))*variants+found.class%variants):][:4] {
				if n.clip {
					corner = min(max(corner, 0), 1)
				}
				op.Out[float32](c, 0)[4*at+j] = corner
			}
		}
	}
}

// raisedFloor returns a score, at least the given one, above which there are likely to be enough boxes. Those below it
// suppress none above, and so matter only if there turn out to be too few.
func raisedFloor(scores []float32, wanted int, floor float32) float32 {
	const boxesPerWanted, samplesAbove, minSamples = 32, 16, 128
	stride := wanted * boxesPerWanted / samplesAbove
	samples := make([]float32, len(scores)/stride)
	if len(samples) < minSamples {
		return floor
	}
	for i := range samples {
		samples[i] = scores[i*stride+i%stride] // Even steps might meet only one class.
	}
	slices.Sort(samples)
	// A box whose overlap is NaN gets the score 0, which would lift it over a negative floor.
	if raised := samples[len(samples)-samplesAbove]; raised > max(floor, 0) {
		return raised
	}
	return floor
}

type detection struct {
	candidate
	class int
}

func bestOfClasses(classes [][]selection, limit int) (best []detection) {
	for class, selected := range classes {
		for _, chosen := range selected {
			best = append(best, detection{chosen.candidate, class})
		}
	}
	slices.SortFunc(best, func(a, b detection) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Or(cmp.Compare(a.class, b.class), cmp.Compare(a.box(), b.box()))
	})
	return best[:min(len(best), limit)]
}
