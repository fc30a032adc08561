// Package compile turns a serialized HLO module into an executable. It joins the stages: hlo reads and verifies the
// module, lower makes a graph of it, schedule makes steps of that, program stores them, and execute runs them.
package compile

import (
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
)

// Options say what a module is specialised to.
type Options struct {
	// Arguments has a shape for each parameter, equal to it but for layouts. Nil means row-major; an empty list
	// that is not nil means no arguments.
	Arguments []hlo.Shape
	// Result is the module's result with the layouts that are wanted. Nil means row-major.
	Result *hlo.Shape
	// Replicas is how many copies run together. Zero means one.
	Replicas int
}

// Compile reads a serialized HloModuleProto or HloProto, verifies it and compiles it. A malformed module or option
// is INVALID_ARGUMENT, and an opcode or type that is lacking is UNIMPLEMENTED. It keeps no reference to module.
func Compile(module []byte, options Options) (_ *execute.Executable, err error) {
	defer status.Catch(&err)
	m := status.Must(hlo.Read(module))
	p := &program.Program{Signature: status.Must(signatureOf(m, options)), Source: sha256.Sum256(module)}
	p.Steps, p.ArenaBytes = schedule.Emit(lower.Module(m, p.Signature, evaluate), p.AddConstant)
	return execute.Open(p.Encode()), nil
}

// evaluate runs a region that reads only constants, and puts its one result in the memory given.
func evaluate(r *lower.Region, result []byte) {
	spaces := []unsafe.Pointer{program.FirstArgumentSpace: unsafe.Pointer(unsafe.SliceData(result))}
	steps, arenaBytes := schedule.Emit(r, func(data []byte) (space, offset int) {
		spaces = append(spaces, unsafe.Pointer(unsafe.SliceData(data)))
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
