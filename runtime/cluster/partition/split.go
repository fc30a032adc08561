package partition

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/device"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// Options say where a call is made.
type Options struct {
	Library *graph.Library
	// Devices are those of the cluster. Home, one of them, runs the nodes that ask for none.
	Devices device.Set
	Home    *device.Device
	Soft    bool
	// Args has the device of each argument.
	Args []*device.Device
	// Gather brings every result home. Otherwise each stays where it is made.
	Gather bool
}

// Part is what one device runs of a function.
type Part struct {
	Device *device.Device
	Def    *tfpb.FunctionDef
	// Args and Results hold, for each argument and result of the part, its index in the whole function.
	Args    []int
	Results []int32

	// names has the text by which the part's nodes refer to an output, or with graph.ControlIndex to a node.
	names map[graph.Output]string
}

// Split returns the parts of a function that have anything to do. Their names are new.
func Split(function op.FuncRef, options Options) (_ []*Part, err error) {
	defer status.Catch(&err)
	e := status.Must(options.Library.Instantiate(function))
	e.Inline(options.Library.Instantiate)
	if len(e.Args) != len(options.Args) {
		return nil, status.Invalidf("the function %q takes %d inputs, got %d", function.Name, len(e.Args), len(options.Args))
	}
	nodes, isAwaited := e.Nodes, map[*graph.Node]bool{}
	for _, n := range nodes {
		n.Controls = slices.DeleteFunc(n.Controls, func(control *graph.Node) bool { return control.Role == graph.Arg })
		for _, control := range n.Controls {
			isAwaited[control] = true
		}
	}
	s := &splitter{
		placement: place(e, nodes, options), prefix: fmt.Sprintf("%s_%016x_", function.Name, rand.Uint64()),
		args: map[*graph.Node]int{}, nodeNames: map[*graph.Node]string{}, taken: map[string]bool{},
	}
	s.checkLoops(nodes)
	for i, arg := range e.Args {
		s.args[arg] = i
	}
	for _, n := range nodes {
		s.nodeNames[n] = s.unique(n.Name)
	}
	for _, n := range nodes {
		if n.Role != graph.Arg && !isEverywhere(n) {
			s.write(s.partOn(s.on[n]), n)
		}
	}
	for _, n := range nodes {
		if n.Kept && !isAwaited[n] && n.Role != graph.Arg && !isEverywhere(n) {
			s.partOn(s.on[n]).mustRun(s.nodeNames[n])
		}
	}
	for i, result := range e.Results {
		on := s.on[result.Node]
		if options.Gather {
			on = options.Home
		}
		s.addResult(s.partOn(on), i, result)
	}
	return s.parts, nil
}

type splitter struct {
	*placement
	prefix    string
	parts     []*Part
	args      map[*graph.Node]int
	nodeNames map[*graph.Node]string
	taken     map[string]bool
}

// isEverywhere reports whether a node is a constant of which each part that reads it gets a copy.
func isEverywhere(n *graph.Node) bool {
	return n.Role == graph.Const && len(n.Controls) == 0 && n.Device == ""
}

func (s *splitter) unique(base string) string {
	name := base
	for number := len(s.taken); s.taken[name]; number++ {
		name = base + "_" + strconv.Itoa(number)
	}
	s.taken[name] = true
	return name
}

func (s *splitter) partOn(on *device.Device) *Part {
	if i := slices.IndexFunc(s.parts, func(p *Part) bool { return p.Device == on }); i >= 0 {
		return s.parts[i]
	}
	signature := &tfpb.OpDef{Name: s.prefix + strconv.Itoa(len(s.parts)), IsStateful: true}
	part := &Part{
		Device: on, names: map[graph.Output]string{},
		Def: &tfpb.FunctionDef{Signature: signature, Ret: map[string]string{}, ControlRet: map[string]string{}},
	}
	s.parts = append(s.parts, part)
	return part
}

func (p *Part) add(name, opName string, attrs op.Values, inputs ...string) string {
	p.Def.NodeDef = append(p.Def.NodeDef, &tfpb.NodeDef{
		Name: name, Op: opName, Device: p.Device.FullName, Attr: attrs, Input: inputs,
	})
	return name
}

func (p *Part) mustRun(node string) {
	if p.Def.ControlRet[node] == "" {
		p.Def.ControlRet[node], p.Def.Signature.ControlOutput = node, append(p.Def.Signature.ControlOutput, node)
	}
}

func (s *splitter) write(p *Part, n *graph.Node) {
	var inputs []string
	for _, input := range n.Inputs {
		inputs = append(inputs, s.read(p, input))
	}
	for _, control := range n.Controls {
		if text := s.read(p, control.Out(graph.ControlIndex)); !slices.Contains(inputs[len(n.Inputs):], text) {
			inputs = append(inputs, text)
		}
	}
	attrs := n.Attrs
	if attrs["_class"] != nil { // It names nodes that may be in another part.
		attrs = maps.Clone(attrs)
		delete(attrs, "_class")
	}
	p.add(s.nodeNames[n], n.Op(), attrs, inputs...)
}

// read returns the text by which the part refers to o, after adding what brings o there.
func (s *splitter) read(p *Part, o graph.Output) string {
	if p.names[o] != "" {
		return p.names[o]
	}
	n, text := o.Node, "^"+s.nodeNames[o.Node]
	switch {
	case isEverywhere(n) && o.Index == graph.ControlIndex:
		s.write(p, n)
	case isEverywhere(n):
		s.read(p, n.Out(graph.ControlIndex))
		text = s.nodeNames[n] + o.Suffix()
	case s.on[n] != p.Device:
		text = s.cut(s.partOn(s.on[n]), p, o)
	case n.Role == graph.Arg:
		text = s.unique("input_" + strconv.Itoa(s.args[n]))
		p.Args = append(p.Args, s.args[n])
		p.Def.Signature.InputArg = append(p.Def.Signature.InputArg,
			&tfpb.OpDef_ArgDef{Name: text, Type: tfpb.DataType(o.DType())})
	case o.Index != graph.ControlIndex:
		text = s.nodeNames[n] + o.Suffix()
	}
	p.names[o] = text
	return text
}

// cut sends o from one part to another. A control edge carries an empty constant.
func (s *splitter) cut(from, to *Part, o graph.Output) string {
	source, dtype := s.read(from, o), tensor.Float32
	if o.Index == graph.ControlIndex {
		empty := &tfpb.TensorProto{Dtype: tfpb.DataType(dtype), TensorShape: tensor.Ranked(tensor.Shape{0}).Proto()}
		source = from.add(s.unique("signal"), "Const", op.Values{"dtype": op.Value(dtype), "value": op.Value(empty)},
			source) + ":output:0"
	} else {
		dtype = o.DType().Base()
	}
	send := s.unique("send")
	from.mustRun(from.add(send, "_Send", TransferAttrs("T", dtype, from.Device, to.Device, send), source))
	recv := to.add(s.unique("recv"), "_Recv", TransferAttrs("tensor_type", dtype, from.Device, to.Device, send))
	if o.Index == graph.ControlIndex {
		// In TensorFlow, a control edge from a receive is alive even if its tensor is dead.
		return "^" + to.add(s.unique("signalled"), "Identity", op.Values{"T": op.Value(dtype)}, recv+":tensor:0")
	}
	return recv + ":tensor:0"
}

// TransferAttrs returns the attributes of a _Send, whose typeAttr is T, or of a _Recv, whose typeAttr is tensor_type.
func TransferAttrs(typeAttr string, dtype tensor.DType, from, to *device.Device, name string) op.Values {
	return op.Values{
		typeAttr: op.Value(dtype), "tensor_name": op.Value(name), "client_terminated": op.Value(false),
		"send_device":             op.Value(from.FullName),
		"send_device_incarnation": op.Value(int(from.Incarnation)),
		"recv_device":             op.Value(to.FullName),
	}
}

func (s *splitter) addResult(p *Part, number int, result graph.Output) {
	name := s.unique("output_" + strconv.Itoa(number))
	p.Def.Ret[name], p.Results = s.read(p, result), append(p.Results, int32(number))
	p.Def.Signature.OutputArg = append(p.Def.Signature.OutputArg, &tfpb.OpDef_ArgDef{
		Name: name, Type: tfpb.DataType(result.DType().Base()),
	})
}
