package array

import (
	"slices"
	"strings"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "DataFormatDimMap", New: newDimMap},
		op.Def{Name: "DataFormatVecPermute", Traits: op.Rearranges, New: newVecPermute},
	)
}

// dataFormats returns two orders of the same four or five letters, each of which names an axis.
func dataFormats(a *op.Attrs) (from, to string) {
	from, to = a.String("src_format"), a.String("dst_format")
	letters, others := slices.Sorted(slices.Values([]byte(from))), slices.Sorted(slices.Values([]byte(to)))
	if len(from) < 4 || len(from) > 5 || !slices.Equal(letters, others) || len(slices.Compact(letters)) != len(from) {
		status.Refusef("src_format and dst_format must be orders of the same 4 or 5 letters, got %q and %q", from, to)
	}
	return from, to
}

// placesIn returns where each of the letters is in format.
func placesIn(format, letters string) []int {
	places := make([]int, len(letters))
	for i := range places {
		places[i] = strings.IndexByte(format, letters[i])
	}
	return places
}

func newDimMap(a *op.Attrs) op.Kernel {
	from, to := dataFormats(a)
	places := placesIn(to, from)
	run := func(c *op.Call) {
		axes := c.Indexes(0)
		for i, axis := range axes {
			axes[i] = places[op.Axis(axis, len(places))]
		}
		emit.ShapedInts(c, 0, axes, c.OutShape(0)...)
	}
	return op.Kernel{Shape: op.ShapeUnchanged, Run: run}
}

func newVecPermute(a *op.Attrs) op.Kernel {
	from, to := dataFormats(a)
	spatial := func(format string) string {
		letters := "HWD"[:len(format)-2]
		return string(slices.DeleteFunc([]byte(format), func(letter byte) bool {
			return strings.IndexByte(letters, letter) < 0
		}))
	}
	// The input lists every axis, or only those of space.
	orders := map[int][]int{len(from): placesIn(from, to)}
	if len(spatial(from)) == len(from)-2 {
		orders[len(from)-2] = placesIn(spatial(from), spatial(to))
	}
	rule := func(s *op.Shapes) {
		s.Same(0, 0)
		shape := s.AtLeast(0, 1)
		if len(shape) > 1 {
			s.Want(0, unknown, 2)
		}
		if shape[0] != unknown && orders[shape[0]] == nil {
			status.Refusef("x must have a row for each axis of %q, or for each of its axes of space, got shape %v", from, shape)
		}
	}
	run := func(c *op.Call) {
		in := c.In(0)
		prim.Gather(c.Team(), c.Out(0), in, prim.PickRows(in, in.Count()/in.Dim(0), orders[in.Dim(0)]))
	}
	return op.Kernel{Shape: rule, Run: run}
}
