package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"libtfgo/cmd/tfgo/internal/accuracy"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
)

// comparison is the state of tfgo bench --compare.
type comparison struct {
	*workload
	bench *benchFlags
	// reference has the float outputs in float32, by call and then by the place of the output.
	reference []map[int]accuracy.Sample
}

// comparePrecisions measures each precision in a session of its own. Float32 is the first, and the reference.
func (f *benchFlags) comparePrecisions(command *cobra.Command, args []string) error {
	w, err := f.openInputs(command, args)
	if err != nil {
		return err
	}
	defer w.close()
	c := &comparison{workload: w, bench: f}
	r := compareReport{Concurrency: f.concurrency}
	for i := range layer.PrecisionNames {
		precision := layer.Precision(i)
		measured, err := c.measure(precision)
		if err != nil {
			return fmt.Errorf("in %v: %w", precision, err)
		}
		if precision == layer.Float32 {
			r.setupReport = w.setup
			r.Precision = ""
		}
		r.add(measured)
	}
	return w.report(r, r.describe)
}

func (c *comparison) measure(precision layer.Precision) (r precisionReport, err error) {
	defer status.Catch(&err)
	defer c.stop()
	before := buffer.InUse()
	status.Check(c.start(&precision, c.bench.warmup))
	tallies := c.compareOutputs()
	// Every input has had a run by now, so whatever is prepared for its shape counts, even with --warmup 0.
	held := buffer.InUse() - before
	times := status.Must(c.bench.measure(c.workload))
	r = precisionReport{Precision: c.setup.Precision, Runs: len(times), LatencyMs: summarize(times), HeldBytes: held}
	for i, spec := range c.Outputs {
		if tally := tallies[i]; tally != nil {
			r.addOutput(spec.Name, tally)
		}
	}
	return r, nil
}

// compareOutputs makes each call once, and returns a tally for each float output by its place. The first results of
// each call become its reference.
func (c *comparison) compareOutputs() map[int]*accuracy.Tally {
	tallies := map[int]*accuracy.Tally{}
	for turn := range c.calls {
		samples := c.sample(turn)
		if turn == len(c.reference) {
			c.reference = append(c.reference, samples)
		}
		for i, got := range samples {
			if tallies[i] == nil {
				tallies[i] = new(accuracy.Tally)
			}
			tallies[i].Add(c.reference[turn][i], got)
		}
	}
	return tallies
}

func (c *comparison) sample(turn int) map[int]accuracy.Sample {
	results := status.Must(c.call(turn))
	defer tensor.ReleaseAll(results)
	samples := map[int]accuracy.Sample{}
	for i, result := range results {
		if result.DType().Is(tensor.Floats) {
			samples[i] = accuracy.NewSample(result)
		}
	}
	return samples
}
