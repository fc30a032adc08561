package prim

import (
	"math"

	"libtfgo/internal/slicex"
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
	slide(team, s)
}

// slideGroups computes c if it has narrow groups, and reports whether it did. Windows skip the padding, whose zeros
// tiles multiply, so they are no use for a filter with an infinity or a NaN.
func slideGroups[T simd.Factor](team parallel.Team, c *Conv[T]) bool {
	if !hasNarrowGroups[T](&c.ConvShape) || c.Packed != nil {
		return false
	}
	weights := c.Filter[:c.depth()*c.OutChannels]
	if !areFinite(slicex.As[float32](weights)) {
		return false
	}
	slide(team, slider[T]{
		Window: c.Window, fold: simd.GroupSum, out: c.Out, in: c.In,
		weights: weights, members: c.Channels / c.Groups, Epilogue: c.Epilogue,
	})
	return true
}

// areFinite reports whether no value is an infinity or a NaN, and their sum does not overflow.
func areFinite(values []float32) bool {
	return math.Abs(float64(simd.Floats[float32]().Sum(values))) <= math.MaxFloat32
}

// addUpGroups computes c if each group has a few inputs and one output, and reports whether it did. The gradient of a
// depthwise convolution with a multiplier is such. It convolves each channel by itself, and adds up the results.
func addUpGroups[T simd.Factor](team parallel.Team, c *Conv[T]) bool {
	const maxMembers = 8
	members := c.Channels / c.Groups
	if _, single := any(T(0)).(float32); !single || c.Groups == 1 || c.Groups != c.OutChannels || members > maxMembers ||
		c.Packed != nil || !c.isPlain() || c.Then != nil {
		return false
	}
	filter, out := c.Filter[:c.Taps()*c.Channels], c.Out[:c.OutPixels()*c.Groups]
	if !areFinite(slicex.As[float32](filter)) {
		return false
	}
	memory := buffer.NewScratch[T](len(out)*members + len(filter))
	defer memory.Free()
	terms, weights := memory.Data[:len(out)*members], memory.Data[len(out)*members:]
	for first := 0; first < len(filter); first += c.Channels {
		gatherRows(weights[first:], members, MatrixOf(filter[first:], members, c.Groups).T())
	}
	slide(team, slider[T]{Window: c.Window, fold: simd.WeightedSum, out: terms, in: c.In, weights: weights, members: 1})
	team.For(len(out), parallel.Grain(8*members), func(start, end int) {
		for i := start; i < end; i++ {
			var sum T
			for _, term := range terms[i*members:][:members] {
				sum += term
			}
			out[i] = sum
		}
	})
	return true
}

// hasNarrowGroups reports whether several groups fit in a vector, with as many outputs as inputs. T is then float32.
func hasNarrowGroups[T simd.Factor](s *ConvShape) bool {
	return s.Groups > 1 && s.Channels > s.Groups && s.Channels == s.OutChannels && simd.SumsGroups[T](s.Channels/s.Groups)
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
