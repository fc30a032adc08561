package graph

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"libtfgo/internal/slicex"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// ImportOptions say how a GraphDef joins a graph. The zero value adds its nodes as they are.
type ImportOptions struct {
	Prefix, DefaultDevice string
	// UniquifyNames and UniquifyPrefix add a number to a name or prefix that is taken.
	UniquifyNames, UniquifyPrefix bool
	// SkipColocationCheck lets a node ask to be placed with one that is absent.
	SkipColocationCheck bool
	// InputMap replaces inputs of the imported nodes by outputs of the graph. ControlIndex maps a control input.
	InputMap map[TensorName]Output
	// Controls run before every imported node.
	Controls []*Node
	// ReturnOutputs and ReturnNodes are spelt as in the GraphDef.
	ReturnOutputs []TensorName
	ReturnNodes   []string
}

// ImportResults answer the ImportOptions.
type ImportResults struct {
	Outputs []Output
	Nodes   []*Node
	// UnusedMappings are the keys of InputMap that the GraphDef does not have.
	UnusedMappings []TensorName
}

// importer builds the nodes apart from the graph, so that a failure leaves no trace.
type importer struct {
	ImportOptions
	graph     *Graph
	defs      []*tfpb.NodeDef
	nodes     []*Node
	byName    map[string]*Node // By the names in the GraphDef.
	usedKeys  map[TensorName]bool
	functions []*Function
}

// Import adds the nodes and functions of def, which it keeps. On error the graph is as it was.
func (g *Graph) Import(def *tfpb.GraphDef, options ImportOptions) (_ *ImportResults, err error) {
	defer status.Catch(&err)
	status.Check(checkVersions(def.GetVersions()))
	im := &importer{
		ImportOptions: options, graph: g, defs: def.Node, byName: map[string]*Node{}, usedKeys: map[TensorName]bool{},
	}
	im.checkOptions()
	im.createNodes(def)
	im.connect()
	im.rename()
	order := im.sorted()
	for _, n := range order {
		status.Check(im.infer(n))
	}
	results := im.results()
	status.Check(g.Library.add(im.functions, def.GetLibrary().GetGradient()))
	g.mergeVersions(def.GetVersions())
	g.adopt(order...)
	return results, nil
}

func (im *importer) checkOptions() {
	for key, value := range im.InputMap {
		status.Check(im.graph.CheckNode(value.Node))
		if (key.Index == ControlIndex) != (value.Index == ControlIndex) {
			status.Refusef("cannot map %q to %v: one is a control input and the other is a tensor", key, value)
		}
		if value.Index != ControlIndex {
			status.Check(value.Check())
		}
	}
	for _, control := range im.Controls {
		status.Check(im.graph.CheckNode(control))
	}
}

func (im *importer) createNodes(def *tfpb.GraphDef) {
	library := &Library{Parent: &im.graph.Library}
	im.functions = slicex.Map(def.GetLibrary().GetFunction(), newFunction)
	status.Check(library.add(im.functions, def.GetLibrary().GetGradient()))
	status.Check(checkOpsExist(im.defs, library))
	for _, function := range im.functions {
		status.Check(function.Damage) // That has parsed the ones that the nodes call.
	}
	allowed := allowanceFor(im.defs, nil)
	for i, nodeDef := range im.defs {
		status.Check(checkNodeName(nodeDef.Name))
		if im.byName[nodeDef.Name] != nil {
			status.Refusef("the GraphDef has two nodes named %q", nodeDef.Name)
		}
		if nodeDef.Op == "" {
			status.Refusef("the node %q names no op", nodeDef.Name)
		}
		signature := status.Must(library.Signature(nodeDef.Op))
		n := status.Must(newNode(nodeDef.Name, signature, upgradedAttrs(nodeDef, def.GetVersions().GetProducer()), allowed))
		n.ID, n.Device, n.extra = i, cmp.Or(nodeDef.Device, im.DefaultDevice), nodeDef.ProtoReflect().GetUnknown()
		im.nodes, im.byName[n.Name] = append(im.nodes, n), n
	}
}

// source returns where an input leads, and whether that is among the imported nodes.
func (im *importer) source(name TensorName) (_ Output, imported bool, err error) {
	if mapped, ok := im.InputMap[name]; ok {
		im.usedKeys[name] = true
		return mapped, false, nil
	}
	n := im.byName[name.Node]
	if n == nil {
		return Output{}, false, status.Invalidf("the GraphDef has no node for %q", name)
	}
	if name.Index < ControlIndex || name.Index >= len(n.Types) {
		return Output{}, false, status.Invalidf("%q does not exist: %v has %d outputs", name, n, len(n.Types))
	}
	return n.Out(name.Index), true, nil
}

func (im *importer) connect() {
	for i, n := range im.nodes {
		inherits := false
		for _, text := range im.defs[i].Input {
			source, imported, err := im.source(ParseTensorName(text))
			status.Check(n.Explain(err))
			switch {
			case source.Index == ControlIndex:
				n.Controls = append(n.Controls, source.Node)
			case len(n.Controls) > 0:
				status.Throw(n.Explain(status.Invalidf("the input %q comes after a control input", text)))
			default:
				n.Inputs = append(n.Inputs, source)
			}
			inherits = inherits || imported && source.Node.Role != NextIteration
		}
		if !inherits {
			n.Controls = append(n.Controls, im.Controls...)
		}
		n.Controls = distinct(n.Controls)
		status.Check(n.checkInputs())
	}
}

// rename gives the nodes their names in the graph, also where attributes mention them.
func (im *importer) rename() {
	prefix := strings.TrimSuffix(im.Prefix, "/")
	if im.Prefix != "" {
		status.Check(checkNodeName(prefix))
		if im.UniquifyPrefix {
			prefix = im.graph.UniqueScope(prefix)
		}
		prefix += "/"
	}
	var existing, all nameSet
	if im.UniquifyNames {
		existing, all = im.graph.names(), im.graph.names()
		for _, n := range im.nodes {
			all.addWithScopes(prefix + n.Name)
		}
	}
	for _, n := range im.nodes {
		n.Name = prefix + n.Name
		if existing.taken[n.Name] {
			n.Name = all.unique(n.Name)
		}
		if im.graph.byName[n.Name] != nil {
			status.Refusef("the graph already has a node named %q; import with a prefix, or uniquify the names", n.Name)
		}
	}
	for _, n := range im.nodes {
		if n.Role == Enter && prefix != "" {
			n.Attrs = withAttr(n.Attrs, "frame_name", op.Value(prefix+string(n.Attrs["frame_name"].GetS())))
		}
		im.renameColocation(n)
	}
}

// ColocationAttr lists the nodes that a node is to be placed with, each after ColocationPrefix.
const (
	ColocationAttr   = "_class"
	ColocationPrefix = "loc:@"
)

func (im *importer) renameColocation(n *Node) {
	var entries []string
	for _, entry := range n.Attrs[ColocationAttr].GetList().GetS() {
		name, isColocation := strings.CutPrefix(string(entry), ColocationPrefix)
		switch other := im.byName[name]; {
		case isColocation && other != nil:
			entries = append(entries, ColocationPrefix+other.Name)
		case isColocation && !im.SkipColocationCheck:
			status.Refusef("%v is to be placed with the node %q, which the GraphDef does not have", n, name)
		default:
			entries = append(entries, string(entry))
		}
	}
	if entries != nil {
		n.Attrs = withAttr(n.Attrs, ColocationAttr, op.Value(entries))
	}
}

// sorted returns the nodes in the order of the GraphDef, except that each comes after its inputs.
func (im *importer) sorted() []*Node {
	predecessors := func(n *Node) []*Node {
		return slices.DeleteFunc(n.prerequisites(), func(p *Node) bool { return p.graph != nil })
	}
	order, done := postOrder(im.nodes, predecessors), make([]bool, len(im.nodes))
	for _, n := range order {
		for _, p := range predecessors(n) {
			if !done[p.ID] {
				status.Throw(cycleError(n))
			}
		}
		done[n.ID] = true
	}
	return order
}

func cycleError(n *Node) error {
	return status.Invalidf("%v depends on itself: only a loop's edge from NextIteration to Merge may close a cycle", n)
}

// infer adds the shapes that the producer recorded to the inferred ones. Those of old graphs may be stale.
func (im *importer) infer(n *Node) error {
	if err := im.graph.inference.InferLeniently(n); err != nil {
		return n.Explain(err)
	}
	recorded := n.Attrs["_output_shapes"]
	if recorded == nil {
		return nil
	}
	n.Attrs = withAttr(n.Attrs, "_output_shapes", nil)
	for i, shapeProto := range recorded.GetList().GetShape() {
		if shape, err := tensor.PartialFromProto(shapeProto); err == nil && i < len(n.Static) {
			if merged, ok := n.Static[i].Shape.Merge(shape); ok {
				n.Static[i].Shape = merged
			}
		}
	}
	return nil
}

func (im *importer) results() *ImportResults {
	results := &ImportResults{}
	for _, name := range im.ReturnOutputs {
		output, _, err := im.source(name)
		status.Check(err)
		results.Outputs = append(results.Outputs, output)
	}
	for _, name := range im.ReturnNodes {
		if im.byName[name] == nil {
			status.Refusef("cannot return the node %q: the GraphDef has none of that name", name)
		}
		results.Nodes = append(results.Nodes, im.byName[name])
	}
	for _, key := range slices.SortedFunc(maps.Keys(im.InputMap), func(a, b TensorName) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Index, b.Index))
	}) {
		if n := im.byName[key.Node]; !im.usedKeys[key] && (n == nil || key.Index >= len(n.Types)) {
			results.UnusedMappings = append(results.UnusedMappings, key)
		}
	}
	return results
}
