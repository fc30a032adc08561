package random

import "math"

// binomial takes a number of trials and a chance.
func binomial(s *stream, p parameters) float64 {
	const smallMean = 10
	trials, chance := math.Floor(p[0]), p[1]
	switch {
	case trials <= 0 || chance <= 0:
		return 0
	case chance >= 1:
		return p[0]
	case math.IsNaN(trials+chance) || math.IsInf(trials, 1):
		return trials + chance
	case chance > 0.5:
		return trials - binomial(s, parameters{trials, 1 - chance})
	case trials*chance < smallMean:
		return binomialByInversion(s, trials, chance)
	}
	return binomialByRejection(s, trials, chance)
}

// binomialByInversion adds up the chances of 0, 1, 2 and more successes until they pass a uniform number.
func binomialByInversion(s *stream, trials, chance float64) (successes float64) {
	odds, share := chance/(1-chance), math.Exp(trials*math.Log1p(-chance))
	for left := s.uniform(); left > share && share > 0 && successes < trials; successes++ {
		left -= share
		share *= odds * (trials - successes) / (successes + 1)
	}
	return successes
}

// binomialByRejection is Hörmann's transformed rejection with a squeeze (1993).
func binomialByRejection(s *stream, trials, chance float64) float64 {
	deviation := math.Sqrt(trials * chance * (1 - chance))
	b := 1.15 + 2.53*deviation
	a := -0.0873 + 0.0248*b + 0.01*chance
	for {
		u, v := s.uniform()-0.5, s.uniform()
		margin := 0.5 - math.Abs(u)
		k := math.Floor((2*a/margin+b)*u + trials*chance + 0.5)
		if margin >= 0.07 && v <= 0.92-4.2/b {
			return k
		}
		if !(k >= 0 && k <= trials) {
			continue
		}
		mode := math.Floor((trials + 1) * chance)
		relative := (k-mode)*math.Log(chance/(1-chance)) + logFactorialRatio(mode, k) +
			logFactorialRatio(trials-mode, trials-k)
		if math.Log(v*(2.83+5.1/b)*deviation/(a/(margin*margin)+b)) <= relative {
			return k
		}
	}
}

// logFactorialRatio is log(m!/n!). It is accurate even if both are huge and close together.
func logFactorialRatio(m, n float64) float64 {
	const stirlingFrom = 10
	if min(m, n) < stirlingFrom {
		above, _ := math.Lgamma(m + 1)
		below, _ := math.Lgamma(n + 1)
		return above - below
	}
	correction := func(x float64) float64 { return (1 - 1/(30*x*x)) / (12 * x) }
	return (m+0.5)*math.Log1p((m-n)/n) + (m-n)*(math.Log(n)-1) + correction(m) - correction(n)
}
