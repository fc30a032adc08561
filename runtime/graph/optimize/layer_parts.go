package optimize

import (
	"math/big"
	"slices"

	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// minPartUnit is the shortest run of channels that a tile reads at full speed.
const minPartUnit = 16

// joinsChannels reports whether n is a concatenation along the last axis.
func joinsChannels(n *graph.Node) bool {
	if !is(n, "ConcatV2") {
		return false
	}
	axis := integers(n.Inputs[len(n.Inputs)-1])
	return slices.Equal(axis, []int{-1}) || slices.Equal(axis, []int{len(dimsOf(n)) - 1})
}

// absorbConcat lets a layer that works on each row alone read the parts of a concatenation of channels where they lie.
func (l *layerMatch) absorbConcat(f *fuser) {
	concat := l.inputs[0].Node
	if !l.isPointwise || !f.isFree(concat) || !joinsChannels(concat) || f.soleUser(concat) != l.group[0] ||
		lastSize(l.inputs[0]) != l.plain.depth() {
		return
	}
	last := len(concat.Inputs) - 1
	var widths []int
	unit := new(big.Int)
	for _, part := range concat.Inputs[:last] {
		widths = append(widths, lastSize(part))
		unit.GCD(nil, nil, unit, big.NewInt(int64(lastSize(part))))
	}
	if slices.Min(widths) <= 0 || unit.Int64() < minPartUnit || len(widths) < 2 {
		return
	}
	l.group = append([]*graph.Node{concat}, l.group...)
	l.inputs[0], l.moreParts = concat.Inputs[0], concat.Inputs[1:last]
	l.parts = operandParts{prim.Parts[float32]{Widths: widths, Unit: int(unit.Int64())}, len(l.inputs)}
	parts := l.parts
	l.bind = func(weights *prim.Packed[float32], finish layer.Finish) runLayer {
		dense := layer.NewDenseLayer(weights, finish)
		return func(c *op.Call, out, residual []float32) { dense.RunOnParts(c.Team(), out, parts.of(c), residual) }
	}
}

// operandParts has the widths of the parts, and the input of a call that is the second of them.
type operandParts struct {
	prim.Parts[float32]
	second int
}

func (p operandParts) of(c *op.Call) prim.Parts[float32] {
	p.Data = append(make([][]float32, 0, len(p.Widths)), op.In[float32](c, 0))
	for i := range len(p.Widths) - 1 {
		p.Data = append(p.Data, op.In[float32](c, p.second+i))
	}
	return p.Parts
}
