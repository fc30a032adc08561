package optimize

import (
	"reflect"
	"slices"
	"unsafe"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// attentionKernel runs an attention. Its inputs are the queries, the keys and the values or those of their
// projections, the sides, and then any sizes.
type attentionKernel struct {
	*bindings[boundAttention]
	attention
	weigh     *loop.Program
	precision layer.Precision
	threads   int
}

// boundAttention is how an attention runs on inputs of given shapes.
type boundAttention struct {
	plain *layer.Attention
	// projected is nil unless the op has projections.
	projected *layer.ProjectedAttention
	result    tensor.Shape
}

func newAttentionKernel(f *fuser, a *attention, group []*graph.Node) *attentionKernel {
	inputs := a.sources()
	if a.projections != nil {
		inputs = a.projections.inputs()
	}
	for _, side := range a.sides {
		inputs = append(inputs, side.Output)
	}
	k := &attentionKernel{attention: *a, weigh: loop.Bind(a.code), precision: f.env.Precision, threads: f.env.Team.Size()}
	k.bindings = sharedBindings(f, f.unfused(group, inputs), k.layOut, a.code, a.logitSides)
	if last := len(a.after) - 1; last >= 0 { // That node is about to become the fused op.
		k.after[last] = k.result().Node
	} else {
		k.mixing.out.Output = k.result()
	}
	return k
}

func (k *attentionKernel) run(c *op.Call) {
	b := k.find(c)
	if b == nil {
		k.runAfter(c, func(shapes actualShapes, values actualValues) { k.projections.run(c, shapes, values) })
		return
	}
	c.Set(0, b.result...)
	const firstSide = 3
	sides := make([]unsafe.Pointer, len(k.sides))
	for i := range sides {
		sides[i] = c.In(firstSide + i).Pointer()
	}
	data := layer.AttentionData{
		Out: op.Out[float32](c, 0), Query: op.In[float32](c, 0), Key: op.In[float32](c, 1), Value: op.In[float32](c, 2),
		Sides: sides,
	}
	if b.projected != nil {
		b.projected.Run(c.Team(), &k.projections.layers, data)
	} else {
		b.plain.Run(c.Team(), data)
	}
}

func (m moved) placed(labels string, shapes actualShapes) placed {
	return placed{labels, m.axes(shapes)}
}

// layOut finds each head's matrices in the inputs and in the result.
func (k *attentionKernel) layOut(shapes actualShapes) *boundAttention {
	if shapes.anyIsEmpty() || !k.keepsRows(shapes) {
		return nil
	}
	scoring, mixing := &k.scoring, &k.mixing
	result := shapes.of(k.result())
	out := placed{mixing.out.labels, denseAxes(result)}
	for _, n := range slices.Backward(k.after) {
		out.axes = out.axes.before(n, shapes)
	}
	query, key := k.query.placed(scoring.a.labels, shapes), k.key.placed(scoring.b.labels, shapes)
	value := k.value.placed(mixing.b.labels, shapes)
	scores := placed{scoring.out.labels, denseAxes(shapes.of(scoring.out.Output))}
	weights := placed{mixing.a.labels, denseAxes(shapes.of(mixing.a.Output))}

	s := layer.AttentionSpec{
		Queries: scores.along(k.scored.query).Count(), Keys: scores.along(scoring.column).Count(),
		Depth: query.along(scoring.inner).Count(), Width: out.along(mixing.column).Count(), Weigh: k.weigh,
		Logits: k.logits, LogitSides: k.logitSides, Precision: k.precision,
	}
	s.Heads = shapes.of(scoring.out.Output).Count() / (s.Queries * s.Keys)
	likeScores := func(a axes) layer.Matrices {
		return placed{scores.labels, a}.matrices(scores, k.scored.heads, k.scored.query, scoring.column, s.Queries, s.Keys)
	}
	s.Query = query.matrices(scores, k.scored.heads, k.scored.query, scoring.inner, s.Queries, s.Depth)
	s.Key = key.matrices(scores, k.scored.heads, scoring.column, scoring.inner, s.Keys, s.Depth)
	s.Value = value.matrices(weights, k.mixed.heads, mixing.inner, mixing.column, s.Keys, s.Width)
	s.Out = out.matrices(weights, k.mixed.heads, k.mixed.query, mixing.column, s.Queries, s.Width)
	for _, side := range k.sides {
		spread := denseAxes(shapes.of(side.Output)).repeated(shapes.of(side.reader.Out(0)))
		s.Sides = append(s.Sides, likeScores(spread.reshaped(shapes.of(scoring.out.Output))))
	}
	// The second product must see the same heads, queries and keys in the scores as the first.
	asWeights := weights.matrices(weights, k.mixed.heads, k.mixed.query, mixing.inner, s.Queries, s.Keys)
	if s.Out.Column != 1 || !reflect.DeepEqual(likeScores(scores.axes), asWeights) {
		return nil
	}
	b := &boundAttention{plain: layer.NewAttention(s), result: result}
	if k.projections != nil {
		rows, ok := k.projections.rowsOf(shapes)
		if !ok {
			return nil
		}
		b.projected = layer.NewProjectedAttention(b.plain, &k.projections.layers, rows, k.threads)
	}
	return b
}

// keepsRows reports whether each op between the products has a value for every score, or for every row of them.
func (k *attentionKernel) keepsRows(shapes actualShapes) bool {
	lastSize := func(o graph.Output) int { return append(tensor.Shape{1}, shapes.of(o)...)[len(shapes.of(o))] }
	count, keys := shapes.of(k.scoring.out.Output).Count(), lastSize(k.scoring.out.Output)
	perRow := k.weighing.perRow
	for _, n := range k.weighing.nodes {
		wanted := count
		if perRow[n] {
			wanted /= keys
		}
		missesItsRow := func(o graph.Output) bool {
			return perRow[o.Node] && (lastSize(o) != 1 || lastSize(n.Out(0)) != keys)
		}
		if shapes.of(n.Out(0)).Count() != wanted || folds(n) && lastSize(n.Inputs[0]) != keys ||
			!perRow[n] && slices.ContainsFunc(n.Inputs, missesItsRow) {
			return false
		}
	}
	return true
}
