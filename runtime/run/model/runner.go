package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"libtfgo/internal/spawn"
	"libtfgo/runtime/base/cancel"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/run/session"
)

// Runner calls one signature of a loaded model. It is safe for concurrent use, and lasts as long as the model.
type Runner struct {
	*Signature
	model *Model
	// request has a feed for each input.
	request graph.Request
	// inputAt gives the place of an input by its name, and by that of its tensor.
	inputAt map[string]int
	// broken is why the signature cannot run. The model's other signatures still do.
	broken error
}

// Input is the value of an input, by its name or by that of its tensor. An empty name means the only input that is
// needed.
type Input struct {
	Name  string
	Value *tensor.Tensor
}

// Team returns the threads that may work on the runner's inputs and results.
func (r *Runner) Team() parallel.Team { return r.model.loader.session.Team() }

// Bind returns a runner for a signature of the model's graph, such as one that Narrow has made.
func (m *Model) Bind(s *Signature) *Runner {
	r := &Runner{Signature: s, model: m, inputAt: map[string]int{}}
	if required := Required(s.Inputs); len(required) == 1 {
		r.inputAt[""] = slices.Index(Names(s.Inputs), required[0].Name)
	}
	for i, input := range s.Inputs {
		r.inputAt[graph.ParseTensorName(input.Tensor).String()], r.inputAt[input.Tensor] = i, i
	}
	for i, input := range s.Inputs {
		r.inputAt[input.Name] = i
	}
	r.broken = status.Try(func() {
		r.request.Feeds, r.request.Fetches = m.outputsOf(s.Inputs), m.outputsOf(s.Outputs)
		for _, target := range s.targets {
			r.request.Targets = append(r.request.Targets, m.loader.node(target))
		}
	})
	return r
}

func (m *Model) outputsOf(specs []Spec) (outputs []graph.Output) {
	for _, spec := range specs {
		if _, found := m.Tensor(spec.Tensor); !found {
			status.Throw(status.Errorf(status.NotFound,
				"the signature says that %q is the tensor %q, which the graph does not have", spec.Name, spec.Tensor))
		}
		outputs = append(outputs, m.loader.node(spec.Tensor).Out(graph.ParseTensorName(spec.Tensor).Index))
	}
	return outputs
}

// OutputAt returns the place of an output among the results of a run. An empty name means the only one.
func (r *Runner) OutputAt(name string) (int, error) {
	for i := range r.Outputs {
		if r.Outputs[i].Name == name || name == "" && len(r.Outputs) == 1 {
			return i, nil
		}
	}
	return 0, noSuchOutput(name, r.Outputs)
}

// Run computes the outputs, and returns a reference to each in the order of Outputs. It borrows the inputs, and fits
// them to their specs. Once ctx is done it fails with CANCELLED or DEADLINE_EXCEEDED.
func (r *Runner) Run(ctx context.Context, values Values) ([]*tensor.Tensor, error) {
	inputs := make([]Input, 0, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		inputs = append(inputs, Input{name, values[name]})
	}
	return r.RunContext(ctx, inputs)
}

// RunContext is Run for a list of inputs.
func (r *Runner) RunContext(ctx context.Context, inputs []Input) ([]*tensor.Tensor, error) {
	if ctx.Done() == nil {
		return r.RunInputs(nil, inputs)
	}
	if ctx.Err() != nil {
		return nil, whyDone(ctx)
	}
	stop := new(cancel.Manager)
	defer spawn.OnDone(ctx, func() { stop.Cancel(whyDone(ctx)) })()
	results, err := r.RunInputs(stop, inputs)
	if err != nil {
		return nil, cmp.Or(stop.Err(), err)
	}
	return results, nil
}

// whyDone returns the error of a context, with a status code.
func whyDone(ctx context.Context) error {
	code := status.Cancelled
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		code = status.DeadlineExceeded
	}
	return fmt.Errorf("%w: %w", status.Errorf(code, "the run was stopped"), ctx.Err())
}

// RunInputs is Run for a list of inputs. The run ends when stop, which may be nil, is cancelled.
func (r *Runner) RunInputs(stop *cancel.Manager, inputs []Input) ([]*tensor.Tensor, error) {
	if err := cmp.Or(r.model.checkOpen(), r.broken); err != nil {
		return nil, err
	}
	run := session.Run{Request: r.request, Values: make([]*tensor.Tensor, len(r.Inputs)), Cancel: stop}
	defer tensor.ReleaseAll(run.Values)
	if err := r.arrange(run.Values, inputs); err != nil {
		return nil, err
	}
	if err := r.fit(run.Values); err != nil {
		return nil, err
	}
	if slices.Contains(run.Values, nil) {
		run.Feeds, run.Values = withoutAbsent(run.Feeds, run.Values)
	}
	results, _, err := r.model.loader.session.Run(run)
	return results, err
}

// arrange puts a reference to each input in its place.
func (r *Runner) arrange(values []*tensor.Tensor, inputs []Input) error {
	for _, input := range inputs {
		at, found := r.inputAt[input.Name]
		switch {
		case !found && input.Name == "":
			return status.Invalidf("give the inputs by name; the model takes %s", List(r.Inputs))
		case !found:
			return noSuchInput(input.Name, r.Inputs)
		case values[at] != nil:
			return status.Invalidf("the input %q is given twice; the model takes %s", r.Inputs[at].Name, List(r.Inputs))
		case input.Value != nil:
			values[at] = input.Value.Retain()
		}
	}
	for i, value := range values {
		if value == nil && !r.Inputs[i].Optional {
			return MissingInput(r.Inputs[i].Name, r.Inputs)
		}
	}
	return nil
}

// fit replaces the values that the graph does not take as they are, and fills in the signature's defaults.
func (r *Runner) fit(values []*tensor.Tensor) (err error) {
	for i, value := range values {
		switch spec := &r.Inputs[i]; {
		case value == nil && r.Def.GetDefaults()[spec.Name] != nil:
			values[i], err = tensor.FromProto(r.Def.Defaults[spec.Name])
			if err != nil {
				return fmt.Errorf("the default of the input %q: %w", spec.Name, err)
			}
		case value != nil && !spec.Takes(value):
			values[i], err = spec.fitAsGiven(value)
			value.Release()
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// fitAsGiven is Fit, except that a shape which the graph takes gets no further dimension.
func (s Spec) fitAsGiven(t *tensor.Tensor) (*tensor.Tensor, error) {
	if s.graphAdmits(t.Shape()) && !s.Shape.Admits(t.Shape()) {
		s.Shape = *s.inGraph
	}
	return s.Fit(t)
}

// withoutAbsent returns the feeds that have a value, and those values.
func withoutAbsent(feeds []graph.Output, values []*tensor.Tensor) (given []graph.Output, present []*tensor.Tensor) {
	for i, value := range values {
		if value != nil {
			given, present = append(given, feeds[i]), append(present, value)
		}
	}
	return given, present
}
