package graph

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/messages"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

// FunctionSpec says which part of a graph becomes a function.
type FunctionSpec struct {
	Name, Description string
	// AppendHash adds a digest of the function to its name.
	AppendHash bool
	// Nodes is the body. AllNodes means every node but those of the inputs.
	Nodes    []*Node
	AllNodes bool
	Inputs   []Output
	Outputs  []Output
	// ControlOutputs run whenever the function does.
	ControlOutputs []*Node
	// OutputNames and ControlNames may be nil, to take names from the nodes.
	OutputNames, ControlNames []string
}

type functionWriter struct {
	FunctionSpec
	def     *tfpb.FunctionDef
	names   nameSet
	args    map[Output]string
	argOf   map[*Node]string
	members map[*Node]string
}

// ToFunction returns part of the graph as a FunctionDef.
func (g *Graph) ToFunction(spec FunctionSpec) (_ *tfpb.FunctionDef, err error) {
	defer status.Catch(&err)
	status.Check(g.CheckOutputs(slices.Concat(spec.Inputs, spec.Outputs)...))
	for _, n := range slices.Concat(spec.Nodes, spec.ControlOutputs) {
		status.Check(g.CheckNode(n))
	}
	w := &functionWriter{
		FunctionSpec: spec, names: newNameSet(), args: map[Output]string{},
		argOf: map[*Node]string{}, members: map[*Node]string{},
		def: &tfpb.FunctionDef{
			Signature: &tfpb.OpDef{Description: spec.Description}, Ret: map[string]string{}, ControlRet: map[string]string{},
		},
	}
	w.addOutputArgs()
	w.addInputArgs()
	w.Nodes = distinct(w.Nodes)
	if w.AllNodes {
		w.Nodes = slices.DeleteFunc(slices.Clone(g.nodes), w.isInputNode)
	}
	for _, n := range w.Nodes {
		w.members[n] = w.names.unique(n.Name)
	}
	for _, n := range w.Nodes {
		w.addNode(n)
	}
	for i, output := range w.Outputs {
		w.def.Ret[w.def.Signature.OutputArg[i].Name] = w.tensorName(output, "the function returns")
	}
	w.addControlOutputs()
	if w.AppendHash {
		digest := sha256.Sum256(status.Must(messages.Marshal(w.def)))
		w.Name = fmt.Sprintf("%s_%x", w.Name, digest[:6])
	}
	w.def.Signature.Name = w.Name
	return w.def, nil
}

// argName turns the name of a node into one that an argument may have.
func argName(node string) string {
	name := strings.TrimLeft(strings.Map(func(r rune) rune {
		if r < 128 && isAlphanumeric(byte(r)) {
			return r
		}
		return '_'
	}, strings.ToLower(node)), "_0123456789")
	if name == "" {
		return "unknown"
	}
	return name
}

func (w *functionWriter) argDef(name string, o Output) *tfpb.OpDef_ArgDef {
	if o.DType().IsRef() {
		status.Refusef("%v is a reference (%v), which cannot be an input or output of the function %q", o, o.DType(), w.Name)
	}
	return &tfpb.OpDef_ArgDef{Name: name, Type: tfpb.DataType(o.DType())}
}

func (w *functionWriter) addOutputArgs() {
	for i, output := range w.Outputs {
		base := argName(output.Node.Name)
		if w.OutputNames != nil {
			if base = w.OutputNames[i]; w.names.taken[base] {
				status.Refusef("two outputs of the function %q are named %q", w.Name, base)
			}
		}
		w.def.Signature.OutputArg = append(w.def.Signature.OutputArg, w.argDef(w.names.unique(base), output))
	}
}

func (w *functionWriter) addInputArgs() {
	for _, input := range w.Inputs {
		if w.args[input] != "" {
			status.Refusef("%v is twice an input of the function %q", input, w.Name)
		}
		name := w.names.unique(argName(input.Node.Name))
		w.args[input], w.argOf[input.Node] = name, name
		w.def.Signature.InputArg = append(w.def.Signature.InputArg, w.argDef(name, input))
	}
}

func (w *functionWriter) isInputNode(n *Node) bool {
	if w.argOf[n] != "" && len(n.Types) != 1 {
		status.Refusef("%v has %d outputs, so to make one an input of the function %q, list the nodes of its body",
			n, len(n.Types), w.Name)
	}
	return w.argOf[n] != ""
}

// tensorName spells an output as a FunctionDef does.
func (w *functionWriter) tensorName(o Output, user string) string {
	if name := w.args[o]; name != "" {
		return name
	}
	if w.members[o.Node] == "" {
		status.Refusef("%s %v, which is neither an input nor in the body of the function %q", user, o, w.Name)
	}
	return w.members[o.Node] + o.Suffix()
}

// Suffix returns what follows the name of the node where a FunctionDef refers to the output.
func (o Output) Suffix() string {
	index := o.Index
	for _, arg := range o.Node.Signature.OutputArg {
		length := status.Must(op.ArgLength(arg, o.Node.Attrs))
		if index < length {
			return fmt.Sprintf(":%s:%d", arg.Name, index)
		}
		index -= length
	}
	panic("an output that its signature lacks")
}

func (w *functionWriter) addNode(n *Node) {
	def := &tfpb.NodeDef{Name: w.members[n], Op: n.Op(), Device: n.Device, Attr: n.Attrs}
	for _, input := range n.Inputs {
		def.Input = append(def.Input, w.tensorName(input, n.String()+" reads"))
	}
	for _, control := range n.Controls {
		name := w.members[control]
		if name == "" {
			if name = w.argOf[control]; name == "" {
				status.Refusef("%v waits for %v, which is not in the body of the function %q", n, control, w.Name)
			}
		}
		def.Input = append(def.Input, "^"+name)
	}
	for _, name := range slices.Sorted(maps.Keys(n.Attrs)) {
		w.declarePlaceholder(n, name)
	}
	w.def.NodeDef = append(w.def.NodeDef, def)
	w.def.Signature.IsStateful = w.def.Signature.IsStateful || n.Signature.IsStateful
}

// declarePlaceholder makes an attribute that is a placeholder one of the function's own.
func (w *functionWriter) declarePlaceholder(n *Node, attr string) {
	name, declared := n.Attrs[attr].GetPlaceholder(), &w.def.Signature.Attr
	if name != "" && !slices.ContainsFunc(*declared, func(def *tfpb.OpDef_AttrDef) bool { return def.Name == name }) {
		*declared = append(*declared, &tfpb.OpDef_AttrDef{Name: name, Type: n.Signature.AttrDef(attr).GetType()})
	}
}

func (w *functionWriter) addControlOutputs() {
	for i, n := range w.ControlOutputs {
		name := n.Name
		if w.ControlNames != nil {
			name = w.ControlNames[i]
		}
		if w.members[n] == "" {
			status.Refusef("the control output %v is not in the body of the function %q", n, w.Name)
		}
		if w.def.ControlRet[name] != "" {
			status.Refusef("two control outputs of the function %q are named %q", w.Name, name)
		}
		w.def.ControlRet[name] = w.members[n]
	}
	w.def.Signature.ControlOutput = slices.Sorted(maps.Keys(w.def.ControlRet))
}
