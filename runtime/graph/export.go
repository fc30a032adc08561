package graph

import "libtfgo/proto/tfpb"

// Def returns the node as a NodeDef, which shares its attributes.
func (n *Node) Def() *tfpb.NodeDef {
	def := &tfpb.NodeDef{Name: n.Name, Op: n.Op(), Device: n.Device, Attr: n.Attrs}
	for _, input := range n.Inputs {
		def.Input = append(def.Input, TensorName{input.Node.Name, input.Index}.String())
	}
	for _, control := range n.Controls {
		def.Input = append(def.Input, TensorName{control.Name, ControlIndex}.String())
	}
	def.ProtoReflect().SetUnknown(n.extra)
	return def
}

// Versions returns the versions of the graph, which the caller must not change.
func (g *Graph) Versions() *tfpb.VersionDef { return g.versions }

// Def returns the graph as a GraphDef, which the caller must not change.
func (g *Graph) Def() *tfpb.GraphDef {
	def := &tfpb.GraphDef{Versions: g.versions, Library: g.Library.Proto()}
	for _, n := range g.nodes {
		def.Node = append(def.Node, n.Def())
	}
	return def
}

// Def returns the body as a GraphDef, to be read by people.
func (b *Body) Def() *tfpb.GraphDef {
	def := &tfpb.GraphDef{Versions: &tfpb.VersionDef{Producer: Version}}
	for _, n := range b.Nodes {
		def.Node = append(def.Node, n.Def())
	}
	return def
}
