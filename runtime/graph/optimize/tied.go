package optimize

import (
	"slices"

	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// gatherFromPacked lets a gather read its rows from the packed weights of a layer. A language model whose last layer
// multiplies by its embeddings then holds those once.
func gatherFromPacked(f *fuser) {
	for _, n := range f.body.Nodes {
		if !is(n, "GatherV2") || !f.gathersRows(n) || !f.fixed.has(n.Inputs[0]) {
			continue
		}
		table := f.fixed.valueOf(n.Inputs[0]).Stowed()
		if table == nil {
			continue
		}
		group := []*graph.Node{n}
		plain := f.unfused(group, n.Inputs[1:2])
		isStray := func(row int) bool { return row < 0 || row >= table.Shape[0] }
		f.replace(group, "_PackedRows", plain.inputs, op.Kernel{Shape: op.ShapesUnknown, Run: func(c *op.Call) {
			rows := c.ReadIndexes(0)
			if slices.ContainsFunc(rows, isStray) {
				plain.run(c)
				return
			}
			c.Set(0, c.Joined(c.In(0).Shape(), table.Shape[1:])...)
			table.GatherRows(c.Team(), c.Out(0), rows)
		}})
	}
}
