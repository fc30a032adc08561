package execute

import (
	"slices"
	"unsafe"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/xla/program"
)

// Steps on single elements, such as the counters of loops, cost less than a call of a vector routine. So a run of them
// is one loop around a switch.

type scalarCode uint8

const (
	scalarLoop scalarCode = iota // Anything without a case of its own.
	leaveUnless
	move1
	move4
	move8
	select4
	select8
	and1
	or1
	add32
	sub32
	mul32
	div32
	mod32
	min32
	max32
	equal32
	notEqual32
	less32
	lessEqual32
	widen32
	add64
	sub64
	mul64
	min64
	max64
	equal64
	less64
	xor1
	addFloat
	subFloat
	mulFloat
	divFloat
	lessFloat
)

// scalarCodes is indexed by the dtype of the last operand.
var scalarCodes = tensor.Table[map[prim.Operation]scalarCode]{
	tensor.Bool: {prim.OpAnd: and1, prim.OpOr: or1, prim.OpXor: xor1, prim.OpNotEqual: xor1},
	tensor.Int32: {
		prim.OpSelect: select4, prim.OpAdd: add32, prim.OpSub: sub32, prim.OpMul: mul32, prim.OpDiv: div32,
		prim.OpMod: mod32, prim.OpMin: min32, prim.OpMax: max32,
		prim.OpEqual: equal32, prim.OpNotEqual: notEqual32, prim.OpLess: less32, prim.OpLessEqual: lessEqual32,
	},
	tensor.Int64: {
		prim.OpSelect: select8, prim.OpAdd: add64, prim.OpSub: sub64, prim.OpMul: mul64, prim.OpMin: min64,
		prim.OpMax: max64, prim.OpEqual: equal64, prim.OpLess: less64,
	},
	tensor.Float32: {
		prim.OpSelect: select4, prim.OpAdd: addFloat, prim.OpSub: subFloat, prim.OpMul: mulFloat, prim.OpDiv: divFloat,
		prim.OpLess: lessFloat,
	},
}

var scalarMoves = [17]scalarCode{1: move1, 4: move4, 8: move8}

type address struct{ space, offset int }

type scalarStep struct {
	code scalarCode
	dst  address
	args [3]address
	loop *prim.Loop
}

func scalarStepOf(s *program.Step) scalarStep {
	dtype := s.Operands[0].DType
	in := loop.Instruction{Operation: prim.OpCopy, Result: dtype, Operand: dtype, Args: []int{1}}
	if s.Kernel == program.Map {
		in = s.Code().Instructions[0]
	}
	addressOf := func(slot int) address { return address{s.Operands[slot].Space, s.Operands[slot].Offset} }
	bound := scalarStep{code: scalarCodes[in.Operand][in.Operation], dst: addressOf(in.Dst), loop: in.Loop()}
	for i := range bound.args {
		bound.args[i] = addressOf(in.Args[min(i, len(in.Args)-1)])
	}
	if s.Kernel == program.Copy {
		bound.code = scalarMoves[dtype.Size()]
	} else if in.Operation == prim.OpCopy && in.Operand == tensor.Int32 && in.Result == tensor.Int64 {
		bound.code = widen32
	}
	return bound
}

func scalarSteps(steps []program.Step) []scalarStep {
	code := make([]scalarStep, len(steps))
	for i := range steps {
		code[i] = scalarStepOf(&steps[i])
	}
	return code
}

// locatedStep is a scalarStep with the addresses of one run.
type locatedStep struct {
	code         scalarCode
	dst, x, y, z unsafe.Pointer
	loop         *prim.Loop
}

func (a address) in(f *frame) unsafe.Pointer { return unsafe.Add(f.spaces[a.space], a.offset) }

func appendLocated(located []locatedStep, code []scalarStep, f *frame) []locatedStep {
	for i := range code {
		s := &code[i]
		located = append(located, locatedStep{s.code, s.dst.in(f), s.args[0].in(f), s.args[1].in(f), s.args[2].in(f), s.loop})
	}
	return located
}

func bindScalars(steps []program.Step) routine {
	code := scalarSteps(steps)
	return func(f *frame) {
		var room [4]locatedStep
		for start := 0; start < len(code); start += len(room) {
			runScalars(appendLocated(room[:0], code[start:min(start+len(room), len(code))], f), 1)
		}
	}
}

// bindScalarWhile binds a loop that has only steps on single elements, whose addresses it then finds only once.
func bindScalarWhile(s *program.Step) routine {
	verdict := address{s.Operands[0].Space, s.Operands[0].Offset}
	leave := []scalarStep{{code: leaveUnless, args: [3]address{verdict}}}
	code := slices.Concat(scalarSteps(s.Blocks[0]), leave, scalarSteps(s.Blocks[1]))
	return func(f *frame) {
		const roundsPerPoll = 1024
		var room [16]locatedStep
		for located := appendLocated(room[:0], code, f); runScalars(located, roundsPerPoll); {
			status.Check(f.team.Cancel.Err())
		}
	}
}

// runScalars goes through the code that many times, and reports whether no leaveUnless has ended it.
func runScalars(code []locatedStep, rounds int) bool {
	for i := 0; ; i++ {
		if i >= len(code) {
			i, rounds = 0, rounds-1
			if rounds == 0 {
				return true
			}
		}
		s := &code[i]
		dst, x, y := s.dst, s.x, s.y
		switch s.code {
		case leaveUnless:
			if *(*uint8)(x) == 0 {
				return false
			}
		case move1:
			*(*uint8)(dst) = *(*uint8)(x)
		case move4:
			*(*uint32)(dst) = *(*uint32)(x)
		case move8:
			*(*uint64)(dst) = *(*uint64)(x)
		case select4:
			if *(*uint8)(x) == 0 {
				y = s.z
			}
			*(*uint32)(dst) = *(*uint32)(y)
		case select8:
			if *(*uint8)(x) == 0 {
				y = s.z
			}
			*(*uint64)(dst) = *(*uint64)(y)
		case and1:
			*(*uint8)(dst) = *(*uint8)(x) & *(*uint8)(y)
		case or1:
			*(*uint8)(dst) = *(*uint8)(x) | *(*uint8)(y)
		case xor1:
			*(*uint8)(dst) = *(*uint8)(x) ^ *(*uint8)(y)
		case add32:
			*(*int32)(dst) = *(*int32)(x) + *(*int32)(y)
		case sub32:
			*(*int32)(dst) = *(*int32)(x) - *(*int32)(y)
		case mul32:
			*(*int32)(dst) = *(*int32)(x) * *(*int32)(y)
		case div32: // Lowering has replaced a divisor of zero.
			*(*int32)(dst) = *(*int32)(x) / *(*int32)(y)
		case mod32:
			*(*int32)(dst) = *(*int32)(x) % *(*int32)(y)
		case min32:
			*(*int32)(dst) = min(*(*int32)(x), *(*int32)(y))
		case max32:
			*(*int32)(dst) = max(*(*int32)(x), *(*int32)(y))
		case equal32:
			*(*bool)(dst) = *(*int32)(x) == *(*int32)(y)
		case notEqual32:
			*(*bool)(dst) = *(*int32)(x) != *(*int32)(y)
		case less32:
			*(*bool)(dst) = *(*int32)(x) < *(*int32)(y)
		case lessEqual32:
			*(*bool)(dst) = *(*int32)(x) <= *(*int32)(y)
		case widen32:
			*(*int64)(dst) = int64(*(*int32)(x))
		case add64:
			*(*int64)(dst) = *(*int64)(x) + *(*int64)(y)
		case sub64:
			*(*int64)(dst) = *(*int64)(x) - *(*int64)(y)
		case mul64:
			*(*int64)(dst) = *(*int64)(x) * *(*int64)(y)
		case min64:
			*(*int64)(dst) = min(*(*int64)(x), *(*int64)(y))
		case max64:
			*(*int64)(dst) = max(*(*int64)(x), *(*int64)(y))
		case equal64:
			*(*bool)(dst) = *(*int64)(x) == *(*int64)(y)
		case less64:
			*(*bool)(dst) = *(*int64)(x) < *(*int64)(y)
		case addFloat:
			*(*float32)(dst) = *(*float32)(x) + *(*float32)(y)
		case subFloat:
			*(*float32)(dst) = *(*float32)(x) - *(*float32)(y)
		case mulFloat:
			*(*float32)(dst) = *(*float32)(x) * *(*float32)(y)
		case divFloat:
			*(*float32)(dst) = *(*float32)(x) / *(*float32)(y)
		case lessFloat:
			*(*bool)(dst) = *(*float32)(x) < *(*float32)(y)
		default:
			operands := prim.Operands{{Data: x, Count: 1}, {Data: y, Count: 1}, {Data: s.z, Count: 1}}
			s.loop.Run(prim.Span{Data: dst, Count: 1}, operands)
		}
	}
}
