package loop

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// Value names an input, a constant or the result of an operation in a Builder.
type Value int

// Builder writes a loop, operands first. The zero value is empty.
//
//	var b loop.Builder
//	x := b.Input(tensor.Float32, loop.PerElement)
//	b.Output(b.Apply(prim.OpSub, x, b.Average(x)))
//	program := loop.Bind(b.Code())
type Builder struct {
	nodes []node
	ports []Port
}

// node is an operation or, without arguments, an input or a constant.
type node struct {
	mode            Mode
	operation       prim.Operation
	result, operand tensor.DType
	level           Level
	args            []Value
	// port is the one that an input reads or that an operation writes, or noPort.
	port     int
	constant []byte
}

const noPort = -1

func (n *node) isOperation() bool { return len(n.args) > 0 }

// computes reports whether n applies the operation to each of its arguments' values.
func (n *node) computes(operation prim.Operation) bool {
	return n.isOperation() && n.operation == operation && n.mode == modeAt[n.level]
}

var modeAt = [...]Mode{Uniform: Once, PerRow: EachRow, PerElement: EachElement}

func (b *Builder) add(n node) Value {
	b.nodes = append(b.nodes, n)
	return Value(len(b.nodes) - 1)
}

func (b *Builder) addPort(dtype tensor.DType, level Level) int {
	b.ports = append(b.ports, Port{dtype, level})
	return len(b.ports) - 1
}

// DType returns the dtype of a value.
func (b *Builder) DType(v Value) tensor.DType { return b.nodes[v].result }

// Input adds the next port.
func (b *Builder) Input(dtype tensor.DType, level Level) Value {
	return b.add(node{result: dtype, level: level, port: b.addPort(dtype, level)})
}

// Constant adds a copy of one element.
func (b *Builder) Constant(dtype tensor.DType, element []byte) Value {
	aligned := slicex.As[byte](make([]complex128, 1))[:len(element)]
	copy(aligned, element)
	return b.add(node{result: dtype, level: Uniform, port: noPort, constant: aligned})
}

// Number adds a constant of any numeric dtype.
func (b *Builder) Number(dtype tensor.DType, number float64) Value {
	element := prim.Number(dtype, number)
	defer element.Release()
	return b.Constant(dtype, element.Bytes())
}

// Apply adds an elementwise operation, which must have a loop for the dtype of the last argument.
func (b *Builder) Apply(operation prim.Operation, args ...Value) Value {
	operand := b.DType(args[len(args)-1])
	return b.ApplyAs(operation, operation.Result(operand), operand, args...)
}

// Convert adds a conversion, as prim.Convert does it.
func (b *Builder) Convert(dtype tensor.DType, v Value) Value {
	if b.DType(v) == dtype {
		return v
	}
	return b.ApplyAs(prim.OpCopy, dtype, b.DType(v), v)
}

// ApplyAs is Apply with the dtypes given, so that it can read the bits of its arguments as another dtype.
func (b *Builder) ApplyAs(operation prim.Operation, result, operand tensor.DType, args ...Value) Value {
	level := Uniform
	for _, arg := range args {
		level = max(level, b.nodes[arg].level)
	}
	return b.add(node{modeAt[level], operation, result, operand, level, slices.Clone(args), noPort, nil})
}

// Fold adds the combination of the elements of each row, by an operation whose loop Folds for that dtype.
func (b *Builder) Fold(operation prim.Operation, dtype tensor.DType, v Value) Value {
	return b.add(node{Fold, operation, dtype, dtype, PerRow, []Value{v}, noPort, nil})
}

// Average adds the mean of each row.
func (b *Builder) Average(v Value) Value {
	mean := b.Fold(prim.OpAdd, b.DType(v), v)
	b.nodes[mean].mode = Average
	return mean
}

// Output adds the next port, and writes v to it.
func (b *Builder) Output(v Value) { b.write(b.addPort(b.DType(v), b.nodes[v].level), v) }

// Store writes v to the port of an input of the same level. Later operations that read the input get the new value.
func (b *Builder) Store(input, v Value) { b.write(b.nodes[input].port, v) }

// write has the last operation put its result in the port. Any other value is copied there.
func (b *Builder) write(port int, v Value) {
	if n := &b.nodes[v]; int(v) != len(b.nodes)-1 || !n.isOperation() || n.port != noPort {
		v = b.Apply(prim.OpCopy, v)
	}
	b.nodes[v].port = port
}
