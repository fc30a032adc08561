package image

import (
	"math"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/prim"
)

// candidate is a box that may yet be selected.
type candidate struct {
	// rank is greater for a higher score, and among equal scores for a lower number. It ends with that number, inverted.
	rank  uint64
	score float32
	// compared is how many of the selected boxes have already been applied to the score.
	compared int32
}

func newCandidate(score float32, box, compared int32) candidate {
	const sign = 1 << 31
	pattern := math.Float32bits(score)
	negative := uint32(int32(pattern) >> 31)
	ordered := sign + (pattern&^sign ^ negative - negative)
	return candidate{uint64(ordered)<<32 | uint64(^uint32(box)), score, compared}
}

func (c candidate) box() int32 { return ^int32(c.rank) }

// queue is a binary heap with the best candidate first. Few candidates are ever taken, so it beats sorting.
type queue []candidate

func (q queue) sink(i int) {
	for child := 2*i + 1; child < len(q); i, child = child, 2*child+1 {
		if child+1 < len(q) {
			child += prim.OneIf(q[child+1].rank > q[child].rank)
		}
		if q[child].rank < q[i].rank {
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

// selection is a box that has been selected.
type selection struct {
	candidate
	rectangle
}

// choose returns the selected boxes, best first. The score of box i is scores[i*stride].
func (s *suppression) choose(scores []float32, count, stride int, boxes boxList) (selected []selection) {
	memory := buffer.NewScratch[candidate](count)
	defer memory.Free()
	passed := 0
	for i := range count {
		score := scores[i*stride]
		memory.Data[passed] = newCandidate(score, int32(i), 0)
		passed += prim.OneIf(score > s.minScore)
	}
	waiting := queue(memory.Data[:passed])
	for i := len(waiting)/2 - 1; i >= 0; i-- {
		waiting.sink(i)
	}
	for len(selected) < s.limit && len(waiting) > 0 {
		status.Check(s.cancel.Err())
		best := selection{waiting[0], boxes.rectangle(waiting[0].box())}
		score, alive := s.rescore(&best, selected[best.compared:], boxes)
		if alive && score != best.score {
			waiting[0] = newCandidate(score, best.box(), int32(len(selected)))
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
func (s *suppression) rescore(c *selection, selected []selection, boxes boxList) (score float32, alive bool) {
	score = c.score
	for i := c.lastMet(selected); i >= 0 && score > s.minScore; i = c.lastMet(selected[:i]) {
		var shared float32
		if boxes.areOverlaps {
			shared = boxes.rows[int(c.box())*boxes.stride+int(selected[i].box())]
		} else {
			shared = s.narrow(c.overlap(&selected[i].rectangle))
		}
		switch {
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

// boxList has a row for each box, one every stride. A row holds two opposite corners, [y, x, y, x], or else the box's
// overlap with each of the others.
type boxList struct {
	rows        []float32
	stride      int
	areOverlaps bool
}

// rectangle is a box with its corners in order.
type rectangle struct{ top, left, bottom, right, area float32 }

// rectangle gives all boxes the same place if only their overlaps are known, so that each meets all others.
func (l boxList) rectangle(box int32) rectangle {
	if l.areOverlaps {
		return rectangle{bottom: 1, right: 1}
	}
	corners := l.rows[int(box)*l.stride:][:4]
	y1, x1, y2, x2 := corners[0], corners[1], corners[2], corners[3]
	return rectangle{min(y1, y2), min(x1, x2), max(y1, y2), max(x1, x2), abs((y2 - y1) * (x2 - x1))}
}

// lastMet returns the index of the last box that does not lie apart from a, or -1.
func (a *rectangle) lastMet(boxes []selection) int {
	top, left, bottom, right := a.top, a.left, a.bottom, a.right
	for i := len(boxes) - 1; i >= 0; i-- {
		b := &boxes[i]
		aboveOrBelow := prim.OneIf(top >= b.bottom) | prim.OneIf(b.top >= bottom)
		if aboveOrBelow|prim.OneIf(left >= b.right)|prim.OneIf(b.left >= right) == 0 {
			return i
		}
	}
	return -1
}

// overlap returns the area of the intersection over that of the union, for boxes that meet.
func (a *rectangle) overlap(b *rectangle) float32 {
	if a.area == 0 || b.area == 0 {
		return 0
	}
	shared := float32((min(a.bottom, b.bottom) - max(a.top, b.top)) * (min(a.right, b.right) - max(a.left, b.left)))
	return shared / (a.area + b.area - shared)
}
