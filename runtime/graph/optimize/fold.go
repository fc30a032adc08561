package optimize

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/weights"
	"libtfgo/runtime/op"
)

// maxFoldGrowth is how many elements a folded result may have beyond those of its inputs. A larger one, such as a
// big Fill, is cheaper to compute than to keep.
const maxFoldGrowth = 1 << 18

// folder infers shapes, and replaces whatever is then known by a constant.
type folder struct {
	freezer
	inference *graph.Inference
}

// closer lets a lease own the values of an inference.
type closer struct{ *graph.Inference }

func (c closer) Release() { c.Close() }

func fold(body *graph.Body, options Options, fixed *fixedValues) {
	f := &folder{freezer{options, fixed, map[graph.Output]variable{}}, new(graph.Inference)}
	f.Lease.Keep(closer{f.inference})
	for i, arg := range body.Args {
		arg.Static[0].Shape = f.Args[i].Shape
		f.noteHandle(arg, f.Args[i].Value)
	}
	body.Rewrite(f.visit)
}

func (f *folder) visit(n *graph.Node, emit func(*graph.Node)) []graph.Output {
	if n.Guarded || n.Role == graph.Arg {
		emit(n)
		return nil
	}
	f.freezeReferences(n, emit)
	if op.TraitsOf(n.Op())&op.Forwards != 0 && forwardsAsIs(n) {
		return n.Inputs
	}
	if value := f.frozenRead(n); value != nil {
		return emitInstead(n, []*graph.Node{f.fixed.constant(n.Name, value)}, emit)
	}
	f.infer(n)
	f.noteVariable(n)
	if same, ok := unchangedInput(n); ok {
		return []graph.Output{same}
	}
	skipInnerReshape(n)
	return emitInstead(n, f.constantsFor(n), emit)
}

// forwardsAsIs reports whether a node that forwards its inputs does not also read a reference variable.
func forwardsAsIs(n *graph.Node) bool {
	return slices.EqualFunc(n.Inputs, n.Types, func(input graph.Output, dtype tensor.DType) bool { return input.DType() == dtype })
}

// infer trusts only the shapes that a run checks. What attributes say of variables and of the results of functions
// need not be true.
func (f *folder) infer(n *graph.Node) {
	if len(n.Functions()) > 0 {
		return
	}
	if f.inference.Infer(n) != nil {
		f.fixed.refused = true
		return
	}
	for i, dtype := range n.Types {
		if dtype.IsRef() {
			n.Static[i] = op.Static{}
		} else if dtype == tensor.Resource {
			n.Static[i].Held = tensor.Partial{}
		}
	}
}

// constantsFor returns a Const for each output of n if they are small and the same in every run, or else nil. Large
// ones are noted as fixed.
func (f *folder) constantsFor(n *graph.Node) []*graph.Node {
	if n.Role != graph.Kernel || !n.IsPure() || slices.Contains(n.Types, tensor.Variant) {
		return nil
	}
	if !slices.ContainsFunc(n.Static, isNotInferred) {
		return slicex.Map(n.Static, func(s op.Static) *graph.Node { return graph.NewConst(n.Name, s.Value) })
	}
	inputs, ok := f.fixedInputs(n)
	if !ok {
		return nil
	}
	f.fixed.derive(n, inputs)
	if slices.ContainsFunc(n.Static, func(s op.Static) bool { return isLarge(s.Shape.Dims) }) {
		return nil
	}
	return f.fixed.computed(n)
}

// isNotInferred reports whether inference has left an output without a value that its elements can identify.
func isNotInferred(s op.Static) bool {
	return s.Value == nil || isLarge(s.Value.Shape()) || !s.Value.DType().Is(tensor.Plain)
}

// fixedInputs returns the values of the inputs, if all are fixed and the outputs are not much larger than they are.
func (f *folder) fixedInputs(n *graph.Node) (inputs []*weights.Value, ok bool) {
	if slices.ContainsFunc(n.Inputs, func(o graph.Output) bool { return !f.fixed.has(o) }) {
		return nil, false
	}
	inputs = slicex.Map(n.Inputs, f.fixed.valueOf)
	room := maxFoldGrowth
	for _, input := range inputs {
		room += input.Shape.Count()
	}
	for _, static := range n.Static {
		if !static.Shape.Known() {
			return nil, false
		}
		if count, err := static.Shape.Dims.CheckedCount(); err != nil || count > room {
			return nil, false
		}
	}
	return inputs, true
}
