// Package compile turns an HLO module into a list of steps over one arena, runs it, and stores it as bytes.
//
// The lower files reduce HLO's opcodes to a graph of flat arrays with a dozen kernels, folding constants as they go.
// Then schedule drops dead nodes and fuses the rest, emit and memory make steps and give them offsets, and format
// stores those. The run files bind stored steps to this CPU's loops.
package compile

import (
	"crypto/sha256"
	"slices"

	"libtfgo/internal/limits"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/hlo"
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
func Compile(module []byte, options Options) (_ *Executable, err error) {
	defer status.Catch(&err)
	m := status.Must(hlo.Read(module))
	p := &program{signature: status.Must(signatureOf(m, options)), source: sha256.Sum256(module)}
	inlinedSize(m.Entry, map[*hlo.Computation]int{})
	b := &builder{replicas: p.replicas, constants: map[string]*node{}, lanewise: map[*hlo.Computation]bool{}}
	var given, targets []*storage
	entry := b.block(func() []value {
		var arguments []value
		for _, leaf := range hlo.Tuple(p.parameters...).Leaves() {
			arguments = append(arguments, b.given(leaf.DType, leaf.Dims...).with(leaf.Dims, leaf.Strides()))
			given = append(given, &storage{space: firstArgumentSpace + len(given)})
		}
		results := slices.Clone(b.inline(m.Entry, arguments, false))
		for i, leaf := range p.result.Leaves() {
			outermostFirst := slices.Clone(leaf.Layout)
			slices.Reverse(outermostFirst)
			results[i] = results[i].transposed(outermostFirst)
			targets = append(targets, &storage{space: firstArgumentSpace + len(given) + i})
		}
		return results
	})
	p.steps, p.arenaBytes = emit(entry, given, targets, p.addConstant)
	return open(p.encode())
}

func (p *program) addConstant(data []byte) *storage {
	alignment := 16
	if len(data) > 64 {
		alignment = 64
	}
	p.constants = append(p.constants, make([]byte, -len(p.constants)&(alignment-1))...)
	place := &storage{space: spaceConstants, offset: len(p.constants)}
	p.constants = append(p.constants, data...)
	return place
}

func signatureOf(m *hlo.Module, options Options) (s signature, err error) {
	s = signature{result: rowMajor(m.Entry.Root.Shape), replicas: max(options.Replicas, 1), aliases: m.Aliases}
	s.parameters = rowMajor(hlo.Tuple(m.Entry.ParameterShapes()...)).Elements
	if options.Replicas < 0 || options.Replicas > limits.XLAReplicas {
		return s, status.Invalidf("the number of replicas is %d, and must be from 1 to %d", options.Replicas, limits.XLAReplicas)
	}
	if options.Arguments != nil && len(options.Arguments) != len(s.parameters) {
		return s, status.Invalidf("the computation takes %d arguments, and %d layouts are given", len(s.parameters), len(options.Arguments))
	}
	for i, shape := range options.Arguments {
		if err := shape.Validate(); err != nil {
			return s, status.Invalidf("the shape of argument %d: %v", i, err)
		}
		if !shape.Compatible(s.parameters[i]) {
			return s, status.Invalidf("argument %d has the shape %v, and its parameter %v", i, shape, s.parameters[i])
		}
		s.parameters[i] = shape
	}
	if shape := options.Result; shape != nil {
		if err := shape.Validate(); err != nil {
			return s, status.Invalidf("the result layout: %v", err)
		}
		if !shape.Compatible(s.result) {
			return s, status.Invalidf("the result layout is %v, and the computation gives %v", *shape, s.result)
		}
		s.result = *shape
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
