package program

import (
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
)

// A step of Map is a loop, whose ports are the step's operands. Its params are the rows and their width, and then
// for each instruction a header and the arguments.

// instructionHeader is how many numbers come before the arguments. The last of them counts those.
const instructionHeader = 6

// FusionParams returns the params of a step that runs the code over rows of a width.
func FusionParams(rows, width int, code loop.Code) []int {
	params := []int{rows, width}
	for _, in := range code.Instructions {
		params = append(params, int(in.Mode), NumberOf(in.Operation), int(in.Result), int(in.Operand), in.Dst, len(in.Args))
		params = append(params, in.Args...)
	}
	return params
}

// Code returns the loop of a step of Map.
func (s *Step) Code() (code loop.Code) {
	for _, o := range s.Operands {
		code.Ports = append(code.Ports, loop.Port{DType: o.DType, Level: LevelOf(o.View, s.Params[0], s.Params[1])})
	}
	for p := s.Params[2:]; len(p) > 0; p = p[instructionHeader+p[5]:] {
		code.Instructions = append(code.Instructions, loop.Instruction{
			Mode: loop.Mode(p[0]), Operation: operations[p[1]], Result: tensor.DType(p[2]), Operand: tensor.DType(p[3]),
			Dst: p[4], Args: p[instructionHeader:][:p[5]],
		})
	}
	return code
}

// LevelOf says whether a view has an element for each of the rows of a fusion, or for each place in them.
func LevelOf(v View, rows, width int) loop.Level {
	if v.Count() < rows*width {
		return loop.PerRow
	}
	return loop.PerElement
}
