package conv

import (
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

// maxPoolGradient gives the gradient of each window to the first of its greatest inputs.
func maxPoolGradient[T tensor.Real](p *pooling, c *op.Call) {
	p.accumulate(c, func(out *tensor.Tensor) {
		w, _ := p.Geometry(&c.Shapes, c.Shape(0))
		in, gradient, width := p.Image(c, 0), p.Image(c, 2), w.Axes[2].Out
		if simd.HasSpreads[T]() && w.Channels >= stripUnit && w.Taps() <= simd.MaxSpreadTaps {
			sums, inputs, gradients := tensor.Data[T](out), tensor.Data[T](in), tensor.Data[T](gradient)
			eachWindow(c, regionOf(w), func(w *window[T]) {
				terms := w.part(gradients, w.out)
				simd.AddSpread(simd.ToFirstGreatest, sums, inputs, terms, terms, w.ins)
			})
			return
		}
		eachStrip(c, w.Batch, w.Channels, w.OutPixels()/max(w.Batch, 1)*w.Taps(), func(s strip) {
			const pieceElements = 1024
			pixels := min(max(pieceElements/s.count, 1), width)
			scratch := buffer.NewScratch[T](4*pixels*s.count + 2)
			defer scratch.Free()
			piece := windowsInLine[T]{channelLoops: loopsFor[T](), strip: s, Window: &w, room: scratch.Data}
			for piece.y = range w.Axes[1].Out {
				for piece.start = 0; piece.start < width; piece.start += pixels {
					status.Check(c.Team().Cancel.Err())
					piece.end = min(piece.start+pixels, width)
					piece.findGreatest(in)
					piece.addToGreatest(out, gradient)
				}
			}
		})
	})
}

// windowsInLine is one strip of the windows from start to end of a line of the output. What a tap reads of them is
// copied together, so that each loop is long however few the channels are.
type windowsInLine[T tensor.Real] struct {
	channelLoops[T]
	strip
	*prim.Window
	y, start, end int
	room          []T
}

// The parts of the room, which have an element for each channel of each window. Two scalars follow them.
const (
	greatestPart = iota
	labelsPart
	tapPart
	gradientPart
)

// part returns the elements for the windows from first to end.
func (w *windowsInLine[T]) part(which, first, end int) []T {
	return w.room[which*(len(w.room)/4)+(first-w.start)*w.count:][:(end-first)*w.count]
}

func (w *windowsInLine[T]) scalar(which int, value T) []T {
	place := w.room[len(w.room)-1-which:][:1]
	place[0] = value
	return place
}

// eachTap visits in order the taps that are inside the image for some windows, with the input pixel of the first.
func (w *windowsInLine[T]) eachTap(visit func(label []T, first, end, pixel int)) {
	height, width := &w.Axes[1], &w.Axes[2]
	top, bottom := height.Inside(w.y)
	_, right := width.Inside(w.start)
	left, _ := width.Inside(w.end - 1)
	for y := top; y < bottom; y++ {
		line := (w.image*height.In + height.Start(w.y) + y) * width.In
		for x := left; x < right; x++ {
			first, end := width.OutputsInside(x, x)
			if first, end = max(first, w.start), min(end, w.end); first < end {
				visit(w.scalar(0, labelOf[T]((y-top)*(right-left)+x-left)), first, end, line+width.Start(first)+x)
			}
		}
	}
}

// move copies the strip of some pixels of t, which lie step apart, to packed or, if it stores, the other way.
func (w *windowsInLine[T]) move(packed []T, t *tensor.Tensor, pixel, step int, stores bool) []T {
	to := prim.DensePlane(prim.SliceSpan(packed).Data, w.count)
	from := prim.Plane{Data: prim.SpanOf(t, w.at(pixel), 1).Data, RowStride: step * w.channels, ColStride: 1}
	if stores {
		to, from = from, to
	}
	prim.MovePlane(t.DType().Size(), len(packed)/w.count, w.count, to, from)
	return packed
}

func (w *windowsInLine[T]) findGreatest(in *tensor.Tensor) {
	begun := w.end // The windows from here on have met a tap.
	w.eachTap(func(label []T, first, end, pixel int) {
		next := w.move(w.part(tapPart, first, end), in, pixel, w.Axes[2].Stride, false)
		if fresh := min(begun, end); first < fresh {
			copy(w.part(greatestPart, first, fresh), next)
			w.add(w.part(labelsPart, first, fresh), label, w.scalar(1, 0))
			next, first, begun = next[(fresh-first)*w.count:], fresh, first
		}
		if first < end {
			greatest, labels := w.part(greatestPart, first, end), w.part(labelsPart, first, end)
			w.whereGreater(labels, next, greatest, label, labels)
			w.whereGreater(greatest, next, greatest, next, greatest)
		}
	})
}

func (w *windowsInLine[T]) addToGreatest(sums, gradient *tensor.Tensor) {
	height, width := &w.Axes[1], &w.Axes[2]
	w.move(w.part(gradientPart, w.start, w.end), gradient, (w.image*height.Out+w.y)*width.Out+w.start, 1, false)
	overlap := height.Taps > height.Stride || width.Taps > width.Stride
	w.eachTap(func(label []T, first, end, pixel int) {
		results, earlier := w.part(tapPart, first, end), w.scalar(1, 0)
		if overlap {
			earlier = w.move(results, sums, pixel, width.Stride, false)
		}
		w.addWhereEqual(results, w.part(labelsPart, first, end), label, w.part(gradientPart, first, end), earlier)
		w.move(results, sums, pixel, width.Stride, true)
	})
}
