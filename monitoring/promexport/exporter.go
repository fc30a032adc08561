// Package promexport offers the metrics of a registry to Prometheus, as text or over HTTP.
//
// Any bytes may be a metric's name or a label's value. They are mapped so that a scrape is always valid and no cell is
// lost; docs/metrics.md gives the rule.
package promexport

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"libtfgo/internal/slicex"
	"libtfgo/monitoring"
)

// Exporter reads one registry. A metric keeps the name that it was first exported under for as long as it lives.
type Exporter struct {
	registry *monitoring.Registry
	mu       sync.Mutex
	names    map[monitoring.Source]string // of the last scrape; replaced whole
}

// New returns an exporter of registry.
func New(registry *monitoring.Registry) *Exporter { return &Exporter{registry: registry} }

// Text returns every metric in Prometheus's text format, version 0.0.4.
func (e *Exporter) Text() ([]byte, error) { return e.encode(expfmt.NewFormat(expfmt.TypeTextPlain)) }

func (e *Exporter) encode(format expfmt.Format) ([]byte, error) {
	var families []*dto.MetricFamily
	for source, name := range e.nameFamilies() {
		families = append(families, read(source, name))
	}
	slices.SortFunc(families, func(a, b *dto.MetricFamily) int { return strings.Compare(*a.Name, *b.Name) })
	var page bytes.Buffer
	encoder := expfmt.NewEncoder(&page, format)
	for _, family := range families {
		if len(family.Metric) == 0 {
			continue
		}
		if err := encoder.Encode(family); err != nil {
			return nil, err
		}
	}
	return page.Bytes(), nil
}

// nameFamilies names the metrics that are new since the last scrape, and forgets those that are gone.
func (e *Exporter) nameFamilies() map[monitoring.Source]string {
	e.mu.Lock()
	defer e.mu.Unlock()
	names, taken := map[monitoring.Source]string{}, namespace{}
	// The oldest come first, so those with a name have claimed it before any new one asks.
	for _, source := range e.registry.Sources() {
		d := source.Describe()
		names[source] = taken.claim(cmp.Or(e.names[source], identifier(d.Name)), forms[d.Kind])
	}
	e.names = names
	return names
}

// read returns the cells of a metric, in the order of their labels.
func read(source monitoring.Source, name string) *dto.MetricFamily {
	d := source.Describe()
	help, labels := validText(cmp.Or(strings.TrimSpace(d.Help), d.Name)), labelNames(d)
	family := &dto.MetricFamily{Name: &name, Help: &help, Type: dto.MetricType_GAUGE.Enum()}
	for reading := range source.Readings() {
		metric, values := new(dto.Metric), slicex.Map(reading.LabelValues, validText)
		switch d.Kind {
		case monitoring.KindCounter:
			*family.Type, metric.Counter = dto.MetricType_COUNTER, &dto.Counter{Value: new(float64(reading.Int))}
		case monitoring.KindSampler:
			*family.Type, metric.Histogram = dto.MetricType_HISTOGRAM, histogram(reading)
		case monitoring.KindStringGauge:
			metric.Gauge, values = &dto.Gauge{Value: new(1.0)}, append(values, validText(reading.Text))
		default:
			metric.Gauge = &dto.Gauge{Value: new(float64(reading.Int))}
		}
		for i := range values {
			metric.Label = append(metric.Label, &dto.LabelPair{Name: &labels[i], Value: &values[i]})
		}
		slices.SortFunc(metric.Label, func(a, b *dto.LabelPair) int { return strings.Compare(*a.Name, *b.Name) })
		family.Metric = append(family.Metric, metric)
	}
	byValue := func(a, b *dto.LabelPair) int { return strings.Compare(*a.Value, *b.Value) }
	slices.SortFunc(family.Metric, func(a, b *dto.Metric) int { return slices.CompareFunc(a.Label, b.Label, byValue) })
	return family
}

// histogram leaves out the last bucket, for which Prometheus writes one with the limit +Inf.
func histogram(reading monitoring.Reading) *dto.Histogram {
	limits := reading.Histogram.BucketLimit
	h := &dto.Histogram{SampleCount: new(uint64(reading.Histogram.Num)), SampleSum: new(reading.Histogram.Sum)}
	for i, limit := range limits[:len(limits)-1] {
		h.Bucket = append(h.Bucket, &dto.Bucket{UpperBound: new(limit), CumulativeCount: new(reading.AtMost[i])})
	}
	return h
}
