package random

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestBinomialHasItsDistribution(t *testing.T) {
	const samples = 40000
	for _, c := range []parameters{{1, 0.3}, {20, 0.45}, {21, 0.49}, {100, 0.97}, {100, 0.6}, {1e6, 0.01}, {1e12, 2e-12}} {
		s, counts := stream{philox: fromSeed(1, 2)}, map[float64]float64{}
		for range samples {
			counts[binomial(&s, c)]++
		}
		law, below := distuv.Binomial{N: c[0], P: c[1]}, 0.0
		for k := max(math.Floor(law.Mean()-6*law.StdDev()), 0); k <= law.Mean()+6*law.StdDev(); k++ {
			below += counts[k]/samples - law.Prob(k)
			if math.Abs(below) > 2/math.Sqrt(samples) {
				t.Fatalf("%v: the share of samples up to %v is off by %v", c[:2], k, below)
			}
		}
	}
}
