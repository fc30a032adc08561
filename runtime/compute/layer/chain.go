package layer

import (
	"slices"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
)

// MaxChainTensors is the most inputs and outputs, together, that a chain has. Constants do not count.
const MaxChainTensors = prim.MaxWideOperands + 1

// Value names an input, a constant or the result of an op in a Formula.
type Value int

// Formula is a graph of elementwise ops on float32, built operands first. The zero value is empty.
//
//	var f Formula
//	x, bias := f.Input(), f.Input()
//	sum := f.Op("AddV2", x, bias)
//	chain, err := f.Compile(f.Op("Mul", sum, f.Op("Sigmoid", sum)))
type Formula struct {
	nodes  []formulaNode
	inputs int
	err    error
}

// formulaNode is an op, or without a function an input or a constant.
type formulaNode struct {
	function *function
	args     []Value
	input    int // Counts from 1, so that it is 0 for all else.
	number   float32
}

func (n formulaNode) isConstant() bool { return n.function == nil && n.input == 0 }

func (f *Formula) add(node formulaNode) Value {
	f.nodes = append(f.nodes, node)
	return Value(len(f.nodes) - 1)
}

// Input adds the next of the tensors that each run is given.
func (f *Formula) Input() Value {
	f.inputs++
	return f.add(formulaNode{input: f.inputs})
}

// Constant adds a scalar. Only with constants, not with inputs, can Compile recognise an activation.
func (f *Formula) Constant(number float32) Value { return f.add(formulaNode{number: number}) }

// Op adds the TensorFlow op of that name, for which Chainable holds. LeakyRelu takes alpha as a second
// operand. A mistake is reported by Compile.
func (f *Formula) Op(name string, operands ...Value) Value {
	function := chainFunctions()[name]
	switch {
	case f.err != nil:
	case function == nil:
		f.err = status.Unimplementedf("%s cannot be part of a chain", name)
	case len(operands) != function.loop.Arity:
		f.err = status.Invalidf("%s takes %d operands, got %d", name, function.loop.Arity, len(operands))
	default:
		f.err = f.checkValues(operands)
	}
	return f.add(formulaNode{function: function, args: slices.Clone(operands)})
}

func (f *Formula) checkValues(values []Value) error {
	for _, v := range values {
		if v < 0 || int(v) >= len(f.nodes) {
			return status.Invalidf("value %d is not one of the formula's %d", v, len(f.nodes))
		}
	}
	return nil
}

// Chain is a compiled Formula. It suits inputs of any shapes, and any number of threads may run it at once.
type Chain struct {
	loop                         prim.Loop
	inputs, outputs, temporaries int
	steps                        []chainStep
	constants                    []float32
}

// Compile returns the chain that computes the outputs. Swish, GELU and hard swish become one step each, however they
// are spelt, as does a product that is only added to something.
func (f *Formula) Compile(outputs ...Value) (*Chain, error) {
	switch count := f.inputs + len(outputs); {
	case f.err != nil:
		return nil, f.err
	case len(outputs) == 0 || count > MaxChainTensors:
		return nil, status.Invalidf("a chain needs an output, and at most %d tensors, got %d inputs and %d outputs", MaxChainTensors, f.inputs, len(outputs))
	}
	if err := f.checkValues(outputs); err != nil {
		return nil, err
	}
	nodes := slices.Clone(f.nodes)
	recogniseActivations(nodes)
	simplify(nodes, outputs)
	c := &Chain{inputs: f.inputs, outputs: len(outputs)}
	c.schedule(nodes, outputs)
	c.loop.Arity, c.loop.RunWide = c.inputs+c.outputs-1, c.runSpans
	return c, nil
}

// Activation reports whether the chain is one activation of one input, which a layer could apply itself. The slope is
// that of ActivationLeakyRelu.
func (c *Chain) Activation() (activation Activation, slope float32, ok bool) {
	if len(c.steps) != 1 || c.inputs != 1 || c.steps[0].args[0].kind != inOperand {
		return ActivationNone, 0, false
	}
	step := c.steps[0]
	if step.activation == ActivationLeakyRelu {
		if step.args[1].kind != inConstant {
			return ActivationNone, 0, false
		}
		slope = c.constants[step.args[1].index]
	}
	return step.activation, slope, step.activation != ActivationNone
}

// Run fills the outputs, a cache-sized block at a time. All tensors are float32. The outputs have one shape, and each
// input has as many elements or a shape that broadcasts to it. An op is computed for every element of that shape, so
// ops on nothing but smaller tensors are better left out of the chain.
//
// A chain's only output may share the memory of an input of its size. Small work makes no Go allocation. Run throws if
// the team is cancelled.
func (c *Chain) Run(team parallel.Team, outputs, inputs []*tensor.Tensor) {
	if len(inputs) != c.inputs || len(outputs) != c.outputs {
		status.Refusef("a chain of %d inputs and %d outputs was given %d and %d", c.inputs, c.outputs, len(inputs), len(outputs))
	}
	var room [prim.MaxWideOperands]*tensor.Tensor
	prim.Map(team, &c.loop, outputs[0], append(append(room[:0], inputs...), outputs[1:]...)...)
}

// chainBlock is how many elements go through all the steps together. A few blocks fit in the first cache.
const chainBlock = 1024

// runSpans takes the first output as dst. The operands are the inputs and then the other outputs.
func (c *Chain) runSpans(dst prim.Span, operands prim.WideOperands) {
	block, blocks := min(dst.Count, chainBlock), []float32(nil)
	if c.temporaries > 0 {
		scratch := buffer.NewScratch[float32](c.temporaries * block)
		defer scratch.Free()
		blocks = scratch.Data
	} else if len(c.steps) == 1 {
		block = dst.Count
	}
	for start := 0; start < dst.Count; start += block {
		count := min(block, dst.Count-start)
		span := func(p place) prim.Span {
			switch p.kind {
			case inTemporary:
				return prim.SliceSpan(blocks[p.index*block:][:count])
			case inConstant:
				return prim.SliceSpan(c.constants[p.index:][:1])
			case inOperand:
				return operands[p.index].OperandPart(start, count, floatSize)
			}
			return dst.OperandPart(start, count, floatSize)
		}
		for i := range c.steps {
			step := &c.steps[i]
			var in prim.Operands
			for k, arg := range step.args {
				in[k] = span(arg)
			}
			step.run(span(step.dst), &in)
		}
	}
}
