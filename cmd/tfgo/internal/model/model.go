// Package model finds a SavedModel or a frozen GraphDef, describes it without running it, and runs it.
package model

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	savedmodel "libtfgo/runtime/run/model"
)

// Model is what has been read of a model: its graphs, and not its variables.
type Model struct {
	// Path is the folder of a SavedModel, or the file of a GraphDef.
	Path         string
	IsSavedModel bool
	Graphs       []*Graph
}

// Graph is one of a SavedModel's meta graphs, or a GraphDef.
type Graph struct {
	Model *Model
	Tags  []string
	// Signatures are sorted by name. A graph without any has one, whose name is empty, that is made from its ends.
	Signatures []*Signature

	meta      *tfpb.MetaGraphDef
	nodes     map[string]*tfpb.NodeDef
	functions map[string]*tfpb.FunctionDef
	imported  importedGraph
}

// Open reads the model at path. If something else is there, the error says what, and what to do.
func Open(path string) (_ *Model, err error) {
	defer status.Catch(&err)
	path, isSavedModel, err := locate(path)
	if err != nil {
		return nil, err
	}
	m := &Model{Path: path, IsSavedModel: isSavedModel}
	read := readGraphDef
	if isSavedModel {
		read = savedmodel.ReadAll
	}
	saved, err := read(path)
	if err != nil {
		return nil, err
	}
	for _, meta := range saved.MetaGraphs {
		m.Graphs = append(m.Graphs, newGraph(m, meta))
	}
	if len(m.Graphs) == 0 {
		return nil, fmt.Errorf("the SavedModel in %q holds no graph", path)
	}
	return m, nil
}

func newGraph(m *Model, meta *tfpb.MetaGraphDef) *Graph {
	g := &Graph{
		Model: m, Tags: tagSet(meta.GetMetaInfoDef().GetTags()), meta: meta,
		nodes: map[string]*tfpb.NodeDef{}, functions: map[string]*tfpb.FunctionDef{},
	}
	for _, node := range meta.GetGraphDef().GetNode() {
		g.nodes[node.Name] = node
	}
	for _, function := range meta.GetGraphDef().GetLibrary().GetFunction() {
		g.functions[function.GetSignature().GetName()] = function
	}
	g.Signatures = g.readSignatures()
	return g
}

func tagSet(tags []string) []string { return slices.Compact(slices.Sorted(slices.Values(tags))) }

// Close frees what the graphs hold.
func (m *Model) Close() {
	for _, g := range m.Graphs {
		g.imported.release()
	}
}

// Graph returns the graph that has exactly these tags. Nil means the only graph, or else that for serving.
func (m *Model) Graph(tags []string) (*Graph, error) {
	if tags == nil && len(m.Graphs) == 1 {
		return m.Graphs[0], nil
	}
	if tags == nil {
		tags = []string{"serve"}
	}
	for _, g := range m.Graphs {
		if slices.Equal(g.Tags, tagSet(tags)) {
			return g, nil
		}
	}
	return nil, fmt.Errorf("the model has no graph with the tags %q; choose among %q with --tags",
		strings.Join(tags, ","), m.TagSets())
}

// TagSets returns the tags of each graph, with commas between them.
func (m *Model) TagSets() (sets []string) {
	for _, g := range m.Graphs {
		sets = append(sets, strings.Join(g.Tags, ","))
	}
	return sets
}

// Files returns the paths of the files that make up the model.
func (m *Model) Files() (paths []string) {
	if !m.IsSavedModel {
		return []string{m.Path}
	}
	for _, part := range parts {
		path := filepath.Join(m.Path, part)
		paths = append(paths, path)
		_ = filepath.WalkDir(path+"/", func(path string, _ fs.DirEntry, _ error) error { // The walk itself gives no error.
			paths = append(paths, path)
			return nil
		})
	}
	return paths
}

// SavedBy returns the version of TensorFlow that wrote the graph, or "".
func (g *Graph) SavedBy() string { return g.meta.GetMetaInfoDef().GetTensorflowVersion() }
