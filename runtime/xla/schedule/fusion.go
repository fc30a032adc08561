package schedule

import (
	"slices"

	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/xla/lower"
	"libtfgo/runtime/xla/program"
)

// fuser writes the loop of a group.
type fuser struct {
	*emitter
	group   *group
	builder loop.Builder
	// ports says what each port of the loop is, and inputs has the loop's value for it.
	ports    []lower.Value
	inputs   []loop.Value
	computed map[*lower.Node]loop.Value
}

func (e *emitter) fusion(g *group) {
	f := fuser{emitter: e, group: g, computed: map[*lower.Node]loop.Value{}}
	start := e.tick()
	for _, n := range g.nodes {
		f.compute(n, start)
	}
	operands, end := e.accesses(f.ports), e.tick()
	for i, o := range operands {
		o.storage.last = end
		if !f.ports[i].IsWhole() { // Only what is read in step with the writing can be overwritten by the same fusion.
			o.storage.read = end
		}
		operands[i].View = o.Merged()
	}
	e.append(program.Step{Kernel: program.Map, Params: program.FusionParams(g.rows, g.width, f.builder.Code())}, operands)
}

// read returns the loop's value for an input of a node.
func (f *fuser) read(v lower.Value) loop.Value {
	if inside, ok := f.computed[v.Node]; ok {
		return inside
	}
	i := slices.IndexFunc(f.ports, v.SameAs)
	if i < 0 {
		i = len(f.ports)
		f.ports = append(f.ports, v)
		f.inputs = append(f.inputs, f.builder.Input(v.DType, program.LevelOf(v.View, f.group.rows, f.group.width)))
	}
	return f.inputs[i]
}

func (f *fuser) compute(n *lower.Node, start int) {
	now := f.tick()
	var args []loop.Value
	for _, v := range n.Inputs {
		args = append(args, f.read(v))
		if s := f.of(v.Node).storage; s != nil {
			s.read = now
		}
	}
	operation := n.Operation()
	if n.Kernel == lower.Fold {
		f.computed[n] = f.builder.Fold(operation, n.DType, args[0])
	} else {
		f.computed[n] = f.builder.ApplyAs(operation, n.DType, n.Inputs[len(n.Inputs)-1].DType, args...)
	}
	if f.leavesGroup(n) {
		s := f.allocate(n.Bytes())
		f.of(n).storage, s.first, s.written = s, start, now
		f.builder.Output(f.computed[n])
		f.ports, f.inputs = append(f.ports, n.Whole(n.Count)), append(f.inputs, f.computed[n])
	}
}
