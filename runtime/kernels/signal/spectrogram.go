package signal

import (
	"math"
	"math/bits"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(op.Def{Name: "AudioSpectrogram", New: newSpectrogram}, op.Def{Name: "Mfcc", New: newMfcc})
}

// spectrogram transforms overlapping stretches of sound under a periodic Hann window, padded to a power of two.
type spectrogram struct {
	window, stride, length int
	squared                bool
}

func newSpectrogram(a *op.Attrs) op.Kernel {
	g := spectrogram{window: a.Int("window_size"), stride: a.Int("stride"), squared: a.Bool("magnitude_squared")}
	if g.window < 2 || g.window > limits.SpectrogramWindow || g.stride < 1 {
		status.Refusef("window_size must be from 2 to %d and stride positive, got %d and %d", limits.SpectrogramWindow, g.window, g.stride)
	}
	g.length = 1 << bits.Len(uint(g.window-1))
	return op.Kernel{Shape: g.shape, Run: g.run}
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
	hann := buffer.Make[float64](g.window)
	for i := range hann {
		hann[i] = 0.5 - 0.5*math.Cos(2*math.Pi*float64(i)/float64(g.window))
	}
	c.Team().For(channels*frames, parallel.Grain(costPerPoint*g.length), func(start, end int) {
		withPlan(g.length, func(p *plan) {
			clear(p.samples)
			for row := start; row < end; row++ {
				samples := sound[row%frames*g.stride*channels+row/frames:]
				for i, weight := range hann {
					p.samples[i] = weight * float64(samples[i*channels])
				}
				p.forwardReal()
				for k, value := range p.half() {
					power := real(value)*real(value) + imag(value)*imag(value)
					if !g.squared {
						power = math.Sqrt(power)
					}
					dst[row*bins+k] = float32(power)
				}
			}
		})
	})
}

// mfcc sums the magnitudes of a spectrum in triangular bands, evenly spaced on the mel scale, and takes a cosine
// transform of the logarithms of the sums.
type mfcc struct {
	lowest, highest     float64
	bands, coefficients int
}

func newMfcc(a *op.Attrs) op.Kernel {
	m := mfcc{
		lowest: float64(a.Float("lower_frequency_limit")), highest: float64(a.Float("upper_frequency_limit")),
		bands: a.Int("filterbank_channel_count"), coefficients: a.Int("dct_coefficient_count"),
	}
	if valid := m.lowest >= 0 && m.highest > m.lowest; !valid {
		status.Refusef("the frequency limits must ascend from 0 or more, got %v and %v", m.lowest, m.highest)
	}
	if m.coefficients < 1 || m.coefficients > m.bands || m.bands > limits.MfccCosines/m.coefficients {
		status.Refusef("dct_coefficient_count must be from 1 to filterbank_channel_count, and their product at most %d, got %d and %d",
			limits.MfccCosines, m.coefficients, m.bands)
	}
	return op.Kernel{Shape: m.shape, Run: m.run}
}

func (m mfcc) shape(s *op.Shapes) {
	spectra := s.Ranked(0, 3)
	s.Ranked(1, 0)
	if spectra[2] == 0 || spectra[2] == 1 {
		status.Refusef("the spectrogram must have at least 2 frequencies, got shape %v", spectra)
	}
	s.Set(0, spectra[0], spectra[1], m.coefficients)
}

func mel(hertz float64) float64 { return 1127 * math.Log1p(hertz/700) }

// binShare divides one frequency between two bands. Band 0 and the one after the last are not kept.
type binShare struct {
	bin, lowerBand int
	upperShare     float64
}

func (m mfcc) shares(binWidth float64, last int) []binShare {
	shares := buffer.Make[binShare](last + 1)[:0]
	spacing := (mel(m.highest) - mel(m.lowest)) / float64(m.bands+1)
	for bin := int(1.5 + m.lowest/binWidth); bin <= last; bin++ {
		position := (mel(float64(bin)*binWidth) - mel(m.lowest)) / spacing
		band := min(max(int(position), 0), m.bands)
		shares = append(shares, binShare{bin, band, position - float64(band)})
	}
	return shares
}

func (m mfcc) run(c *op.Call) {
	const leastSum = 1e-12
	dst, spectra, bins, rate := op.Out[float32](c, 0), op.In[float32](c, 0), c.Shape(0)[2], c.Int(1)
	if rate <= 0 {
		status.Refusef("sample_rate must be positive, got %d", rate)
	}
	binWidth := 0.5 * float64(rate) / float64(bins-1)
	if len(dst) == 0 || m.highest/binWidth >= float64(bins) { // TensorFlow answers zeros if the spectrum stops short of the limit.
		clear(dst)
		return
	}
	shares, cosines := m.shares(binWidth, int(m.highest/binWidth)), buffer.Make[float64](m.coefficients*m.bands)
	for i := range cosines {
		cosines[i] = math.Sqrt(2/float64(m.bands)) * math.Cos(math.Pi/float64(m.bands)*float64(i/m.bands)*(float64(i%m.bands)+0.5))
	}
	c.Team().For(len(spectra)/bins, parallel.Grain(8*bins+len(cosines)), func(start, end int) {
		sums := buffer.Make[float64](m.bands + 2)
		for row := start; row < end; row++ {
			clear(sums)
			for _, share := range shares {
				magnitude := math.Sqrt(float64(spectra[row*bins+share.bin]))
				sums[share.lowerBand] += magnitude * (1 - share.upperShare)
				sums[share.lowerBand+1] += magnitude * share.upperShare
			}
			logs := sums[1 : m.bands+1]
			for band, sum := range logs {
				logs[band] = math.Log(max(sum, leastSum))
			}
			for k := range m.coefficients {
				total := 0.0
				for band, log := range logs {
					total += log * cosines[k*m.bands+band]
				}
				dst[row*m.coefficients+k] = float32(total)
			}
		}
	})
}
