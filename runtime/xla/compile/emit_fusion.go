package compile

import (
	"slices"

	"libtfgo/runtime/compute/loop"
)

// fuser writes the loop of a group.
type fuser struct {
	*emitter
	group   *group
	builder loop.Builder
	// ports says what each port of the loop is, and inputs has the loop's value for it.
	ports    []value
	inputs   []loop.Value
	computed map[*node]loop.Value
}

func (e *emitter) fusion(g *group) {
	f := fuser{emitter: e, group: g, computed: map[*node]loop.Value{}}
	start := e.tick()
	for _, n := range g.nodes {
		f.compute(n, start)
	}
	operands, end := e.operands(f.ports), e.tick()
	for i, o := range operands {
		o.storage.last = end
		if !f.ports[i].isWhole() { // Only what is read in step with the writing can be overwritten by the same fusion.
			o.storage.read = end
		}
		operands[i].view = o.merged()
	}
	e.steps = append(e.steps, step{kernel: kernelMap, operands: operands, params: fusionParams(g, f.builder.Code())})
}

// read returns the loop's value for an input of a node.
func (f *fuser) read(v value) loop.Value {
	if inside, ok := f.computed[v.node]; ok {
		return inside
	}
	i := slices.IndexFunc(f.ports, v.sameAs)
	if i < 0 {
		i = len(f.ports)
		f.ports = append(f.ports, v)
		f.inputs = append(f.inputs, f.builder.Input(v.dtype, levelOf(v.view, f.group.rows, f.group.width)))
	}
	return f.inputs[i]
}

func levelOf(v view, rows, width int) loop.Level {
	if v.Count() < rows*width {
		return loop.PerRow
	}
	return loop.PerElement
}

func (f *fuser) compute(n *node, start int) {
	now := f.tick()
	var args []loop.Value
	for _, v := range n.inputs {
		args = append(args, f.read(v))
		if v.node.storage != nil {
			v.node.storage.read = now
		}
	}
	operation := operations[n.params[0]]
	if n.kernel == kernelFold {
		f.computed[n] = f.builder.Fold(operation, n.dtype, args[0])
	} else {
		f.computed[n] = f.builder.ApplyAs(operation, n.dtype, n.inputs[len(n.inputs)-1].dtype, args...)
	}
	if n.leavesGroup() {
		n.storage = f.allocate(n.bytes())
		n.storage.first, n.storage.written = start, now
		f.builder.Output(f.computed[n])
		f.ports, f.inputs = append(f.ports, n.whole(n.count)), append(f.inputs, f.computed[n])
	}
}
