package monitoring

import (
	"fmt"
	"hash/maphash"
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"libtfgo/internal/limits"
	"libtfgo/internal/slicex"
	"libtfgo/internal/warn"
)

// Metric is a family of cells of type C, one for each combination of label values.
type Metric[C any] struct {
	description Description
	registry    *Registry
	prepare     func(*C) // nil if the zero cell is ready
	read        func(*C) Reading

	// index is an open-addressed hash table that is at most half full. Slots are only ever filled, and a larger table
	// replaces it whole, so readers need no lock.
	index atomic.Pointer[[]atomic.Pointer[row[C]]]
	mu    sync.Mutex
	rows  []*row[C]
	// overflow stands for all the cells beyond the limit. It is in neither rows nor index.
	overflow *row[C]
}

type row[C any] struct {
	hash   uint64
	values []string
	tag    atomic.Uintptr
	cell   C
}

var seed = maphash.MakeSeed()

func newMetric[C any](r *Registry, d Description, prepare func(*C), read func(*C) Reading) (*Metric[C], error) {
	d.Name, d.Help, d.Labels = strings.Clone(d.Name), strings.Clone(d.Help), cloneAll(d.Labels)
	m := &Metric[C]{description: d, registry: r, prepare: prepare, read: read}
	m.rebuildIndex(2)
	if len(d.Labels) == 0 {
		m.Cell() // A metric without labels reads as zero before its first use.
	}
	if err := r.add(m); err != nil {
		return nil, err
	}
	return m, nil
}

// Delete frees the metric's name and stops its export. Its cells stay usable.
func (m *Metric[C]) Delete() { m.registry.remove(m) }

// Describe implements Source.
func (m *Metric[C]) Describe() *Description { return &m.description }

// Readings implements Source.
func (m *Metric[C]) Readings() iter.Seq[Reading] {
	return func(yield func(Reading) bool) {
		m.mu.Lock()
		rows := m.rows
		m.mu.Unlock()
		for _, row := range rows {
			reading := m.read(&row.cell)
			reading.LabelValues = row.values
			if !yield(reading) {
				return
			}
		}
	}
}

// Cell returns the cell for one value of each label, and makes it on first use. It keeps copies of the values, so they
// may be views of memory that the caller reuses.
func (m *Metric[C]) Cell(values ...string) *C { return &m.row(values).cell }

// TaggedCell is Cell, and also returns a word beside the cell that is the caller's to use. It starts as zero.
func (m *Metric[C]) TaggedCell(values ...string) (*C, *atomic.Uintptr) {
	row := m.row(values)
	return &row.cell, &row.tag
}

func (m *Metric[C]) row(values []string) *row[C] {
	var hash uint64
	for _, value := range values {
		hash = hash*31 + maphash.String(seed, value)
	}
	if found := m.find(hash, values); found != nil {
		return found
	}
	return m.insert(hash, values)
}

func (m *Metric[C]) find(hash uint64, values []string) *row[C] {
	index := *m.index.Load()
	for i := hash; ; i++ {
		row := index[i&uint64(len(index)-1)].Load()
		if row == nil || row.hash == hash && slices.Equal(row.values, values) {
			return row
		}
	}
}

func (m *Metric[C]) insert(hash uint64, values []string) *row[C] {
	if len(values) != len(m.description.Labels) {
		panic(fmt.Sprintf("metric %q has %d labels, not %d", m.description.Name, len(m.description.Labels), len(values)))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if found := m.find(hash, values); found != nil {
		return found
	}
	if m.overflow != nil {
		return m.overflow
	}
	added := &row[C]{hash: hash, values: cloneAll(values)}
	if m.prepare != nil {
		m.prepare(&added.cell)
	}
	if len(m.rows) == limits.MetricCells {
		warn.Printf("the metric %q has %d cells, which is the limit; those for further label values are not exported",
			m.description.Name, len(m.rows))
		m.overflow = added
		return added
	}
	m.rows = append(m.rows, added)
	if index := *m.index.Load(); 2*len(m.rows) <= len(index) {
		added.placeIn(index)
	} else {
		m.rebuildIndex(2 * len(index))
	}
	return added
}

func (m *Metric[C]) rebuildIndex(size int) {
	index := make([]atomic.Pointer[row[C]], size)
	for _, row := range m.rows {
		row.placeIn(index)
	}
	m.index.Store(&index)
}

func (r *row[C]) placeIn(index []atomic.Pointer[row[C]]) {
	for i := r.hash; !index[i&uint64(len(index)-1)].CompareAndSwap(nil, r); {
		i++
	}
}

func cloneAll(texts []string) []string { return slicex.Map(texts, strings.Clone) }
