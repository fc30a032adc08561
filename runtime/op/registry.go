// Package op defines what an op is: its signature, its attributes, its shape rule and its kernel, and what a kernel
// may ask of whoever runs it. Eager execution and graphs both run ops through an Instance.
package op

import (
	"maps"
	"slices"
	"strconv"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
)

// Def is all that libtfgo knows of an op beyond its signature.
type Def struct {
	Name string
	// Types narrows the dtypes that have a kernel, by attribute. Without it, all that the signature allows do.
	Types  Types
	Traits Traits
	// New reads the attributes, once for any number of runs. It must succeed for dtypes without a kernel too,
	// because graphs use the shape rule of ops that they never run.
	New func(*Attrs) Kernel
}

// Types maps the name of a dtype attribute to a set of dtypes.
type Types map[string]tensor.Set

// Traits are what passes and executors may assume of an op, so that they need no lists of names. Whether an op is
// stateful is in its signature.
type Traits uint32

const (
	// Elementwise ops compute each element of their one output from the same element of each broadcast input.
	Elementwise Traits = 1 << iota
	// Reduces marks ops that fold the axes of their first input that the second lists.
	Reduces
	// AlongRows marks ops whose output has the shape of their input, and whose Formula folds the last axis on the way.
	AlongRows
	// Forwards marks ops whose output i is their input i, unchanged.
	Forwards
	// Rearranges marks ops that pick and arrange integers without looking at them, and so can run on a shape that
	// has Unknown sizes. The integers are those of the attribute T or, where there is none, of the first input.
	Rearranges
	// Mutates marks ops that change a variable in place. An executor runs them after the reads that it is free to order.
	Mutates
	// Blocks marks ops that may wait for another op. An executor runs them when nothing else is ready.
	Blocks
	// ReadsFiles marks ops whose results depend on files, though their signature has no state. They run only in a run.
	ReadsFiles
	// CutsStrings marks ops whose results are parts of their input strings. Call may give the parts memory of their
	// own, so the kernel must allocate every string output.
	CutsStrings
)

// Kernel is an op with its attributes read. One Kernel runs on many threads at once. Its functions throw their errors.
type Kernel struct {
	// Shape checks the inputs and gives the shapes of the outputs. It runs before every Run, on actual tensors,
	// and when a graph is built, where shapes and values may be unknown. So Run need not repeat its checks.
	Shape func(*Shapes)
	// Run computes the outputs.
	Run func(*Call)
	// Formula, if it is not nil, says what Run computes in a form that can be fused with other ops.
	Formula Formula
	// Packing, if it is not nil, lets the optimiser pack weights that never change.
	Packing *Packing
	// Binding, if it is not nil, lets the optimiser build in the inputs that never change.
	Binding *Binding
	// RunHidden, if it is not nil, may take the place of Run where the results are not seen one by one. It is faster,
	// and spreads its rounding errors over neighbouring outputs.
	RunHidden func(*Call)
	// Cut, if it is not nil, lets the optimiser read the outputs where they lie in an input.
	Cut *Cut
}

// Formula adds an op to a loop, given a value for each input that holds elements. The inputs broadcast.
type Formula func(b *loop.Builder, inputs []loop.Value) loop.Value

// Applying returns the formula of an op that is one operation, or nil if that cannot be fused for the dtype.
func Applying(operation prim.Operation, dtype tensor.DType) Formula {
	if _, fusible := operation.Fusible(dtype); !fusible {
		return nil
	}
	return func(b *loop.Builder, inputs []loop.Value) loop.Value { return b.Apply(operation, inputs...) }
}

// Fixed is the New of an op whose kernel depends on no attribute.
func Fixed(shape func(*Shapes), run func(*Call)) func(*Attrs) Kernel {
	return func(*Attrs) Kernel { return Kernel{Shape: shape, Run: run} }
}

var registry = map[string]*Def{}

// Register adds ops. Call it from an init function.
func Register(defs ...Def) {
	for i, def := range defs {
		if registry[def.Name] != nil {
			panic("op " + def.Name + " is registered twice")
		}
		registry[def.Name] = &defs[i]
	}
}

// RegisterVersions is Register for ops whose later versions, from NameV2 up to the last, need no kernel of their own.
func RegisterVersions(last int, defs ...Def) {
	for _, def := range defs {
		Register(def)
		for version := 2; version <= last; version++ {
			later := def
			later.Name += "V" + strconv.Itoa(version)
			Register(later)
		}
	}
}

// Definition returns the registered op of that name, or nil.
func Definition(name string) *Def { return registry[name] }

// TraitsOf returns the traits of the op of that name.
func TraitsOf(name string) Traits {
	if def := registry[name]; def != nil {
		return def.Traits
	}
	return foreignOpNamed(name).traits()
}

// Registered returns the names of the ops that have a kernel, sorted.
func Registered() []string {
	names := slices.Collect(maps.Keys(registry))
	for name, added := range foreignOps() {
		if len(added.kernels) > 0 && registry[name] == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
