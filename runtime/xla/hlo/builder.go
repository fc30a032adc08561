package hlo

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/proto/xlapb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// Message is the opcode and the attributes of an instruction.
type Message = xlapb.HloInstructionProto

// Builder writes a computation, operands first, and infers the shape of each instruction. Its methods throw if an
// instruction is malformed. An operand may belong to an enclosing builder.
type Builder struct {
	// Name is given to the instructions that are added from now on.
	Name string

	parent      *Builder
	computation *Computation
	captures    map[*Instruction]*Instruction
}

// NewBuilder starts an entry computation.
func NewBuilder(name string) *Builder {
	return &Builder{Name: name, computation: &Computation{Name: name}}
}

// Nested starts a computation that one instruction of b will call.
func (b *Builder) Nested() *Builder {
	nested := NewBuilder(b.Name)
	nested.parent, nested.captures = b, map[*Instruction]*Instruction{}
	return nested
}

// Parameter adds the next parameter.
func (b *Builder) Parameter(shape Shape) *Instruction {
	in := b.Add(&Message{Opcode: "parameter"}, shape, nil)
	b.computation.Parameters = append(b.computation.Parameters, in)
	return in
}

// Constant adds an array. It keeps the literal's data, which must not change.
func (b *Builder) Constant(literal Literal) *Instruction {
	shape := literal.Shape
	status.Check(shape.Validate())
	require(len(literal.Data) == shape.Bytes(), "a constant has %d bytes, and %v takes %d",
		len(literal.Data), shape, shape.Bytes())
	message := &Message{Name: b.Name, Opcode: "constant"}
	return &Instruction{HloInstructionProto: message, Shape: shape, owner: b, literal: &literal, isConstant: true}
}

// Argument is what is known of one before the call. A constant one has its elements.
type Argument struct {
	Literal
	IsConstant bool
}

// Take adds a constant for an argument that is one, and else the next parameter.
func (b *Builder) Take(argument Argument) *Instruction {
	if argument.IsConstant {
		return b.Constant(argument.Literal)
	}
	return b.Parameter(argument.Shape)
}

// Number adds a scalar of any dtype.
func (b *Builder) Number(dtype tensor.DType, number float64) *Instruction {
	wide := b.Constant(Literal{Shape: Array(tensor.Float64), Data: slicex.As[byte]([]float64{number})})
	return b.Convert(wide, dtype)
}

// Add adds an instruction. Of the declared shape, it reads only what the operands and attributes leave open: the dtype
// of a dot, say, or the dimensions of a reshape.
func (b *Builder) Add(message *Message, declared Shape, operands []*Instruction, called ...*Computation) *Instruction {
	message.Name = b.Name
	in := &Instruction{
		HloInstructionProto: message, Shape: declared, Operands: slicex.Map(operands, b.local), Called: called, owner: b,
	}
	status.Check(declared.Validate())
	in.Shape = ruleOf(in).shapeOf(in)
	if !in.Shape.IsTuple() {
		status.Check(in.Shape.Validate())
	}
	varies := func(operand *Instruction) bool { return !operand.isConstant }
	in.isConstant = !slices.ContainsFunc(in.Needs(), varies) && in.Opcode != "parameter" && in.Opcode != "replica-id"
	return in
}

// Apply adds an instruction that has no attributes, and whose operands give its shape.
func (b *Builder) Apply(opcode string, operands ...*Instruction) *Instruction {
	return b.Add(&Message{Opcode: opcode}, Shape{}, operands)
}

// Convert returns x with another dtype.
func (b *Builder) Convert(x *Instruction, dtype tensor.DType) *Instruction {
	if x.Shape.DType == dtype {
		return x
	}
	return b.Add(&Message{Opcode: "convert"}, Array(dtype), []*Instruction{x})
}

// Broadcast lays the dimensions of x along some axes of dims, and repeats it along the others.
func (b *Builder) Broadcast(x *Instruction, dims []int, axes ...int) *Instruction {
	return b.Add(&Message{Opcode: "broadcast", Dimensions: Int64s(axes)}, x.Shape.sized(dims...), []*Instruction{x})
}

// Reshape returns x with other dimensions.
func (b *Builder) Reshape(x *Instruction, dims ...int) *Instruction {
	return b.Add(&Message{Opcode: "reshape"}, x.Shape.sized(dims...), []*Instruction{x})
}

// Transpose makes axis order[i] of x the axis i.
func (b *Builder) Transpose(x *Instruction, order ...int) *Instruction {
	return b.Add(&Message{Opcode: "transpose", Dimensions: Int64s(order)}, Shape{}, []*Instruction{x})
}

// Compare compares in a direction such as "LT". The type is "TOTALORDER", or empty.
func (b *Builder) Compare(direction, comparisonType string, operands ...*Instruction) *Instruction {
	message := &Message{Opcode: "compare", ComparisonDirection: direction, ComparisonType: comparisonType}
	return b.Add(message, Shape{}, operands)
}

// Elements returns the elements of a tuple, or else x itself.
func (b *Builder) Elements(x *Instruction) []*Instruction {
	if !x.Shape.IsTuple() {
		return []*Instruction{x}
	}
	elements := make([]*Instruction, len(x.Shape.Elements))
	for i := range elements {
		elements[i] = b.Element(x, i)
	}
	return elements
}

// Element returns one element of a tuple.
func (b *Builder) Element(tuple *Instruction, index int) *Instruction {
	return b.Add(&Message{Opcode: "get-tuple-element", TupleIndex: int64(index)}, Shape{}, []*Instruction{tuple})
}

// Finish returns the computation. Its root is the one result, or else a tuple of the results.
func (b *Builder) Finish(results ...*Instruction) *Computation {
	c := b.computation
	if len(results) == 1 {
		c.Root = b.local(results[0])
	} else {
		c.Root = b.Apply("tuple", results...)
	}
	c.Instructions = operandsFirst(c.Root)
	for _, in := range c.Instructions {
		if in.Outer != nil {
			c.Captured = append(c.Captured, in.Outer)
		}
	}
	return c
}

// local returns an instruction of b that has the value of x.
func (b *Builder) local(x *Instruction) *Instruction {
	if x.owner == b {
		return x
	}
	if b.captures[x] == nil {
		b.captures[x] = &Instruction{
			HloInstructionProto: &Message{Name: x.Name, Opcode: "capture"},
			Shape:               x.Shape, Outer: b.parent.local(x), owner: b, isConstant: x.isConstant,
		}
	}
	return b.captures[x]
}

// IsConstant reports whether a Builder has made the instruction of constants alone.
func (in *Instruction) IsConstant() bool { return in.isConstant }

// Origin returns the instruction that has been captured, or else in itself.
func (in *Instruction) Origin() *Instruction {
	for in.Outer != nil {
		in = in.Outer
	}
	return in
}
