package exec

import (
	"slices"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// effects says which variables may change while a body runs, so that the others can count as constants. A variable
// may change if the body writes to it, or uses it after waiting for another run, which may have written to it.
type effects struct {
	// unsteady lists the arguments and the ops that name such variables.
	unsteady []*graph.Node
	// unknown is set if variables that are not listed may change too.
	unknown bool
	waits   bool
}

// trains reports whether a variable may change that could hold weights. A counter could not. For a variable that is an
// argument, the caller has decided.
func (e *effects) trains() bool {
	return e.unknown || slices.ContainsFunc(e.unsteady, func(n *graph.Node) bool {
		shape := n.Attrs["shape"].GetShape()
		isScalar := shape != nil && !shape.UnknownRank && len(shape.Dim) == 0
		return tensor.DType(n.Attrs["dtype"].GetType()).Is(tensor.Floats) && !isScalar
	})
}

// summary is what a caller needs of the effects of a function.
type summary struct {
	// changes is set if any variable may change. Only those passed as arguments can, unless beyondArgs is set.
	changes, beyondArgs bool
	waits               bool
}

func (s *survey) effectsOf(body *graph.Body) (e effects) {
	summaries := make([]summary, len(body.Nodes))
	for i, n := range body.Nodes {
		summaries[i] = s.summaryOf(n)
		e.waits = e.waits || summaries[i].waits
	}
	followsWait, traced := make([]bool, len(body.Nodes)), map[graph.Output]bool{}
	isLate := func(n *graph.Node) bool { return followsWait[n.ID] || summaries[n.ID].waits }
	for i, n := range body.Nodes {
		followsWait[i] = n.Frame != nil && e.waits || slices.ContainsFunc(n.Controls, isLate) ||
			slices.ContainsFunc(n.Inputs, func(input graph.Output) bool { return isLate(input.Node) })
		e.unknown = e.unknown || summaries[i].changes && summaries[i].beyondArgs
		if summaries[i].changes || followsWait[i] {
			e.trace(n.Inputs, traced)
		}
	}
	return e
}

// trace follows the handles and references among outputs back to the nodes that name their variables.
func (e *effects) trace(outputs []graph.Output, traced map[graph.Output]bool) {
	for pending := slices.Clone(outputs); len(pending) > 0; {
		o := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if traced[o] || o.DType() != tensor.Resource && !o.DType().IsRef() {
			continue
		}
		traced[o] = true
		switch n := o.Node; {
		case n.Role == graph.Arg || n.NamesVariable():
			e.unsteady = append(e.unsteady, n)
		case n.Role == graph.Recv || len(n.Functions()) > 0:
			e.unknown = true
		case len(n.Inputs) == 0: // Another kind of resource, such as a queue.
		case op.TraitsOf(n.Op())&op.Forwards != 0:
			pending = append(pending, n.Inputs[o.Index])
		case n.Routes() || o.DType().IsRef():
			pending = append(pending, n.Inputs...)
		default:
			e.unknown = true
		}
	}
}

func (s *survey) summaryOf(n *graph.Node) summary {
	all := summary{changes: op.TraitsOf(n.Op())&op.Mutates != 0, waits: n.Blocks()}
	for _, function := range n.Functions() {
		one := s.summaryOfFunction(function.Key)
		all = summary{all.changes || one.changes, all.beyondArgs || one.beyondArgs, all.waits || one.waits}
	}
	return all
}

func (s *survey) summaryOfFunction(key string) summary {
	if known, ok := s.summaries[key]; ok {
		return known
	}
	// This stands for a function that calls itself, and for one that the survey has not reached.
	s.summaries[key] = summary{s.hasEffects, s.hasEffects, s.hasEffects}
	if body := s.bodies[key]; body != nil {
		e := s.effectsOf(body)
		changes := e.unknown || len(e.unsteady) > 0
		e.trace(body.Results, map[graph.Output]bool{}) // In a loop these are the next arguments.
		isOwn := func(n *graph.Node) bool { return n.Role != graph.Arg }
		s.summaries[key] = summary{changes, e.unknown || slices.ContainsFunc(e.unsteady, isOwn), e.waits}
	}
	return s.summaries[key]
}
