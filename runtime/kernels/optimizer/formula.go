package optimizer

import (
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/op"
)

type value = loop.Value

// formula writes an update as one loop, so that each variable passes through memory once. Steps run in the order of
// the calls, so a variable reads as its new value once it has been set.
type formula struct {
	loop.Builder
	attrs *op.Attrs
	dtype tensor.DType
	// inputs has a value for each input of the op, and the loop has a port for each.
	inputs        []value
	weights, grad value
}

func (p *formula) inputAt(name string) int {
	at, _ := p.attrs.Inputs(name)
	return at
}

func (p *formula) variable(name string) value { return p.inputs[p.inputAt(name)] }
func (p *formula) scalar(name string) value   { return p.Convert(p.dtype, p.inputs[p.inputAt(name)]) }
func (p *formula) constant(x float64) value   { return p.Number(p.dtype, x) }

func (p *formula) neg(x value) value          { return p.Apply(prim.OpNeg, x) }
func (p *formula) add(x, y value) value       { return p.Apply(prim.OpAdd, x, y) }
func (p *formula) sub(x, y value) value       { return p.Apply(prim.OpSub, x, y) }
func (p *formula) mul(x, y value) value       { return p.Apply(prim.OpMul, x, y) }
func (p *formula) mulAdd(x, y, z value) value { return p.add(p.mul(x, y), z) }
func (p *formula) div(x, y value) value       { return p.Apply(prim.OpDiv, x, y) }
func (p *formula) larger(x, y value) value    { return p.Apply(prim.OpMax, x, y) }
func (p *formula) power(x, y value) value     { return p.Apply(prim.OpRootOrPow, x, y) }
func (p *formula) sqrt(x value) value         { return p.Apply(prim.OpSqrt, x) }
func (p *formula) abs(x value) value          { return p.Apply(prim.OpAbs, x) }
func (p *formula) sign(x value) value         { return p.Apply(prim.OpSign, x) }
