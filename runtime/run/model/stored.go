package model

import (
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/graph"
)

const servingTag = "serve"

// Stored is what has been read of a model: its graphs, and not its variables.
type Stored struct {
	// Path is the folder of a SavedModel, or the file of a GraphDef.
	Path         string
	IsSavedModel bool
	Graphs       []*Graph

	// folder is the absolute path of a SavedModel, and empty for a GraphDef.
	folder  string
	message *tfpb.SavedModel
	// text is the contents of saved_model.pbtxt, of which the message holds only what libtfgo uses.
	text           []byte
	checkUnchanged func() error
}

// Graph is one of a SavedModel's meta graphs, or a GraphDef. It is safe for concurrent use.
type Graph struct {
	Stored *Stored
	Tags   []string

	meta       *tfpb.MetaGraphDef
	nodes      map[string]*tfpb.NodeDef
	functions  map[string]*tfpb.FunctionDef
	signatures func() []*Signature

	importing sync.Once
	imported  *graph.Graph
	importErr error
}

// Inspect reads the model at path, which must be closed. If something else is there, the error says what, and what to
// do.
func Inspect(path string) (_ *Stored, err error) {
	defer status.Catch(&err)
	path, isSavedModel, err := locate(path)
	if err != nil {
		return nil, err
	}
	s := &Stored{Path: path, IsSavedModel: isSavedModel, checkUnchanged: func() error { return nil }}
	if isSavedModel {
		s.folder = status.Must(filepath.Abs(path))
		s.checkUnchanged = watch(s.folder)
		var file contents
		s.message, file, err = readAll(path)
		s.text = file.text
	} else {
		s.message, err = readGraphDef(path)
	}
	if err != nil {
		return nil, err
	}
	for _, meta := range s.message.MetaGraphs {
		s.Graphs = append(s.Graphs, newGraph(s, meta))
	}
	if len(s.Graphs) == 0 {
		return nil, holdsNoGraph(path)
	}
	return s, nil
}

func newGraph(s *Stored, meta *tfpb.MetaGraphDef) *Graph {
	g := &Graph{
		Stored: s, Tags: tagSet(meta.GetMetaInfoDef().GetTags()), meta: meta, imported: graph.New(),
		nodes: map[string]*tfpb.NodeDef{}, functions: map[string]*tfpb.FunctionDef{},
	}
	for _, node := range meta.GetGraphDef().GetNode() {
		g.nodes[node.Name] = node
	}
	for _, function := range meta.GetGraphDef().GetLibrary().GetFunction() {
		g.functions[function.GetSignature().GetName()] = function
	}
	g.signatures = sync.OnceValue(g.readSignatures)
	return g
}

// Close frees what the graphs hold. Close the models that were opened from them first.
func (s *Stored) Close() {
	for _, g := range s.Graphs {
		g.imported.Release()
	}
}

// Graph returns the graph that has exactly these tags. Nil means the only graph, or else that for serving. A GraphDef
// has no tags, and answers to any.
func (s *Stored) Graph(tags []string) (*Graph, error) {
	if tags == nil && len(s.Graphs) == 1 || !s.IsSavedModel {
		return s.Graphs[0], nil
	}
	if tags == nil {
		tags = []string{servingTag}
	}
	at, err := findTags(s.Path, s.message.MetaGraphs, tags)
	if err != nil {
		return nil, err
	}
	return s.Graphs[at], nil
}

// TagSets returns the tags of each graph, with commas between them.
func (s *Stored) TagSets() (sets []string) {
	for _, g := range s.Graphs {
		sets = append(sets, strings.Join(g.Tags, ","))
	}
	return sets
}

// Folder returns the absolute path of a SavedModel, and "" for a GraphDef.
func (s *Stored) Folder() string { return s.folder }

// Files returns the paths of the files that make up the model.
func (s *Stored) Files() (paths []string) {
	if !s.IsSavedModel {
		return []string{s.Path}
	}
	for _, part := range parts {
		path := filepath.Join(s.Path, part)
		paths = append(paths, path)
		_ = filepath.WalkDir(path+"/", func(path string, _ fs.DirEntry, _ error) error { // The walk itself gives no error.
			paths = append(paths, path)
			return nil
		})
	}
	return paths
}

// Signatures returns the signatures, sorted by name. A graph that stores none has one, whose name is empty, from its
// placeholders to the tensors that nothing reads.
func (g *Graph) Signatures() []*Signature { return g.signatures() }

// SavedBy returns the version of TensorFlow that wrote the graph, or "".
func (g *Graph) SavedBy() string { return g.meta.GetMetaInfoDef().GetTensorflowVersion() }
