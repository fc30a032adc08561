package optimize

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/prim"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
	"libtfgo/runtime/state/resource"
)

// A recommender looks each feature up in a table of its own, and joins the rows. As one op, those go straight to their
// places, and the threads share out the examples as the layers after them do.

// minLookups leaves a join of a few large parts to the layer that can read those where they lie.
const minLookups = 4

// lookupPart is an input of the join.
type lookupPart struct {
	graph.Output
	// gather is nil if the part is just an input. Otherwise the input after that of the table has the indices.
	gather *graph.Node
	input  int
}

// lookupsKernel runs a join with its gathers. Its inputs are those of each part, and then any sizes.
type lookupsKernel struct {
	*bindings[boundLookups]
	parts []lookupPart
	axis  int
	// inVariables numbers the parts whose tables are variables.
	inVariables []int
}

// boundLookups has the shape of a result, and how many rows the axes before that of the join make.
type boundLookups struct {
	result tensor.Shape
	rows   int
}

// fuseLookups lets a concatenation or a stack take over the gathers that give most of its parts.
func (frozen *freezer) fuseLookups(f *fuser) {
	for _, join := range f.body.Nodes {
		values, axis := f.joinedBy(join)
		if len(values) < minLookups {
			continue
		}
		k, lookups := &lookupsKernel{axis: axis}, 0
		var group []*graph.Node
		var inputs []graph.Output
		for i, value := range values {
			part, m := lookupPart{Output: value, input: len(inputs)}, f.movedInto(value)
			gather := m.source.Node
			if f.looksUpRows(gather, frozen) && !slices.ContainsFunc(m.moves, copies) &&
				!cutsRows(value, axis, lastSize(m.source)) {
				part.gather, lookups = gather, lookups+1
				group, inputs = append(append(group, gather), m.moves...), append(inputs, gather.Inputs[:2]...)
			} else {
				inputs = append(inputs, value)
			}
			if is(part.gather, "ResourceGather") {
				k.inVariables = append(k.inVariables, i)
			}
			k.parts = append(k.parts, part)
		}
		if lookups >= max(minLookups, len(values)/2) {
			for _, n := range group { // A function runs its gathers for their errors' sake, and the join now has those.
				join.Kept, n.Kept = join.Kept || n.Kept, false
			}
			group = append(group, join)
			k.bindings = newBindings(f.unfused(group, inputs), k.layOut)
			f.replace(group, "_Lookups", k.inputs, op.Kernel{Shape: op.ShapesUnknown, Run: k.run})
		}
	}
}

// joinedBy returns the parts and the axis of a concatenation or a stack of plain elements, or no parts.
func (f *fuser) joinedBy(n *graph.Node) (values []graph.Output, axis int) {
	if !is(n, "ConcatV2", "Pack") || !isPlainOp(n) || !n.Types[0].Is(tensor.Plain) || f.fixed.isDeferred(n) {
		return nil, 0
	}
	if is(n, "Pack") {
		return n.Inputs, op.Axis(int(n.Attrs["axis"].GetI()), len(dimsOf(n)))
	}
	last := len(n.Inputs) - 1
	if given := integers(n.Inputs[last]); given != nil {
		return n.Inputs[:last], op.Axis(given[0], len(dimsOf(n)))
	}
	return nil, 0
}

// looksUpRows reports whether n gathers rows of a matrix for one reader. A variable must be one that the run does not
// assign, since it is read later.
func (f *fuser) looksUpRows(n *graph.Node, frozen *freezer) bool {
	if !f.gathersRows(n) || len(f.users[n.ID]) > 1+prim.OneIf(n.Kept) {
		return false
	}
	_, isFrozen := frozen.variables[n.Inputs[0]]
	return isFrozen || is(n, "GatherV2")
}

// cutsRows reports whether a part, from the axis of its join on, is known not to be whole rows of that width. So it is
// in a stack along the last axis.
func cutsRows(part graph.Output, axis, width int) bool {
	dims := shapeOf(part).Dims
	if axis > len(dims) || width <= 0 || slices.Contains(dims[axis:], tensor.Unknown) {
		return false
	}
	return dims[axis:].Count()%width != 0
}

// gathersRows reports whether n is free, and picks rows of a matrix by int32 or int64 indexes.
func (f *fuser) gathersRows(n *graph.Node) bool {
	if !is(n, "ResourceGather", "GatherV2") || !f.isFree(n) || n.Attrs["batch_dims"].GetI() != 0 ||
		n.InTypes[1] != tensor.Int32 && n.InTypes[1] != tensor.Int64 {
		return false
	}
	if is(n, "ResourceGather") {
		return len(n.Inputs[0].Static().Held.Dims) == 2
	}
	return len(shapeOf(n.Inputs[0]).Dims) == 2 && slices.Equal(integers(n.Inputs[2]), []int{0})
}

// layOut returns nil if a part is empty, or a row of a table would lie in two of the result.
func (k *lookupsKernel) layOut(shapes actualShapes) *boundLookups {
	result := shapes.of(k.result())
	if result.Count() == 0 {
		return nil
	}
	rows := result[:k.axis].Count()
	for _, part := range k.parts {
		isCut := part.gather != nil && shapes.of(part.gather.Inputs[1]).Count()%rows != 0
		if isCut || shapes.of(part.Output).Count() == 0 {
			return nil
		}
	}
	return &boundLookups{result, rows}
}

func (k *lookupsKernel) run(c *op.Call) {
	if b := k.find(c); b == nil || !k.runBound(c, b) {
		k.unfused.run(c)
	}
}

// runBound reports false if an index is out of range, or a variable has been given another shape or dtype.
func (k *lookupsKernel) runBound(c *op.Call, b *boundLookups) (done bool) {
	parts, variables := make([]prim.Lookup, len(k.parts)), make([]*resource.Variable, len(k.inVariables))
	for i, part := range k.parts {
		parts[i].Table = c.In(part.input)
		if part.gather != nil {
			parts[i].Indexes = c.In(part.input + 1)
		}
	}
	for i, part := range k.inVariables {
		variables[i] = op.Resource[*resource.Variable](c, k.parts[part].input)
	}
	resource.ViewAll(variables, func(tables []*tensor.Tensor) {
		for i, part := range k.inVariables {
			planned := k.parts[part].gather.Inputs[0].Static().Held.Dims
			if tables[i].DType() != c.OutType(0) || !tables[i].Shape().Equal(planned) {
				return
			}
			parts[part].Table = tables[i]
		}
		out := c.Temp(c.OutType(0), b.result...)
		if done = prim.ConcatLookups(c.Team(), out, parts, b.rows); done {
			c.SetOut(0, out)
		}
	})
	return done
}
