package conv

import (
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

// A strip has a multiple of stripUnit channels, unless it is the last, and at most maxStripChannels.
const stripUnit, maxStripChannels = 16, 512

// strip is some neighbouring channels of one image. No window reaches outside it, so a thread that has a strip may
// add to any of its elements.
type strip struct {
	*op.Call
	image, first, count int
	channels            int // Of a whole pixel.
}

// eachStrip visits the strips of a batch. Cost is the work for one channel of one image.
func eachStrip(c *op.Call, batch, channels, cost int, visit func(strip)) {
	wanted := (c.Team().Size()-1)/max(batch, 1) + 1 // Wide strips are the quickest, but each thread needs one.
	width := min(((channels-1)/(wanted*stripUnit)+1)*stripUnit, maxStripChannels)
	strips := (channels + width - 1) / width
	c.Team().For(batch*strips, parallel.Grain(cost*min(channels, width)), func(start, end int) {
		for i := start; i < end; i++ {
			first := i % strips * width
			visit(strip{c, i / strips, first, min(width, channels-first), channels})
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
