// Package loop runs several elementwise operations and reductions of rows together, a cache-sized block at a time, so
// that only their results go to memory. Graphs, XLA programs, optimiser updates and quantization all use it.
//
// A Builder makes Code, which is plain data that suits any CPU and any shape. Bind turns that into a Program for this
// CPU, and a Layout fits a program to the sizes and strides of its arrays.
package loop

import (
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// Level says how many values an array has. A loop works on rows of elements.
type Level int

// The levels, from the fewest values to the most.
const (
	Uniform Level = iota
	PerRow
	PerElement
)

// Mode says how an instruction reads its arguments. Stored XLA programs hold these numbers.
type Mode int

const (
	// EachElement computes a value for each element.
	EachElement Mode = iota
	// EachRow computes a value for each row.
	EachRow
	// Fold combines the elements of each row with the operation.
	Fold
	// Spread repeats the value of each row for its elements. Only an operation of several operands may read that.
	Spread
	// Average is Fold, divided by the width of a row. It is for float32 and float64.
	Average
	// Once computes a uniform value.
	Once
)

// Port is an array that a loop reads or writes.
type Port struct {
	DType tensor.DType
	Level Level
}

// Instruction is one operation. Dst and Args are slots, which count the ports, the constants and then the temporaries.
type Instruction struct {
	Mode      Mode
	Operation prim.Operation
	// Operand is the dtype of the last argument.
	Result, Operand tensor.DType
	Dst             int
	Args            []int
}

// Loop returns the routine that the instruction calls, or nil if there is none for its dtypes.
func (in *Instruction) Loop() *prim.Loop {
	if in.Operation == prim.OpCopy {
		return prim.Conversion(in.Result, in.Operand)
	}
	return in.Operation.For(in.Operand)
}

// Code is a loop. Its instructions run in order, so a port that has been written reads as its new value.
type Code struct {
	Ports []Port
	// Constants holds the bytes of one element each.
	Constants    [][]byte
	Instructions []Instruction
}
