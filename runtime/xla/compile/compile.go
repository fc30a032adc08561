// Package compile turns a serialized module into an executable. It joins the stages: hlo or stablehlo reads and
// verifies the module, lower makes a graph of it, schedule makes steps of that, program stores them, and execute runs
// them.
package compile

import (
	"cmp"
	"crypto/sha256"
	"unsafe"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/execute"
	"libtfgo/runtime/xla/hlo"
	"libtfgo/runtime/xla/lower"
	"libtfgo/runtime/xla/program"
	"libtfgo/runtime/xla/schedule"
	"libtfgo/runtime/xla/stablehlo"
)

// Options say what a module is specialised to.
type Options struct {
	// Arguments has a shape for each parameter, equal to it but for layouts. Nil means row-major; an empty list
	// that is not nil means no arguments. For StableHLO they also give the sizes that the module leaves open.
	Arguments []hlo.Shape
	// Result is the module's result with the layouts that are wanted. Nil means row-major.
	Result *hlo.Shape
	// Replicas is how many copies run together. Zero means one.
	Replicas int
}

// Compile reads a serialized HloModuleProto or HloProto or a portable artifact of StableHLO, verifies it and compiles
// it. A malformed module or option is INVALID_ARGUMENT, and an opcode or type that is lacking is UNIMPLEMENTED. It
// keeps no reference to module.
func Compile(module []byte, options Options) (_ *execute.Executable, err error) {
	defer status.Catch(&err)
	m := readModule(module, options.Arguments)
	p := &program.Program{Signature: status.Must(signatureOf(m, options)), Source: sha256.Sum256(module)}
	emit(p, m, func(constant *lower.Node) (space, offset int) { return p.AddConstant(constant.Elements()) })
	return execute.Open(p.Encode()), nil
}

func readModule(module []byte, shapes []hlo.Shape) *hlo.Module {
	if !stablehlo.Is(module) {
		m, err := hlo.Read(module)
		if err != nil {
			status.Throw(cmp.Or(stablehlo.Wrapped(module), err))
		}
		return m
	}
	var arguments []hlo.Argument
	if shapes != nil {
		arguments = make([]hlo.Argument, len(shapes))
	}
	for i, shape := range shapes {
		if err := shape.Validate(); err != nil {
			status.Refusef("the shape of argument %d: %v", i, err)
		}
		arguments[i].Shape = rowMajor(shape)
	}
	options := stablehlo.Options{Arguments: arguments, Platform: stablehlo.NoPlatform, Evaluate: Evaluate}
	return status.Must(stablehlo.Read(module)).Refine(options)
}

func emit(p *program.Program, m *hlo.Module, place schedule.Placer) {
	p.Steps, p.ArenaBytes = schedule.Emit(lower.Module(m, p.Signature, Evaluate), place)
}

// Sharing compiles a module for one replica and row-major arrays, or throws. The executable does not hold the constants
// that have a name: it reads each where share has put it.
func Sharing(m *hlo.Module, share func(name string, elements func() []byte) *execute.Constant) *execute.Executable {
	p := &program.Program{Signature: status.Must(signatureOf(m, Options{}))}
	firstShared := program.FirstArgumentSpace + hlo.Tuple(p.Parameters...).NumLeaves() + p.Result.NumLeaves()
	var shared []*execute.Constant
	emit(p, m, func(constant *lower.Node) (space, offset int) {
		if constant.Name == "" {
			return p.AddConstant(constant.Elements())
		}
		shared = append(shared, share(constant.Name, constant.Elements))
		return firstShared + len(shared) - 1, 0
	})
	return execute.Open(p.Encode(), shared...)
}

// Evaluate is the lower.Evaluator that compiles a region and runs it.
func Evaluate(r *lower.Region, result []byte) {
	spaces := []unsafe.Pointer{program.FirstArgumentSpace: unsafe.Pointer(unsafe.SliceData(result))}
	steps, arenaBytes := schedule.Emit(r, func(constant *lower.Node) (space, offset int) {
		spaces = append(spaces, unsafe.Pointer(unsafe.SliceData(constant.Elements())))
		return len(spaces) - 1, 0
	})
	arena := buffer.NewScratch[byte](arenaBytes)
	defer arena.Free()
	spaces[program.SpaceArena] = arena.Pointer()
	execute.Once(steps, spaces)
}

func signatureOf(m *hlo.Module, options Options) (s program.Signature, err error) {
	s = program.Signature{Result: rowMajor(m.Entry.Root.Shape), Replicas: max(options.Replicas, 1), Aliases: m.Aliases}
	s.Parameters = rowMajor(hlo.Tuple(m.Entry.ParameterShapes()...)).Elements
	if options.Replicas < 0 || options.Replicas > limits.XLAReplicas {
		return s, status.Invalidf("the number of replicas is %d, and must be from 1 to %d",
			options.Replicas, limits.XLAReplicas)
	}
	if options.Arguments != nil && len(options.Arguments) != len(s.Parameters) {
		return s, status.Invalidf("the computation takes %d arguments, and %d layouts are given",
			len(s.Parameters), len(options.Arguments))
	}
	for i, shape := range options.Arguments {
		if err := shape.Validate(); err != nil {
			return s, status.Invalidf("the shape of argument %d: %v", i, err)
		}
		if !shape.Compatible(s.Parameters[i]) {
			return s, status.Invalidf("argument %d has the shape %v, and its parameter %v", i, shape, s.Parameters[i])
		}
		s.Parameters[i] = shape
	}
	if shape := options.Result; shape != nil {
		if err := shape.Validate(); err != nil {
			return s, status.Invalidf("the result layout: %v", err)
		}
		if !shape.Compatible(s.Result) {
			return s, status.Invalidf("the result layout is %v, and the computation gives %v", *shape, s.Result)
		}
		s.Result = *shape
	}
	return s, nil
}

func rowMajor(s hlo.Shape) hlo.Shape {
	if !s.IsTuple() {
		return hlo.Array(s.DType, s.Dims...)
	}
	elements := make([]hlo.Shape, len(s.Elements))
	for i, element := range s.Elements {
		elements[i] = rowMajor(element)
	}
	return hlo.Tuple(elements...)
}
