package array

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(op.Def{
		Name: "MatrixBandPart", Types: op.Types{"T": tensor.Plain}, New: op.Fixed(shapeBandPart, runBandPart),
	})
}

func shapeBandPart(s *op.Shapes) {
	s.Same(0, 0)
	wantScalars(s, 1, 2)
	shape := s.AtLeast(0, 2)
	for i, size := range shape[len(shape)-2:] {
		if count := s.Int(1 + i); exceeds(count, size) {
			status.Refusef("%s must be negative or at most %d, got %d", s.Name(1+i), size, count)
		}
	}
}

func runBandPart(c *op.Call) {
	in := c.In(0)
	rows, cols, below, above := in.Dim(-2), in.Dim(-1), c.Int(1), c.Int(2)
	if in.Count() == 0 || below < 0 && above < 0 {
		runShare(c)
		return
	}
	if below < 0 {
		below = rows
	}
	if above < 0 {
		above = cols
	}
	size, from, to := in.DType().Size(), in.Bytes(), c.OutReusing(0, 0).Bytes()
	c.Team().For(in.Count()/cols, parallel.Grain(cols), func(start, end int) {
		for line := start; line < end; line++ {
			row, at := line%rows, line*cols*size
			left, right := at+min(max(row-below, 0), cols)*size, at+min(row+above+1, cols)*size
			clear(to[at:left])
			copy(to[left:right], from[left:right])
			clear(to[right : at+cols*size])
		}
	})
}
