package hlo

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"libtfgo/internal/limits"
	"libtfgo/internal/slicex"
	"libtfgo/proto/xlapb"
	"libtfgo/runtime/base/status"
)

// Module is a verified program.
type Module struct {
	Entry   *Computation
	Aliases []Alias
}

// Computation is a function of arrays and tuples.
type Computation struct {
	Name       string
	Parameters []*Instruction
	// Instructions are those that Root needs, operands first.
	Instructions []*Instruction
	Root         *Instruction
	// Captured are the instructions of the enclosing computation that this one reads. Only a Builder makes those.
	Captured []*Instruction

	// height is the length of the longest chain of calls from here.
	height int
}

// Instruction is one operation. Its message holds its name, opcode and attributes.
type Instruction struct {
	*xlapb.HloInstructionProto
	Shape    Shape
	Operands []*Instruction
	Called   []*Computation
	// Outer is what an instruction with the opcode "capture" stands for.
	Outer *Instruction

	// These are set by a Builder. A literal takes the place of the message's.
	owner      *Builder
	literal    *Literal
	isConstant bool
}

// Needs returns the operands, and what the called computations capture.
func (in *Instruction) Needs() []*Instruction {
	needs := slices.Clip(in.Operands)
	for _, called := range in.Called {
		needs = append(needs, called.Captured...)
	}
	return needs
}

// ParameterShapes returns the shapes that c takes.
func (c *Computation) ParameterShapes() []Shape { return shapesOf(c.Parameters) }

func shapesOf(instructions []*Instruction) []Shape {
	return slicex.Map(instructions, func(in *Instruction) Shape { return in.Shape })
}

// Blame returns err with the name of the instruction before it.
func (in *Instruction) Blame(err error) error {
	return fmt.Errorf("instruction %q (%s): %w", in.Name, in.Opcode, err)
}

// require throws INVALID_ARGUMENT unless ok. Read catches it.
func require(ok bool, format string, args ...any) {
	if !ok {
		status.Refusef(format, args...)
	}
}

// Read parses a serialized HloModuleProto or HloProto, and verifies all that its entry computation reaches.
func Read(data []byte) (module *Module, err error) {
	defer status.Catch(&err)
	message := parse(data)
	r := reader{messages: map[int64]*xlapb.HloComputationProto{}, done: map[int64]*Computation{}}
	for _, computation := range message.Computations {
		require(r.messages[computation.Id] == nil, "two computations have the id %d", computation.Id)
		r.messages[computation.Id] = computation
	}
	entry := r.computation(message.EntryComputationId, 0)
	checkSignature(entry, message.HostProgramShape)
	return &Module{Entry: entry, Aliases: readAliases(entry, message.InputOutputAlias)}, nil
}

func parse(data []byte) *xlapb.HloModuleProto {
	module, wrapper := new(xlapb.HloModuleProto), new(xlapb.HloProto)
	err := proto.Unmarshal(data, module)
	if err == nil && module.HostProgramShape != nil {
		return module
	}
	if proto.Unmarshal(data, wrapper) == nil && wrapper.HloModule.GetHostProgramShape() != nil {
		return wrapper.HloModule
	}
	require(err == nil, "the computation's %d bytes are not an HloModuleProto or an HloProto", len(data))
	status.Refusef("the module has no host_program_shape")
	return nil
}

func checkSignature(entry *Computation, signature *xlapb.ProgramShapeProto) {
	declared := Tuple()
	for i, parameter := range signature.Parameters {
		declared.Elements = append(declared.Elements, status.Must(ShapeFromProto(parameter)))
		if isDynamic(parameter) {
			status.Throw(status.Unimplementedf("parameter %d has a dynamic dimension, which is not implemented", i))
		}
	}
	actual, result := Tuple(entry.ParameterShapes()...), status.Must(ShapeFromProto(signature.Result))
	require(declared.Compatible(actual) && result.Compatible(entry.Root.Shape),
		"host_program_shape is %v -> %v, but the entry computation %q is %v -> %v, from its root %q",
		declared, result, entry.Name, actual, entry.Root.Shape, entry.Root.Name)
}

func readAliases(entry *Computation, message *xlapb.HloInputOutputAliasProto) (aliases []Alias) {
	const mustAlias = 2
	parameters, results, arguments := Tuple(entry.ParameterShapes()...), map[int]bool{}, map[int]bool{}
	for i, pair := range message.GetEntries() {
		output, result, err := entry.Root.Shape.At(Ints(pair.OutputShapeIndex)...)
		require(err == nil, "input_output_alias %d names no output: %v", i, err)
		parameter := int(pair.ParameterNumber)
		input, argument, err := parameters.At(append([]int{parameter}, Ints(pair.ParameterShapeIndex)...)...)
		require(err == nil, "input_output_alias %d names no parameter: %v", i, err)
		require(output.Compatible(input), "input_output_alias %d pairs the output %v with the parameter %v", i, output, input)
		if output.IsTuple() {
			continue // A tuple has no memory of its own to alias.
		}
		require(!results[result] && !arguments[argument], "input_output_alias %d repeats an output or a parameter", i)
		results[result], arguments[argument] = true, true
		must := pair.Kind == mustAlias
		aliases = append(aliases, Alias{Result: result, Argument: argument, Parameter: parameter, Must: must})
	}
	return aliases
}

type reader struct {
	messages map[int64]*xlapb.HloComputationProto
	done     map[int64]*Computation // Nil while it is being read.
}

func (r *reader) computation(id int64, depth int) *Computation {
	message := r.messages[id]
	require(message != nil, "the computation with the id %d does not exist", id)
	c, seen := r.done[id]
	require(!seen || c != nil, "the computation %q calls itself", message.Name)
	require(depth <= limits.XLANesting && (c == nil || depth+c.height <= limits.XLANesting),
		"calls are nested more than %d deep", limits.XLANesting)
	if seen {
		return c
	}
	r.done[id] = nil
	all, root := link(message)
	c = &Computation{Name: message.Name, Root: root, Parameters: parametersOf(all), Instructions: operandsFirst(root)}
	for _, in := range operandsFirst(all...) {
		if err := status.Try(func() { r.complete(c, in, depth) }); err != nil {
			status.Throw(in.Blame(err))
		}
	}
	r.done[id] = c
	return c
}

func (r *reader) complete(c *Computation, in *Instruction, depth int) {
	rule := ruleOf(in)
	in.Shape = status.Must(ShapeFromProto(in.GetShape()))
	for _, id := range in.CalledComputationIds {
		called := r.computation(id, depth+1)
		in.Called, c.height = append(in.Called, called), max(c.height, called.height+1)
	}
	rule.verify(in)
}

// link connects the instructions of a computation to their operands.
func link(message *xlapb.HloComputationProto) (all []*Instruction, root *Instruction) {
	// Newer writers put the computation's id into the upper half of an instruction's id, but may leave it out where they
	// refer to the instruction. So only the lower half is compared.
	byID := map[uint32]*Instruction{}
	for _, p := range message.Instructions {
		require(byID[uint32(p.Id)] == nil, "instruction %q repeats the id %d", p.Name, p.Id)
		all = append(all, &Instruction{HloInstructionProto: p})
		byID[uint32(p.Id)] = all[len(all)-1]
	}
	for _, in := range all {
		for i, id := range in.OperandIds {
			require(byID[uint32(id)] != nil, "operand %d of instruction %q has the id %d, which does not exist", i, in.Name, id)
			in.Operands = append(in.Operands, byID[uint32(id)])
		}
	}
	root = byID[uint32(message.RootId)]
	require(root != nil,
		"the root of the computation %q has the id %d, which does not exist", message.Name, message.RootId)
	return all, root
}

func parametersOf(all []*Instruction) []*Instruction {
	found := slices.DeleteFunc(slices.Clone(all), func(in *Instruction) bool { return in.Opcode != "parameter" })
	ordered := make([]*Instruction, len(found))
	for _, in := range found {
		number := in.ParameterNumber
		require(number >= 0 && number < int64(len(found)) && ordered[number] == nil,
			"instruction %q has the parameter number %d, which is repeated or not below %d", in.Name, number, len(found))
		ordered[number] = in
	}
	return ordered
}

// operandsFirst lists all that the roots need. It keeps its own stack, as a chain of instructions may be very long.
func operandsFirst(roots ...*Instruction) (order []*Instruction) {
	type visit struct {
		in      *Instruction
		pending []*Instruction
	}
	finished := map[*Instruction]bool{}
	for stack := []visit{{pending: roots}}; ; {
		top := &stack[len(stack)-1]
		if len(top.pending) == 0 {
			if top.in == nil {
				return order
			}
			finished[top.in], order, stack = true, append(order, top.in), stack[:len(stack)-1]
			continue
		}
		next := top.pending[0]
		top.pending = top.pending[1:]
		done, seen := finished[next]
		require(done || !seen, "instruction %q is part of a cycle", next.Name)
		if !seen {
			finished[next], stack = false, append(stack, visit{next, next.Needs()})
		}
	}
}
