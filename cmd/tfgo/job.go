package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"libtfgo/cmd/tfgo/internal/array"
	"libtfgo/cmd/tfgo/internal/input"
	"libtfgo/cmd/tfgo/internal/output"
	"libtfgo/cmd/tfgo/internal/sheet"
	"libtfgo/internal/spawn"
	"libtfgo/internal/text"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/run/model"
)

const maxThreads = 1 << 12

// jobFlags are those of every command that runs a model.
type jobFlags struct {
	selection
	values, fetches []string
	threads         int
	reader          input.Reader
	// precision is nil if the flag is not given.
	precision *layer.Precision
}

func (f *jobFlags) addFlags(command *cobra.Command) {
	f.selection.addFlags(command, "the only one, or ")
	flags, csv := command.Flags(), &f.reader.Sheet
	flags.StringArrayVar(&f.values, "value", nil, "an input, as `NAME=VALUE`, where VALUE is JSON or the text of a string")
	flags.StringSliceVar(&f.fetches, "fetch", nil,
		"the `names` of the outputs to compute, or of any tensors of the graph (default: all outputs)")
	f.completeInputs(command, "value")
	f.completeOutputs(command, "fetch")
	speedFlags(command, &f.threads, &f.precision)
	var formats []option[string]
	for _, format := range input.Formats {
		formats = append(formats, option[string]{format, format})
	}
	choiceFlag(command, &f.reader.Format, "format", "the `format` of the input files: %s (default: found from each)",
		formats...)
	const aboutPixels = "images: what black and white become, as `LOW,HIGH` (default 0,255)"
	flags.Func("pixel-range", aboutPixels, func(pair string) (err error) {
		f.reader.Pixels, err = parsePixelRange(pair)
		return err
	})
	flags.StringSliceVar(&csv.Columns, "columns", nil, "CSV: the `names` of the columns that make up the input, in order")
	choiceFlag(command, &csv.Separator, "separator", "CSV: the `name` of what is between cells: %s",
		[]option[rune]{
			{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"space", ' '}, {"bar", '|'},
			{"none", sheet.NoSeparator},
		}...)
	choiceFlag(command, &csv.Decimal, "decimal", "CSV: the decimal `mark`: %s",
		[]option[rune]{{"point", '.'}, {"comma", ','}}...)
	choiceFlag(command, &csv.Header, "header", "CSV: the `answer` to whether there is a header: %s",
		[]option[sheet.Header]{{"yes", sheet.HeaderYes}, {"no", sheet.HeaderNo}}...)
}

// job is a signature and the inputs that it is to be run on.
type job struct {
	*console
	*model.Signature
	input.Arguments
	ctx   context.Context
	flags *jobFlags
	guard *output.Guard
	// loaded and runner are set once the model's variables have been restored.
	loaded *model.Model
	runner *model.Runner
	// unwatch keeps an interruption from stopping the runs of loaded.
	unwatch func() bool
	// named has the inputs that are the same in every run, and unnamed the others.
	named   model.Values
	unnamed []model.Spec
	// readTime is what reading the graph took.
	readTime time.Duration
}

// open reads the model's graph and the inputs that are given by name. The job must be closed.
func (f *jobFlags) open(command *cobra.Command, args []string) (*job, error) {
	start := time.Now()
	m, err := await(command.Context(), func() (*model.Stored, error) { return model.Inspect(args[0]) })
	if err != nil {
		return nil, err
	}
	j := &job{
		console: newConsole(command), ctx: command.Context(), flags: f, named: model.Values{}, readTime: time.Since(start),
	}
	f.reader.Stdin, f.reader.Note = command.InOrStdin(), j.note
	if err := j.narrow(m, args[1:]); err != nil {
		m.Close()
		return nil, err
	}
	j.guard = output.NewGuard(f.reader.Stdin, slices.Concat(j.Paths(), m.Files())...)
	if err := j.readNamed(); err != nil {
		j.close()
		return nil, err
	}
	return j, nil
}

func (j *job) narrow(m *model.Stored, args []string) error {
	chosen := j.flags.selection
	if len(args) > 0 && chosen.signature == "" {
		chosen.signature = input.RequestedSignature(args[0])
	}
	whole, err := chosen.choose(m)
	if err != nil {
		return err
	}
	j.Arguments, err = input.Parse(args, j.flags.values, func(name string) bool {
		_, found := model.Find(whole.Inputs, name)
		return found
	})
	if err != nil {
		return usageError{err}
	}
	var feeds []string
	for _, named := range j.Named {
		feeds = append(feeds, named.Name)
	}
	j.Signature, err = whole.Narrow(feeds, j.flags.fetches)
	if err != nil {
		return usageError{err}
	}
	if j.ComputesNothing() {
		return usagef("there is no output to compute; name a tensor with --fetch")
	}
	return nil
}

func (j *job) readNamed() error {
	for _, named := range j.Named {
		spec, _ := model.Find(j.Inputs, named.Name)
		if j.named[spec.Name] != nil {
			return usagef("the input %q is given twice; for a run on each of several files, give them without %s=",
				spec.Name, named.Name)
		}
		value, err := await(j.ctx, func() (*tensor.Tensor, error) { return j.flags.reader.ReadNamed(named, spec) })
		if err != nil {
			return err
		}
		j.named[spec.Name] = value
	}
	j.unnamed = slices.DeleteFunc(slices.Clone(j.Inputs), func(spec model.Spec) bool { return j.named[spec.Name] != nil })
	if len(j.Files) > 0 && len(j.unnamed) == 0 {
		return usagef("the model has no input left for %q", j.Files[0])
	}
	return nil
}

// lacking returns the inputs that need a value and were not given by name.
func (j *job) lacking() []model.Spec {
	return slices.DeleteFunc(slices.Clone(j.unnamed), func(spec model.Spec) bool { return spec.Optional })
}

func (j *job) load(precision *layer.Precision) (err error) {
	j.loaded, err = await(j.ctx, func() (*model.Model, error) {
		return j.Graph.Open(model.Settings{Threads: j.flags.threads, Precision: precision})
	})
	if err == nil {
		j.runner, j.unwatch = j.loaded.Bind(j.Signature), spawn.OnDone(j.ctx, j.loaded.Cancel)
	}
	return err
}

// unload frees what load made, if anything.
func (j *job) unload() {
	if j.loaded != nil {
		j.unwatch()
		j.loaded.Close()
		j.loaded, j.runner = nil, nil
	}
}

// inputsOf returns the inputs of one run: the item's own, and those that are the same in every run.
func (j *job) inputsOf(item model.Values) (inputs []model.Input) {
	for _, values := range []model.Values{j.named, item} {
		for name, value := range values {
			inputs = append(inputs, model.Input{Name: name, Value: value})
		}
	}
	return inputs
}

// read returns the items of one of the job's files. It fails only if the job is interrupted.
func (j *job) read(path string) ([]array.Item, error) {
	items, err := await(j.ctx, func() ([]array.Item, error) { return j.flags.reader.Read(path, j.unnamed), nil })
	running := cmp.Or(j.Name, model.DefaultSignature)
	for i, item := range items {
		if item.Signature != "" && item.Signature != running {
			items[i].Err = fmt.Errorf(
				"it asks for the signature %q, and this command runs %q; run it alone, with --signature %s",
				item.Signature, running, text.Shell(item.Signature))
		}
	}
	return items, err
}

func (j *job) close() {
	j.unload()
	j.named.Release()
	if j.ctx.Err() == nil { // Otherwise the loading may still be under way.
		j.Graph.Stored.Close()
	}
}
