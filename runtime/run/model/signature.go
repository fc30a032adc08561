package model

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
)

// DefaultSignature is the signature that runs if none is named.
const DefaultSignature = "serving_default"

// Signature is one way to call a graph. A sparse or ragged tensor is several specs, such as x.indices and x.values.
type Signature struct {
	Graph           *Graph
	Name            string
	Inputs, Outputs []Spec
	// Def is the signature as it is stored, which must not be changed. It is nil if the graph has none.
	Def *tfpb.SignatureDef
	// targets are the nodes that run and give nothing, such as a training step of TensorFlow 1.
	targets []string
}

func (g *Graph) readSignatures() (signatures []*Signature) {
	for _, name := range slices.Sorted(maps.Keys(g.meta.SignatureDef)) {
		if !strings.HasPrefix(name, "__saved_model_") {
			def := g.meta.SignatureDef[name]
			s := &Signature{Graph: g, Name: name, Inputs: g.specs(def.GetInputs()), Def: def}
			for _, output := range g.specs(def.GetOutputs()) {
				if g.givesNothing(output.Tensor) {
					s.targets = append(s.targets, output.Tensor)
				} else {
					s.Outputs = append(s.Outputs, output)
				}
			}
			s.markOptional()
			signatures = append(signatures, s)
		}
	}
	if signatures == nil {
		return []*Signature{g.ends()}
	}
	return signatures
}

// givesNothing reports whether a name is that of a node without outputs.
func (g *Graph) givesNothing(name string) bool {
	imported, _ := g.runtimeGraph() // After an error it is empty.
	node := imported.Node(graph.ParseTensorName(name).Node)
	return node != nil && len(node.Types) == 0
}

func (g *Graph) specs(infos map[string]*tfpb.TensorInfo) (specs []Spec) {
	for _, name := range slices.Sorted(maps.Keys(infos)) {
		specs = g.appendSpecs(specs, name, infos[name])
	}
	return specs
}

func (g *Graph) appendSpecs(specs []Spec, name string, info *tfpb.TensorInfo) []Spec {
	dtype := tensor.DType(info.GetDtype()).Base()
	if sparse := info.GetCooSparse(); sparse != nil {
		return append(specs,
			Spec{
				Name: name + ".indices", Tensor: sparse.IndicesTensorName, DType: tensor.Int64,
				Shape: tensor.Ranked(tensor.UnknownShape(2)),
			},
			Spec{
				Name: name + ".values", Tensor: sparse.ValuesTensorName, DType: dtype, Shape: tensor.Ranked(tensor.UnknownShape(1)),
			},
			Spec{
				Name: name + ".dense_shape", Tensor: sparse.DenseShapeTensorName, DType: tensor.Int64,
				Shape: tensor.Ranked(tensor.UnknownShape(1)),
			})
	}
	if composite := info.GetCompositeTensor(); composite != nil {
		for i, component := range composite.Components {
			specs = g.appendSpecs(specs, name+"."+strconv.Itoa(i), component)
		}
		return specs
	}
	own, found := g.Tensor(info.GetName())
	// The graph knows best: old signatures were written by hand, and some are wrong or leave things out.
	spec := Spec{Name: name, Tensor: info.GetName(), DType: cmp.Or(own.DType, dtype), Shape: own.Shape}
	if info.GetTensorShape() != nil {
		spec.Shape, _ = tensor.PartialFromProto(info.TensorShape) // A bad shape stays unknown.
	}
	if found {
		spec.inGraph = &own.Shape
	}
	return append(specs, spec)
}

// Signature returns the one that has the name. The empty name means the only one, or else serving_default. A graph
// that stores no signature has one that answers to both.
func (g *Graph) Signature(name string) (*Signature, error) {
	all := g.Signatures()
	if len(all) == 1 && (name == "" || name == DefaultSignature && all[0].Name == "") {
		return all[0], nil
	}
	name = cmp.Or(name, DefaultSignature)
	for _, s := range all {
		if s.Name == name {
			return s, nil
		}
	}
	return nil, status.Errorf(status.NotFound, "the model has no signature %q; its signatures are %q",
		name, g.SignatureNames())
}

// SignatureNames returns the names that Signature accepts.
func (g *Graph) SignatureNames() (names []string) {
	for _, s := range g.Signatures() {
		names = append(names, cmp.Or(s.Name, DefaultSignature))
	}
	return names
}

// ComputesNothing reports whether the signature has neither outputs nor operations to run.
func (s *Signature) ComputesNothing() bool { return len(s.Outputs)+len(s.targets) == 0 }

// Narrow returns the signature with only the fetches as its outputs, if there are any, and with the feeds among its
// inputs. Both may also name any tensor of the graph.
func (s *Signature) Narrow(feeds, fetches []string) (_ *Signature, err error) {
	defer status.Catch(&err)
	narrow := *s
	narrow.Inputs = slices.Clone(s.Inputs)
	for _, name := range feeds {
		if _, found := Find(narrow.Inputs, name); found {
			continue
		}
		spec, found := s.Graph.Tensor(name)
		if !found {
			return nil, noSuchInput(name, s.Inputs)
		}
		narrow.Inputs = append(narrow.Inputs, spec)
	}
	if len(fetches) > 0 {
		narrow.Outputs, narrow.targets = nil, nil
	}
	for _, name := range fetches {
		spec, found := Find(s.Outputs, name)
		if !found {
			if spec, found = s.Graph.Tensor(name); !found {
				return nil, noSuchOutput(name, s.Outputs)
			}
		}
		if !slices.Contains(Names(narrow.Outputs), spec.Name) {
			narrow.Outputs = append(narrow.Outputs, spec)
		}
	}
	narrow.markOptional()
	return &narrow, nil
}

// markOptional marks the inputs that have a default or that the outputs do not need. It adds the placeholders that
// they need and that the signature has forgotten.
func (s *Signature) markOptional() {
	isNeeded, isInput := map[string]bool{}, map[string]bool{}
	for _, input := range s.Inputs {
		isInput[graph.ParseTensorName(input.Tensor).Node] = true
	}
	for _, node := range s.neededNodes() {
		isNeeded[node.Name] = true
		if isPlaceholder(node) && node.Op != "PlaceholderWithDefault" && !isInput[node.Name] {
			if spec, found := s.Graph.Tensor(node.Name); found {
				s.Inputs = append(s.Inputs, spec)
			}
		}
	}
	for i, input := range s.Inputs {
		node := s.Graph.nodes[graph.ParseTensorName(input.Tensor).Node]
		s.Inputs[i].Optional = s.Def.GetDefaults()[input.Name] != nil || node.GetOp() == "PlaceholderWithDefault" ||
			node != nil && !isNeeded[node.Name]
	}
}

// neededNodes returns the nodes that the outputs depend on, back to the inputs.
func (s *Signature) neededNodes() []*tfpb.NodeDef {
	var feeds []string
	roots := slices.Clone(s.targets)
	for _, output := range s.Outputs {
		roots = append(roots, output.Tensor)
	}
	for _, input := range s.Inputs {
		feeds = append(feeds, input.Tensor)
	}
	return s.Graph.reach(roots, feeds)
}
