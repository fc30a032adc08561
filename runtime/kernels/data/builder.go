package data

import (
	"slices"

	"libtfgo/internal/limits"
	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// hints are the attributes that change only how TensorFlow schedules, rewrites or reports a pipeline. Elements always
// keep their order here, which those that allow another order allow too.
var hints = []string{
	"metadata", "deterministic", "sloppy", "parallel_copy", "use_inter_op_parallelism", "force_synchronous",
	"use_unbounded_threadpool", "use_default_device", "slack_period", "legacy_autotune", "buffer_size_min", "is_files",
	"replicate_on_split", "serialized_options", "optimization_configs", "algorithm", "cpu_budget", "ram_budget",
	"has_captured_ref",
}

// flags are the attributes of type bool that builders look at.
var flags = []string{
	"preserve_cardinality", "reshuffle_each_iteration", "rerandomize_each_iteration", "require_non_empty",
	"stop_on_empty_dataset", "log_warning",
}

// arguments is what the node of a dataset says, for builders to look up by name.
type arguments struct {
	declared spec
	// ranges has the start and the end of the tensors of each input.
	ranges    map[string][2]int
	flags     map[string]bool
	functions map[string]op.FuncRef
}

func readArguments(a *op.Attrs) *arguments {
	a.Ignore(hints...)
	args := &arguments{ranges: map[string][2]int{}, flags: map[string]bool{}, functions: map[string]op.FuncRef{}}
	signature := op.Lookup(a.Op())
	for _, input := range signature.InputArg {
		start, end := a.Inputs(input.Name)
		args.ranges[input.Name] = [2]int{start, end}
	}
	for _, attr := range signature.Attr {
		if attr.Type == "func" {
			args.functions[attr.Name] = a.Func(attr.Name)
		} else if slices.Contains(flags, attr.Name) {
			args.flags[attr.Name] = a.Bool(attr.Name)
		}
	}
	switch {
	case a.Has("output_types"):
		args.declared = readSpec(a)
	case a.Has("output_shapes"):
		args.declared = spec{a.Types("Toutput_types"), a.Shapes("output_shapes")}
		if types, shapes := len(args.declared.types), len(args.declared.shapes); types != shapes {
			status.Refusef("there are %d Toutput_types and %d output_shapes", types, shapes)
		}
	default: // The sources that read files give strings, and do not say so.
		args.declared = spec{[]tensor.DType{tensor.String}, []tensor.Partial{tensor.Ranked(nil)}}
	}
	return args
}

// builder makes the dataset of one run of an op. The tensors that it returns last as long as the dataset. Its methods
// throw.
type builder struct {
	*dataset
	*arguments
	call *op.Call
}

// define registers ops whose output is a dataset. Build must set its start, and its cardinality if that is known.
func define(build func(*builder), names ...string) {
	newKernel := func(a *op.Attrs) op.Kernel {
		name, args := a.Op(), readArguments(a)
		return op.Kernel{Shape: op.ShapesScalar, Run: func(c *op.Call) {
			d := newDataset(name, args.declared)
			c.SetOut(0, c.Own(tensor.OfObject(tensor.Variant, d)))
			d.held = makeElement(c.NumInputs(), func(i int) *tensor.Tensor { return c.In(i).Keep() })
			build(&builder{d, args, c})
		}}
	}
	for _, name := range names {
		op.Register(op.Def{Name: name, New: newKernel})
	}
}

// has reports whether this version of the op has the input.
func (b *builder) has(name string) bool {
	_, ok := b.ranges[name]
	return ok
}

// list returns the tensors of an input.
func (b *builder) list(name string) element {
	at := b.ranges[name]
	return b.held[at[0]:at[1]:at[1]]
}

func scalar[T any](b *builder, name string) T {
	return op.Scalar[T](&b.call.Shapes, b.ranges[name][0])
}

// int returns a scalar input of type int32 or int64.
func (b *builder) int(name string) int {
	at := b.ranges[name][0]
	b.call.Ranked(at, 0)
	return b.call.Int(at)
}

func (b *builder) atLeast(name string, least int) int {
	value := b.int(name)
	if value < least {
		status.Refusef("%s must be at least %d, got %d", name, least, value)
	}
	return value
}

// autotune is the value by which a pipeline leaves a size to the library.
const autotune = -1

// tunable returns an input that is positive or autotune.
func (b *builder) tunable(name string) int {
	if b.int(name) == autotune {
		return autotune
	}
	return b.atLeast(name, 1)
}

// ints returns an input that is a scalar or a vector of integers. It is empty if the op has no such input.
func (b *builder) ints(name string) []int {
	if !b.has(name) {
		return nil
	}
	return b.vector(name).AppendInts(nil)
}

func (b *builder) vector(name string) *tensor.Tensor {
	t := b.list(name)[0]
	if t.Rank() > 1 {
		status.Refusef("%s must be a scalar or a vector, got shape %v", name, t.Shape())
	}
	return t
}

func (b *builder) dropsRemainder() bool {
	return b.has("drop_remainder") && scalar[bool](b, "drop_remainder")
}

// inputs returns the datasets of an input, and counts them as parts of the new one.
func (b *builder) inputs(name string) []*dataset {
	return slicex.Map(b.list(name), func(t *tensor.Tensor) *dataset {
		input := datasetIn(t, name)
		b.stages += input.stages
		if b.stages > limits.PipelineStages {
			status.Refusef("a dataset cannot be made of more than %d others", limits.PipelineStages)
		}
		return input
	})
}

// input returns the one dataset that most ops read.
func (b *builder) input() *dataset { return b.inputs("input_dataset")[0] }

// function returns the function in an attribute, with the tensors of an input as its last arguments.
func (b *builder) function(attr, captured string) function {
	return function{b.functions[attr], b.list(captured)}
}

// preceded makes what has been built so far a stage of its own, and returns it for the dataset to read. It is for ops
// that are two stages in one.
func (b *builder) preceded() *dataset {
	first := newDataset(b.name, b.spec)
	first.cardinality, first.shuffles, first.start = b.cardinality, b.shuffles, b.start
	b.cardinality, b.shuffles = unknown, false
	return first
}
