// Package graph holds TensorFlow's graphs and functions. A Graph is what a user builds or imports. A Body is a private
// copy of the part that one run needs, in the order in which it runs.
package graph

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// Role sets apart the nodes that an executor runs itself, without a kernel.
type Role uint8

// The roles. Each covers the op of that name and its forms for references.
const (
	Kernel Role = iota
	Const
	Arg
	NoOp
	Switch
	Merge
	Enter
	Exit
	NextIteration
	ControlTrigger
	Send
	Recv
)

var roles = map[string]Role{
	"Const": Const, "HostConst": Const, "NoOp": NoOp, "ControlTrigger": ControlTrigger,
	"Switch": Switch, "RefSwitch": Switch, "_SwitchN": Switch, "Merge": Merge, "RefMerge": Merge,
	"Enter": Enter, "RefEnter": Enter, "Exit": Exit, "RefExit": Exit,
	"NextIteration": NextIteration, "RefNextIteration": NextIteration,
	"Send": Send, "_Send": Send, "_HostSend": Send, "Recv": Recv, "_Recv": Recv, "_HostRecv": Recv,
}

// Node is one use of an op or function.
type Node struct {
	// ID is the node's index in its Graph or Body.
	ID        int
	Name      string
	Signature *op.Signature
	Role      Role
	// Attrs is replaced, never changed, so copies of the node share it.
	Attrs    op.Values
	Device   string
	Inputs   []Output
	Controls []*Node
	// InTypes are the dtypes that the op wants, and Types those that it gives.
	InTypes, Types []tensor.DType
	// Static is what is known of each output.
	Static []op.Static

	membership
	Schedule
}

// Output is one of the tensors that a node gives.
type Output struct {
	Node  *Node
	Index int
}

// Input is one of the places at which a node takes a tensor.
type Input struct {
	Node  *Node
	Index int
}

// DType returns the dtype of the output.
func (o Output) DType() tensor.DType { return o.Node.Types[o.Index] }

// Static returns what is known of the output.
func (o Output) Static() op.Static { return o.Node.Static[o.Index] }

func (o Output) String() string { return fmt.Sprintf("%s:%d", o.Node.Name, o.Index) }

// Check returns an error unless the node has such an output.
func (o Output) Check() error {
	if o.Index < 0 || o.Index >= len(o.Node.Types) {
		return status.Errorf(status.OutOfRange, "%v has %d outputs, so there is no output %d",
			o.Node, len(o.Node.Types), o.Index)
	}
	return nil
}

// NewNode returns a node without edges, after checking its attributes and filling in their defaults.
func NewNode(name string, signature *op.Signature, attrs op.Values) (*Node, error) {
	return newNode(name, signature, attrs, nil)
}

func newNode(name string, signature *op.Signature, attrs op.Values, allowed *allowance) (*Node, error) {
	n := &Node{Name: name, Signature: signature}
	if !signature.IsFunction {
		n.Role = roles[signature.Name]
	}
	err := status.Try(func() {
		n.Attrs = status.Must(complete(signature, attrs))
		allowed.take(signature.InputArg, n.Attrs)
		allowed.take(signature.OutputArg, n.Attrs)
		n.InTypes = status.Must(op.ArgTypes(signature.InputArg, n.Attrs))
		n.Types = status.Must(op.ArgTypes(signature.OutputArg, n.Attrs))
	})
	n.Static = make([]op.Static, len(n.Types))
	return n, n.Explain(err)
}

// complete is Signature.Complete, except that a placeholder passes for any value.
func complete(signature *op.Signature, attrs op.Values) (op.Values, error) {
	if firstPlaceholder(attrs) == "" {
		return signature.Complete(attrs)
	}
	known, placeholders := op.Values{}, op.Values{}
	for name, value := range attrs {
		if value.GetPlaceholder() == "" {
			known[name] = value
		} else {
			placeholders[name] = value
		}
	}
	others := slices.DeleteFunc(slices.Clone(signature.Attr), func(def *tfpb.OpDef_AttrDef) bool {
		return placeholders[def.Name] != nil
	})
	completed, err := (&op.Signature{OpDef: &tfpb.OpDef{Name: signature.Name, Attr: others}}).Complete(known)
	maps.Copy(placeholders, completed)
	return placeholders, err
}

func firstPlaceholder(attrs op.Values) string {
	for name, value := range attrs {
		if value.GetPlaceholder() != "" {
			return name
		}
	}
	return ""
}

// Instantiate builds the node's kernel.
func (n *Node) Instantiate() (*op.Instance, error) {
	if name := firstPlaceholder(n.Attrs); name != "" {
		return nil, status.Invalidf("the attribute %s is a placeholder, which has a value only in a function", name)
	}
	instance, err := op.Instantiate(n.Signature, n.Attrs, n.Name)
	if err == nil && n.IsForeign() {
		instance.Sources = n.Def().Input
	}
	return instance, err
}

// IsForeign reports whether the node's kernel and shape rule are the host's code.
func (n *Node) IsForeign() bool { return op.IsForeign(n.Signature, n.Attrs) }

// Op returns the name of the node's op or function.
func (n *Node) Op() string { return n.Signature.Name }

// Routes reports whether the node is part of a branch, a loop or a transfer, which an executor runs itself.
func (n *Node) Routes() bool { return n.Role >= Switch }

// Transfers reports whether the node passes a tensor between devices.
func (n *Node) Transfers() bool { return n.Role == Send || n.Role == Recv }

// IsInvariant reports whether the node is an Enter whose tensor serves all the rounds of its loop.
func (n *Node) IsInvariant() bool { return n.Role == Enter && n.Attrs["is_constant"].GetB() }

// Blocks reports whether the node may wait for another.
func (n *Node) Blocks() bool { return op.TraitsOf(n.Op())&op.Blocks != 0 }

// NamesVariable reports whether the node gives a variable's handle or reference, and takes no input.
func (n *Node) NamesVariable() bool {
	return n.Op() == "VarHandleOp" || n.Op() == "VariableV2" || n.Op() == "Variable"
}

// Out returns output i.
func (n *Node) Out(i int) Output { return Output{n, i} }

func (n *Node) String() string { return op.Label(n.Op(), n.Name) }

// Explain adds the op and the node to an error, which may be nil.
func (n *Node) Explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%v: %w", n, err)
}

// checkInputs returns an error unless the inputs suit the op.
func (n *Node) checkInputs() error {
	types := make([]tensor.DType, len(n.Inputs))
	for i, input := range n.Inputs {
		types[i] = input.DType()
	}
	return n.Explain(op.CheckInputs(n.Signature, n.Attrs, n.InTypes, types))
}

// predecessors returns the sources of the data and control inputs, in a new slice.
func (n *Node) predecessors() []*Node {
	nodes := make([]*Node, 0, len(n.Inputs)+len(n.Controls))
	for _, input := range n.Inputs {
		nodes = append(nodes, input.Node)
	}
	return append(nodes, n.Controls...)
}

// prerequisites returns the predecessors that run before n first does: all but the one that closes a loop.
func (n *Node) prerequisites() []*Node {
	return slices.DeleteFunc(n.predecessors(), func(p *Node) bool { return p.Role == NextIteration && n.Role == Merge })
}

// Callee returns the function that the node does nothing but call, if it is such a node.
func (n *Node) Callee() (op.FuncRef, bool) {
	switch {
	case n.Signature.IsFunction:
		return op.NewFuncRef(&tfpb.NameAttrList{Name: n.Op(), Attr: withoutHints(n.Attrs)}), true
	case n.Op() == "PartitionedCall" || n.Op() == "StatefulPartitionedCall":
		return op.NewFuncRef(n.Attrs["f"].GetFunc()), true
	}
	return op.FuncRef{}, false
}

// Functions returns every function that the node may call.
func (n *Node) Functions() (functions []op.FuncRef) {
	if callee, ok := n.Callee(); ok {
		return []op.FuncRef{callee}
	}
	for _, attr := range n.Signature.Attr {
		value := n.Attrs[attr.Name]
		if value.GetFunc().GetName() != "" {
			functions = append(functions, op.NewFuncRef(value.GetFunc()))
		}
		for _, function := range value.GetList().GetFunc() {
			functions = append(functions, op.NewFuncRef(function))
		}
	}
	return functions
}

// Copy returns a node with the same op and edges, which belongs to no graph.
func (n *Node) Copy() *Node {
	c := *n
	c.membership = membership{}
	c.Inputs, c.Controls, c.Static = slices.Clone(n.Inputs), slices.Clone(n.Controls), make([]op.Static, len(n.Types))
	return &c
}

func withoutHints(attrs op.Values) op.Values {
	attrs = maps.Clone(attrs)
	maps.DeleteFunc(attrs, func(name string, _ *tfpb.AttrValue) bool { return strings.HasPrefix(name, "_") })
	return attrs
}

// withAttr returns a copy of attrs in which name has the value, or is absent if that is nil.
func withAttr(attrs op.Values, name string, value *tfpb.AttrValue) op.Values {
	changed := make(op.Values, len(attrs)+1)
	maps.Copy(changed, attrs)
	changed[name] = value
	if value == nil {
		delete(changed, name)
	}
	return changed
}
