package image

import (
	"math"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
)

// candidate is a box that may yet be selected.
type candidate struct {
	score float32
	box   int32
	// compared is how many of the selected boxes have already been applied to the score.
	compared int32
}

func (a candidate) before(b candidate) bool {
	return a.score > b.score || a.score == b.score && a.box < b.box
}

// queue is a binary heap with the best candidate first. Few candidates are ever taken, so it beats sorting.
type queue []candidate

func (q queue) sink(i int) {
	for child := 2*i + 1; child < len(q); i, child = child, 2*child+1 {
		if child+1 < len(q) && q[child+1].before(q[child]) {
			child++
		}
		if !q[child].before(q[i]) {
			return
		}
		q[i], q[child] = q[child], q[i]
	}
}

// suppression greedily selects boxes by score, and drops or demotes those that overlap a selected one.
type suppression struct {
	limit                int
	maxOverlap, minScore float32
	// A positive sigma lowers the scores of overlapping boxes, in place of dropping them.
	sigma float32
	// narrow rounds to the dtype of the scores.
	narrow func(float32) float32
	cancel *cancel.Manager
}

func unchanged(x float32) float32 { return x }

// overlapFunc returns how much two boxes overlap, given their numbers.
type overlapFunc func(a, b int32) float32

// choose returns the selected boxes, best first. The score of box i is scores[i*stride].
func (s suppression) choose(scores []float32, count, stride int, overlap overlapFunc) (selected []candidate) {
	memory := buffer.NewScratch[candidate](count)
	defer memory.Free()
	waiting := queue(memory.Data[:0])
	for i := range count {
		if score := scores[i*stride]; score > s.minScore {
			waiting = append(waiting, candidate{score: score, box: int32(i)})
		}
	}
	for i := len(waiting)/2 - 1; i >= 0; i-- {
		waiting.sink(i)
	}
	for len(selected) < s.limit && len(waiting) > 0 {
		status.Check(s.cancel.Err())
		best := waiting[0]
		score, alive := s.rescore(best, selected[best.compared:], overlap)
		if alive && score != best.score {
			waiting[0] = candidate{score, best.box, int32(len(selected))}
		} else {
			if alive {
				selected = append(selected, best)
			}
			waiting[0], waiting = waiting[len(waiting)-1], waiting[:len(waiting)-1]
		}
		waiting.sink(0)
	}
	return selected
}

// rescore applies the selected boxes to a candidate, the latest first: that is the likeliest to overlap it.
func (s suppression) rescore(c candidate, selected []candidate, overlap overlapFunc) (score float32, alive bool) {
	score = c.score
	for i := len(selected) - 1; i >= 0 && score > s.minScore; i-- {
		switch shared := overlap(c.box, selected[i].box); {
		case s.sigma > 0:
			if shared != 0 {
				exponent := s.narrow(s.narrow(s.narrow(-0.5/s.sigma)*shared) * shared)
				score = s.narrow(score * s.narrow(float32(math.Exp(float64(exponent)))))
			}
		case shared > s.maxOverlap:
			return score, false
		case math.IsNaN(float64(shared)):
			score = 0
		}
	}
	return score, score > s.minScore
}

// rectangle is a box with its corners in order.
type rectangle struct{ top, left, bottom, right, area float32 }

// rectangles reads boxes that are each two opposite corners, [y, x, y, x].
func rectangles(corners []float32) []rectangle {
	boxes := buffer.Make[rectangle](len(corners) / 4)
	for i := range boxes {
		y1, x1, y2, x2 := corners[4*i], corners[4*i+1], corners[4*i+2], corners[4*i+3]
		boxes[i] = rectangle{min(y1, y2), min(x1, x2), max(y1, y2), max(x1, x2), abs((y2 - y1) * (x2 - x1))}
	}
	return boxes
}

// overlap returns the area of the intersection over that of the union.
func (a *rectangle) overlap(b *rectangle) float32 {
	if a.top >= b.bottom || b.top >= a.bottom || a.left >= b.right || b.left >= a.right || a.area == 0 || b.area == 0 {
		return 0
	}
	shared := float32((min(a.bottom, b.bottom) - max(a.top, b.top)) * (min(a.right, b.right) - max(a.left, b.left)))
	return shared / (a.area + b.area - shared)
}
