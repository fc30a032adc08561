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
		weights: c.Filter[:c.Taps()*c.OutChannels], members: 1, Epilogue: c.Epilogue,
	}
	if copies := c.OutChannels / c.Channels; copies > 1 {
		repeated := repeatEach(team, c.In, copies)
		defer repeated.Free()
		s.in, s.Channels = repeated.Data, c.OutChannels
	}
	if s.isCrowded() {
		s.pixelStride = spread[T](s.Channels)
		in, stride := MatrixOf(s.in, s.InPixels(), s.Channels), s.pixelStride
		apart := buffer.NewScratch[T](in.Rows * stride)
		defer apart.Free()
		team.For(in.Rows, parallel.Grain(in.Cols), func(start, end int) {
			gatherRows(apart.Data[start*stride:], stride, in.Block(start, 0, end-start, in.Cols))
		})
		s.in = apart.Data
	}
	slide(team, s)
}

// isCrowded reports whether the pixels of a window fall in so few sets of the cache that a copy with gaps pays.
func (s *slider[T]) isCrowded() bool {
	const readsForOneSet, readsForFourSets = 4, 25 // How often each input must be read.
	bytes, reads := s.Channels*bytesOf[T](), s.OutPixels()*s.Taps()/s.InPixels()
	return bytes%cacheWayBytes == 0 && reads >= readsForOneSet ||
		bytes%(cacheWayBytes/4) == 0 && reads >= readsForFourSets
}

// repeatEach returns scratch memory, which the caller frees, with each value that many times in a row.
func repeatEach[T any](team parallel.Team, values []T, copies int) buffer.Scratch[T] {
	repeated := buffer.NewScratch[T](len(values) * copies)
	if err := status.Try(func() {
		team.For(len(values), parallel.Grain(8*copies), func(start, end int) {
			const together = 512 // They stay in the first cache.
			for ; start < end; start += together {
				some := values[start:min(start+together, end)]
				for nth := range copies {
					spreadOut(repeated.Data[start*copies+nth:], some, copies)
				}
			}
		})
	}); err != nil {
		repeated.Free()
		status.Throw(err)
	}
	return repeated
}

// spreadOut copies values to every so many elements of dst.
func spreadOut[T any](dst, values []T, step int) {
	for i, value := range values {
		dst[i*step] = value
	}
}
