package layer

import (
	"math"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
)

// ConvSpec describes a convolution of images that are laid out as batch, height, width and channels. Each pair
// holds a value for the height and one for the width.
type ConvSpec struct {
	Taps, Strides, Dilations [2]int
	// Before and After put zeros around the image: explicit paddings, and those of a Pad that is folded in.
	Before, After [2]int
	// Same then adds the padding SAME.
	Same bool
	// The filter is laid out as Taps, InChannels/Groups and OutChannels. An ordinary convolution has one group. A
	// depthwise one has InChannels of them, and OutChannels is that times its multiplier.
	InChannels, OutChannels, Groups int
}

func (s *ConvSpec) suits(weights int) bool {
	valid := s.Groups > 0 && s.InChannels > 0 && s.OutChannels > 0 &&
		s.InChannels%s.Groups == 0 && s.OutChannels%s.Groups == 0
	for i := range 2 {
		valid = valid && min(s.Taps[i], s.Strides[i], s.Dilations[i]) > 0 && min(s.Before[i], s.After[i]) >= 0 &&
			max(s.Taps[i], s.Strides[i], s.Dilations[i], s.Before[i], s.After[i]) <= math.MaxInt32
	}
	return valid && weights == s.Taps[0]*s.Taps[1]*s.InChannels/s.Groups*s.OutChannels
}

// axis returns the geometry along the height or the width. Its Out is negative if the window does not fit.
func (s *ConvSpec) axis(i, size int) prim.Axis {
	unpadded := prim.Axis{In: size, Taps: s.Taps[i], Stride: s.Strides[i], Dilation: s.Dilations[i]}
	return unpadded.Padded(s.Before[i], s.After[i], s.Same)
}

func (s *ConvSpec) shape(batch, height, width int) prim.ConvShape {
	axes := [...]prim.Axis{prim.UnitAxis, s.axis(0, height), s.axis(1, width)}
	window := prim.Window{Batch: batch, Axes: axes, Channels: s.InChannels}
	return prim.ConvShape{Window: window, OutChannels: s.OutChannels, Groups: s.Groups}
}

// OutShape returns the shape of the result for an input of the given shape, in which sizes may be Unknown.
func (s *ConvSpec) OutShape(in tensor.Shape) (out [4]int, err error) {
	if len(in) != len(out) || !tensor.SizesMatch(in[3], s.InChannels) {
		return out, status.Invalidf("the input must have rank 4 and %d channels, got shape %v", s.InChannels, in)
	}
	out = [...]int{in[0], tensor.Unknown, tensor.Unknown, s.OutChannels}
	for i, size := range in[1:3] {
		if size == tensor.Unknown {
			continue
		}
		out[1+i] = s.axis(i, size).Out
		if out[1+i] < 0 {
			return out, status.Invalidf("the output size would be negative: a window of %v does not fit the input %v", s.Taps,
				in)
		}
	}
	return out, nil
}

// PacksPlainly reports whether Pack takes a filter of that many weights, and lays it out as a matrix.
func (s *ConvSpec) PacksPlainly(weights int) bool {
	if !s.suits(weights) {
		return false
	}
	shape := s.shape(0, 0, 0)
	return shape.PacksPlainly()
}

// SuitsNarrow reports whether a NarrowLayer with such tiles can convolve by s, for which PacksPlainly must hold.
func (s *ConvSpec) SuitsNarrow(tiles *simd.Narrow) bool {
	shape, _ := s.narrowShape(tiles, 1, 1, s.Strides[1])
	return shape.SuitsNarrow(tiles)
}

// narrowShape is shape for such tiles. Where a pixel does not fill their words, as in the patches of a vision
// transformer, the pixels under a line of taps count as one. It reports false if those do not just fill the width.
func (s *ConvSpec) narrowShape(tiles *simd.Narrow, batch, height, width int) (_ prim.ConvShape, ok bool) {
	shape := s.shape(batch, height, width)
	across := &shape.Axes[2]
	if s.InChannels%tiles.Left.PerWord() == 0 || s.Groups > 1 || across.Taps != across.Stride || across.Dilation > 1 ||
		s.Before[1]+s.After[1] > 0 {
		return shape, true
	}
	ok = across.In == across.Out*across.Taps
	shape.Channels *= across.Taps
	*across = prim.Axis{In: across.Out, Out: across.Out, Taps: 1, Stride: 1, Dilation: 1}
	return shape, ok
}

// Pack packs a filter. It throws if that does not suit s, memory runs out or the team is cancelled.
func (s *ConvSpec) Pack(team parallel.Team, filter []float32) *prim.Packed[float32] {
	if !s.suits(len(filter)) {
		status.Refusef("%+v is not a convolution with %d weights", *s, len(filter))
	}
	return prim.PackFilter(team, s.shape(0, 0, 0), filter)
}

// WinogradTile returns the side of the tiles with which Winograd's algorithm pays for images of a size, which may be
// Unknown. It returns zero if that does not pay, or the filter has not that many weights.
func (s *ConvSpec) WinogradTile(weights, height, width int) int {
	const typicalSide, typicalLength = 32, 1024
	if !s.suits(weights) {
		return 0
	}
	switch {
	case height == 1 && width <= 0:
		width = typicalLength
	case height <= 0 || width <= 0:
		height, width = typicalSide, typicalSide
	}
	shape := s.shape(1, height, width)
	return shape.WinogradTile()
}

// PackWinograd is prim.PackWinograd for a tile that WinogradTile has given.
func (s *ConvSpec) PackWinograd(team parallel.Team, filter []float32, tile int) *prim.WinogradFilter {
	return prim.PackWinograd(team, s.shape(0, 0, 0), filter, tile)
}

// ConvLayer convolves float32 images of any size with a constant filter. Any number of threads may run it at once.
type ConvLayer struct {
	ConvSpec

	// steps has the filter and the epilogue.
	steps    prim.Conv[float32]
	winograd *prim.WinogradFilter
}

// NewConvLayer borrows the result of spec.Pack.
func NewConvLayer(spec ConvSpec, filter *prim.Packed[float32], finish Finish) *ConvLayer {
	return &ConvLayer{ConvSpec: spec, steps: prim.Conv[float32]{Packed: filter, Epilogue: finish.Epilogue()}}
}

// NewWinogradLayer borrows the result of spec.PackWinograd, and the filter itself for the images that that declines.
func NewWinogradLayer(spec ConvSpec, transformed *prim.WinogradFilter, filter []float32, finish Finish) *ConvLayer {
	return &ConvLayer{spec, prim.Conv[float32]{Filter: filter, Epilogue: finish.Epilogue()}, transformed}
}

// Run fills out from in, whose shape OutShape must accept. Residual is nil or laid out like out, and may be out
// itself; in must lie apart from out. Run throws if the team is cancelled.
func (l *ConvLayer) Run(team parallel.Team, out, in, residual []float32, inShape tensor.Shape) {
	l.runShape(team, l.shape(inShape[0], inShape[1], inShape[2]), out, in, residual)
}

func (l *ConvLayer) runShape(team parallel.Team, shape prim.ConvShape, out, in, residual []float32) {
	conv := l.steps
	conv.ConvShape = shape
	conv.Out, conv.In, conv.Residual = out, in, residual
	if l.winograd == nil || !l.winograd.Run(team, conv) {
		conv.Run(team)
	}
}
