package optimize

import (
	"slices"

	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
	"libtfgo/runtime/tensor"
)

// maxFoldGrowth is how many elements a folded result may have beyond those of its inputs. A larger one, such as a
// big Fill, is cheaper to compute than to keep.
const maxFoldGrowth = 1 << 18

// folder infers shapes, and replaces whatever is then known by a constant.
type folder struct {
	Options
	freezer
	inference graph.Inference
}

// Release lets a lease own the inferred values.
func (f *folder) Release() { f.inference.Close() }

func fold(body *graph.Body, options Options, standIns standIns) Guards {
	f := &folder{Options: options, freezer: newFreezer(options, standIns)}
	f.Lease.Keep(f)
	for i, arg := range body.Args {
		arg.Static[0].Shape = f.Args[i].Shape
		f.noteHandle(arg.Out(0), f.Args[i].Value)
	}
	body.Rewrite(f.visit)
	return f.guards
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
		return []graph.Output{f.standIns.constant(n.Name, value, emit)}
	}
	f.standIns.fillInputs(n)
	f.infer(n)
	f.noteVariable(n)
	if values := f.values(n); values != nil {
		return constants(n, emit, values...)
	}
	if same, ok := unchangedInput(n); ok {
		return []graph.Output{same}
	}
	skipInnerReshape(n)
	emit(n)
	return nil
}

// forwardsAsIs reports whether a node that forwards its inputs does not also read a reference variable.
func forwardsAsIs(n *graph.Node) bool {
	return slices.EqualFunc(n.Inputs, n.Types, func(input graph.Output, dtype tensor.DType) bool { return input.DType() == dtype })
}

// infer trusts only the shapes that a run checks. What attributes say of variables and of the results of functions
// need not be true.
func (f *folder) infer(n *graph.Node) {
	if len(n.Functions()) > 0 || f.inference.Infer(n) != nil {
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

type foldKey struct {
	instance *op.Instance
	inputs   [6]*tensor.Tensor
}

// values returns the outputs of a node if they are the same in every run, or nil.
func (f *folder) values(n *graph.Node) []*tensor.Tensor {
	if n.Role != graph.Kernel || !n.IsPure() || slices.Contains(n.Types, tensor.Variant) {
		return nil
	}
	if values := f.computed(n); values != nil {
		return values
	}
	values := make([]*tensor.Tensor, len(n.Static))
	for i, static := range n.Static {
		if values[i] = static.Value; values[i] == nil {
			return nil
		}
	}
	return values
}

// computed runs a node whose inputs are constants. Plans for other shapes share the results.
func (f *folder) computed(n *graph.Node) []*tensor.Tensor {
	args, room := make([]*tensor.Tensor, len(n.Inputs)), maxFoldGrowth
	for i, input := range n.Inputs {
		if args[i] = input.Node.Value; args[i] == nil {
			return nil
		}
		room += args[i].Count()
	}
	for _, static := range n.Static {
		if !static.Shape.Known() {
			return nil
		}
		if count, err := static.Shape.Dims.CheckedCount(); err != nil || count > room {
			return nil
		}
	}
	var key any = n
	if shared := (foldKey{instance: n.Instance}); copy(shared.inputs[:], args) == len(args) {
		key = shared
	}
	values, err := Shared(f.Lease, key, func() (Tensors, error) { return n.Compute(f.Env, args) })
	if err != nil {
		return nil // The run will report it.
	}
	return values
}

// constants emits a constant for each output of n.
func constants(n *graph.Node, emit func(*graph.Node), values ...*tensor.Tensor) []graph.Output {
	outputs := make([]graph.Output, len(values))
	for i, value := range values {
		outputs[i] = graph.NewConst(n.Name, value).Out(0)
		emit(outputs[i].Node)
	}
	return outputs
}
