package model

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/kernels/xla"
	"libtfgo/runtime/op"
)

// The survey reads the messages and not the runtime's graph, since a graph with an unknown op cannot be imported.

// reach returns the nodes that the roots depend on, without looking behind the feeds.
func (g *Graph) reach(roots, feeds []string) (nodes []*tfpb.NodeDef) {
	isFed, seen := map[string]bool{}, map[string]bool{}
	for _, feed := range feeds {
		name := graph.ParseTensorName(feed).Node
		isFed[name] = g.nodes[name].GetOp() != "PlaceholderWithDefault"
	}
	for pending := slices.Clone(roots); len(pending) > 0; {
		name := graph.ParseTensorName(pending[len(pending)-1]).Node
		pending = pending[:len(pending)-1]
		if node := g.nodes[name]; node != nil && !seen[name] {
			seen[name], nodes = true, append(nodes, node)
			if !isFed[name] {
				pending = append(pending, node.Input...)
			}
		}
	}
	return nodes
}

// withCallees adds to nodes those of all the functions that they may call.
func (g *Graph) withCallees(nodes []*tfpb.NodeDef) []*tfpb.NodeDef {
	seen := map[string]bool{}
	call := func(name string) {
		if function := g.functions[name]; function != nil && !seen[name] {
			function, _ = graph.Unshelved(function) // A run reports any damage.
			seen[name], nodes = true, append(nodes, function.NodeDef...)
		}
	}
	for i := 0; i < len(nodes); i++ { //nolint:intrange // The list grows.
		call(nodes[i].Op)
		for name, value := range nodes[i].Attr {
			if !strings.HasPrefix(name, "_") {
				call(value.GetFunc().GetName())
				for _, function := range value.GetList().GetFunc() {
					call(function.Name)
				}
			}
		}
	}
	return nodes
}

// MissingOps returns the ops that libtfgo lacks to load the graph and run the signature, some with a dtype.
func (s *Signature) MissingOps() []string {
	g, missing := s.Graph, map[string]bool{}
	isFed := map[string]bool{}
	for _, input := range s.Inputs {
		isFed[graph.ParseTensorName(input.Tensor).Node] = true
	}
	nodes := slices.DeleteFunc(s.neededNodes(), func(node *tfpb.NodeDef) bool { return isFed[node.Name] })
	for _, def := range g.withCallees(slices.Concat(nodes, g.reach(g.loadingRoots(), nil))) {
		if signature := op.Lookup(def.Op); signature != nil {
			// Bad attributes are Check's matter.
			if node, _ := graph.NewNode(def.Name, signature, def.Attr); node.Role == graph.Kernel {
				missing[op.MissingKernel(signature, def.Attr)] = true
			}
			lacking, _ := xla.Lacking(def) // Check reports the error.
			for _, name := range lacking {
				missing[name] = true
			}
		} else if g.functions[def.Op] == nil {
			missing[def.Op] = true
		}
	}
	for _, name := range graph.UnknownOps(g.meta.GetGraphDef()) { // They keep the graph from loading.
		missing[name] = true
	}
	delete(missing, "")
	return slices.Sorted(maps.Keys(missing))
}

func (g *Graph) hasCheckpoint() bool {
	return g.Stored.IsSavedModel && isFile(g.Stored.Path, "variables", "variables.index")
}

// loadingRoots returns the nodes that run when the graph is loaded.
func (g *Graph) loadingRoots() (roots []string) {
	if g.hasCheckpoint() {
		roots = append(roots, g.meta.GetSaverDef().GetRestoreOpName())
	}
	_ = status.Try(func() { roots = append(roots, Initializer(g.meta)) }) // Check reports it.
	return roots
}

// Weights counts tensors of numbers.
type Weights struct {
	Tensors  int   `json:"tensors"`
	Elements int64 `json:"elements"`
	Bytes    int64 `json:"bytes"`
}

func (w *Weights) add(dtype tensor.DType, shape *tfpb.TensorShapeProto) {
	dims, err := tensor.ShapeFromProto(shape)
	if err != nil || !dtype.Is(tensor.Plain) {
		return
	}
	count := min(int64(dims.Count()), math.MaxInt64>>24) // The sums of a damaged model must not overflow.
	w.Tensors, w.Elements, w.Bytes = w.Tensors+1, w.Elements+count, w.Bytes+count*int64(dtype.Size())
}

// Weights returns the variables that the signatures use, and their constant arrays of floats or quantized numbers.
// Signatures that train count only if no other has variables, since they also use the optimizer's state. A checkpoint
// is no guide: it has that state too, and Keras stores each weight twice.
func (g *Graph) Weights() (variables, constants Weights) {
	var inferring, training []*tfpb.NodeDef
	for _, s := range g.Signatures() {
		if nodes := g.withCallees(s.neededNodes()); slices.ContainsFunc(nodes, updatesVariable) {
			training = append(training, nodes...)
		} else {
			inferring = append(inferring, nodes...)
		}
	}
	if variables, constants = weigh(inferring); variables.Tensors == 0 {
		return weigh(append(inferring, training...))
	}
	return variables, constants
}

func updatesVariable(node *tfpb.NodeDef) bool {
	applied := strings.TrimPrefix(strings.TrimPrefix(node.Op, "Resource"), "Sparse")
	return strings.HasPrefix(node.Op, "Assign") || strings.HasPrefix(applied, "Apply")
}

func weigh(nodes []*tfpb.NodeDef) (variables, constants Weights) {
	seen := map[*tfpb.NodeDef]bool{}
	for _, node := range nodes {
		if seen[node] {
			continue
		}
		seen[node] = true
		dtype := tensor.DType(node.Attr["dtype"].GetType())
		switch {
		case isVariable(node):
			variables.add(dtype, node.Attr["shape"].GetShape())
		case node.Op == "Const":
			shape := node.Attr["value"].GetTensor().GetTensorShape()
			if dtype.Is(Inexact|tensor.Quantized) && len(shape.GetDim()) > 0 {
				constants.add(dtype, shape)
			}
		}
	}
	return variables, constants
}

// Check returns what would keep the graph from loading or running, other than ops that are missing.
func (g *Graph) Check() (problems []string) {
	if _, err := g.runtimeGraph(); err != nil && status.CodeOf(err) != status.NotFound {
		problems = append(problems, "the graph cannot be loaded: "+err.Error())
	}
	if err := status.Try(func() { Initializer(g.meta) }); err != nil {
		problems = append(problems, err.Error())
	}
	if problem := g.checkVariables(); problem != "" {
		problems = append(problems, problem)
	}
	return append(problems, g.checkModules()...)
}

// checkModules returns what is wrong with the modules from JAX that the signatures run.
func (g *Graph) checkModules() (problems []string) {
	var nodes []*tfpb.NodeDef
	for _, s := range g.Signatures() {
		nodes = append(nodes, s.neededNodes()...)
	}
	for _, node := range g.withCallees(nodes) {
		if _, err := xla.Lacking(node); err != nil {
			problems = append(problems, op.Label(node.Op, node.Name)+": "+err.Error())
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(problems)))
}

func (g *Graph) checkVariables() string {
	variables, _ := g.Weights()
	index := filepath.Join(g.Stored.Path, "variables", "variables.index")
	switch {
	case variables.Tensors == 0:
		return ""
	case !g.Stored.IsSavedModel:
		return "the graph is not frozen: the values of its variables are in a checkpoint; export a SavedModel, or freeze it"
	case !g.hasCheckpoint():
		return fmt.Sprintf("the model has variables, and %q is missing", index)
	}
	shards := slices.DeleteFunc(g.Stored.Files(), func(path string) bool {
		return !strings.HasPrefix(filepath.Base(path), "variables.data-")
	})
	for _, path := range append(shards, index) {
		if what, _ := identify(path); what == lfsPointer {
			return fmt.Sprintf("%q is a Git LFS pointer; fetch the real file with git lfs pull", path)
		}
	}
	if len(shards) == 0 {
		return fmt.Sprintf("the files variables.data-* are missing from %q", filepath.Dir(index))
	}
	return ""
}
