package control

import (
	"fmt"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	_ "libtfgo/runtime/kernels/array"
	_ "libtfgo/runtime/kernels/elementwise"
	_ "libtfgo/runtime/kernels/variable"
	"libtfgo/runtime/op"
	. "libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session"
)

type outputs = []graph.Output

// builder makes a graph for one run. Package sessiontest cannot serve here, since it imports this one.
type builder struct {
	*graph.Graph
	t   *testing.T
	run session.Run
	// after lists the control inputs of the next node.
	after []*graph.Node
}

func newBuilder(t *testing.T) *builder {
	b := &builder{Graph: graph.New(), t: t}
	t.Cleanup(b.Release)
	return b
}

// add adds a node, whose inputs are outputs or lists of them, and returns its first output.
func (b *builder) add(name string, attrs Attrs, inputs ...any) graph.Output {
	spec := graph.Spec{Op: name, Name: fmt.Sprint("node", len(b.Nodes())), Attrs: op.Values{}, Controls: b.after}
	b.after = nil
	for attr, value := range attrs {
		spec.Attrs[attr] = op.Value(value)
	}
	for _, input := range inputs {
		list, ok := input.(outputs)
		if !ok {
			list = outputs{input.(graph.Output)}
		}
		spec.Inputs = append(spec.Inputs, list)
	}
	return status.Must(b.Add(spec)).Out(0)
}

func (b *builder) constant(value *tensor.Tensor) graph.Output {
	return b.add("Const", Attrs{"dtype": value.DType(), "value": status.Must(value.Proto())})
}

// fed adds a placeholder of either version, and feeds it, so that the optimiser cannot know the value.
func (b *builder) fed(version string, value *tensor.Tensor) graph.Output {
	input := b.add("Placeholder"+version, Attrs{"dtype": value.DType(), "shape": tensor.Ranked(value.Shape())})
	b.run.Feeds = append(b.run.Feeds, input)
	b.run.Values = append(b.run.Values, value)
	return input
}

func (b *builder) reference(value int32) graph.Output {
	variable := b.add("VariableV2", Attrs{"dtype": tensor.Int32, "shape": tensor.Ranked(nil)})
	return b.add("Assign", nil, variable, b.constant(Int(value)))
}

// gives runs the graph, all of which must be needed for the output.
func (b *builder) gives(want int32, output graph.Output) {
	b.t.Helper()
	b.run.Fetches = outputs{b.add("Identity", nil, output)}
	s := status.Must(session.New(b.Graph, session.Options{}))
	defer s.Close()
	results, _, err := s.Run(b.run)
	if err != nil {
		b.t.Fatal(err)
	}
	defer tensor.ReleaseAll(results)
	var ops []string
	for _, node := range b.Nodes() {
		ops = append(ops, node.Signature.Name)
	}
	Equal(b.t, FromGraph(results[0], ops), Int(want), 0)
}

func TestSwitchAndMergeTakeOneBranch(t *testing.T) {
	for condition, want := range map[bool]int32{false: -3, true: 9} {
		b := newBuilder(t)
		sides := b.add("Switch", nil, b.fed("V2", Int(3)), b.fed("", tensor.Scalar(condition))).Node
		b.gives(want, b.add("Merge", nil, outputs{b.add("Neg", nil, sides.Out(0)), b.add("Square", nil, sides.Out(1))}))
	}
	for index, want := range map[int32]int32{0: 0, 1: 1, 2: 2, 7: 2, -1: 2} { // The last output is the default.
		b := newBuilder(t)
		sides := b.add("_SwitchN", Attrs{"num_outs": 3}, b.fed("", Int(3)), b.fed("", Int(index))).Node
		b.gives(want, b.add("Merge", nil, outputs{sides.Out(0), sides.Out(1), sides.Out(2)}).Node.Out(1))
	}
}

func TestReferencesPassThroughBranches(t *testing.T) {
	for condition, want := range map[bool]int32{false: 2, true: 4} {
		b := newBuilder(t)
		sides := b.add("RefSwitch", nil, b.reference(3), b.fed("", tensor.Scalar(condition))).Node
		less := b.add("AssignSub", nil, sides.Out(0), b.constant(Int(1)))
		more := b.add("AssignAdd", nil, sides.Out(1), b.constant(Int(1)))
		b.gives(want, b.add("RefMerge", nil, outputs{less, more}))
	}
	for index, want := range map[int32]int32{0: 10, 1: 20} {
		b := newBuilder(t)
		b.gives(want, b.add("RefSelect", nil, b.fed("", Int(index)), outputs{b.reference(10), b.reference(20)}))
	}
}

func TestALoopOfFramesCountsInFives(t *testing.T) {
	for prefix, add := range map[string]string{"": "AddV2", "Ref": "AssignAdd"} {
		b := newBuilder(t)
		bring := func(value int32) graph.Output {
			return b.add("Enter", Attrs{"frame_name": "loop", "is_constant": true}, b.fed("", Int(value)))
		}
		entered := b.add(prefix+"Enter", Attrs{"frame_name": "loop"}, b.reference(3))
		counter := b.add(prefix+"Merge", nil, outputs{entered, entered})
		goOn := b.add("LoopCond", nil, b.add("Less", nil, counter, bring(20)))
		sides := b.add(prefix+"Switch", nil, counter, goOn).Node
		next := b.add(prefix+"NextIteration", nil, b.add(add, nil, sides.Out(1), bring(5)))
		status.Check(b.SetInput(graph.Input{Node: counter.Node, Index: 1}, next))
		b.gives(23, b.add(prefix+"Exit", nil, sides.Out(0)))
	}
}

// Both ops wait for their control inputs. Only ControlTrigger lets what follows run after a branch that is not taken.
func TestControlInputs(t *testing.T) {
	for name, taken := range map[string]bool{"NoOp": true, "ControlTrigger": false} {
		b := newBuilder(t)
		variable := b.reference(3)
		increase := b.add("AssignAdd", nil, variable, b.constant(Int(4)))
		branch := b.add("Switch", nil, variable, b.fed("", tensor.Scalar(taken))).Node.Out(1)
		b.after = []*graph.Node{increase.Node, b.add("Identity", nil, branch).Node}
		b.after = []*graph.Node{b.add(name, nil).Node}
		b.gives(7, b.add("Identity", nil, variable))
	}
}
