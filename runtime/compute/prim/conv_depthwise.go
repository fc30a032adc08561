package prim

import (
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/simd"
)

// convolveDepthwise first repeats each input channel for each of its outputs, so that the channels pair up.
func convolveDepthwise[T simd.Factor](team parallel.Team, c Conv[T]) {
	s := slider[T]{
		Window: c.Window, fold: simd.WeightedSum, out: c.Out, in: c.In,
		weights: c.Filter[:c.Taps()*c.OutChannels], Epilogue: c.Epilogue,
	}
	if copies := c.OutChannels / c.Channels; copies > 1 {
		repeated := repeatEach(team, c.In, copies)
		defer repeated.Free()
		s.in, s.Channels = repeated.Data, c.OutChannels
	}
	slide(team, s)
}

// repeatEach returns scratch memory, which the caller frees, with each value that many times in a row.
func repeatEach[T any](team parallel.Team, values []T, copies int) buffer.Scratch[T] {
	repeated := buffer.NewScratch[T](len(values) * copies)
	if err := status.Try(func() {
		team.For(len(values), parallel.Grain(8*copies), func(start, end int) {
			for i := start; i < end; i++ {
				fillWith(repeated.Data[i*copies:][:copies], values[i])
			}
		})
	}); err != nil {
		repeated.Free()
		status.Throw(err)
	}
	return repeated
}
