package graph

import (
	"slices"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// Body is a program: nodes in an order in which they can run, with all their edges. A pass keeps that order among the
// nodes that have state, and hands on the control edges of the nodes that it removes.
type Body struct {
	Nodes []*Node
	// Args are in Nodes too, and have the role Arg.
	Args    []*Node
	Results []Output
}

// Schedule holds the fields of a node that are set only in a Body.
type Schedule struct {
	// Guarded nodes may run many times, late or not at all: they follow a Switch, an Enter or an op that waits. A run
	// has to heed only the control edges that leave these, since the order of the list takes care of the others.
	Guarded bool
	// Kept nodes run even if nothing uses their outputs.
	Kept bool
	// Frame is the loop in which the node runs, or nil. The nodes of a loop are adjacent.
	Frame *Frame
	// Enters is the loop that an Enter leads into.
	Enters *Frame
	// Value is the tensor of a Const, and Instance the kernel of a node with that role, once they are prepared.
	Value    *tensor.Tensor
	Instance *op.Instance
}

// Frame is a loop made of Enter, NextIteration and Exit nodes.
type Frame struct {
	Name   string
	Parent *Frame
	// outer counts the loops around this one.
	outer int
}

var (
	argSignature   = &op.Signature{OpDef: &tfpb.OpDef{Name: "_Arg"}}
	constSignature = &op.Signature{OpDef: &tfpb.OpDef{Name: "Const"}}
)

func newArg(name string, dtype tensor.DType) *Node {
	return &Node{
		Name: name, Signature: argSignature, Role: Arg, Types: []tensor.DType{dtype}, Static: make([]op.Static, 1),
	}
}

// MakeArg turns a node with one output into a further argument. The IDs stay as they are.
func (b *Body) MakeArg(n *Node) {
	id := n.ID
	*n = *newArg(n.Name, n.Types[0])
	n.ID = id
	b.Args = append(b.Args, n)
}

// NewConst returns a node for a Body that gives value, which the caller keeps alive.
func NewConst(name string, value *tensor.Tensor) *Node {
	n := NewUnfilledConst(name, value.DType(), value.Shape())
	n.Value, n.Static[0].Value = value, value
	return n
}

// NewUnfilledConst is NewConst for a value that the caller sets later.
func NewUnfilledConst(name string, dtype tensor.DType, shape tensor.Shape) *Node {
	return &Node{
		Name: name, Signature: constSignature, Role: Const, Types: []tensor.DType{dtype},
		Static: []op.Static{{Shape: tensor.Ranked(shape)}},
	}
}

// Request says what a run is given, and what it must compute.
type Request struct {
	Feeds, Fetches []Output
	Targets        []*Node
	// Staged is set if the feeds arrive over several calls.
	Staged bool
}

// Extract returns the body that answers a request. Its arguments are the feeds.
func (g *Graph) Extract(request Request) (*Body, error) {
	body, fed, fedOutputs := &Body{}, map[Output]*Node{}, map[*Node]int{}
	for _, feed := range request.Feeds {
		if fed[feed] != nil {
			return nil, status.Invalidf("%v is fed twice", feed)
		}
		arg := newArg(feed.String(), feed.DType().Base())
		arg.Guarded = request.Staged
		fed[feed], body.Args = arg, append(body.Args, arg)
		fedOutputs[feed.Node]++
	}
	copies, pending := map[*Node]*Node{}, []*Node(nil)
	copyOf := func(n *Node) *Node {
		if fedOutputs[n] > 0 && isFed[n.Op()] {
			return fed[n.Out(0)]
		}
		if copies[n] == nil {
			copies[n] = n.Copy()
			pending = append(pending, copies[n])
		}
		return copies[n]
	}
	outputOf := func(o Output) Output {
		if arg := fed[o]; arg != nil {
			return arg.Out(0)
		}
		return copyOf(o.Node).Out(o.Index)
	}
	var targets []*Node
	for _, fetch := range request.Fetches {
		body.Results = append(body.Results, outputOf(fetch))
	}
	for _, target := range request.Targets {
		targets = append(targets, copyOf(target))
	}
	for len(pending) > 0 {
		n := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		for i, input := range n.Inputs {
			n.Inputs[i] = outputOf(input)
			if n.InTypes[i].IsRef() && fed[input] != nil {
				return nil, status.Invalidf("%v needs the variable %v itself, so a value cannot be fed for it", n, input)
			}
		}
		for i, control := range n.Controls {
			n.Controls[i] = copyOf(control)
		}
	}
	return body, body.schedule(targets)
}

// Copy returns a body with copies of the nodes.
func (b *Body) Copy() *Body {
	c := &Body{Nodes: make([]*Node, len(b.Nodes)), Args: slices.Clone(b.Args), Results: slices.Clone(b.Results)}
	for i, n := range b.Nodes {
		c.Nodes[i] = n.Copy()
	}
	for _, n := range c.Nodes {
		for i, input := range n.Inputs {
			n.Inputs[i].Node = c.Nodes[input.Node.ID]
		}
		for i, control := range n.Controls {
			n.Controls[i] = c.Nodes[control.ID]
		}
	}
	for i, arg := range c.Args {
		c.Args[i] = c.Nodes[arg.ID]
	}
	for i, result := range c.Results {
		c.Results[i].Node = c.Nodes[result.Node.ID]
	}
	return c
}

func (b *Body) number() {
	for i, n := range b.Nodes {
		n.ID = i
	}
}
