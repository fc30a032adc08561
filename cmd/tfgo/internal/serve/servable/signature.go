package servable

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"libtfgo/cmd/tfgo/internal/array"
	"libtfgo/internal/text"
	"libtfgo/proto/servingpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// keptFilters is how many choices of outputs a signature prepares. For any other it computes all outputs.
const keptFilters = 64

// Signature is one way to call a version.
type Signature struct {
	*model.Signature
	version *Version
	// runner takes inputs of any shape, and changes none. Run does the checking.
	runner *model.Runner
	// hasBatch says that the first size of every input and output is open.
	hasBatch bool

	mutex    sync.Mutex
	filtered map[string]*Signature
}

func newSignature(v *Version, s *model.Signature) *Signature {
	anyShape := *s
	anyShape.Inputs = slices.Clone(s.Inputs)
	for i := range anyShape.Inputs {
		anyShape.Inputs[i].Shape = tensor.Partial{}
	}
	lacksBatch := func(spec model.Spec) bool { return !spec.Optional && !array.HasBatch(spec) }
	return &Signature{
		Signature: s, version: v, runner: v.model.Bind(&anyShape), filtered: map[string]*Signature{},
		hasBatch: len(s.Outputs) > 0 && !slices.ContainsFunc(slices.Concat(s.Inputs, s.Outputs), lacksBatch),
	}
}

// Input returns the input that has the name. Unlike the rest of libtfgo, a server does not answer to the names of the
// graph's tensors.
func (s *Signature) Input(name string) (model.Spec, error) {
	at := slices.IndexFunc(s.Inputs, func(spec model.Spec) bool { return spec.Name == name })
	switch {
	case at < 0:
		return model.Spec{}, status.Invalidf("there is no input %s; the model takes %s",
			text.Quote(name), model.List(s.Inputs))
	case s.Inputs[at].DType.Is(tensor.Objects):
		return model.Spec{}, status.Invalidf("the input %v cannot come from a request", s.Inputs[at])
	}
	return s.Inputs[at], nil
}

// only returns a signature that computes the named outputs, and perhaps others. No name means all.
func (s *Signature) only(names []string) (*Signature, error) {
	for _, name := range names {
		if _, err := s.runner.OutputAt(name); err != nil {
			return nil, err
		}
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) == 0 || len(names) == len(s.Outputs) {
		return s, nil
	}
	key := fmt.Sprintf("%q", names)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.filtered[key] == nil {
		if len(s.filtered) == keptFilters {
			return s, nil
		}
		narrow, err := s.Narrow(nil, names)
		if err != nil {
			return nil, err
		}
		s.filtered[key] = newSignature(s.version, narrow)
	}
	return s.filtered[key], nil
}

// Run borrows the values, which Input has found and which have their inputs' dtypes. It returns a reference to each
// output, in the order of Outputs.
func (s *Signature) Run(ctx context.Context, values model.Values) ([]*tensor.Tensor, error) {
	inputs := make([]model.Input, 0, len(values))
	var doubt error
	together := s.hasBatch
	for _, spec := range s.Inputs {
		value := values[spec.Name]
		if value == nil {
			if !spec.Optional {
				return nil, model.MissingInput(spec.Name, s.Inputs)
			}
			continue
		}
		if !spec.Takes(value) {
			doubt = status.Invalidf("the input %v cannot take the shape %s", spec, model.ShapeText(tensor.Ranked(value.Shape())))
			if !isWorthTrying(value.Shape(), spec.Shape.Dims) {
				return nil, doubt
			}
		}
		together = together && array.HasBatch(spec) && doubt == nil
		inputs = append(inputs, model.Input{Name: spec.Name, Value: value})
	}
	outputs, err := s.run(ctx, inputs, together)
	if doubt != nil && status.CodeOf(err) == status.InvalidArgument {
		return nil, fmt.Errorf("%w: %w", doubt, err)
	}
	return outputs, err
}

func (s *Signature) run(ctx context.Context, inputs []model.Input, together bool) ([]*tensor.Tensor, error) {
	if batches := s.version.batches; batches != nil && together {
		return batches.Run(ctx, s.runner, inputs)
	}
	return s.runner.RunContext(ctx, inputs)
}

// isWorthTrying reports whether a shape differs from a signature's only in its first size, or by lacking last sizes of
// 1. TensorFlow Serving checks no shape, and its clients rely on that in these two ways.
func isWorthTrying(shape, wanted tensor.Shape) bool {
	if len(shape) > len(wanted) {
		return false
	}
	for i := 1; i < len(wanted); i++ {
		if i < len(shape) && !tensor.SizesMatch(shape[i], wanted[i]) || i >= len(shape) && wanted[i] != 1 {
			return false
		}
	}
	return true
}

// spec says in a reply who has answered.
func (s *Signature) spec() *servingpb.ModelSpec {
	spec := s.version.spec()
	spec.SignatureName = nameOf(s.Signature)
	return spec
}
