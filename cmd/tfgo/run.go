package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"libtfgo/cmd/tfgo/internal/array"
	"libtfgo/cmd/tfgo/internal/output"
	"libtfgo/internal/text"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// shownElements is how much of each output a terminal gets.
const shownElements = 16

func newRunCommand() *cobra.Command {
	var flags jobFlags
	var out string
	command := &cobra.Command{
		Use:   "run MODEL [FILE | FOLDER | NAME=FILE]...",
		Short: "Run a model on arrays, tables or images",
		Long: `Run a model, once for each FILE.

A FILE is .npy, .npz, JSON, JSON Lines, CSV or an image, and - is standard input. It holds the model's only input, or
several by name. A model that takes one string gets the bytes of an image or of any other file. NAME=FILE and --value
give an input that is the same in every run.

A file that fails is reported, the others still run, and the exit code is 1.`,
		Example: `  tfgo run my_model photos/*.jpg --pixel-range 0,1
  tfgo run my_model table.csv --json
  tfgo run my_model ids=ids.npy mask=mask.npy -o results.npz
  tfgo run my_model --value 'x=[[1, 2, 3]]'
  echo '{"x": [[1, 2, 3]]}' | tfgo run my_model -
  tfgo run frozen.pb input.npy --fetch logits -o logits.npy`,
		Args: needs(aModel, true),
		RunE: func(command *cobra.Command, args []string) error {
			j, err := flags.open(command, args)
			if err != nil {
				return err
			}
			defer j.close()
			return (&runs{job: j}).start(out)
		},
	}
	pathFlag(command, &out, "out", "o",
		"write results to this `path`: a .json, .npy or .npz file, or a folder for .npy files")
	flags.addFlags(command)
	return command
}

// runs is the state of tfgo run.
type runs struct {
	*job
	// deliver shows or stores a result. It may set the result's error, and its own error ends the command.
	deliver             func(*output.Result) error
	done, failed, total int
	shortened           bool
}

func (r *runs) start(out string) error {
	if lacking := r.lacking(); len(r.Files) == 0 && len(lacking) > 0 {
		return usagef("%v; give a FILE, NAME=FILE, --value NAME=VALUE, or - for standard input",
			model.MissingInput(lacking[0].Name, r.Inputs))
	}
	if out == "" || out == "-" {
		r.deliver = r.show
		return r.runAndConclude()
	}
	kind, err := output.KindOf(out)
	if err != nil {
		return usageError{err}
	}
	if kind == output.JSONLines {
		return r.runIntoJSON(out)
	}
	arrays := &output.Arrays{Guard: r.guard, Path: out, Kind: kind}
	if err := arrays.Admit(len(r.Files) > 1, model.Names(r.Outputs)); err != nil {
		return usageError{err}
	}
	r.deliver = func(result *output.Result) error {
		if err := arrays.Save(result); err != nil {
			return err
		}
		return r.show(result)
	}
	return r.runAndConclude()
}

func (r *runs) runIntoJSON(path string) error {
	if err := r.guard.Check(path); err != nil {
		return usageError{err}
	}
	var failure error
	err := r.guard.Write(path, func(w io.Writer) (err error) {
		r.deliver = func(result *output.Result) error {
			var line []byte
			if line, err = encode(result); err == nil {
				_, err = w.Write(line)
			}
			return err
		}
		failure = r.runAll()
		if err != nil {
			failure = nil // The guard names the file.
		} else if r.failed == r.done { // An earlier file is worth more than a list of errors.
			failure = cmp.Or(failure, r.outcome())
		}
		return cmp.Or(err, failure)
	})
	return cmp.Or(failure, err, r.outcome())
}

// encode returns a result as a line of JSON. If an output has no such form, that becomes the result's error.
func encode(result *output.Result) ([]byte, error) {
	line, err := result.JSON()
	if err != nil {
		result.Err = err
		return result.JSON()
	}
	return line, nil
}

func (r *runs) show(result *output.Result) error {
	if r.json {
		line, err := encode(result)
		if err != nil {
			return err
		}
		return r.print(line)
	}
	if result.Err != nil {
		return nil //nolint:nilerr // runItem reports it.
	}
	most := 0
	if isTerminal(r.out) {
		most = shownElements
	}
	lines, shortened, err := result.Text(most)
	r.shortened, result.Err = r.shortened || shortened, err
	return r.print(lines)
}

func (r *runs) runAndConclude() error {
	if err := r.runAll(); err != nil {
		return err
	}
	return r.outcome()
}

func (r *runs) runAll() error {
	if err := r.load(r.flags.precision); err != nil {
		return err
	}
	defer r.endProgress()
	r.total = len(r.Files)
	if r.total == 0 {
		r.total = 1
		return r.runItem("", array.Item{})
	}
	for _, path := range r.Files {
		items, err := r.read(path)
		r.total += len(items) - 1
		for _, item := range items {
			if err == nil {
				err = r.runItem(path, item)
			}
			item.Values.Release()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *runs) runItem(path string, item array.Item) (err error) {
	defer status.Catch(&err)
	r.showProgress(r.done, r.total)
	result := &output.Result{
		Input: path, Line: item.Line, Alone: r.total == 1, Names: model.Names(r.Outputs), Err: item.Err,
	}
	if result.Err == nil {
		result.Outputs, result.Err = r.runner.RunInputs(nil, r.inputsOf(item.Values))
	}
	defer tensor.ReleaseAll(result.Outputs)
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	if code := status.CodeOf(result.Err); item.Err == nil && code == status.Unimplemented && len(r.MissingOps()) > 0 {
		return result.Err // Every other run would say the same.
	}
	if err := r.deliver(result); err != nil {
		return err
	}
	r.done++
	if result.Err != nil {
		r.failed++
		if path == "" {
			r.warn("%v", result.Err)
		} else {
			r.warn("%s: %v", result.Label(), result.Err)
		}
	}
	return nil
}

func (r *runs) outcome() error {
	if r.shortened {
		r.warn("note: long outputs are shortened on a terminal; --json and --out give all of them")
	}
	switch {
	case r.failed == 0:
		return nil
	case r.done == 1:
		return errReported
	}
	return fmt.Errorf("%d of %s failed", r.failed, text.Count(r.done, "run"))
}
