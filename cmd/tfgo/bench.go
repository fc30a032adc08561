package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"libtfgo/internal/spawn"
	"libtfgo/internal/text"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
)

// mostTimedRuns keeps the list of times from showing in the peak memory of a very quick model.
const mostTimedRuns = 100_000

type benchFlags struct {
	workloadFlags
	duration    time.Duration
	concurrency int
	compare     bool
}

func newBenchCommand() *cobra.Command {
	f := benchFlags{concurrency: 1}
	command := &cobra.Command{
		Use:   "bench MODEL [FILE | FOLDER | NAME=FILE]...",
		Short: "Measure a model's latency, throughput and peak memory",
		Long: `Measure a model's latency, throughput and peak memory.

A model may be faster in bfloat16 or int8. --compare measures each precision in turn, and shows how far its outputs are
from those of float32: the largest error relative to that output's largest value, and how often the top class agrees.

` + aboutInputs,
		Example: `  tfgo bench my_model
  tfgo bench my_model --batch 32 --threads 4 --duration 10s
  tfgo bench my_model --shape ids=1,128 --json
  tfgo bench my_model photo.jpg --threads 1 --concurrency 8
  tfgo bench my_model photos/ --compare`,
		Args: needs(aModel, true),
		RunE: f.bench,
	}
	command.Flags().DurationVar(&f.duration, "duration", 3*time.Second, "the `time` to measure for, up to 100,000 runs")
	countFlag(command, &f.concurrency, "concurrency", 1, maxThreads, "the `number` of callers that run the model at once")
	command.Flags().BoolVar(&f.compare, "compare", false, "compare the speed, memory and accuracy of all precisions")
	f.addFlags(command, "the `number` of runs to measure, in place of a duration")
	status.Check(command.RegisterFlagCompletionFunc("duration", cobra.NoFileCompletions))
	return command
}

type benchReport struct {
	setupReport
	Concurrency       int           `json:"concurrency"`
	Runs              int           `json:"runs"`
	Seconds           float64       `json:"seconds"`
	LatencyMs         latencyReport `json:"latency_ms"`
	RunsPerSecond     float64       `json:"runs_per_second"`
	ExamplesPerSecond float64       `json:"examples_per_second"`
	PeakResidentBytes int64         `json:"peak_resident_bytes"`
	PeakTensorBytes   int64         `json:"peak_tensor_bytes"`
}

type latencyReport struct {
	Min  float64 `json:"min"`
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P99  float64 `json:"p99"`
	Max  float64 `json:"max"`
}

func (f *benchFlags) bench(command *cobra.Command, args []string) error {
	if f.duration <= 0 {
		return usagef("--duration must be positive, not %v", f.duration)
	}
	if f.runs > 0 && command.Flags().Changed("duration") {
		return usagef("give either --runs or --duration")
	}
	if f.compare && f.precision != nil {
		return usagef("give either --precision or --compare, which measures every precision")
	}
	if f.compare {
		return f.comparePrecisions(command, args)
	}
	w, err := f.open(command, args)
	if err != nil {
		return err
	}
	defer w.close()
	start := time.Now()
	times, err := f.measure(w)
	if err != nil {
		return err
	}
	r := benchReport{
		setupReport: w.setup, Concurrency: f.concurrency, Runs: len(times), Seconds: time.Since(start).Seconds(),
		PeakResidentBytes: peakResident(), PeakTensorBytes: buffer.Peak(), LatencyMs: summarize(times),
	}
	r.RunsPerSecond = float64(r.Runs) / r.Seconds
	for turn := range r.Runs {
		r.ExamplesPerSecond += float64(w.examples[turn%len(w.examples)])
	}
	r.ExamplesPerSecond /= r.Seconds
	return w.report(r, r.describe)
}

// measure returns the time of each run. Every caller makes at least one, if there are that many.
func (f *benchFlags) measure(w *workload) ([]time.Duration, error) {
	var callers spawn.Group
	var turns atomic.Int64
	times, errs := make([][]time.Duration, f.concurrency), make([]error, f.concurrency)
	most, deadline := cmp.Or(f.runs, mostTimedRuns), time.Now().Add(f.duration)
	for caller := range f.concurrency {
		callers.Go(func() {
			defer status.Catch(&errs[caller])
			for turn := int(turns.Add(1)); turn <= most; turn = int(turns.Add(1)) {
				times[caller] = append(times[caller], status.Must(w.run(turn-1)))
				if f.runs == 0 && time.Now().After(deadline) {
					break
				}
			}
		})
	}
	callers.Wait()
	return slices.Concat(times...), cmp.Or(errs...)
}

// summarize takes percentiles by nearest rank, so that each is a time that was seen.
func summarize(times []time.Duration) latencyReport {
	slices.Sort(times)
	percentile := func(p float64) float64 { return milliseconds(times[int(math.Ceil(p*float64(len(times))/100))-1]) }
	var sum time.Duration
	for _, t := range times {
		sum += t
	}
	return latencyReport{
		Min: milliseconds(times[0]), Mean: milliseconds(sum) / float64(len(times)),
		P50: percentile(50), P90: percentile(90), P99: percentile(99), Max: percentile(100),
	}
}

// peakResident returns the most memory that the process has had, or 0. Getrusage would count that of its parent too.
func peakResident() (bytes int64) {
	account, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(account), "VmHWM:")
	if _, err := fmt.Sscan(rest, &bytes); err != nil {
		return 0
	}
	return bytes << 10
}

func (r benchReport) describe(p *page) {
	r.setupReport.describe(p)
	p.row("Load", grouped("%.1f ms", r.LoadMs))
	if r.FirstRunMs > 0 {
		p.row("First run", grouped("%.1f ms", r.FirstRunMs))
	}
	runs, callers := text.Count(r.Runs, "run"), text.Count(r.Concurrency, "caller")
	p.row("Measured", grouped("%s in %.2f s, by %s", runs, r.Seconds, callers))
	l := r.LatencyMs
	p.row("Latency, ms", fmt.Sprintf("p50 %.3f  p90 %.3f  p99 %.3f  (min %.3f, mean %.3f, max %.3f)",
		l.P50, l.P90, l.P99, l.Min, l.Mean, l.Max))
	p.row("Throughput", grouped("%.1f runs/s, %.1f examples/s", r.RunsPerSecond, r.ExamplesPerSecond))
	p.row("Peak memory", fmt.Sprintf("%s resident, %s in tensors",
		byteSize(r.PeakResidentBytes), byteSize(r.PeakTensorBytes)))
}
