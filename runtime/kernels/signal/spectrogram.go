package signal

import (
	"math"
	"math/bits"
	"sync"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/fourier"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

func init() { op.Register(op.Def{Name: "AudioSpectrogram", New: newSpectrogram}) }

// spectrogram transforms overlapping stretches of sound under a periodic Hann window, padded to a power of two.
type spectrogram struct {
	window, stride, length int
	squared                bool
	hann                   func() []float64
}

func newSpectrogram(a *op.Attrs) op.Kernel {
	g := spectrogram{window: a.Int("window_size"), stride: a.Int("stride"), squared: a.Bool("magnitude_squared")}
	if g.window < 2 || g.window > limits.SpectrogramWindow || g.stride < 1 {
		status.Refusef("window_size must be from 2 to %d and stride positive, got %d and %d",
			limits.SpectrogramWindow, g.window, g.stride)
	}
	g.length = 1 << bits.Len(uint(g.window-1))
	g.hann = sync.OnceValue(g.makeWindow)
	return op.Kernel{Shape: g.shape, Run: g.run}
}

func (g spectrogram) makeWindow() []float64 {
	hann := buffer.Make[float64](g.window)
	for i := range hann {
		hann[i] = 0.5 - 0.5*math.Cos(2*math.Pi*float64(i)/float64(g.window))
	}
	return hann
}

func (g spectrogram) shape(s *op.Shapes) {
	sound := s.Ranked(0, 2)
	frames := min(sound[0], 0)
	if sound[0] >= g.window {
		frames = 1 + (sound[0]-g.window)/g.stride
	}
	s.Set(0, sound[1], frames, g.length/2+1)
}

func (g spectrogram) run(c *op.Call) {
	dst, sound := op.Out[float32](c, 0), op.In[float32](c, 0)
	if len(dst) == 0 {
		return
	}
	channels, frames, bins := c.OutShape(0)[0], c.OutShape(0)[1], c.OutShape(0)[2]
	hann, r := g.hann(), simd.Slices()
	together := max(min(framesTogether, pointsTogether/g.length), 1)
	grain := max(parallel.Grain(fourier.CostPerPoint*g.length)/together, 1) * together
	c.Team().For(channels*frames, grain, func(start, end int) {
		windowed := buffer.NewScratch[float64](together * g.length)
		defer windowed.Free()
		spectra := buffer.NewScratch[complex128](together * bins)
		defer spectra.Free()
		clear(windowed.Data)
		for ; start < end; start += together {
			rows := min(together, end-start)
			for row := start; row < start+rows; row++ {
				from, to := sound[row%frames*g.stride*channels+row/frames:], windowed.Data[(row-start)*g.length:]
				to = to[:g.window]
				if channels == 1 {
					r.ToFloat64(to, from[:g.window])
				}
				for i := 0; channels > 1 && i < len(to); i++ {
					to[i] = float64(from[i*channels])
				}
				r.Float64.Mul(to, to, hann)
			}
			fourier.Real(c.Team().Serial(), spectra.Data[:rows*bins], windowed.Data[:rows*g.length],
				tensor.Shape{rows, g.length}, 1)
			g.storeSizes(dst[start*bins:][:rows*bins], spectra.Data)
		}
	})
}

// A thread transforms at most framesTogether frames in one call, and fewer if they exceed pointsTogether.
const framesTogether, pointsTogether = 8, 1 << 16

func (g spectrogram) storeSizes(dst []float32, spectra []complex128) {
	for k, value := range spectra[:len(dst)] {
		power := real(value)*real(value) + imag(value)*imag(value)
		if !g.squared {
			power = math.Sqrt(power)
		}
		dst[k] = float32(power)
	}
}
