package optimize

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// projections are the dense layers that an attention takes over: those of its queries, its keys and its values.
type projections struct {
	matches [3]*layerMatch
	layers  layer.Projections
}

// projectionsOf returns nil unless all three operands come from such layers, and nothing but the group reads them.
func (f *fuser) projectionsOf(a *attention, group []*graph.Node) *projections {
	if f.env.Precision != layer.Float32 {
		return nil
	}
	for _, n := range group { // The layers must leave these alone.
		f.absorbed[n.ID] = true
	}
	var p projections
	for i, source := range a.sources() {
		l := f.layerFrom(f.productBehind(source))
		if l == nil || l.conv != nil || l.last() != source || len(l.inputs) > 1 || len(f.users[source.Node.ID]) > 1 ||
			!l.finish.IsLinear() || isWidenedBFloat(l.group[0].Inputs[1]) {
			return nil
		}
		p.matches[i] = l
	}
	for i, l := range p.matches {
		if !status.Tolerate(func() { p.layers.Whole[i] = layer.NewProjection(l.packedWeights(f), l.finish) }) {
			return nil
		}
	}
	return &p
}

// productBehind goes back through the few ops that can finish a layer, and returns nil if it finds no product.
func (f *fuser) productBehind(o graph.Output) *graph.Node {
	for range maxLayerOps {
		n := o.Node
		if isProduct(n) {
			return n
		}
		varying := slices.IndexFunc(n.Inputs, func(input graph.Output) bool { return !f.fixed.has(input) })
		if varying < 0 {
			break
		}
		o = n.Inputs[varying]
	}
	return nil
}

func (p *projections) nodes() []*graph.Node {
	return slices.Concat(p.matches[0].group, p.matches[1].group, p.matches[2].group)
}

func (p *projections) inputs() []graph.Output {
	return slices.Concat(p.matches[0].inputs, p.matches[1].inputs, p.matches[2].inputs)
}

// rowsOf returns those of each layer. It reports false if a result is empty or broadcast.
func (p *projections) rowsOf(shapes actualShapes) (rows [3]int, ok bool) {
	for i, l := range p.matches {
		rows[i] = shapes.of(l.last()).Count() / l.channels
		if rows[i]*l.plain.depth() != shapes.of(l.inputs[0]).Count() || commonShape(shapes, l.group) == nil {
			return rows, false
		}
	}
	return rows, true
}

// run computes the layers alone, for an attention whose ops have to run one by one. P may be nil.
func (p *projections) run(c *op.Call, shapes actualShapes, values actualValues) {
	if p == nil {
		return
	}
	if _, ok := p.rowsOf(shapes); !ok {
		return
	}
	for i, l := range p.matches {
		values[l.last()] = c.Temp(tensor.Float32, shapes.of(l.last())...)
		p.layers.Whole[i].Run(c.Team(), tensor.Data[float32](values[l.last()]), op.In[float32](c, i), nil)
	}
}
