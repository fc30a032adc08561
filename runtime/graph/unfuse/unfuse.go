// Package unfuse undoes the renaming and fusing that TensorFlow does, mostly for oneDNN, before it sends out the parts
// of a function. The optimiser here fuses the plain ops again.
package unfuse

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// Undo replaces the private ops of def by public ones. Those that it does not know stay, and have no kernel.
func Undo(def *tfpb.FunctionDef) (err error) {
	defer status.Catch(&err)
	var nodes []*tfpb.NodeDef
	renamed := map[string]string{}
	for _, n := range def.GetNodeDef() {
		r := newRewrite(n)
		if r == nil {
			nodes = append(nodes, n)
			continue
		}
		var outputs []string
		if err := status.Try(func() { outputs = r.apply() }); err != nil {
			return status.Errorf(status.CodeOf(err), "%s: %v", op.Label(n.Op, n.Name), err)
		}
		for i, arg := range r.signature.OutputArg[:min(len(outputs), len(r.signature.OutputArg))] {
			renamed[n.Name+":"+arg.Name], renamed[n.Name+":"+arg.Name+":0"] = outputs[i], outputs[i]
		}
		nodes = append(nodes, r.nodes...)
		// For control edges.
		nodes = append(nodes, &tfpb.NodeDef{Name: n.Name, Op: "NoOp", Device: n.Device, Input: []string{after(outputs[0])}})
	}
	if len(renamed) == 0 {
		return nil
	}
	for _, n := range nodes {
		for i, input := range n.Input {
			if replacement, ok := renamed[input]; ok {
				n.Input[i] = replacement
			}
		}
	}
	for name, source := range def.Ret {
		if replacement, ok := renamed[source]; ok {
			def.Ret[name] = replacement
		}
	}
	def.NodeDef = nodes
	return nil
}

// after returns a control input on the node that has the given output.
func after(output string) string {
	name, _, _ := strings.Cut(output, ":")
	return "^" + name
}

// rewrite builds the nodes that take the place of one. Its methods throw.
type rewrite struct {
	node      *tfpb.NodeDef
	signature *op.Signature
	// name is that of the op without its prefix.
	name             string
	attrs            op.Values
	inputs, controls []string
	nodes            []*tfpb.NodeDef
}

var otherPrivateOps = []string{"_FusedConv3D", "_FusedBatchNormEx", "_UnaryOpsComposition", "_TensorToHashBucketFast"}

// newRewrite returns nil for a node that stays as it is.
func newRewrite(n *tfpb.NodeDef) *rewrite {
	if !strings.HasPrefix(n.Op, "_Mkl") && !slices.Contains(otherPrivateOps, n.Op) {
		return nil
	}
	r := &rewrite{
		node: n, signature: op.Lookup(n.Op), name: strings.TrimPrefix(strings.TrimPrefix(n.Op[1:], "Mkl"), "Native"),
	}
	hasLayouts := func(arg *tfpb.OpDef_ArgDef) bool { return strings.HasPrefix(arg.Name, "mkl_") }
	if r.signature == nil || slices.ContainsFunc(r.signature.InputArg, hasLayouts) ||
		recipes[r.name] == nil && op.Lookup(r.name) == nil {
		return nil
	}
	for _, input := range n.Input {
		if strings.HasPrefix(input, "^") {
			r.controls = append(r.controls, input)
		} else {
			r.inputs = append(r.inputs, input)
		}
	}
	return r
}

func (r *rewrite) apply() []string {
	r.attrs = status.Must(r.signature.Complete(r.node.Attr))
	if want := len(status.Must(op.ArgTypes(r.signature.InputArg, r.attrs))); len(r.inputs) != want {
		status.Refusef("expected %d inputs, got %d", want, len(r.inputs))
	}
	if recipe := recipes[r.name]; recipe != nil {
		return recipe(r)
	}
	return r.add(r.name, nil, r.inputs...)
}

// add returns the outputs of a new node. It has those attributes of the old one that its op knows, unless given others.
func (r *rewrite) add(opName string, given op.Values, inputs ...string) (outputs []string) {
	signature, attrs := op.Lookup(opName), op.Values{}
	for name, value := range r.attrs {
		if signature.AttrDef(name) != nil {
			attrs[name] = value
		}
	}
	maps.Copy(attrs, given)
	name := r.node.Name + "/unfused_" + strconv.Itoa(len(r.nodes))
	r.nodes = append(r.nodes, &tfpb.NodeDef{
		Name: name, Op: opName, Device: r.node.Device, Attr: attrs, Input: slices.Concat(inputs, r.controls),
	})
	for _, arg := range signature.OutputArg {
		outputs = append(outputs, name+":"+arg.Name+":0")
	}
	return outputs
}

func (r *rewrite) one(opName string, inputs ...string) string {
	return r.add(opName, nil, inputs...)[0]
}

// constant adds a Const node and takes over value. A control edge from follows puts the node in the same loop and
// branch as that output.
func (r *rewrite) constant(value *tensor.Tensor, follows string) string {
	defer value.Release()
	attrs := op.Values{"dtype": op.Value(value.DType()), "value": op.Value(status.Must(value.Proto()))}
	return r.add("Const", attrs, after(follows))[0]
}
