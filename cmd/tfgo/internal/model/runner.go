package model

import (
	"context"
	"fmt"

	"libtfgo/cmd/tfgo/internal/array"
	"libtfgo/internal/spawn"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/graph"
	savedmodel "libtfgo/runtime/run/model"
	"libtfgo/runtime/run/session"
)

// Runner calls one signature of a loaded model. It is safe for concurrent use.
type Runner struct {
	*Signature
	session  *session.Session
	feeds    []graph.Output
	fetches  []graph.Output
	defaults array.Values
	unwatch  func() bool
}

// Load restores the model's variables and fills its tables. An op uses at most that many threads, or all for 0. Without
// a precision, the environment decides. Runs stop when ctx is done. The runner must be closed.
func (s *Signature) Load(ctx context.Context, threads int, precision *layer.Precision) (_ *Runner, err error) {
	g, r := graph.New(), &Runner{Signature: s, defaults: array.Values{}}
	r.session, err = savedmodel.Start(g, s.Graph.meta, savedmodel.Options{
		Folder: s.Graph.Model.Path,
		Session: session.Options{
			Config: &tfpb.ConfigProto{IntraOpParallelismThreads: int32(threads)}, Precision: precision,
		},
	})
	if err != nil {
		g.Release()
		return nil, s.explain(err)
	}
	r.unwatch = spawn.OnDone(ctx, r.session.Close)
	if err := r.resolve(); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// explain adds what is wrong with the model's variables, which the runtime finds only when it reads one.
func (s *Signature) explain(err error) error {
	if status.CodeOf(err) == status.InvalidArgument {
		return err
	}
	if problem := s.Graph.checkVariables(); problem != "" {
		return fmt.Errorf("%w; %s", err, problem)
	}
	return err
}

func (r *Runner) resolve() (err error) {
	for name, value := range r.Signature.defaults {
		r.defaults[name], err = tensor.FromProto(value)
		if err != nil {
			return fmt.Errorf("the default of the input %q: %w", name, err)
		}
	}
	r.feeds, err = r.outputs(r.Inputs)
	if err == nil {
		r.fetches, err = r.outputs(r.Outputs)
	}
	return err
}

func (r *Runner) outputs(specs []array.Spec) (outputs []graph.Output, err error) {
	for _, spec := range specs {
		name := graph.ParseTensorName(spec.Tensor)
		node := r.session.Graph.Node(name.Node)
		if node == nil {
			return nil, fmt.Errorf("the signature says that %q is the tensor %q, which the graph does not have",
				spec.Name, spec.Tensor)
		}
		outputs = append(outputs, node.Out(name.Index))
	}
	return outputs, nil
}

// Precision returns the narrowest type in which the model's float32 layers may multiply.
func (r *Runner) Precision() layer.Precision { return r.session.Precision() }

// Close frees the model.
func (r *Runner) Close() {
	r.unwatch()
	r.session.Close()
	r.session.Graph.Release()
	r.defaults.Release()
}

// Call is a run whose inputs have been chosen. It borrows them.
type Call struct {
	runner *Runner
	run    session.Run
}

// Prepare returns the call that takes each input from the first of the sets that has it, or else from its default.
func (r *Runner) Prepare(sets ...array.Values) (*Call, error) {
	call := &Call{r, session.Run{Request: graph.Request{Fetches: r.fetches}}}
	sets = append(sets[:len(sets):len(sets)], r.defaults)
	for i, input := range r.Inputs {
		var value *tensor.Tensor
		for _, set := range sets {
			if value == nil {
				value = set[input.Name]
			}
		}
		if value != nil {
			call.run.Feeds, call.run.Values = append(call.run.Feeds, r.feeds[i]), append(call.run.Values, value)
		} else if !input.Optional {
			return nil, fmt.Errorf("the input %v has no value", input)
		}
	}
	return call, nil
}

// Run returns a reference to each output.
func (c *Call) Run() ([]*tensor.Tensor, error) {
	results, _, err := c.runner.session.Run(c.run)
	if err != nil {
		return nil, c.runner.explain(err)
	}
	return results, nil
}
