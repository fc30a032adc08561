package hlo

import (
	"math"
	"slices"

	"libtfgo/proto/xlapb"
	"libtfgo/runtime/base/tensor"
)

// WindowSpec describes a window by a list for each property. All but Sizes may be empty, which means the default.
type WindowSpec struct {
	Sizes, Strides, BaseDilations, WindowDilations []int
	// Padding has the low and the high edge of each dimension in turn.
	Padding []int
	// Reversed is not zero for the dimensions that are reversed.
	Reversed []int
}

// Proto returns the window as a message. It throws if the lists differ in length.
func (w WindowSpec) Proto() *xlapb.Window {
	rank := len(w.Sizes)
	complete := func(name string, list []int, length, usual int) []int64 {
		if len(list) == 0 {
			list = slices.Repeat([]int{usual}, length)
		}
		require(len(list) == length, "a window of the sizes %v cannot have the %s %v", w.Sizes, name, list)
		return Int64s(list)
	}
	strides, padding := complete("strides", w.Strides, rank, 1), complete("padding", w.Padding, 2*rank, 0)
	base, window := complete("dilations", w.BaseDilations, rank, 1), complete("dilations", w.WindowDilations, rank, 1)
	reversed, message := complete("reversal", w.Reversed, rank, 0), new(xlapb.Window)
	for i, size := range w.Sizes {
		message.Dimensions = append(message.Dimensions, &xlapb.Window_Dimension{
			Size: int64(size), Stride: strides[i], PaddingLow: padding[2*i], PaddingHigh: padding[2*i+1],
			BaseDilation: base[i], WindowDilation: window[i], WindowReversal: reversed[i] != 0,
		})
	}
	return message
}

// Convolve adds a convolution. The message has the dimension numbers and the groups, and the kernel gives the sizes of
// the window.
func (b *Builder) Convolve(
	message *Message, w WindowSpec, dtype tensor.DType, input, kernel *Instruction,
) *Instruction {
	axes := Ints(message.ConvolutionDimensionNumbers.GetKernelSpatialDimensions())
	require(areAxes(kernel.Shape.Rank(), axes), "the spatial dimensions %v do not suit the kernel %v", axes, kernel.Shape)
	w.Sizes = Pick(kernel.Shape.Dims, axes)
	message.Opcode, message.Window = "convolution", w.Proto()
	return b.Add(message, Array(dtype), []*Instruction{input, kernel})
}

// Pad adds elements at the edges of each dimension, and between its elements.
func (b *Builder) Pad(x, filler *Instruction, low, high, interior []int) *Instruction {
	require(len(low) == len(high) && len(low) == len(interior),
		"the paddings %v, %v and %v differ in length", low, high, interior)
	config := new(xlapb.PaddingConfig)
	for i := range low {
		config.Dimensions = append(config.Dimensions, &xlapb.PaddingConfig_Dimension{
			EdgePaddingLow: int64(low[i]), EdgePaddingHigh: int64(high[i]), InteriorPadding: int64(interior[i]),
		})
	}
	return b.Add(&Message{Opcode: "pad", PaddingConfig: config}, Shape{}, []*Instruction{x, filler})
}

// Slice takes the elements from the starts up to the limits, at steps of the strides.
func (b *Builder) Slice(x *Instruction, starts, limits, strides []int) *Instruction {
	require(len(starts) == len(limits) && len(starts) == len(strides),
		"the starts %v, the limits %v and the strides %v differ in length", starts, limits, strides)
	message := &Message{Opcode: "slice"}
	for i := range starts {
		message.SliceDimensions = append(message.SliceDimensions, &xlapb.HloInstructionProto_SliceDimensions{
			Start: int64(starts[i]), Limit: int64(limits[i]), Stride: int64(strides[i]),
		})
	}
	return b.Add(message, Shape{}, []*Instruction{x})
}

// SliceAlong takes the elements from start up to limit along one axis.
func (b *Builder) SliceAlong(x *Instruction, axis, start, limit int) *Instruction {
	rank := x.Shape.Rank()
	require(axis >= 0 && axis < rank, "%v has no dimension %d", x.Shape, axis)
	starts, limits := make([]int, rank), slices.Clone(x.Shape.Dims)
	starts[axis], limits[axis] = start, limit
	return b.Slice(x, starts, limits, slices.Repeat([]int{1}, rank))
}

// TopK returns the k greatest or least elements of the last axis, in order, and their places as s32.
func (b *Builder) TopK(x *Instruction, k int, largest bool) []*Instruction {
	return b.Elements(b.Add(&Message{Opcode: "topk", K: int64(k), Largest: largest}, Shape{}, []*Instruction{x}))
}

// ReducePrecision rounds x to a float with that many bits.
func (b *Builder) ReducePrecision(x *Instruction, exponent, mantissa int64) *Instruction {
	narrow := func(bits int64) int32 { return int32(max(min(bits, math.MaxInt32), math.MinInt32)) }
	message := &Message{Opcode: "reduce-precision", ExponentBits: narrow(exponent), MantissaBits: narrow(mantissa)}
	return b.Add(message, Shape{}, []*Instruction{x})
}
