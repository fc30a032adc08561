package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"libtfgo/cmd/tfgo/internal/array"
	"libtfgo/cmd/tfgo/internal/text"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
)

const defaultSignature = "serving_default"

// Signature is one way to call a graph. A sparse or ragged tensor is several specs, such as x.indices and x.values.
type Signature struct {
	Graph           *Graph
	Name            string
	Inputs, Outputs []array.Spec
	defaults        map[string]*tfpb.TensorProto
}

func (g *Graph) readSignatures() (signatures []*Signature) {
	for _, name := range slices.Sorted(maps.Keys(g.meta.SignatureDef)) {
		if !strings.HasPrefix(name, "__saved_model_") {
			def := g.meta.SignatureDef[name]
			s := &Signature{
				Graph: g, Name: name, Inputs: g.specs(def.GetInputs()), Outputs: g.specs(def.GetOutputs()),
				defaults: def.GetDefaults(),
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

func (g *Graph) specs(infos map[string]*tfpb.TensorInfo) (specs []array.Spec) {
	for _, name := range slices.Sorted(maps.Keys(infos)) {
		specs = g.appendSpecs(specs, name, infos[name])
	}
	return specs
}

func (g *Graph) appendSpecs(specs []array.Spec, name string, info *tfpb.TensorInfo) []array.Spec {
	dtype := tensor.DType(info.GetDtype()).Base()
	if sparse := info.GetCooSparse(); sparse != nil {
		return append(specs,
			array.Spec{
				Name: name + ".indices", Tensor: sparse.IndicesTensorName, DType: tensor.Int64,
				Shape: tensor.Ranked(tensor.UnknownShape(2)),
			},
			array.Spec{
				Name: name + ".values", Tensor: sparse.ValuesTensorName, DType: dtype, Shape: tensor.Ranked(tensor.UnknownShape(1)),
			},
			array.Spec{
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
	if node := g.nodes[graph.ParseTensorName(info.GetName()).Node]; isPlaceholder(node) { // Some old signatures are wrong.
		dtype = tensor.DType(node.Attr["dtype"].GetType()).Base()
	}
	spec := array.Spec{Name: name, Tensor: info.GetName(), DType: dtype}
	if info.GetTensorShape() != nil {
		spec.Shape, _ = tensor.PartialFromProto(info.TensorShape) // A bad shape stays unknown.
	}
	if dtype == tensor.Invalid || info.GetTensorShape() == nil { // Old models leave these to the graph.
		own, _ := g.Tensor(spec.Tensor)
		spec.DType, spec.Shape = cmp.Or(dtype, own.DType), own.Shape
	}
	return append(specs, spec)
}

// Signature returns the one that has the name. The empty name means the only one, or else serving_default.
func (g *Graph) Signature(name string) (*Signature, error) {
	if name == "" && len(g.Signatures) == 1 {
		return g.Signatures[0], nil
	}
	for _, s := range g.Signatures {
		if s.Name == cmp.Or(name, defaultSignature) {
			return s, nil
		}
	}
	if g.Signatures[0].Name == "" {
		return nil, fmt.Errorf("the model has no signatures, so none named %q; choose tensors with --fetch", name)
	}
	return nil, fmt.Errorf("the model has no signature %q; choose among %q with --signature",
		cmp.Or(name, defaultSignature), g.SignatureNames())
}

// SignatureNames returns the names that Signature accepts.
func (g *Graph) SignatureNames() (names []string) {
	for _, s := range g.Signatures {
		if s.Name != "" {
			names = append(names, s.Name)
		}
	}
	return names
}

// Narrow returns the signature with only the fetches as its outputs, if there are any, and with the feeds among its
// inputs. Both may also name any tensor of the graph.
func (s *Signature) Narrow(feeds, fetches []string) (_ *Signature, err error) {
	defer status.Catch(&err)
	narrow := *s
	narrow.Inputs = slices.Clone(s.Inputs)
	for _, name := range feeds {
		if _, found := array.Find(narrow.Inputs, name); found {
			continue
		}
		spec, found := s.Graph.Tensor(name)
		if !found {
			return nil, fmt.Errorf("the model has no input or tensor %q; its inputs are: %s",
				name, text.List(array.Names(s.Inputs)))
		}
		narrow.Inputs = append(narrow.Inputs, spec)
	}
	if len(fetches) > 0 {
		narrow.Outputs = nil
	}
	for _, name := range fetches {
		spec, found := array.Find(s.Outputs, name)
		if !found {
			if spec, found = s.Graph.Tensor(name); !found {
				return nil, fmt.Errorf("the model has no output or tensor %q; its outputs are: %s",
					name, text.List(array.Names(s.Outputs)))
			}
		}
		if !slices.Contains(array.Names(narrow.Outputs), spec.Name) {
			narrow.Outputs = append(narrow.Outputs, spec)
		}
	}
	if len(narrow.Outputs) == 0 {
		return nil, errors.New("there is no output to compute; name a tensor with --fetch")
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
		s.Inputs[i].Optional = s.defaults[input.Name] != nil || node.GetOp() == "PlaceholderWithDefault" ||
			node != nil && !isNeeded[node.Name]
	}
}

// neededNodes returns the nodes that the outputs depend on, back to the inputs.
func (s *Signature) neededNodes() []*tfpb.NodeDef {
	var roots, feeds []string
	for _, output := range s.Outputs {
		roots = append(roots, output.Tensor)
	}
	for _, input := range s.Inputs {
		feeds = append(feeds, input.Tensor)
	}
	return s.Graph.reach(roots, feeds)
}
