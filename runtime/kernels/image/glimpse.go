package image

import (
	"math"
	"math/rand/v2"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(op.Def{Name: "ExtractGlimpse", New: newGlimpse}, op.Def{Name: "ExtractGlimpseV2", New: newGlimpse})
}

// glimpse cuts one window out of each image, and fills what lies beyond the image with noise.
type glimpse struct {
	centered, normalized, firstVersion bool
	noise                              string
}

func newGlimpse(a *op.Attrs) op.Kernel {
	g := glimpse{a.Bool("centered"), a.Bool("normalized"), a.Op() == "ExtractGlimpse", a.String("noise")}
	switch uniform := a.Bool("uniform_noise"); {
	case uniform && g.noise != "" && g.noise != "uniform":
		status.Refusef("uniform_noise must be false if noise is %q", g.noise)
	case uniform:
		g.noise = "uniform"
	case g.noise == "":
		g.noise = "gaussian"
	case g.noise != "uniform" && g.noise != "gaussian" && g.noise != "zero":
		status.Refusef("noise must be uniform, gaussian or zero, got %q", g.noise)
	}
	shape := func(s *op.Shapes) {
		images, size := s.Ranked(0, 4), sizesAt(s, 1, 2, 0)
		s.Set(0, max(images[0], shapedAs(s, 2, images[0], 2)[0]), size[0], size[1], images[3])
	}
	return op.Kernel{Shape: shape, Run: g.run}
}

// start returns where a window begins along an axis of the image.
func (g glimpse) start(offset float32, size, window int) int {
	if g.normalized {
		offset = float32(offset * float32(size))
	}
	if g.firstVersion || g.normalized && g.centered {
		if g.centered {
			offset = offset/2 + float32(size)/2
		}
		offset -= float32(window) / 2
	} else if g.centered {
		offset += float32(size) / 2
	}
	if overlaps := offset > -float32(window)-1 && offset < float32(size)+1; !overlaps {
		return size
	}
	return int(offset)
}

func (g glimpse) run(c *op.Call) {
	in, out := c.Shape(0), c.OutShape(0)
	dst, src, offsets := op.Out[float32](c, 0), op.In[float32](c, 0), op.In[float32](c, 2)
	if len(dst) == 0 {
		return
	}
	channels, imageSize, windowSize := in[3], in[1:].Count(), out[1:].Count()
	c.Team().For(in[0], parallel.Grain(windowSize), func(start, end int) {
		for i := start; i < end; i++ {
			window, image := dst[i*windowSize:][:windowSize], src[i*imageSize:][:imageSize]
			top, left := g.start(offsets[2*i], in[1], out[1]), g.start(offsets[2*i+1], in[2], out[2])
			if top < 0 || left < 0 || top+out[1] > in[1] || left+out[2] > in[2] {
				g.fillWithNoise(window, image, channels)
			}
			from, to := max(left, 0), min(left+out[2], in[2])
			for y := max(top, 0); y < min(top+out[1], in[1]) && from < to; y++ {
				copy(window[((y-top)*out[2]+from-left)*channels:], image[(y*in[2]+from)*channels:(y*in[2]+to)*channels])
			}
		}
	})
}

// fillWithNoise draws levels that lie within the range of each channel of the image.
func (g glimpse) fillWithNoise(window, image []float32, channels int) {
	if g.noise == "zero" || len(image) == 0 {
		clear(window)
		return
	}
	for channel := range channels {
		low, high, sum, squares, count := math.Inf(1), math.Inf(-1), 0.0, 0.0, float64(len(image)/channels)
		for i := channel; i < len(image); i += channels {
			level := float64(image[i])
			low, high, sum, squares = min(low, level), max(high, level), sum+level, squares+level*level
		}
		mean := sum / count
		deviation := math.Sqrt(max(squares/count-mean*mean, 0))
		for i := channel; i < len(window); i += channels {
			if g.noise == "uniform" {
				window[i] = float32(low + (high-low)*rand.Float64())
			} else {
				window[i] = float32(min(max(mean+deviation*rand.NormFloat64(), low), high))
			}
		}
	}
}
