package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"libtfgo/cmd/tfgo/internal/array"
	"libtfgo/cmd/tfgo/internal/output"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/run/model"
)

const (
	maxRuns     = 10_000_000
	aboutInputs = "Inputs are given as for tfgo run, and several files take turns. " +
		"Those that are not given are generated: floats from\n0 to 1, and integers that are 0 or 1. Strings must be given."
	usualWarmups = 3
)

// workloadFlags are those of the commands that run a model over and over.
type workloadFlags struct {
	jobFlags
	shapes              []string
	batch, runs, warmup int
}

func (f *workloadFlags) addFlags(command *cobra.Command, aboutRuns string) {
	f.warmup = usualWarmups
	countFlag(command, &f.runs, "runs", 1, maxRuns, aboutRuns)
	countFlag(command, &f.warmup, "warmup", 0, maxRuns, "the `number` of runs before those that count")
	countFlag(command, &f.batch, "batch", 1, math.MaxInt32,
		"the `size` of a batch; given inputs are cut or repeated to it (default: theirs, or 1)")
	command.Flags().StringArrayVar(&f.shapes, "shape", nil, "the shape of a generated input, as `NAME=SIZE,SIZE,...`")
	f.jobFlags.addFlags(command)
	f.completeInputs(command, "shape")
}

// workload is a loaded model, with calls that are ready to be timed.
type workload struct {
	*job
	setup setupReport
	// items are the sets of inputs that take turns, without those given by name.
	items []model.Values
	calls [][]model.Input
	// examples has the size of each call's batch.
	examples []int
}

// setupReport is what was measured, and how it started.
type setupReport struct {
	Model      string        `json:"model"`
	Signature  string        `json:"signature"`
	Inputs     []inputReport `json:"inputs"`
	Batch      int           `json:"batch"`
	Threads    int           `json:"threads"`
	ISA        string        `json:"isa"`
	Precision  string        `json:"precision,omitempty"`
	LoadMs     float64       `json:"load_ms"`
	FirstRunMs float64       `json:"first_run_ms,omitempty"`
}

type inputReport struct {
	Name      string `json:"name"`
	DType     string `json:"dtype"`
	Shape     []int  `json:"shape"`
	Generated bool   `json:"generated"`
}

// open loads the model and warms it up. The workload must be closed.
func (f *workloadFlags) open(command *cobra.Command, args []string, outputs ...string) (*workload, error) {
	w, err := f.openInputs(command, args, outputs...)
	if err != nil {
		return nil, err
	}
	if err := w.start(f.precision, f.warmup); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

// openInputs returns a workload that has its inputs and has not been started. It must be closed.
func (f *workloadFlags) openInputs(command *cobra.Command, args []string, outputs ...string) (*workload, error) {
	j, err := f.jobFlags.open(command, args)
	if err != nil {
		return nil, err
	}
	w := &workload{job: j}
	if err := w.prepare(f, outputs); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *workload) prepare(f *workloadFlags, outputs []string) error {
	for _, path := range outputs {
		if err := w.guard.Check(path); err != nil {
			return usageError{err}
		}
	}
	return w.gather(f)
}

// start loads the model into a new session, and warms it up.
func (w *workload) start(precision *layer.Precision, warmup int) error {
	start := time.Now()
	if err := w.load(precision); err != nil {
		return err
	}
	w.describeSetup(w.readTime + time.Since(start))
	for _, item := range w.items {
		w.calls, w.examples = append(w.calls, w.inputsOf(item)), append(w.examples, w.batchOf(item))
	}
	for i := range warmup {
		took, err := w.run(i)
		if err != nil {
			return err
		}
		w.setup.FirstRunMs = cmp.Or(w.setup.FirstRunMs, milliseconds(took))
	}
	return nil
}

// stop frees the session and keeps the inputs, for another start.
func (w *workload) stop() {
	w.unload()
	w.calls, w.examples = nil, nil
}

// gather reads or generates the inputs, in batches of the size that was asked for.
func (w *workload) gather(f *workloadFlags) error {
	if f.batch > 1 && !slices.ContainsFunc(w.Inputs, hasBatch) {
		return usagef("--batch needs an input whose first size is not fixed, and the model takes %s",
			model.List(w.Inputs))
	}
	if len(w.Files) > 0 && len(f.shapes) > 0 {
		return usagef("--shape is for generated inputs, and with a FILE there are none; give that as NAME=FILE")
	}
	for _, path := range w.Files {
		items, err := w.read(path)
		for _, item := range items {
			w.items = append(w.items, item.Values)
			if item.Err != nil && err == nil {
				err = fmt.Errorf("%s: %w", output.Result{Input: path, Line: item.Line}.Label(), item.Err)
			}
		}
		if err != nil {
			return err
		}
	}
	for _, values := range append([]model.Values{w.named}, w.items...) {
		if err := w.rebatch(values, f.batch); err != nil {
			return err
		}
	}
	if len(w.Files) == 0 {
		w.items = []model.Values{{}}
		return w.generate(w.items[0], f)
	}
	return nil
}

func hasBatch(spec model.Spec) bool {
	return !spec.Shape.Ranked || len(spec.Shape.Dims) > 0 && spec.Shape.Dims[0] == tensor.Unknown
}

func (w *workload) rebatch(values model.Values, size int) error {
	for _, spec := range w.Inputs {
		if given := values[spec.Name]; given != nil && size > 0 && hasBatch(spec) && given.Rank() > 0 {
			batch, err := array.Rebatch(given, size)
			if err != nil {
				return fmt.Errorf("the input %q: %w", spec.Name, err)
			}
			given.Release()
			values[spec.Name] = batch
		}
	}
	return nil
}

func (w *workload) generate(values model.Values, f *workloadFlags) (err error) {
	shapes, batch := map[string]tensor.Shape{}, cmp.Or(f.batch, w.batchOf(nil))
	for _, given := range f.shapes {
		spec, shape, err := parseShape(given, w.unnamed)
		if err != nil {
			return err
		}
		if f.batch > 0 && hasBatch(spec) && len(shape) > 0 && shape[0] != f.batch {
			return usagef("--shape %s starts with %d, and --batch is %d", given, shape[0], f.batch)
		}
		shapes[spec.Name] = shape
	}
	for _, spec := range w.unnamed {
		shape, isGiven := shapes[spec.Name]
		if !isGiven && spec.Optional {
			continue
		}
		if !isGiven {
			if shape = slices.Clone(spec.Shape.Dims); len(shape) > 0 && hasBatch(spec) {
				shape[0] = batch
			}
		}
		switch {
		case !spec.DType.Is(tensor.Plain):
			return usagef("the input %v cannot be generated; give it as a FILE, as NAME=FILE or with --value", spec)
		case !isGiven && (!spec.Shape.Ranked || !shape.Known()):
			return usagef("the shape of the input %v is not fixed; give a FILE, or --shape %s=%s",
				spec, spec.Name, shapeTemplate(shape))
		}
		values[spec.Name], err = array.Random(spec.DType, shape)
		if err != nil {
			return fmt.Errorf("the input %q: %w", spec.Name, err)
		}
	}
	return nil
}

func shapeTemplate(shape tensor.Shape) string {
	sizes := strings.NewReplacer("[", "", "]", "", " ", "", "?", "SIZE").Replace(model.ShapeText(tensor.Ranked(shape)))
	return cmp.Or(sizes, "SIZE,SIZE,...")
}

// batchOf returns the first size of the first input that can have a batch, or 1.
func (w *workload) batchOf(item model.Values) int {
	for _, spec := range w.Inputs {
		if t := cmp.Or(w.named[spec.Name], item[spec.Name]); t != nil && t.Rank() > 0 && hasBatch(spec) {
			return t.Dim(0)
		}
	}
	return 1
}

func (w *workload) describeSetup(load time.Duration) {
	w.setup = setupReport{
		Model: w.Graph.Stored.Path, Signature: w.Name, Inputs: []inputReport{}, Batch: w.batchOf(w.items[0]),
		Threads: parallel.NewTeam(w.flags.threads).Size(), ISA: simd.Active().String(), LoadMs: milliseconds(load),
		Precision: w.loaded.Precision().String(),
	}
	values := maps.Clone(w.named)
	maps.Copy(values, w.items[0])
	for _, spec := range w.Inputs {
		if t := values[spec.Name]; t != nil {
			generated := len(w.Files) == 0 && w.named[spec.Name] == nil
			w.setup.Inputs = append(w.setup.Inputs, inputReport{
				spec.Name, model.TypeName(t.DType()), orEmpty(t.Shape()), generated,
			})
		}
	}
}

// run makes the call whose turn it is, and returns how long that took.
func (w *workload) run(turn int) (time.Duration, error) {
	start := time.Now()
	results, err := w.call(turn)
	tensor.ReleaseAll(results)
	return time.Since(start), err
}

// call makes the call whose turn it is, and returns a reference to each output.
func (w *workload) call(turn int) ([]*tensor.Tensor, error) {
	results, err := w.runner.RunInputs(nil, w.calls[turn%len(w.calls)])
	if err != nil && w.setup.hasGeneratedInputs() {
		err = fmt.Errorf("with generated inputs: %w", err)
	}
	return results, err
}

func (w *workload) close() {
	w.job.close()
	for _, item := range w.items {
		item.Release()
	}
}

func (r setupReport) hasGeneratedInputs() bool {
	return slices.ContainsFunc(r.Inputs, func(input inputReport) bool { return input.Generated })
}

func (r setupReport) describe(p *page) {
	if r.Signature == "" {
		p.row("Model", r.Model)
	} else {
		p.row("Model", r.Model+", signature "+r.Signature)
	}
	for _, input := range r.Inputs {
		origin := map[bool]string{true: "generated", false: "given"}[input.Generated]
		shape := model.ShapeText(tensor.Ranked(input.Shape))
		p.row("Input", fmt.Sprintf("%s: %s %s, %s", input.Name, input.DType, shape, origin))
	}
	p.row("Threads", fmt.Sprintf("%d, with %s", r.Threads, r.ISA))
	if r.Precision != "" {
		p.row("Precision", r.Precision)
	}
}
