package conv

import (
	"math"
	"unsafe"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

// window is one strip of the input pixels that make an output pixel.
type window[T tensor.Real] struct {
	channelLoops[T]
	// out and ins are where the strip starts in the output pixel and in each input pixel.
	out int
	ins []int
	// values and labels have an element for each channel.
	values, labels []T
	// These have one element, which the loops take for a scalar.
	number, firstLabel []T
}

// channelLoops are as those of simd.FloatRoutines.
type channelLoops[T tensor.Real] struct {
	add, div                    func(dst, x, y []T)
	whereGreater, addWhereEqual func(dst, x, y, z, w []T)
}

func floatLoops[T tensor.Float]() *channelLoops[T] {
	r := simd.Floats[T]()
	return &channelLoops[T]{r.Add, r.Div, r.WhereGreater, r.AddWhereEqual}
}

func loopsFor[T tensor.Real]() channelLoops[T] {
	switch tensor.DTypeOf[T]() {
	case tensor.Float32:
		return *any(floatLoops[float32]()).(*channelLoops[T])
	case tensor.Float64:
		return *any(floatLoops[float64]()).(*channelLoops[T])
	}
	return channelLoops[T]{simd.PlainAdd[T], simd.PlainDiv[T], simd.PlainWhereGreater[T], simd.PlainAddWhereEqual[T]}
}

// eachWindow visits each strip of each window. Calls that overlap in time are for different strips.
func eachWindow[T tensor.Real](c *op.Call, r region, visit func(*window[T])) {
	const typicalTaps = 8
	eachStrip(c, r.batch, r.channels, r.outPixels*typicalTaps, func(s strip) {
		scratch := buffer.NewScratch[T](2 * s.count)
		defer scratch.Free()
		w := &window[T]{channelLoops: loopsFor[T](), ins: make([]int, 0, 2*typicalTaps)}
		w.values, w.labels = scratch.Data[:s.count], scratch.Data[s.count:]
		w.number, w.firstLabel = []T{0}, []T{labelOf[T](0)}
		collect := func(_, pixel int) { w.ins = append(w.ins, s.at(pixel)) }
		s.eachPixel(r.outPixels, func(pixel int) {
			w.out, w.ins = s.at(pixel), w.ins[:0]
			r.eachTap(pixel, collect)
			visit(w)
		})
	})
}

// part returns the strip that starts at an element.
func (w *window[T]) part(elements []T, start int) []T { return elements[start:][:len(w.values)] }

// A label is a T that stands for an index in ins. Float32 has too few whole numbers for that, so it counts its normal
// numbers.
const leastNormalBits = 1 << 23

func labelOf[T tensor.Real](index int) T {
	if unsafe.Sizeof(T(0)) == 4 {
		return T(math.Float32frombits(uint32(leastNormalBits + index)))
	}
	return T(index)
}

// placeOf returns the index in the input of the element that a channel's label names.
func (w *window[T]) placeOf(channel int) int {
	label := w.labels[channel]
	if unsafe.Sizeof(label) == 4 {
		return w.ins[math.Float32bits(float32(label))-leastNormalBits] + channel
	}
	return w.ins[int(label)] + channel
}

// findGreatest sets the values to the greatest inputs, and the labels to the first pixels that have them. The window
// is not empty.
func (w *window[T]) findGreatest(in []T) {
	greatest, labels := w.part(in, w.ins[0]), w.firstLabel
	for i := min(1, len(w.ins)-1); i < len(w.ins); i++ { // A single pixel is compared with itself.
		next := w.part(in, w.ins[i])
		w.number[0] = labelOf[T](i)
		w.whereGreater(w.labels, next, greatest, w.number, labels)
		w.whereGreater(w.values, next, greatest, next, greatest)
		greatest, labels = w.values, w.labels
	}
}

// addToGreatest adds the output pixel's gradient to the sums at the places that findGreatest has found.
func (w *window[T]) addToGreatest(sums, gradient []T) {
	gradient = w.part(gradient, w.out)
	if len(w.ins) > 2*len(gradient) {
		for channel, term := range gradient {
			sums[w.placeOf(channel)] += term
		}
		return
	}
	for i, start := range w.ins {
		w.number[0] = labelOf[T](i)
		w.addWhereEqual(w.part(sums, start), w.labels, w.number, gradient, w.part(sums, start))
	}
}

// spreadMeans adds to out, in equal parts over its window, each element of gradient.
func spreadMeans[T tensor.Float](c *op.Call, r region, out, gradient []T) {
	eachWindow(c, r, func(w *window[T]) {
		if terms := w.part(gradient, w.out); simd.AddSpread(simd.Evenly, out, out, terms, terms, w.ins) {
			return
		}
		w.number[0] = T(len(w.ins))
		w.div(w.values, w.part(gradient, w.out), w.number)
		for _, start := range w.ins {
			w.add(w.part(out, start), w.part(out, start), w.values)
		}
	})
}
