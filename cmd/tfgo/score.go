package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"libtfgo/cmd/tfgo/internal/input"
	"libtfgo/cmd/tfgo/internal/output"
	"libtfgo/cmd/tfgo/internal/sheet"
	"libtfgo/internal/text"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// defaultBatch is how many rows are scored at a time.
const defaultBatch = 256

// scoring is the state of a tfgo run that turns each row of a CSV file into a row of results.
type scoring struct {
	*job
	batch int
	// label names the file in messages.
	label        string
	rows         *input.Table
	table        output.Table
	done, failed int
}

// start writes the results to the file out, or to standard output if that is "".
func (s *scoring) start(out string) error {
	switch {
	case len(s.Files) != 1:
		return usagef("scoring takes one CSV file, and there are %d; for other inputs, write a .json file", len(s.Files))
	case out == "" && s.json:
		return usagef("--keep and --batch give CSV, and --json does not; leave it out, or add -o FILE.csv")
	}
	s.label = output.Result{Input: s.Files[0]}.Label()
	if out == "" {
		s.table.ForTerminal = isTerminal(s.out)
		return cmp.Or(s.scoreAll(s.console, out), s.outcome())
	}
	if err := s.guard.Check(out); err != nil {
		return usageError{err}
	}
	var failure error
	err := s.guard.Write(out, func(w io.Writer) error {
		file := &checkedWriter{Writer: w}
		failure = s.scoreAll(file, out)
		if file.err != nil {
			failure = nil // The guard names the file.
		} else if s.failed == s.done { // An earlier file is worth more than one without results.
			failure = cmp.Or(failure, s.outcome())
		}
		return cmp.Or(file.err, failure)
	})
	if err := cmp.Or(failure, err); err != nil {
		return err
	}
	err = s.report(map[string]any{"file": out, "rows": s.done, "failed": s.failed}, func(p *page) {
		p.row(grouped("%d of %d rows scored", s.done-s.failed, s.done), "-> "+out)
	})
	return cmp.Or(err, s.outcome())
}

func (s *scoring) outcome() error {
	if s.failed == 0 {
		return nil
	}
	return fmt.Errorf("%d of %s failed", s.failed, text.Count(s.done, "row"))
}

func (s *scoring) scoreAll(w io.Writer, path string) (err error) {
	s.rows, err = await(s.ctx, func() (*input.Table, error) {
		return s.flags.reader.OpenTable(s.Files[0], s.unnamed, s.batch)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", s.label, err)
	}
	defer s.rows.Close()
	if err := s.load(s.flags.precision); err != nil {
		return err
	}
	s.table.Kept, s.table.Outputs = s.rows.KeptNames(), model.Names(s.Outputs)
	s.table.Start(w, path)
	defer s.endProgress()
	for {
		rows, err := await(s.ctx, s.rows.Next)
		if err != nil {
			return fmt.Errorf("%s: %w", s.label, err)
		}
		if len(rows) == 0 {
			return nil
		}
		if err := cmp.Or(s.score(rows), s.table.Flush()); err != nil {
			return err
		}
		s.showReading(s.rows.Done, s.rows.Size, s.done)
	}
}

// score writes a result for each row. If they fail together it scores each half, until the bad rows stand alone.
func (s *scoring) score(rows []sheet.Row) error {
	origins := make([]output.Origin, len(rows))
	for i, row := range rows {
		origins[i] = output.Origin{Line: row.Line, Kept: row.Kept}
	}
	outputs, examples, err := s.run(rows)
	defer tensor.ReleaseAll(outputs)
	switch {
	case s.ctx.Err() != nil:
		return context.Cause(s.ctx)
	case err == nil:
		s.done += len(rows)
		return s.table.Add(origins, outputs, examples)
	case status.CodeOf(err) == status.Unimplemented && len(s.MissingOps()) > 0:
		return err // Every other row would say the same.
	case len(rows) > 1:
		if err := s.score(rows[:len(rows)/2]); err != nil {
			return err
		}
		return s.score(rows[len(rows)/2:])
	}
	s.done++
	s.failed++
	s.warn("%s: %v", s.label, err)
	return s.table.AddFailure(origins[0])
}

// run returns the outputs for the rows, and how many examples they hold.
func (s *scoring) run(rows []sheet.Row) (_ []*tensor.Tensor, examples int, _ error) {
	values, examples, err := s.rows.Values(rows)
	if err != nil {
		return nil, 0, err
	}
	defer values.Release()
	outputs, err := s.runner.RunInputs(nil, s.inputsOf(values))
	if err != nil {
		return nil, 0, fmt.Errorf("line %d: %w", rows[0].Line, err)
	}
	return outputs, examples, nil
}
