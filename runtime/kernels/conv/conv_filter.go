package conv

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

func (v *convolution) filterGradient(a *op.Attrs) op.Kernel {
	bySizes := a.Op() != "Conv2DBackpropFilterV2" && a.Op() != "Conv3DBackpropFilter"
	shape := func(s *op.Shapes) {
		var filter tensor.Shape
		if bySizes {
			filter = sizes(s, 1, v.spatial+2)
		} else {
			filter = s.Ranked(1, v.spatial+2)
		}
		v.checkGradient(s, s.Ranked(0, v.rank()), filter)
		s.Set(0, filter...)
	}
	return op.Kernel{Shape: shape, Run: a.Typed("T", op.Runs{
		tensor.Float32: bind(v, sumToFilter[float32]), tensor.Float64: bind(v, sumToFilter[float64]),
	})}
}

func sumToFilter[T simd.Factor](v *convolution, c *op.Call) {
	prim.Fill(c.Team(), c.Out(0), nil)
	if c.Out(0).Count() == 0 || c.In(0).Count() == 0 || c.In(2).Count() == 0 {
		return
	}
	sums := filterSums[T]{
		ConvShape: v.geometry(c.Shape(0), c.OutShape(0)), out: op.Out[T](c, 0),
		in: tensor.Data[T](v.image(c, 0)), gradient: tensor.Data[T](v.image(c, 2)),
	}
	if sums.Groups > 1 && sums.Groups == sums.Channels {
		sums.byChannels(c)
	} else {
		sums.byProducts(c)
	}
}

// filterSums adds to out, for each tap, the products of the inputs under it and the gradients of the outputs.
type filterSums[T simd.Factor] struct {
	prim.ConvShape
	out, in, gradient []T
}

// byProducts gathers the patches of some pixels at a time, and multiplies their transpose by the gradients.
func (f *filterSums[T]) byProducts(c *op.Call) {
	const patchElements, minPixels = 256 << 10, 64
	taps, ins, outs := f.Taps(), f.Channels/f.Groups, f.OutChannels/f.Groups
	width, pixels := taps*f.Channels, f.OutPixels()
	step := min(max(patchElements/width, minPixels), pixels)
	patches := tensor.Data[T](c.Temp(c.OutType(0), step, width))
	for first := 0; first < pixels; first += step {
		count := min(step, pixels-first)
		c.Team().For(count, parallel.Grain(width), func(start, end int) {
			for i := start; i < end; i++ {
				patch := patches[i*width:][:width]
				clear(patch)
				f.EachTap(first+i, func(tap, pixel int) {
					for group := range f.Groups {
						copy(patch[(group*taps+tap)*ins:], f.in[pixel*f.Channels+group*ins:][:ins])
					}
				})
			}
		})
		prim.Product[T]{
			C:        prim.MatrixOf(f.out, taps*ins, f.OutChannels).Block(0, 0, taps*ins, outs),
			A:        prim.MatrixOf(patches, count, width).Block(0, 0, count, taps*ins).T(),
			B:        prim.MatrixOf(f.gradient, pixels, f.OutChannels).Block(first, 0, count, outs),
			Batch:    prim.Batch{Shape: []int{f.Groups}, A: []int{taps * ins}, B: []int{outs}, C: []int{outs}},
			Epilogue: prim.Epilogue[T]{Residual: f.out},
		}.Run(c.Team())
	}
}

// byChannels handles groups that have one input channel each. It cuts the pixels into a fixed number of parts and sums
// each part separately, so the result does not depend on the number of threads.
func (f *filterSums[T]) byChannels(c *op.Call) {
	const maxParts = 32
	pixels, copies := f.OutPixels(), f.OutChannels/f.Channels
	parts := min(max(pixels/max(parallel.Grain(len(f.out)), f.Taps()), 1), maxParts)
	partial := tensor.Data[T](c.Temp(c.OutType(0), parts, len(f.out)))
	c.Team().Tasks(parts, func(_, part int) {
		sums := partial[part*len(f.out):][:len(f.out)]
		clear(sums)
		for at := pixels * part / parts; at < pixels*(part+1)/parts; at++ {
			status.Check(c.Team().Cancel.Err())
			gradient := f.gradient[at*f.OutChannels:][:f.OutChannels]
			f.EachTap(at, func(tap, pixel int) {
				addProducts(sums[tap*f.OutChannels:], f.in[pixel*f.Channels:][:f.Channels], gradient, copies)
			})
		}
	})
	for part := range parts {
		for i, sum := range partial[part*len(f.out):][:len(f.out)] {
			f.out[i] += sum
		}
	}
}

// addProducts adds to sums each gradient times its input. Each input has copies consecutive gradients.
func addProducts[T simd.Factor](sums, in, gradient []T, copies int) {
	if copies == 1 {
		sums, gradient = sums[:len(in)], gradient[:len(in)]
		for i, x := range in {
			sums[i] += x * gradient[i]
		}
		return
	}
	for i, x := range in {
		for j := i * copies; j < (i+1)*copies; j++ {
			sums[j] += x * gradient[j]
		}
	}
}
