package graph

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

// This file changes nodes that are in a graph already. Sessions see each change from their next run on.

// SetInput connects an input to another output.
func (g *Graph) SetInput(input Input, source Output) error {
	if err := g.CheckOutputs(source); err != nil {
		return err
	}
	n := input.Node
	if input.Index < 0 || input.Index >= len(n.Inputs) {
		return status.Errorf(status.OutOfRange, "%v has %d inputs, so there is no input %d", n, len(n.Inputs), input.Index)
	}
	if want := n.InTypes[input.Index]; want != source.DType() && want != source.DType().Base() {
		return status.Invalidf("%v: input %d must be %v, but %v is %v", n, input.Index, want, source, source.DType())
	}
	old := n.Inputs[input.Index]
	if _, ok := old.Static().Shape.Merge(source.Static().Shape); !ok {
		return status.Invalidf("%v: input %d has the shape %v, but %v has %v",
			n, input.Index, old.Static().Shape, source, source.Static().Shape)
	}
	g.connect(input, source)
	g.edits.Add(1)
	return nil
}

func (g *Graph) connect(input Input, source Output) {
	old := input.Node.Inputs[input.Index].Node
	old.consumers = slices.DeleteFunc(old.consumers, func(other Input) bool { return other == input })
	input.Node.Inputs[input.Index] = source
	source.Node.consumers = append(source.Node.consumers, input)
}

// AddControl makes n wait for control.
func (g *Graph) AddControl(n, control *Node) {
	if !slices.Contains(n.Controls, control) {
		n.Controls, control.followers = append(n.Controls, control), append(control.followers, n)
		g.edits.Add(1)
	}
}

// ClearControls removes the control inputs of n.
func (g *Graph) ClearControls(n *Node) {
	for _, control := range n.Controls {
		control.followers = slices.DeleteFunc(control.followers, func(other *Node) bool { return other == n })
	}
	n.Controls = nil
	g.edits.Add(1)
}

// SetDevice changes the device that n asks for.
func (g *Graph) SetDevice(n *Node, device string) {
	n.Device = device
	g.edits.Add(1)
}

// SetAttr changes an attribute. A nil value removes it, or restores its default. The dtypes of the node's inputs and
// outputs must stay as they are, since its edges do.
func (g *Graph) SetAttr(n *Node, name string, value *tfpb.AttrValue) error {
	changed, err := NewNode(n.Name, n.Signature, withAttr(n.Attrs, name, value))
	if err != nil {
		return err
	}
	if !slices.Equal(changed.InTypes, n.InTypes) || !slices.Equal(changed.Types, n.Types) {
		return status.Invalidf("%v: changing %s would turn its dtypes from %v -> %v into %v -> %v",
			n, name, n.InTypes, n.Types, changed.InTypes, changed.Types)
	}
	n.Attrs = changed.Attrs
	g.edits.Add(1)
	return nil
}

// SetFullType records a serialized FullTypeDef, to be exported with n.
func (g *Graph) SetFullType(n *Node, fullType []byte) {
	const field = 7
	var kept []byte
	for rest := n.extra; len(rest) > 0; {
		number, _, length := protowire.ConsumeField(rest)
		if number != field {
			kept = append(kept, rest[:length]...)
		}
		rest = rest[length:]
	}
	n.extra = protowire.AppendBytes(protowire.AppendTag(kept, field, protowire.BytesType), fullType)
}

// RefineShape adds to what is known of the shape of an output.
func (g *Graph) RefineShape(o Output, shape tensor.Partial) error {
	merged, ok := o.Static().Shape.Merge(shape)
	if !ok {
		return status.Invalidf("%v has the shape %v, which contradicts %v", o, o.Static().Shape, shape)
	}
	o.Node.Static[o.Index].Shape = merged
	return nil
}

// RemoveFunction takes a function out of the graph's library.
func (g *Graph) RemoveFunction(name string) error {
	g.edits.Add(1)
	return g.Library.Remove(name)
}
