package image

import (
	"math"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	for _, version := range []string{"", "V2", "V3", "V4", "V5", "WithOverlaps"} {
		op.Register(op.Def{Name: "NonMaxSuppression" + version, New: newNonMaxSuppression})
	}
}

// maxBoxes is the most boxes that an int32 can number.
const maxBoxes = math.MaxInt32

func checkIoUThreshold(threshold float32) {
	if valid := threshold >= 0 && threshold <= 1; !valid {
		status.Refusef("iou_threshold must be from 0 to 1, got %v", threshold)
	}
}

// nonMaxSuppression serves every version: each adds inputs and outputs after those of the one before.
type nonMaxSuppression struct {
	givenOverlaps, pad bool
	iouThreshold       float32
}

func newNonMaxSuppression(a *op.Attrs) op.Kernel {
	n := nonMaxSuppression{
		givenOverlaps: a.Op() == "NonMaxSuppressionWithOverlaps",
		pad:           a.Has("pad_to_max_output_size") && a.Bool("pad_to_max_output_size"),
	}
	if a.Has("iou_threshold") {
		n.iouThreshold = a.Float("iou_threshold")
	}
	return op.Kernel{Shape: n.shape, Run: n.run}
}

func (n nonMaxSuppression) shape(s *op.Shapes) {
	count, columns := s.Ranked(0, 2)[0], 4
	if n.givenOverlaps {
		columns = count
	}
	shapedAs(s, 0, count, columns)
	shapedAs(s, 1, count)
	s.ScalarsFrom(2)
	if count > maxBoxes {
		status.Refusef("there are %d boxes, and the limit is %d", count, maxBoxes)
	}
	length := tensor.Unknown
	if s.Known(2) {
		if limit := s.Int(2); limit < 0 {
			status.Refusef("max_output_size must not be negative, got %d", limit)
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
}

func (n nonMaxSuppression) run(c *op.Call) {
	s := suppression{
		limit: c.Int(2), maxOverlap: n.iouThreshold, minScore: -math.MaxFloat32, narrow: unchanged, cancel: c.Team().Cancel,
	}
	if c.In(1).DType() == tensor.Float16 {
		s.narrow = func(x float32) float32 { return tensor.ToF16(x).Float32() }
	}
	for i, setting := range []*float32{&s.maxOverlap, &s.minScore, &s.sigma}[:c.NumInputs()-3] {
		*setting = s.narrow(floatsAt(c, 3+i)[0])
	}
	if valid := s.sigma >= 0; !valid {
		status.Refusef("soft_nms_sigma must not be negative, got %v", s.sigma)
	}
	if !n.givenOverlaps {
		checkIoUThreshold(s.maxOverlap)
	}
	scores := floatsAt(c, 1)
	selected := s.choose(scores, len(scores), 1, boxList{floatsAt(c, 0), c.In(0).Dim(1), n.givenOverlaps})

	length := len(selected)
	if n.pad {
		length = s.limit
	}
	indexes := tensor.Data[int32](c.Allocate(0, length))
	clear(indexes)
	for i, chosen := range selected {
		indexes[i] = chosen.box()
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
}
