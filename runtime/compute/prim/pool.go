package prim

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// MaxPool sets each pixel of out to the greatest values in its window. Padding and NaN do not count, and no result is
// below the lowest finite value.
func MaxPool[T simd.Factor](team parallel.Team, window Window, out, in []T) {
	slide(team, slider[T]{Window: window, fold: simd.Greatest, out: out, in: in})
}

// AvgPool sets each pixel of out to the mean of its window. Padding does not count.
func AvgPool[T simd.Factor](team parallel.Team, window Window, out, in []T) {
	slide(team, slider[T]{Window: window, fold: simd.Mean, out: out, in: in})
}
