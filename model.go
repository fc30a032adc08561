package libtfgo

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"libtfgo/internal/spawn"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	_ "libtfgo/runtime/kernels/all" // So that a program needs no import but this package.
	"libtfgo/runtime/run/model"
)

// Model is a loaded model. It is safe for concurrent use.
type Model struct{ loaded *model.Model }

// Options say how to load a model. A field that is zero has its default.
type Options struct {
	// Tags choose one of a SavedModel's graphs. The default is the only graph, or else the one tagged "serve".
	Tags []string
	// Threads is the most threads that one op uses. The default is all.
	Threads int
	// Precision is the narrowest type in which float32 layers may multiply: "float32", "bfloat16" or "int8". The default
	// is what the environment variable TFGO_PRECISION says, or else float32.
	Precision string
}

// Load loads the folder of a SavedModel, or the file of a frozen GraphDef.
func Load(path string) (*Model, error) { return LoadWith(path, Options{}) }

// LoadWith is [Load] with options.
func LoadWith(path string, options Options) (m *Model, err error) {
	err = status.Try(func() {
		settings := model.Settings{Tags: options.Tags, Threads: options.Threads}
		if options.Precision != "" {
			settings.Precision = new(status.Must(layer.ParsePrecision("precision", options.Precision)))
		}
		loaded := status.Must(model.Open(path, settings))
		m = &Model{loaded}
		spawn.OnCollect(m, loaded.Close)
	})
	return m, classified(err)
}

// get throws if there is no model.
func (m *Model) get() *model.Model {
	if m == nil || m.loaded == nil {
		status.Refusef("the model is nil")
	}
	return m.loaded
}

// outcome ends a method. Until then it keeps the model from being collected.
func (m *Model) outcome(err error) error {
	runtime.KeepAlive(m)
	return classified(err)
}

// Close cancels the runs under way, waits for them, and frees the model. A model that is not closed is freed some time
// after it becomes unreachable.
func (m *Model) Close() error { return m.outcome(status.Try(func() { m.get().Close() })) }

// Run runs the signature "serving_default", or the only one, and returns all its outputs. It stops once ctx is done.
//
// Numbers are converted to the type that the model takes. They may be rounded to a shorter float, and any other change
// of a value is an error. A first or last dimension of size 1 is added if that makes the shape fit.
func (m *Model) Run(ctx context.Context, inputs map[string]*Tensor) (map[string]*Tensor, error) {
	return m.RunSignature(ctx, "", inputs)
}

// RunSignature is [Model.Run] for the signature that has the name.
func (m *Model) RunSignature(
	ctx context.Context, signature string, inputs map[string]*Tensor,
) (outputs map[string]*Tensor, err error) {
	err = status.Try(func() { outputs = run(ctx, status.Must(m.get().Runner(signature)), inputs) })
	return outputs, m.outcome(err)
}

// usualInputs is how many inputs a run can list without allocating.
const usualInputs = 8

func run(ctx context.Context, runner *model.Runner, inputs map[string]*Tensor) map[string]*Tensor {
	if ctx == nil {
		status.Refusef("the context is nil")
	}
	values := make([]model.Input, 0, usualInputs)
	defer func() {
		for _, input := range values {
			input.Value.Release()
		}
	}()
	for name, input := range inputs {
		values = append(values, model.Input{Name: name, Value: input.toRuntime()})
	}
	// Of several mistakes, the same one is reported each time.
	slices.SortFunc(values, func(a, b model.Input) int { return strings.Compare(a.Name, b.Name) })
	results := status.Must(runner.RunContext(ctx, values))
	defer tensor.ReleaseAll(results)
	outputs := make(map[string]*Tensor, len(results))
	for i, result := range results {
		output, err := fromRuntime(result)
		if err != nil {
			status.Throw(fmt.Errorf("the output %q: %w", runner.Outputs[i].Name, err))
		}
		outputs[runner.Outputs[i].Name] = output
	}
	return outputs
}

// Spec describes an input, an output or a variable.
type Spec struct {
	Name string
	// Type is the model's own, such as "float32", "bfloat16" or "string".
	Type string
	// Shape has -1 for a size that may vary. It is nil if any shape will do, and empty for a scalar.
	Shape []int
	// Optional is set for an input that may be left out.
	Optional bool
}

// Signature is one way to run a model.
type Signature struct {
	Name            string
	Inputs, Outputs []Spec
}

func describe(specs []model.Spec) []Spec {
	described := make([]Spec, len(specs))
	for i, spec := range specs {
		described[i] = Spec{Name: spec.Name, Type: model.TypeName(spec.DType), Optional: spec.Optional}
		if spec.Shape.Ranked {
			described[i].Shape = append([]int{}, spec.Shape.Dims...)
		}
	}
	return described
}

// Signatures lists the signatures, sorted by name.
func (m *Model) Signatures() (signatures []Signature) {
	defer runtime.KeepAlive(m)
	_ = status.Try(func() { // A nil model has none.
		for _, name := range m.get().SignatureNames() {
			s := status.Must(m.loaded.Signature(name))
			signatures = append(signatures, Signature{name, describe(s.Inputs), describe(s.Outputs)})
		}
	})
	return signatures
}

// Variables lists the variables, sorted by name.
func (m *Model) Variables() (variables []Spec) {
	_ = m.outcome(status.Try(func() { variables = describe(m.get().Variables()) })) // A nil model has none.
	return variables
}

// Variable returns a copy of the present value of a variable.
func (m *Model) Variable(name string) (t *Tensor, err error) {
	err = status.Try(func() {
		value := status.Must(m.get().ReadVariable(name))
		defer value.Release()
		t = status.Must(fromRuntime(value))
	})
	return t, m.outcome(err)
}

// Save writes a SavedModel with the present variables and the assets, which TensorFlow loads too. If it fails or is
// killed, a model that was in the folder stays whole.
func (m *Model) Save(folder string) error {
	return m.outcome(status.Try(func() { status.Check(m.get().Save(folder)) }))
}
