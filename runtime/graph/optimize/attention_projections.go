package optimize

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/graph"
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
			isWidenedBFloat(l.group[0].Inputs[1]) {
			return nil
		}
		p.matches[i] = l
	}
	for i, l := range p.matches {
		if !status.Tolerate(func() { l.prepare(f, false) }) {
			return nil
		}
		p.layers[i] = layer.NewProjection(l.dense)
		if p.layers[i] == nil {
			return nil
		}
	}
	return &p
}

// productBehind goes back through the few ops that can finish a layer, and returns nil if it finds no product.
func (f *fuser) productBehind(o graph.Output) *graph.Node {
	for range maxFlatSteps {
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

// before returns the layers together with the attention that follows them. It throws if a result is broadcast.
func (p *projections) before(a *layer.Attention, shapes actualShapes, threads int) *layer.ProjectedAttention {
	var rows [3]int
	for i, l := range p.matches {
		rows[i] = shapes.of(l.last()).Count() / l.channels
		if rows[i]*l.plain.depth() != shapes.of(l.inputs[0]).Count() || commonShape(shapes, l.group) == nil {
			status.Refusef("a projection is broadcast")
		}
	}
	return layer.NewProjectedAttention(a, p.layers, rows, threads)
}
