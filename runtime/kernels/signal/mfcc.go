package signal

import (
	"math"
	"sync"
	"sync/atomic"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/op"
)

func init() { op.Register(op.Def{Name: "Mfcc", New: newMfcc}) }

// mfcc sums the magnitudes of a spectrum in triangular bands, evenly spaced on the mel scale, and takes a cosine
// transform of the logarithms of the sums.
type mfcc struct {
	lowest, highest     float64
	bands, coefficients int
	cosines             func() []float64
	// latest has the shares of the last run, which seldom change.
	latest *atomic.Pointer[binShares]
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
	m.cosines, m.latest = sync.OnceValue(m.makeCosines), new(atomic.Pointer[binShares])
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

func (m mfcc) makeCosines() []float64 {
	cosines := buffer.Make[float64](m.coefficients * m.bands)
	for i := range cosines {
		cosines[i] = math.Sqrt(2/float64(m.bands)) *
			math.Cos(math.Pi/float64(m.bands)*float64(i/m.bands)*(float64(i%m.bands)+0.5))
	}
	return cosines
}

// binShares divide each frequency from the first on between two neighbouring bands.
type binShares struct {
	binWidth float64
	first    int
	// upper is the share of the upper band. Those up to ends[i] have the lower band i. Bands count from 1: what goes to
	// band 0, or to the one after the last, is dropped.
	upper []float64
	ends  []int
}

func (m mfcc) sharesFor(binWidth float64) *binShares {
	if s := m.latest.Load(); s != nil && s.binWidth == binWidth {
		return s
	}
	s := &binShares{binWidth: binWidth, first: int(1.5 + m.lowest/binWidth), ends: buffer.Make[int](m.bands + 1)}
	s.upper = buffer.Make[float64](max(int(m.highest/binWidth)+1-s.first, 0))
	spacing := (mel(m.highest) - mel(m.lowest)) / float64(m.bands+1)
	for i := range s.upper {
		position := (mel(float64(s.first+i)*binWidth) - mel(m.lowest)) / spacing
		band := min(max(int(position), 0), m.bands)
		s.upper[i], s.ends[band] = position-float64(band), i+1
	}
	m.latest.Store(s)
	return s
}

// addUp fills the sums of all the bands that are kept, and of the one before.
func (s *binShares) addUp(sums, magnitudes []float64) {
	at, carried := 0, 0.0
	for band, end := range s.ends {
		lower, upper := carried, 0.0
		for ; at < end; at++ {
			lower, upper = lower+magnitudes[at]*(1-s.upper[at]), upper+magnitudes[at]*s.upper[at]
		}
		sums[band], carried = lower, upper
	}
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
	shares, cosines, r := m.sharesFor(binWidth), m.cosines(), simd.Slices()
	c.Team().For(len(spectra)/bins, parallel.Grain(8*bins+len(cosines)), func(start, end int) {
		room := buffer.NewScratch[float64](m.bands + 2 + m.coefficients + len(shares.upper))
		defer room.Free()
		floor, sums, rest := room.Data[:1], room.Data[1:m.bands+2], room.Data[m.bands+2:]
		logs, totals, magnitudes := sums[1:], rest[:m.coefficients], rest[m.coefficients:]
		floor[0] = leastSum
		for row := start; row < end; row++ {
			r.ToFloat64(magnitudes, spectra[row*bins+min(shares.first, bins):][:len(magnitudes)])
			r.Float64.Sqrt(magnitudes, magnitudes)
			shares.addUp(sums, magnitudes)
			r.Float64.Max(logs, logs, floor)
			r.Float64.Log(logs, logs)
			simd.DenseFor[float64]().Dots(&totals[0], &logs[0], &cosines[0], m.bands, m.coefficients, m.bands)
			r.FromFloat64(dst[row*m.coefficients:][:m.coefficients], totals)
		}
	})
}
