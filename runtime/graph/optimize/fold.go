package optimize

import (
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/weights"
	"libtfgo/runtime/op"
)

// maxFoldGrowth is how many elements a folded result may have beyond those of its inputs. A larger one, such as a
// big Fill, is cheaper to compute than to keep.
const maxFoldGrowth = 1 << 18

// maxFrozenTable is the size of the largest table whose rows are folded. The next update of such a table copies it.
const maxFrozenTable = 1 << 20

// maxBypassedControls keeps a long run of identities from handing on ever more control edges.
const maxBypassedControls = 16

// folder infers shapes, and replaces whatever is then known by a constant. A constant that stands for a value on a
// branch has the control edges that make it dead when the branch is not taken.
type folder struct {
	*freezer
	written   *writtenShapes
	fixed     *fixedValues
	inference *graph.Inference
	sizes     *sizes
	// fetched has the nodes of the results.
	fetched map[*graph.Node]bool
	// passed holds the fixed value that an output of a Switch or an Enter passes on.
	passed map[graph.Output]*weights.Value
	gates  map[graph.Output]*graph.Node
	// uniform has the constant that all the elements of an output are equal to.
	uniform map[graph.Output]graph.Output
	emit    func(*graph.Node)
	// readingLoops has the loops that change nothing, and wait for nothing.
	readingLoops map[*graph.Node]bool
	// branches counts the inlined branches around the node that is visited, and inlined all their nodes so far.
	branches, inlined int
}

// regroupings each return a faster way to the one result of a node, if they know one.
var regroupings = []func(*folder, *graph.Node) (graph.Output, bool){
	(*folder).convolveBeforeEnlarging, (*folder).joinLayers, (*folder).dilate, (*folder).convolvePlanes,
	(*folder).joinGroups, (*folder).fixRange, (*folder).padLine, (*folder).resizeBytes,
}

// closer lets a lease own the values of an inference.
type closer struct{ *graph.Inference }

func (c closer) Release() { c.Close() }

func fold(body *graph.Body, options Options, fixed *fixedValues) *folder {
	f := &folder{
		freezer: newFreezer(body, options), fixed: fixed, inference: new(graph.Inference),
		sizes: newSizes(body, options.Env), readingLoops: map[*graph.Node]bool{},
		fetched: map[*graph.Node]bool{}, passed: map[graph.Output]*weights.Value{}, gates: map[graph.Output]*graph.Node{},
		uniform: map[graph.Output]graph.Output{},
	}
	f.written = newWrittenShapes(body, f.freezer)
	f.Lease.Keep(closer{f.inference})
	for i, arg := range body.Args {
		arg.Static[0].Shape = f.Args[i].Shape
		if f.HasElements[i] {
			f.sizes.notePositive(arg.Out(0))
		}
	}
	for _, result := range body.Results {
		f.fetched[result.Node] = true
	}
	body.Rewrite(f.visit)
	return f
}

func (f *folder) visit(n *graph.Node, emit func(*graph.Node)) *graph.Replacement {
	if n.Role == graph.Arg {
		if value := f.Bound[n.ID]; value != nil {
			return emitInstead(n, []*graph.Node{f.fixed.constant(n.Name, value)}, emit)
		}
		f.sizes.noteOrigin(n.Out(0))
		emit(n)
		return nil
	}
	f.emit = emit
	f.substituteInputs(n)
	if hasTrait(n, op.Forwards) && n.Role == graph.Kernel && forwardsAsIs(n) && canBypass(n, n.Inputs...) {
		return graph.Bypass(n, n.Inputs...)
	}
	if is(n, "ReadVariableOp") {
		if value := f.value(n.Inputs[0], n.Types[0]); value != nil {
			f.waitForInputs(n)
			return emitInstead(n, []*graph.Node{f.fixed.constant(n.Name, value)}, emit)
		}
	}
	if replacement := f.specializeCall(n, emit); replacement != nil {
		return replacement
	}
	f.infer(n)
	f.freezer.visit(n)
	f.written.visit(n)
	f.sizes.visit(n)
	f.readAsNumber(n)
	f.noteUniform(n)
	if same, ok := unchangedInput(n); ok && canBypass(n, same) {
		return graph.Bypass(n, same)
	}
	if same, ok := f.withEarlierSizes(n); ok {
		return graph.Bypass(n, same)
	}
	if rows, ok := f.fixedRows(n); ok {
		return &graph.Replacement{Outputs: []graph.Output{rows}, Instead: n.Controls}
	}
	for _, rewrite := range regroupings {
		if result, ok := rewrite(f, n); ok {
			return graph.Bypass(n, result)
		}
	}
	f.dropBatchOfWeights(n)
	if result, ok := f.widenProduct(n); ok {
		return graph.Bypass(n, result)
	}
	skipInnerReshape(n)
	f.notePassed(n)
	constants := f.constantsFor(n)
	if constants == nil && is(n, "Reshape") {
		f.sizes.noteReshape(n)
	}
	return emitInstead(n, constants, emit)
}

// fixedRows returns the result of a ResourceGather that reads the same rows of a small table in every run, as for
// position embeddings.
func (f *folder) fixedRows(n *graph.Node) (rows graph.Output, ok bool) {
	if !is(n, "ResourceGather") || n.Guarded || n.Attrs["batch_dims"].GetI() != 0 || !f.fixed.has(n.Inputs[1]) ||
		!n.Types[0].Is(tensor.Plain) || !hasAtMost(n.Inputs[0].Static().Held, maxFrozenTable) ||
		!hasAtMost(n.Static[0].Shape, maxFoldGrowth) {
		return rows, false
	}
	value := f.value(n.Inputs[0], n.Types[0])
	if value == nil {
		return rows, false
	}
	table := f.fixed.constant(n.Name, value)
	f.emit(table)
	attrs := op.Values{"Tparams": op.Value(value.DType), "Tindices": n.Attrs["Tindices"], "Taxis": op.Value(tensor.Int32)}
	return f.add(n, "GatherV2", attrs, table.Out(0), n.Inputs[1], f.addInts(n, nil, 0)), true
}

func hasAtMost(shape tensor.Partial, elements int) bool {
	if !shape.Known() {
		return false
	}
	count, err := shape.Dims.CheckedCount()
	return err == nil && count <= elements
}

// canBypass reports whether the given outputs are alive just when those of n are, and are so for its control edges too.
func canBypass(n *graph.Node, outputs ...graph.Output) bool {
	isLost := func(input graph.Output) bool {
		return input.Node.Guarded && (len(outputs) > 1 || input != outputs[0] || n.Kept && input.Node.Role == graph.Switch)
	}
	return len(n.Controls) <= maxBypassedControls && !slices.ContainsFunc(n.Controls, isGuarded) &&
		!slices.ContainsFunc(n.Inputs, isLost)
}

// conditions returns the nodes for which something must wait that takes the place of a reader of o.
func (f *folder) conditions(o graph.Output) []*graph.Node {
	switch {
	case f.fixed.has(o):
		return o.Node.Controls
	case !o.Node.Guarded:
		return nil
	case f.gates[o] == nil:
		f.gates[o] = graph.Gate(o, f.emit)
	}
	return []*graph.Node{f.gates[o]}
}

// waitForInputs gives n the control edges with which it could do without its inputs.
func (f *folder) waitForInputs(n *graph.Node) {
	var controls []*graph.Node
	for _, input := range n.Inputs {
		controls = append(controls, f.conditions(input)...)
	}
	n.WaitFor(controls...)
}

// substituteInputs gives n a Const for each fixed value that reaches it by way of a Switch, an Enter or a reference.
func (f *folder) substituteInputs(n *graph.Node) {
	for i, input := range n.Inputs {
		value := f.passed[input]
		if input.DType().IsRef() && !n.InTypes[i].IsRef() {
			value = f.value(input, n.InTypes[i])
		}
		if value != nil {
			substitute := f.fixed.constant(input.Node.Name, value)
			emitWaiting(substitute, n.Frame, f.conditions(input), f.emit)
			n.Inputs[i] = substitute.Out(0)
		}
	}
}

// notePassed lets the readers of a Switch or an Enter have its fixed input. It then passes on an empty tensor, so that
// weights are needed only in their packed form.
func (f *folder) notePassed(n *graph.Node) {
	if !n.Routes() || !passesFirstInput(n) || f.fetched[n] || !f.fixed.has(n.Inputs[0]) {
		return
	}
	value := f.fixed.valueOf(n.Inputs[0])
	if !value.DType.Is(tensor.Plain) {
		return
	}
	for o := range n.Types {
		f.passed[n.Out(o)] = value
	}
	empty := status.Must(tensor.New(value.DType, tensor.Shape{0}))
	f.Lease.Keep(empty)
	stub := graph.NewConst(n.Name, empty)
	emitWaiting(stub, n.Frame, f.conditions(n.Inputs[0]), f.emit)
	n.Inputs[0] = stub.Out(0)
}

// forwardsAsIs reports whether a node that forwards its inputs does not also read a reference variable.
func forwardsAsIs(n *graph.Node) bool {
	return slices.Equal(slicex.Map(n.Inputs, graph.Output.DType), n.Types)
}

// infer trusts only the shapes that a run checks. What attributes say of variables and of the results of functions
// need not be true, and neither need what the host's shape rules say.
func (f *folder) infer(n *graph.Node) {
	if len(n.Functions()) > 0 || n.IsForeign() {
		return
	}
	if f.inference.Infer(n) != nil {
		f.fixed.refused = f.fixed.refused || !n.Guarded
		return
	}
	for i, dtype := range n.Types {
		if dtype.IsRef() {
			n.Static[i] = op.Static{}
		} else if dtype == tensor.Resource && !namesTable(n) {
			n.Static[i].Held = tensor.Partial{}
		}
	}
}

// namesTable reports whether n makes a lookup table, or checks that one has the shapes which it declares.
func namesTable(n *graph.Node) bool {
	return is(n, "HashTableV2", "MutableHashTableV2", "MutableHashTableOfTensorsV2", "MutableDenseHashTableV2")
}

// constantsFor returns a Const for each output of n if they are small and the same in every run, or else nil. Large
// ones are noted as fixed.
func (f *folder) constantsFor(n *graph.Node) []*graph.Node {
	if n.Role != graph.Kernel || !n.IsPure() || slices.Contains(n.Types, tensor.Variant) {
		return nil
	}
	if !slices.ContainsFunc(n.Static, isNotInferred) {
		f.waitForInputs(n)
		return slicex.Map(n.Static, func(s op.Static) *graph.Node { return graph.NewConst(n.Name, s.Value) })
	}
	inputs, ok := f.fixedInputs(n)
	if !ok {
		return nil
	}
	f.waitForInputs(n)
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
		if !hasAtMost(static.Shape, room) {
			return nil, false
		}
	}
	return inputs, true
}
