// Package promexport offers the metrics of a registry to Prometheus, as text or over HTTP.
//
// Any bytes may be a metric's name or a label's value. They are mapped so that a scrape is always valid and no cell is
// lost; docs/metrics.md gives the rule.
package promexport

import (
	"bytes"
	"cmp"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"libtfgo/internal/slicex"
	"libtfgo/monitoring"
)

// Exporter reads one registry. A metric keeps the name that it was first exported under for as long as it lives.
type Exporter struct{ gatherer *prometheus.Registry }

// New returns an exporter of registry.
func New(registry *monitoring.Registry) *Exporter {
	gatherer := prometheus.NewRegistry()
	gatherer.MustRegister(&collector{registry: registry})
	return &Exporter{gatherer}
}

// Text returns every metric in Prometheus's text format, version 0.0.4.
func (e *Exporter) Text() ([]byte, error) {
	families, err := e.gatherer.Gather()
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&text, family); err != nil {
			return nil, err
		}
	}
	return text.Bytes(), nil
}

type collector struct {
	registry *monitoring.Registry
	mu       sync.Mutex
	families map[monitoring.Source]family // of the last scrape; replaced whole
}

type family struct {
	name string
	desc *prometheus.Desc
}

// Describe sends nothing, which tells Prometheus's registry that metrics come and go.
func (*collector) Describe(chan<- *prometheus.Desc) {}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	for source, family := range c.nameFamilies() {
		for reading := range source.Readings() {
			metric, err := convert(family.desc, source.Describe().Kind, reading)
			if err != nil {
				metric = prometheus.NewInvalidMetric(family.desc, err)
			}
			out <- metric
		}
	}
}

// nameFamilies names the metrics that are new since the last scrape, and forgets those that are gone.
func (c *collector) nameFamilies() map[monitoring.Source]family {
	c.mu.Lock()
	defer c.mu.Unlock()
	families, taken := map[monitoring.Source]family{}, namespace{}
	// The oldest come first, so those with a name have claimed it before any new one asks.
	for _, source := range c.registry.Sources() {
		d := source.Describe()
		known, ok := c.families[source]
		if ok {
			taken.claim(known.name, forms[d.Kind])
		} else {
			known.name = taken.claim(identifier(d.Name), forms[d.Kind])
			known.desc = prometheus.NewDesc(known.name, validText(cmp.Or(strings.TrimSpace(d.Help), d.Name)), labelNames(d), nil)
		}
		families[source] = known
	}
	c.families = families
	return families
}

func convert(desc *prometheus.Desc, kind monitoring.Kind, reading monitoring.Reading) (prometheus.Metric, error) {
	labels := slicex.Map(reading.LabelValues, validText)
	switch kind {
	case monitoring.KindCounter:
		return prometheus.NewConstMetric(desc, prometheus.CounterValue, float64(reading.Int), labels...)
	case monitoring.KindStringGauge:
		return prometheus.NewConstMetric(desc, prometheus.GaugeValue, 1, append(labels, validText(reading.Text))...)
	case monitoring.KindSampler:
		h := reading.Histogram
		return prometheus.NewConstHistogram(desc, uint64(h.Num), h.Sum, cumulative(reading), labels...)
	default:
		return prometheus.NewConstMetric(desc, prometheus.GaugeValue, float64(reading.Int), labels...)
	}
}

// cumulative leaves out the last bucket, for which Prometheus writes one with the limit +Inf.
func cumulative(reading monitoring.Reading) map[float64]uint64 {
	limits := reading.Histogram.BucketLimit
	buckets := make(map[float64]uint64, len(limits))
	for i, limit := range limits[:len(limits)-1] {
		buckets[limit] = reading.AtMost[i]
	}
	return buckets
}
