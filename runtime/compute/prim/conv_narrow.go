package prim

import (
	"math"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/compute/simd"
)

// This file has the float32 convolutions whose groups have so few outputs that most lanes of a tile would be idle. They
// use windows, which skip the padding. Tiles multiply its zeros, so a filter with an infinity or a NaN is left to them.

func isFloat32[T simd.Factor]() bool { return bytesOf[T]() == 4 && !isInteger[T]() }

// slideGroups computes c if it has narrow groups, and reports whether it did.
func slideGroups[T simd.Factor](team parallel.Team, c *Conv[T]) bool {
	if !hasNarrowGroups[T](&c.ConvShape) || c.Packed != nil {
		return false
	}
	weights := c.Filter[:c.depth()*c.OutChannels]
	if !AreFinite(slicex.As[float32](weights)) {
		return false
	}
	slide(team, slider[T]{
		Window: c.Window, fold: simd.GroupSum, out: c.Out, in: c.In,
		weights: weights, members: c.Channels / c.Groups, Epilogue: c.Epilogue,
	})
	return true
}

// AreFinite reports whether no value is an infinity or a NaN, and their sum does not overflow.
func AreFinite(values []float32) bool {
	return math.Abs(float64(simd.Floats[float32]().Sum(values))) <= math.MaxFloat32
}

// addUpGroups computes c if each group has a few inputs and one output, and reports whether it did. The gradient of a
// depthwise convolution with a multiplier is such. It convolves each channel by itself, and adds up the results.
func addUpGroups[T simd.Factor](team parallel.Team, c *Conv[T]) bool {
	const maxMembers = 8
	members := c.Channels / c.Groups
	if !isFloat32[T]() || c.Groups == 1 || c.Groups != c.OutChannels || members > maxMembers ||
		c.Packed != nil || !c.isPlain() || c.Then != nil {
		return false
	}
	filter, out := c.Filter[:c.Taps()*c.Channels], c.Out[:c.OutPixels()*c.Groups]
	if !AreFinite(slicex.As[float32](filter)) {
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

// hasFewOutputs reports whether a vector has room for the outputs of several taps, and the image is large enough to
// repay rearranging the filter.
func hasFewOutputs[T simd.Factor](s *ConvShape) bool {
	const maxOutputs, minTaps, minPixels = 4, 4, 1024
	return isFloat32[T]() && s.Groups == 1 && s.OutChannels <= min(maxOutputs, (simd.DenseFor[T]().Lanes-1)/2) &&
		s.Taps() >= minTaps && s.Taps()*s.OutChannels <= 2*s.Channels &&
		s.OutPixels() >= minPixels && 2*s.InPixels() <= 3*s.OutPixels()
}

// addUpTaps computes c if it has few outputs, and reports whether it did. One product gives what each input pixel adds
// through each tap, and a window adds up those terms.
func addUpTaps[T simd.Factor](team parallel.Team, c *Conv[T]) bool {
	if !hasFewOutputs[T](&c.ConvShape) {
		return false
	}
	outputs, cols := c.OutChannels, c.Taps()*c.OutChannels
	memory := buffer.NewScratch[T]((c.Channels + 1) * cols)
	defer memory.Free()
	byChannel, ones := memory.Data[:c.Channels*cols], memory.Data[c.Channels*cols:]
	c.withFilter(func(plain []T) {
		for tap := range c.Taps() {
			gatherRows(byChannel[tap*outputs:], cols, MatrixOf(plain[tap*c.Channels*outputs:], c.Channels, outputs))
		}
	})
	if !AreFinite(slicex.As[float32](byChannel)) {
		return false
	}
	fillWith(ones, 1)
	terms := buffer.NewScratch[T](c.InPixels() * cols)
	defer terms.Free()
	Product[T]{
		C: MatrixOf(terms.Data, c.InPixels(), cols), A: MatrixOf(c.In, c.InPixels(), c.Channels),
		B: MatrixOf(byChannel, c.Channels, cols),
	}.Run(team)
	window := c.Window
	window.Channels = outputs
	slide(team, slider[T]{
		Window: window, fold: simd.WeightedSum, out: c.Out, in: terms.Data, weights: ones, members: 1,
		pixelStride: cols, tapStride: outputs, Epilogue: c.Epilogue,
	})
	return true
}
