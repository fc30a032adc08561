package graph

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"libtfgo/internal/limits"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// expansion is the nodes of a function, not yet in any order.
type expansion struct {
	Args    []*Node
	Results []Output
	// Effects must run, whether or not the results need them.
	Effects []*Node
}

// Instantiate returns the body of a function for given attributes.
func (l *Library) Instantiate(ref op.FuncRef) (*Body, error) {
	nodes, err := l.expand(ref)
	if err != nil {
		return nil, err
	}
	body := &Body{Args: nodes.Args, Results: nodes.Results}
	if err := body.schedule(nodes.Effects); err != nil {
		return nil, fmt.Errorf("in the function %q: %w", ref.Name, err)
	}
	return body, nil
}

// expand returns the nodes of a function for given attributes.
func (l *Library) expand(ref op.FuncRef) (*expansion, error) {
	function := l.Function(ref.Name)
	if function == nil {
		if signature := op.Lookup(ref.Name); signature != nil {
			return wrapOp(signature, ref.Attrs)
		}
		return nil, status.Errorf(status.NotFound, "there is no function named %q", ref.Name)
	}
	if function.Damage != nil {
		return nil, function.Damage
	}
	in := &instantiation{library: l, def: function.Def, args: map[string][]Output{}, nodes: map[string]*Node{}}
	err := status.Try(func() {
		in.attrs = status.Must(function.Signature.Complete(ref.Attrs))
		in.build()
	})
	if err != nil {
		return nil, fmt.Errorf("in the function %q: %w", ref.Name, err)
	}
	return &in.body, nil
}

// wrapOp returns a function that runs one op, since an attribute of type func may name one.
func wrapOp(signature *op.Signature, attrs op.Values) (*expansion, error) {
	n, err := NewNode(signature.Name, signature, attrs)
	if err != nil {
		return nil, err
	}
	body := &expansion{Effects: []*Node{n}}
	for i, dtype := range n.InTypes {
		body.Args = append(body.Args, newArg("arg"+strconv.Itoa(i), dtype))
		n.Inputs = append(n.Inputs, body.Args[i].Out(0))
	}
	for i := range n.Types {
		body.Results = append(body.Results, n.Out(i))
	}
	return body, nil
}

type instantiation struct {
	library *Library
	def     *tfpb.FunctionDef
	attrs   op.Values
	args    map[string][]Output
	nodes   map[string]*Node
	body    expansion
	// passedOn is the bytes of attributes that the function hands to others.
	passedOn int
}

func (in *instantiation) argTypes(arg *tfpb.OpDef_ArgDef) []tensor.DType {
	return status.Must(op.ArgTypes([]*tfpb.OpDef_ArgDef{arg}, in.attrs))
}

func (in *instantiation) build() {
	allowed := allowanceFor(in.def.NodeDef, in.def.Signature)
	allowed.take(in.def.Signature.InputArg, in.attrs)
	for _, arg := range in.def.Signature.InputArg {
		outputs := []Output{}
		for _, dtype := range in.argTypes(arg) {
			n := newArg(arg.Name, dtype)
			in.body.Args, outputs = append(in.body.Args, n), append(outputs, n.Out(0))
		}
		in.args[arg.Name] = outputs
	}
	var effects []*Node
	for _, def := range in.def.NodeDef {
		if in.nodes[def.Name] != nil {
			status.Refusef("two nodes are named %q", def.Name)
		}
		signature := status.Must(in.library.Signature(def.Op))
		n := status.Must(newNode(def.Name, signature, in.substituted(def.Attr, signature.IsFunction), allowed))
		n.Device, in.nodes[def.Name] = def.Device, n
		if n.Signature.IsStateful && !readsVariable[n.Op()] {
			effects = append(effects, n)
		}
	}
	for _, def := range in.def.NodeDef {
		n := in.nodes[def.Name]
		status.Check(n.Explain(status.Try(func() { in.connect(n, def.Input) })))
		status.Check(n.checkInputs())
	}
	for _, arg := range in.def.Signature.OutputArg {
		in.addResults(arg)
	}
	for _, name := range slices.Sorted(maps.Values(in.def.ControlRet)) {
		effects = append(effects, in.node(name))
	}
	if slices.ContainsFunc(in.def.NodeDef, func(def *tfpb.NodeDef) bool { return roles[def.Op] == Enter }) {
		effects = outsideLoops(effects)
	}
	in.body.Effects = effects
}

// outsideLoops returns the nodes that are in no loop. Those in a loop run if its results need them, or if
// they are one end of a transfer.
func outsideLoops(nodes []*Node) []*Node {
	depth := map[*Node]int{}
	for _, n := range postOrder(nodes, (*Node).prerequisites) {
		if predecessors := n.prerequisites(); len(predecessors) > 0 {
			depth[n] = depth[predecessors[0]]
		}
		switch n.Role {
		case Enter:
			depth[n]++
		case Exit:
			depth[n]--
		}
	}
	return slices.DeleteFunc(nodes, func(n *Node) bool { return depth[n] > 0 && !n.Transfers() })
}

// substituted returns attrs with each placeholder replaced by the function's attribute of that name.
func (in *instantiation) substituted(attrs op.Values, ofFunction bool) op.Values {
	if !mayHoldPlaceholders(attrs) {
		return attrs
	}
	result := make(op.Values, len(attrs))
	for name, value := range attrs {
		switch v := value.GetValue().(type) {
		case *tfpb.AttrValue_Placeholder:
			if value = in.attrs[v.Placeholder]; value == nil {
				status.Refusef("the attribute %s refers to $%s, which has no value", name, v.Placeholder)
			}
			if ofFunction {
				in.passOn(value)
			}
		case *tfpb.AttrValue_Func:
			value = op.Value(in.substitutedFunc(v.Func))
		case *tfpb.AttrValue_List:
			if functions := slices.Clone(v.List.GetFunc()); len(functions) > 0 {
				for i, function := range functions {
					functions[i] = in.substitutedFunc(function)
				}
				value = op.Value(functions)
			}
		}
		result[name] = value
	}
	return result
}

// mayHoldPlaceholders reports whether an attribute is one, or is a function, whose own attributes may be.
func mayHoldPlaceholders(attrs op.Values) bool {
	for _, value := range attrs {
		_, isPlaceholder := value.GetValue().(*tfpb.AttrValue_Placeholder)
		if isPlaceholder || value.GetFunc() != nil || len(value.GetList().GetFunc()) > 0 {
			return true
		}
	}
	return false
}

func (in *instantiation) substitutedFunc(function *tfpb.NameAttrList) *tfpb.NameAttrList {
	return &tfpb.NameAttrList{Name: function.GetName(), Attr: in.substituted(function.GetAttr(), true)}
}

// passOn limits the bytes of attributes that are passed on to other functions. A function that calls itself could
// otherwise double an attribute at each call.
func (in *instantiation) passOn(value *tfpb.AttrValue) {
	in.passedOn += proto.Size(value)
	if in.passedOn > limits.PassedAttrBytes {
		status.Refusef("it passes %d bytes of its attributes on to functions, and the limit is %d",
			in.passedOn, limits.PassedAttrBytes)
	}
}

func (in *instantiation) node(name string) *Node {
	if n := in.nodes[name]; n != nil {
		return n
	}
	if arg := in.args[name]; len(arg) > 0 {
		return arg[0].Node
	}
	status.Refusef("there is no node named %q", name)
	return nil
}

func (in *instantiation) connect(n *Node, inputs []string) {
	for _, text := range inputs {
		if name, isControl := strings.CutPrefix(text, "^"); isControl {
			n.Controls = append(n.Controls, in.node(name))
		} else {
			n.Inputs = append(n.Inputs, in.outputs(text)...)
		}
	}
}

// outputs returns the tensors that "arg", "arg:index", "node:output" or "node:output:index" stands for.
func (in *instantiation) outputs(text string) []Output {
	name, rest, _ := strings.Cut(text, ":")
	outputs, isArg := in.args[name]
	if n := in.nodes[name]; n != nil && (!isArg || rest != "" && (rest[0] < '0' || rest[0] > '9')) {
		var argName string
		argName, rest, _ = strings.Cut(rest, ":")
		start, end, err := op.ArgRange(n.Signature.OutputArg, n.Attrs, argName)
		if err != nil {
			status.Refusef("%q does not exist: %v has no output named %q", text, n, argName)
		}
		if index, err := strconv.Atoi(rest); err == nil && index >= 0 && index < end-start {
			return []Output{n.Out(start + index)}
		}
		outputs = nil
		for i := start; i < end; i++ {
			outputs = append(outputs, n.Out(i))
		}
	} else if !isArg {
		status.Refusef("there is no argument or node for %q", text)
	}
	if rest == "" {
		return outputs
	}
	index, err := strconv.Atoi(rest)
	if err != nil || index < 0 || index >= len(outputs) {
		status.Refusef("%q does not exist: there are %d such tensors", text, len(outputs))
	}
	return outputs[index : index+1]
}

func (in *instantiation) addResults(arg *tfpb.OpDef_ArgDef) {
	text, ok := in.def.Ret[arg.Name]
	if !ok {
		status.Refusef("nothing is returned for the output %q", arg.Name)
	}
	outputs, want := in.outputs(text), in.argTypes(arg)
	got := make([]tensor.DType, len(outputs))
	for i, output := range outputs {
		got[i] = output.DType().Base()
	}
	if !slices.Equal(got, want) {
		status.Refusef("the output %q must be %v, but %q is %v", arg.Name, want, text, got)
	}
	in.body.Results = append(in.body.Results, outputs...)
}
