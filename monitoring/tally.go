package monitoring

import "iter"

// tally is a gauge with one label, whose cells are worked out each time it is read.
type tally struct {
	description Description
	counts      iter.Seq2[string, int]
}

// AddTally registers a gauge for good. Counts yields each value of the label with its count, on any goroutine.
func (r *Registry) AddTally(name, help, label string, counts iter.Seq2[string, int]) error {
	return r.add(&tally{Description{name, help, KindIntGauge, []string{label}}, counts})
}

func (t *tally) Describe() *Description { return &t.description }

func (t *tally) Readings() iter.Seq[Reading] {
	return func(yield func(Reading) bool) {
		for value, count := range t.counts {
			if !yield(Reading{LabelValues: []string{value}, Int: int64(count)}) {
				return
			}
		}
	}
}
