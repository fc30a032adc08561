package conv

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

const stripChannels = 32

// strip is some neighbouring channels of one image. No window reaches outside it, so a thread that has a strip may
// add to any of its elements.
type strip struct {
	*op.Call
	image, first, count int
	channels            int // Of a whole pixel.
}

// eachStrip visits the strips of a batch. Cost is the work for one channel of one image.
func eachStrip(c *op.Call, batch, channels, cost int, visit func(strip)) {
	strips := (channels + stripChannels - 1) / stripChannels
	c.Team().For(batch*strips, parallel.Grain(cost*min(channels, stripChannels)), func(start, end int) {
		for i := start; i < end; i++ {
			first := i % strips * stripChannels
			visit(strip{c, i / strips, first, min(stripChannels, channels-first), channels})
		}
	})
}

// at returns where the strip's part of a pixel starts. Pixels are numbered through the whole batch.
func (s *strip) at(pixel int) int { return pixel*s.channels + s.first }

// eachPixel visits the strip's pixels in a batch of images of that many each, and heeds cancellation.
func (s *strip) eachPixel(pixels int, visit func(pixel int)) {
	for pixel := s.image * pixels; pixel < (s.image+1)*pixels; pixel++ {
		status.Check(s.Team().Cancel.Err())
		visit(pixel)
	}
}

// region describes the windows of a pooling op. Its eachTap visits the input pixels that make one output pixel.
type region struct {
	batch, channels int
	// outPixels is the number of output pixels in one image.
	outPixels int
	eachTap   func(outPixel int, visit func(tap, inPixel int))
}

func regionOf(w prim.Window) region {
	return region{w.Batch, w.Channels, w.Axes[0].Out * w.Axes[1].Out * w.Axes[2].Out, w.EachTap}
}

const typicalTaps = 8

// eachGreatest calls visit with each output element and the first of the greatest input elements in its window. No
// window is empty. Calls that overlap in time are for different strips.
func eachGreatest[T tensor.Real](c *op.Call, r region, in []T, visit func(out, in int)) {
	eachStrip(c, r.batch, r.channels, r.outPixels*typicalTaps, func(s strip) {
		var places [stripChannels]int
		var started bool
		compare := func(_, pixel int) {
			at := s.at(pixel)
			if started {
				keepGreater(places[:s.count], in, at)
				return
			}
			for i := range places[:s.count] {
				places[i] = at + i
			}
			started = true
		}
		s.eachPixel(r.outPixels, func(pixel int) {
			started = false
			r.eachTap(pixel, compare)
			for i, place := range places[:s.count] {
				visit(s.at(pixel)+i, place)
			}
		})
	})
}

// keepGreater moves each of the places to its counterpart from at on, if the value there is greater. It is written so
// that it needs no branch, which the CPU could not predict.
func keepGreater[T tensor.Real](places []int, in []T, at int) {
	for i, value := range in[at:][:len(places)] {
		place := places[i]
		if value > in[place] {
			place = at + i
		}
		places[i] = place
	}
}

// eachWindow calls visit with the first element of each strip of each output pixel, those of the input pixels in its
// window, and the strip's length. Calls that overlap in time are for different strips.
func eachWindow(c *op.Call, r region, visit func(out int, ins []int, count int)) {
	eachStrip(c, r.batch, r.channels, r.outPixels*typicalTaps, func(s strip) {
		var ins []int
		collect := func(_, pixel int) { ins = append(ins, s.at(pixel)) }
		s.eachPixel(r.outPixels, func(pixel int) {
			ins = ins[:0]
			r.eachTap(pixel, collect)
			visit(s.at(pixel), ins, s.count)
		})
	})
}

// spreadMeans adds to out, in equal parts over its window, each element of gradient.
func spreadMeans[T tensor.Float](c *op.Call, r region, out, gradient []T) {
	eachWindow(c, r, func(from int, places []int, count int) {
		var shares [stripChannels]T
		for i, value := range gradient[from:][:count] {
			shares[i] = value / T(len(places))
		}
		for _, place := range places {
			sums := out[place:][:count]
			for i := range sums {
				sums[i] += shares[i]
			}
		}
	})
}
