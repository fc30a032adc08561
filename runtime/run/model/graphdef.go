package model

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"libtfgo/internal/limits"
	"libtfgo/proto/tfpb"
	"libtfgo/proto/xlapb"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// readGraphDef returns a GraphDef, binary or in text, as the one graph of a SavedModel.
func readGraphDef(path string) (*tfpb.SavedModel, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > limits.MessageBytes {
		return nil, status.Invalidf("%q has %d bytes, and a GraphDef holds at most %d", path, info.Size(),
			limits.MessageBytes)
	}
	data, err := fileio.Anywhere.Read(path)
	if err != nil {
		return nil, err
	}
	def := &tfpb.GraphDef{}
	err = proto.Unmarshal(data, def)
	if (err != nil || !hasOps(def)) && utf8.Valid(data) {
		err = parseText(data, def)
	}
	if err == nil && hasOps(def) {
		return &tfpb.SavedModel{MetaGraphs: []*tfpb.MetaGraphDef{{GraphDef: def}}}, nil
	}
	extension := strings.ToLower(filepath.Ext(path))
	if what, known := byExtension[extension]; known {
		return nil, what.at(path)
	}
	if module := (&xlapb.HloModuleProto{}); proto.Unmarshal(data, module) == nil && len(module.Computations) > 0 {
		return nil, hloModule.at(path)
	}
	advice := "Give the folder of a SavedModel, or the .pb file of a frozen graph."
	if err != nil && (extension == ".pb" || extension == ".pbtxt") {
		advice = fmt.Sprintf("If it is meant to be a GraphDef, it is damaged or cut off: %v", err)
	}
	return nil, refuse(path, "not a SavedModel or a GraphDef", advice)
}

func hasOps(def *tfpb.GraphDef) bool {
	return len(def.Node) > 0 && !slices.ContainsFunc(def.Node, func(n *tfpb.NodeDef) bool { return n.Op == "" })
}

// runtimeGraph returns the graph as the runtime sees it, with inferred shapes. It is made on first use, and all the
// sessions of the graph share it.
func (g *Graph) runtimeGraph() (*graph.Graph, error) {
	g.importing.Do(func() { g.importErr = importInto(g.imported, g.meta) })
	return g.imported, g.importErr
}

func (g *Graph) graphDef() *tfpb.GraphDef {
	if g.meta.GraphDef == nil {
		return &tfpb.GraphDef{}
	}
	return g.meta.GraphDef
}

// Tensor describes any tensor of the graph, which is named as "node" or "node:1".
func (g *Graph) Tensor(name string) (Spec, bool) {
	parsed := graph.ParseTensorName(name)
	def := g.nodes[parsed.Node]
	if def == nil || parsed.Index < 0 {
		return Spec{}, false
	}
	spec := Spec{Name: name, Tensor: fmt.Sprintf("%s:%d", parsed.Node, parsed.Index)}
	if imported, err := g.runtimeGraph(); err == nil {
		imported.RLock()
		defer imported.RUnlock()
		output := imported.Node(parsed.Node).Out(parsed.Index)
		if output.Check() != nil {
			return spec, false
		}
		spec.DType, spec.Shape = output.DType().Base(), output.Static().Shape
	} else if signature := op.Lookup(def.Op); signature != nil { // One unknown op should not hide the rest.
		node, _ := graph.NewNode(def.Name, signature, def.Attr)
		if parsed.Index >= len(node.Types) {
			return spec, false
		}
		spec.DType = node.Types[parsed.Index].Base()
		if isPlaceholder(def) && def.Attr["shape"].GetShape() != nil {
			spec.Shape, _ = tensor.PartialFromProto(def.Attr["shape"].GetShape()) // A bad shape stays unknown.
		}
	}
	return spec, true
}

func isPlaceholder(node *tfpb.NodeDef) bool { return strings.HasPrefix(node.GetOp(), "Placeholder") }

// ends returns the signature of a graph that has none: from its placeholders to the tensors that nothing reads.
func (g *Graph) ends() *Signature {
	s, isRead := &Signature{Graph: g}, map[string]bool{}
	for _, node := range g.graphDef().Node {
		for _, input := range node.Input {
			isRead[graph.ParseTensorName(input).Node] = true
		}
	}
	for _, node := range g.graphDef().Node {
		// What only stores or checks something is no result, and neither is an idle part of a loop.
		idle := op.TraitsOf(node.Op)&op.Mutates != 0 ||
			slices.Contains([]string{"Const", "Exit", "Switch", "VarIsInitializedOp"}, node.Op)
		if !isPlaceholder(node) && (isRead[node.Name] || idle || g.servesCheckpoints(node)) {
			continue
		}
		spec, exists := g.Tensor(node.Name)
		switch {
		case !exists || spec.DType.Is(tensor.Objects):
		case isPlaceholder(node):
			s.Inputs = append(s.Inputs, spec)
		default:
			s.Outputs = append(s.Outputs, spec)
			for i := 1; op.Lookup(node.Op) != nil && exists; i++ {
				if spec, exists = g.Tensor(fmt.Sprintf("%s:%d", node.Name, i)); exists {
					s.Outputs = append(s.Outputs, spec)
				}
			}
		}
	}
	s.markOptional()
	needed := map[string]bool{}
	for _, node := range s.neededNodes() {
		needed[node.Name] = true
	}
	s.Inputs = slices.DeleteFunc(s.Inputs, func(input Spec) bool { // Such as the file name of a saver.
		return !needed[input.Name] && g.nodes[input.Name].GetOp() == "PlaceholderWithDefault"
	})
	return s
}

// servesCheckpoints reports whether fetching the node would write a checkpoint.
func (g *Graph) servesCheckpoints(node *tfpb.NodeDef) bool {
	return slices.ContainsFunc(node.Input, func(input string) bool {
		name := g.nodes[graph.ParseTensorName(input).Node].GetOp()
		return strings.HasPrefix(name, "Save") || name == "MergeV2Checkpoints"
	})
}
