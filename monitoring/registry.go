// Package monitoring keeps named metrics: counters, gauges and samplers.
//
// A metric has one cell for each combination of label values. Finding a cell that exists and updating it take no lock
// and allocate nothing.
package monitoring

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"

	"libtfgo/internal/slicex"
)

// ErrDuplicate is wrapped by the error for a name that another metric holds.
var ErrDuplicate = errors.New("a metric of that name exists already")

// Kind says what the cells of a metric hold.
type Kind uint8

// The kinds. The comments name the field of Reading that has the value.
const (
	KindCounter     Kind = iota // Int
	KindIntGauge                // Int
	KindBoolGauge               // Int, 0 or 1
	KindStringGauge             // Text
	KindSampler                 // Histogram
)

// Description is the fixed part of a metric.
type Description struct {
	Name   string
	Help   string
	Kind   Kind
	Labels []string
}

// Reading is the value of one cell at one moment.
type Reading struct {
	LabelValues []string
	Int         int64
	Text        string
	Histogram   *Histogram
	// AtMost counts, for each limit of the histogram, the samples that are not above it.
	AtMost []uint64
}

// Source is a metric as an exporter sees it.
type Source interface {
	Describe() *Description
	// Readings yields every cell, oldest first.
	Readings() iter.Seq[Reading]
}

// Registry is a set of metrics with distinct names. The zero value is empty and ready.
type Registry struct {
	mu      sync.Mutex
	entries map[string]entry
	added   uint64
}

type entry struct {
	source Source
	order  uint64
}

// Default holds the metrics of the C API and those of the runtime.
var Default = new(Registry)

func (r *Registry) add(source Source) error {
	name := source.Describe().Name
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, taken := r.entries[name]; taken {
		return fmt.Errorf("metric %q: %w", name, ErrDuplicate)
	}
	if r.entries == nil {
		r.entries = map[string]entry{}
	}
	r.added++
	r.entries[name] = entry{source, r.added}
	return nil
}

func (r *Registry) remove(source Source) {
	name := source.Describe().Name
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries[name].source == source {
		delete(r.entries, name)
	}
}

// Sources returns the metrics, oldest first.
func (r *Registry) Sources() []Source {
	r.mu.Lock()
	entries := slices.Collect(maps.Values(r.entries))
	r.mu.Unlock()
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.order, b.order) })
	return slicex.Map(entries, func(e entry) Source { return e.source })
}

// Must returns a new metric whose name is known to be free.
func Must[M any](metric M, err error) M {
	if err != nil {
		panic(err)
	}
	return metric
}
