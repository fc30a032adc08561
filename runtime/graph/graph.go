package graph

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// Version is the GraphDef version of TensorFlow 2.19, whose ops libtfgo has.
const Version = 2129

// Graph is a graph that grows as its user adds to it. Callers hold its lock while they use it or its nodes, except
// where a method says otherwise.
type Graph struct {
	sync.RWMutex
	Library Library

	nodes     []*Node
	byName    map[string]*Node
	versions  *tfpb.VersionDef
	inference Inference
	edits     atomic.Uint64
}

// membership holds the fields of a node that are set only in a Graph.
type membership struct {
	graph *Graph
	// consumers and followers list the data and control edges that leave the node.
	consumers []Input
	followers []*Node
	// extra holds the fields of the NodeDef that libtfgo does not read.
	extra []byte
}

// New returns an empty graph, which must be released.
func New() *Graph {
	return &Graph{byName: map[string]*Node{}, versions: &tfpb.VersionDef{Producer: Version}}
}

// Release frees the constants that shape inference has worked out. It takes the lock itself.
func (g *Graph) Release() {
	g.Lock()
	defer g.Unlock()
	for _, n := range g.nodes {
		clear(n.Static)
	}
	g.inference.Close()
}

// Clear removes every node and function. Nothing may refer to them any longer.
func (g *Graph) Clear() {
	g.nodes, g.byName, g.versions = nil, map[string]*Node{}, &tfpb.VersionDef{Producer: Version}
	g.inference.Close()
	for _, name := range g.Library.Names() {
		_ = g.Library.Remove(name) // It is there.
	}
	g.edits.Add(1)
}

// Nodes returns the nodes in the order in which they were added.
func (g *Graph) Nodes() []*Node { return g.nodes }

// Node returns the node of that name, or nil.
func (g *Graph) Node(name string) *Node { return g.byName[name] }

// Edits counts the changes to existing nodes and functions, so that a session can tell when what it has prepared is out
// of date. It needs no lock.
func (g *Graph) Edits() uint64 { return g.edits.Load() }

// Graph returns the graph that the node belongs to. It needs no lock.
func (n *Node) Graph() *Graph { return n.graph }

// Consumers returns the inputs that the output goes to.
func (o Output) Consumers() (inputs []Input) {
	for _, input := range o.Node.consumers {
		if input.Node.Inputs[input.Index] == o {
			inputs = append(inputs, input)
		}
	}
	return inputs
}

// Followers returns the nodes that have n as a control input.
func (n *Node) Followers() []*Node { return n.followers }

// CheckNode returns an error unless the node is in the graph. It needs no lock.
func (g *Graph) CheckNode(n *Node) error {
	if n.graph != g {
		return status.Invalidf("%v belongs to another graph", n)
	}
	return nil
}

// CheckOutputs returns an error unless the graph has the outputs. It needs no lock.
func (g *Graph) CheckOutputs(outputs ...Output) error {
	for _, o := range outputs {
		if err := g.CheckNode(o.Node); err != nil {
			return err
		}
		if err := o.Check(); err != nil {
			return err
		}
	}
	return nil
}

// Spec describes a node to add. Dtypes and lengths that follow from the inputs may be left out of Attrs.
type Spec struct {
	Op, Name, Device string
	// Inputs holds the tensors of each argument: one, or a list.
	Inputs   [][]Output
	Controls []*Node
	Attrs    op.Values
}

// Add checks a node, infers its shapes and adds it. On error the graph is as it was.
func (g *Graph) Add(spec Spec) (_ *Node, err error) {
	defer status.Catch(&err)
	status.Check(checkNodeName(spec.Name))
	if g.byName[spec.Name] != nil {
		return nil, status.Invalidf("the graph already has a node named %q", spec.Name)
	}
	signature := status.Must(g.Library.Signature(spec.Op))
	label := op.Label(spec.Op, spec.Name)
	if len(spec.Inputs) != len(signature.InputArg) {
		return nil, status.Invalidf("%s: expected %d inputs or lists of inputs, got %d",
			label, len(signature.InputArg), len(spec.Inputs))
	}
	types := make([][]tensor.DType, len(spec.Inputs))
	for i, arg := range spec.Inputs {
		if def := signature.InputArg[i]; !op.IsList(def) && len(arg) != 1 {
			return nil, status.Invalidf("%s: input %s is one tensor, got a list of %d", label, def.Name, len(arg))
		}
		status.Check(g.CheckOutputs(arg...))
		for _, input := range arg {
			types[i] = append(types[i], input.DType().Base())
		}
	}
	attrs := op.Values{}
	maps.Copy(attrs, spec.Attrs)
	signature.Infer(attrs, types)
	n := status.Must(NewNode(spec.Name, signature, attrs))
	n.Device, n.Inputs = spec.Device, slices.Concat(spec.Inputs...)
	for _, control := range spec.Controls {
		status.Check(g.CheckNode(control))
	}
	n.Controls = distinct(spec.Controls)
	status.Check(n.checkInputs())
	status.Check(n.Explain(g.inference.Infer(n)))
	g.adopt(n)
	return n, nil
}

func distinct(nodes []*Node) []*Node {
	if len(nodes) < 2 {
		return slices.Clone(nodes)
	}
	seen := make(map[*Node]bool, len(nodes))
	return slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool {
		repeated := seen[n]
		seen[n] = true
		return repeated
	})
}

// adopt adds checked nodes, whose edges may lead to each other.
func (g *Graph) adopt(nodes ...*Node) {
	for _, n := range nodes {
		n.ID, n.graph = len(g.nodes), g
		g.nodes, g.byName[n.Name] = append(g.nodes, n), n
		for i, input := range n.Inputs {
			input.Node.consumers = append(input.Node.consumers, Input{n, i})
		}
		for _, control := range n.Controls {
			control.followers = append(control.followers, n)
		}
	}
}

// Atomically calls change, which may add nodes and alter only those. If change throws, Atomically removes them and
// throws the error on.
func (g *Graph) Atomically(change func()) {
	count := len(g.nodes)
	err := status.Try(change)
	if err == nil {
		return
	}
	isNew := func(n *Node) bool { return n.ID >= count }
	for _, n := range g.nodes[count:] {
		delete(g.byName, n.Name)
	}
	g.nodes = g.nodes[:count]
	for _, n := range g.nodes {
		n.consumers = slices.DeleteFunc(n.consumers, func(input Input) bool { return isNew(input.Node) })
		n.followers = slices.DeleteFunc(n.followers, isNew)
	}
	status.Throw(err)
}
