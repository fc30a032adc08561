package compile

import (
	"unsafe"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
)

// A step of kernelMap is a loop, whose ports are the step's operands. Its params are the rows and their width, and then
// for each instruction a header and the arguments.

// instructionHeader is how many numbers come before the arguments. The last of them counts those.
const instructionHeader = 6

func fusionParams(g *group, code loop.Code) []int {
	params := []int{g.rows, g.width}
	for _, in := range code.Instructions {
		f := functionOf(in.Operation)
		if in.Mode == loop.Spread {
			f = fnNone
		}
		params = append(params, int(in.Mode), int(f), int(in.Result), int(in.Operand), in.Dst, len(in.Args))
		params = append(params, in.Args...)
	}
	return params
}

// code returns the loop of a step of kernelMap.
func (s *step) code() (code loop.Code) {
	for _, o := range s.operands {
		code.Ports = append(code.Ports, loop.Port{DType: o.dtype, Level: levelOf(o.view, s.params[0], s.params[1])})
	}
	for p := s.params[2:]; len(p) > 0; p = p[instructionHeader+p[5]:] {
		code.Instructions = append(code.Instructions, loop.Instruction{
			Mode: loop.Mode(p[0]), Operation: operations[p[1]], Result: tensor.DType(p[2]), Operand: tensor.DType(p[3]),
			Dst: p[4], Args: p[instructionHeader:][:p[5]],
		})
	}
	return code
}

func bindFusion(s *step) routine {
	views := make([]loop.View, len(s.operands))
	for i, o := range s.operands {
		views[i] = o.View
	}
	layout := loop.Bind(s.code()).Over(s.params[0], s.params[1], views)
	return func(f *frame) {
		var room [16]unsafe.Pointer
		addresses := room[:0]
		for i := range s.operands {
			addresses = append(addresses, f.at(&s.operands[i]))
		}
		layout.Run(f.team, addresses)
	}
}
