package graph

import (
	"fmt"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// Subgraph is the condition or the body of a loop, drawn in a graph of its own.
type Subgraph struct {
	Graph   *Graph
	Inputs  []Output
	Outputs []Output
}

// NewSubgraph returns a graph with a placeholder for each variable of a loop.
func NewSubgraph(name string, variables []Output) (Subgraph, error) {
	s := Subgraph{Graph: New()}
	for i, variable := range variables {
		n, err := s.Graph.Add(Spec{
			Op: "Placeholder", Name: fmt.Sprintf("%s_input%d", name, i),
			Attrs: op.Values{"dtype": op.Value(variable.DType().Base())},
		})
		if err != nil {
			return s, err
		}
		s.Inputs = append(s.Inputs, n.Out(0))
	}
	return s, nil
}

// AddLoop adds a loop of Enter, Merge, Switch, NextIteration and Exit nodes, and returns the final values of its
// variables. The caller holds the locks of all three graphs.
func (g *Graph) AddLoop(name string, initial []Output, cond, body Subgraph) (final []Output, err error) {
	defer status.Catch(&err)
	g.Atomically(func() {
		status.Check(checkNodeName(name))
		scope := g.UniqueScope(name)
		add := func(opName string, i int, attrs op.Values, inputs ...[]Output) *Node {
			return status.Must(g.Add(Spec{
				Op: opName, Name: fmt.Sprintf("%s/%s_%d", scope, opName, i), Inputs: inputs, Attrs: attrs,
			}))
		}
		var merged, current []Output
		for i, value := range initial {
			enter := add("Enter", i, op.Values{"frame_name": op.Value(scope)}, []Output{value}).Out(0)
			merged = append(merged, add("Merge", i, nil, []Output{enter, enter}).Out(0))
		}
		predicate := g.importSubgraph(scope+"/cond", cond, merged)[0]
		if predicate.DType() != tensor.Bool {
			status.Refusef("the condition of the loop %q must be bool, but %v is %v",
				name, cond.Outputs[0], predicate.DType())
		}
		predicate = add("LoopCond", 0, nil, []Output{predicate}).Out(0)
		for i, value := range merged {
			branch := add("Switch", i, nil, []Output{value}, []Output{predicate})
			final = append(final, add("Exit", i, nil, []Output{branch.Out(0)}).Out(0))
			current = append(current, add("Identity", i, nil, []Output{branch.Out(1)}).Out(0))
		}
		for i, value := range g.importSubgraph(scope+"/body", body, current) {
			if value.DType().Base() != merged[i].DType() {
				status.Refusef("variable %d of the loop %q is %v, but its body gives %v",
					i, name, merged[i].DType(), value.DType())
			}
			g.connect(Input{merged[i].Node, 1}, add("NextIteration", i, nil, []Output{value}).Out(0))
		}
	})
	return final, nil
}

// importSubgraph copies s into the loop. Its constants get a control edge from the first variable, so that they run
// once in each round.
func (g *Graph) importSubgraph(prefix string, s Subgraph, inputs []Output) []Output {
	status.Check(s.Graph.CheckOutputs(s.Outputs...))
	options := ImportOptions{Prefix: prefix, InputMap: map[TensorName]Output{}, Controls: []*Node{inputs[0].Node}}
	def := s.Graph.Def()
	def.Node = slices.Delete(def.Node, 0, len(s.Inputs))
	for i, input := range s.Inputs {
		options.InputMap[TensorName{input.Node.Name, 0}] = inputs[i]
		options.InputMap[TensorName{input.Node.Name, ControlIndex}] = inputs[i].Node.Out(ControlIndex)
	}
	for _, output := range s.Outputs {
		options.ReturnOutputs = append(options.ReturnOutputs, TensorName{output.Node.Name, output.Index})
	}
	options.SkipColocationCheck = true
	return status.Must(g.Import(def, options)).Outputs
}
