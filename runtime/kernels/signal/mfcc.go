package signal

import (
	"math"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

func init() { op.Register(op.Def{Name: "Mfcc", New: newMfcc}) }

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
		status.Refusef("dct_coefficient_count must be from 1 to filterbank_channel_count, "+
			"and their product at most %d, got %d and %d", limits.MfccCosines, m.coefficients, m.bands)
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

// binShare divides one frequency between two neighbouring bands. Bands count from 1: what goes to band 0, or to the one
// after the last, is dropped.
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
	// TensorFlow answers zeros if the spectrum stops short of the upper limit.
	if len(dst) == 0 || m.highest/binWidth >= float64(bins) {
		clear(dst)
		return
	}
	shares, cosines := m.shares(binWidth, int(m.highest/binWidth)), buffer.Make[float64](m.coefficients*m.bands)
	for i := range cosines {
		cosines[i] = math.Sqrt(2/float64(m.bands)) *
			math.Cos(math.Pi/float64(m.bands)*float64(i/m.bands)*(float64(i%m.bands)+0.5))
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
