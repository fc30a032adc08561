package optimizer

import (
	"bytes"
	"slices"
	"unsafe"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

// value is an operand of a formula: the place where its elements are while one block is computed.
type value struct {
	area  area
	index int
}

type area uint8

const (
	uniform   area = iota // The same for every element, and computed once.
	temporary             // One block of scratch memory.
	state                 // A variable, by its input.
	gradient
)

type step struct {
	loop     *prim.Loop
	result   value
	operands []value
}

// load converts a scalar input, or a constant, to a uniform.
type load struct {
	loop     *prim.Loop
	result   value
	input    int
	constant *float32
}

// program is an update, as a list of the elementwise loops of prim. It runs a block at a time, so that each
// variable passes through memory once, and it serves every dtype for which those loops exist.
//
// Its methods append steps. Steps run in that order, so a variable reads as its new value once it has been set.
type program struct {
	attrs                 *op.Attrs
	dtype                 tensor.DType
	loads                 []load
	once, steps           []step
	uniforms, temporaries int
	cost                  int
}

func (p *program) newUniform() value {
	p.uniforms++
	return value{uniform, p.uniforms - 1}
}

func (p *program) inputAt(name string) int {
	at, _ := p.attrs.Inputs(name)
	return at
}

func (p *program) variable(name string) value { return value{state, p.inputAt(name)} }

func (p *program) scalarOf(name string, dtype tensor.DType) value {
	p.loads = append(p.loads, load{loop: prim.Conversion(p.dtype, dtype), result: p.newUniform(), input: p.inputAt(name)})
	return p.loads[len(p.loads)-1].result
}

func (p *program) scalar(name string) value { return p.scalarOf(name, p.dtype) }

func (p *program) constant(x float32) value {
	p.loads = append(p.loads, load{loop: prim.Conversion(p.dtype, tensor.Float32), result: p.newUniform(), constant: &x})
	return p.loads[len(p.loads)-1].result
}

func (p *program) emit(loop *prim.Loop, operands ...value) value {
	if !slices.ContainsFunc(operands, func(v value) bool { return v.area != uniform }) {
		p.once = append(p.once, step{loop, p.newUniform(), operands})
		return p.once[len(p.once)-1].result
	}
	p.steps = append(p.steps, step{loop, value{temporary, p.temporaries}, operands})
	p.temporaries, p.cost = p.temporaries+1, p.cost+loop.Cost
	return p.steps[len(p.steps)-1].result
}

func (p *program) apply(operation prim.Operation, operands ...value) value {
	return p.emit(operation.For(p.dtype), operands...)
}

// set makes the last step, whose result is given, write to a variable.
func (p *program) set(variable, result value) {
	last := &p.steps[len(p.steps)-1]
	if last.result != result {
		panic("a variable is set to something other than the last result")
	}
	last.result = variable
}

// packTemporaries reuses the place of a temporary that is no longer read, so that few blocks are in use.
func (p *program) packTemporaries() {
	lastRead := map[value]int{}
	for i, s := range p.steps {
		for _, operand := range s.operands {
			lastRead[operand] = i
		}
	}
	places, busyUntil := map[value]int{}, []int(nil)
	for i := range p.steps {
		s := &p.steps[i]
		for j, operand := range s.operands {
			if operand.area == temporary {
				s.operands[j].index = places[operand]
			}
		}
		if s.result.area != temporary {
			continue
		}
		place := slices.IndexFunc(busyUntil, func(until int) bool { return until < i })
		if place < 0 {
			place, busyUntil = len(busyUntil), append(busyUntil, 0)
		}
		busyUntil[place], places[s.result] = lastRead[s.result], place
		s.result.index = place
	}
	p.temporaries = len(busyUntil)
}

// mulAdd returns x*y + z, in one pass where the dtype has a loop for that.
func (p *program) mulAdd(x, y, z value) value {
	if p.dtype.Is(tensor.Halves) || prim.OpMulAdd.For(p.dtype) == nil { // TensorFlow rounds the product of halves.
		return p.add(p.mul(x, y), z)
	}
	return p.apply(prim.OpMulAdd, x, y, z)
}

func (p *program) neg(x value) value       { return p.apply(prim.OpNeg, x) }
func (p *program) add(x, y value) value    { return p.apply(prim.OpAdd, x, y) }
func (p *program) sub(x, y value) value    { return p.apply(prim.OpSub, x, y) }
func (p *program) mul(x, y value) value    { return p.apply(prim.OpMul, x, y) }
func (p *program) div(x, y value) value    { return p.apply(prim.OpDiv, x, y) }
func (p *program) larger(x, y value) value { return p.apply(prim.OpMax, x, y) }
func (p *program) sqrt(x value) value      { return p.apply(prim.OpSqrt, x) }
func (p *program) abs(x value) value       { return p.apply(prim.OpAbs, x) }
func (p *program) sign(x value) value      { return p.apply(prim.OpSign, x) }

// power takes a uniform exponent, and the much faster square root if that is a half, as it nearly always is.
func (p *program) power(x, exponent value) value {
	general, root, size := prim.OpPow.For(p.dtype), prim.OpSqrt.For(p.dtype), p.dtype.Size()
	bytesOf := func(s prim.Span) []byte { return unsafe.Slice((*byte)(s.Data), size) }
	return p.emit(&prim.Loop{Arity: 3, Cost: root.Cost, Run: func(dst prim.Span, in prim.Operands) {
		if bytes.Equal(bytesOf(in[1]), bytesOf(in[2])) {
			root.Run(dst, in)
		} else {
			general.Run(dst, in)
		}
	}}, x, exponent, p.constant(0.5))
}

// blockBytes keeps the temporaries of the longest formulas in the first cache, or near it.
const blockBytes = 4096
