package model

import (
	"cmp"
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
)

// Select returns a signature that feeds and fetches any tensors of the graph, and runs the operations in targets. As in
// a bare session, a feed may have any shape.
func (g *Graph) Select(feeds, fetches, targets []string) (_ *Signature, err error) {
	defer status.Catch(&err)
	s := &Signature{Graph: g, targets: targets}
	for _, name := range feeds {
		spec := status.Must(g.FindTensor(name))
		spec.Shape = tensor.Partial{}
		s.Inputs = append(s.Inputs, spec)
	}
	for _, name := range fetches {
		s.Outputs = append(s.Outputs, status.Must(g.FindTensor(name)))
	}
	for _, name := range targets {
		if g.nodes[graph.ParseTensorName(name).Node] == nil {
			return nil, g.noSuchNode(name)
		}
	}
	return s, nil
}

// FindTensor is Tensor with an error that helps to find the right name.
func (g *Graph) FindTensor(name string) (Spec, error) {
	spec, found := g.Tensor(name)
	if found {
		return spec, nil
	}
	imported, _ := g.runtimeGraph() // After an error it is empty.
	if node := imported.Node(graph.ParseTensorName(name).Node); node != nil {
		return spec, status.Errorf(status.NotFound, "the graph has no %q: that operation has %d outputs",
			name, len(node.Types))
	}
	return spec, g.noSuchNode(name)
}

func (g *Graph) noSuchNode(name string) error {
	const mostSimilar = 3
	wanted := graph.ParseTensorName(name).Node
	var similar []string
	for _, node := range g.graphDef().Node {
		if 2*sharedEnds(node.Name, wanted) > len(wanted) {
			similar = append(similar, node.Name)
		}
	}
	if similar == nil {
		return status.Errorf(status.NotFound, "the graph has no %q", name)
	}
	slices.SortStableFunc(similar, func(a, b string) int {
		return cmp.Or(sharedEnds(b, wanted)-sharedEnds(a, wanted), len(a)-len(b))
	})
	return status.Errorf(status.NotFound, "the graph has no %q; similar names are %q",
		name, similar[:min(len(similar), mostSimilar)])
}

// sharedEnds counts the bytes that two names have in common at their start and at their end.
func sharedEnds(a, b string) int {
	start, end, shorter := 0, 0, min(len(a), len(b))
	for start < shorter && a[start] == b[start] {
		start++
	}
	for start+end < shorter && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	return start + end
}
