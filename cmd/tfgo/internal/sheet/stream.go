package sheet

import (
	"math"
	"slices"

	"libtfgo/internal/text"
	"libtfgo/runtime/run/model"
)

const (
	// sampleRows and sampleBytes bound the start of a stream, from which its layout is worked out.
	sampleRows, sampleBytes = 1000, 8 << 20
	// maxCellBytes is the longest cell in quotes of a stream, in which a stray quote must not swallow all the rest.
	maxCellBytes = 16 << 20
	// MaxBatch is the most rows in a batch.
	MaxBatch = 1 << 20
)

// Stream reads a table of any length in batches.
type Stream struct {
	table *table
	rest  *splitter
	// unread is what is left of the sample.
	unread []row
	// batch is the most rows in a run. If exact is set, the model takes no fewer.
	batch int
	exact bool
}

// Row is one row of data.
type Row struct {
	Line int
	// Kept has a cell for each of the columns of Options.Keep.
	Kept   []string
	source row
}

// Open reads the start of a table. Its batches have as many rows as are wanted, unless the model fixes their number.
func Open(lines Lines, specs []model.Spec, options Options, wanted int, note text.Notes) (*Stream, error) {
	s := &Stream{rest: &splitter{read: lines, maxCellBytes: maxCellBytes}}
	s.rest.chooseSeparator(specs, options)
	s.table = &table{rows: s.rest.take(sampleRows, sampleBytes), separator: s.rest.separator, note: note}
	if err := s.rest.failure(); err != nil {
		return nil, err
	}
	if err := s.table.layOut(specs, options); err != nil {
		return nil, err
	}
	if err := s.table.settleDecimal(s.table.rows); err != nil {
		return nil, err
	}
	s.unread = s.table.rows
	return s, s.chooseBatch(wanted)
}

func (s *Stream) chooseBatch(wanted int) error {
	t := s.table
	stacks := func(rows int) bool {
		return !slices.ContainsFunc(t.bindings, func(b binding) bool {
			shape := t.shapeOf(b, rows)
			return len(shape) == 0 || shape[0] != rows || shape.Count() != rows*len(b.columns)
		})
	}
	if stacks(2) && stacks(3) { // Then any number will do.
		s.batch = wanted
		return nil
	}
	for _, b := range t.bindings {
		if d := b.Shape.Dims; len(d) > 0 && d[0] > 1 && d[0] <= MaxBatch && stacks(d[0]) {
			s.batch, s.exact = d[0], true
			return nil
		}
	}
	s.batch = 1
	return t.checkOneRowFits()
}

// KeptNames returns the names of the kept columns, as the file spells them.
func (s *Stream) KeptNames() []string { return s.table.header.cellsAt(s.table.kept) }

// Next returns the next batch, which is empty at the end.
func (s *Stream) Next() ([]Row, error) {
	t, sampled := s.table, min(s.batch, len(s.unread))
	sources := slices.Concat(s.unread[:sampled], s.rest.take(s.batch-sampled, math.MaxInt))
	s.unread = s.unread[sampled:]
	if len(sources) == 0 {
		t.conclude()
		return nil, s.rest.failure()
	}
	rows := make([]Row, len(sources))
	for i, r := range sources {
		r.err = t.admit(r)
		if r.err == nil {
			r.err = t.settleDecimal(sources[i : i+1])
		}
		rows[i] = Row{r.line, r.cellsAt(t.kept), r}
	}
	return rows, nil
}

// Values returns the inputs for some rows of a batch, and how many examples they hold: more than the rows, if the model
// takes a fixed number. The error is that of the first bad row, and starts with its line.
func (s *Stream) Values(rows []Row) (_ model.Values, examples int, _ error) {
	sources := make([]row, len(rows))
	for i, r := range rows {
		if r.source.err != nil {
			return nil, 0, r.source.err
		}
		sources[i] = r.source
	}
	if s.exact && len(sources) < s.batch {
		s.table.note("the model takes exactly %d rows, so a shorter batch was filled with copies of its last row", s.batch)
		sources = append(sources, slices.Repeat(sources[len(sources)-1:], s.batch-len(sources))...)
	}
	values, err := s.table.values(sources)
	return values, len(sources), err
}
