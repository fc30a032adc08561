// Package model loads a SavedModel: it imports the graph, restores the variables and runs the initialiser.
package model

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/fileio"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/run/session"
)

// Options say what to load, and how.
type Options struct {
	// Folder is a local path. Load also takes one with file:// in front.
	Folder  string
	Tags    []string
	Session session.Options
	// Run applies to the runs that restore and initialise.
	Run *tfpb.RunOptions
}

// Load fills an empty graph, and returns a session on it that is ready to serve. On error the graph stays empty.
func Load(g *graph.Graph, options Options) (*session.Session, *tfpb.MetaGraphDef, error) {
	folder, err := fileio.Path(options.Folder)
	if err != nil {
		return nil, nil, err
	}
	options.Folder = folder
	checkUnchanged := watch(options.Folder)
	meta, err := Read(options.Folder, options.Tags)
	if err != nil {
		return nil, nil, err
	}
	s, err := Start(g, meta, options)
	if replaced := checkUnchanged(); replaced != nil || err != nil {
		if err == nil {
			abandon(s)
		}
		return nil, nil, cmp.Or(replaced, err)
	}
	return s, meta, nil
}

// Start is Load for a meta graph that has been read already.
func Start(g *graph.Graph, meta *tfpb.MetaGraphDef, options Options) (*session.Session, error) {
	options.Session.Folder = options.Folder
	s, err := session.New(g, options.Session)
	if err != nil {
		return nil, err
	}
	// A model that was saved on a GPU serves on a CPU.
	s.SoftPlacement.Store(true)
	l := loader{options, meta, s}
	if err := l.importGraph(); err != nil {
		s.Close()
		return nil, fmt.Errorf("loading %q: %w", options.Folder, err)
	}
	if err := status.Try(l.initialize); err != nil {
		abandon(s)
		return nil, fmt.Errorf("loading %q: %w", options.Folder, err)
	}
	s.Forget()
	return s, nil
}

// abandon closes a session, and empties its graph.
func abandon(s *session.Session) {
	s.Close()
	s.Graph.Lock()
	defer s.Graph.Unlock()
	s.Graph.Clear()
}

type loader struct {
	Options
	meta    *tfpb.MetaGraphDef
	session *session.Session
}

func (l loader) importGraph() error {
	g := l.session.Graph
	g.Lock()
	defer g.Unlock()
	if count := len(g.Nodes()); count > 0 {
		return status.Invalidf("the graph must be empty, but it has %d nodes", count)
	}
	if l.meta.GraphDef == nil {
		return status.Invalidf("the model holds no graph")
	}
	_, err := g.Import(l.meta.GraphDef, graph.ImportOptions{SkipColocationCheck: true})
	return err
}

func (l loader) initialize() {
	feeds := l.assets()
	checkpoint := filepath.Join(l.Folder, "variables", "variables")
	if _, err := os.Stat(checkpoint + ".index"); status.CodeOf(err) != status.NotFound && l.meta.SaverDef != nil {
		feeds[l.meta.SaverDef.FilenameTensorName] = checkpoint
		l.run(l.meta.SaverDef.RestoreOpName, feeds)
		delete(feeds, l.meta.SaverDef.FilenameTensorName)
		l.session.RestoredFrom(checkpoint)
		if savedKeras3Layers(l.meta) {
			l.session.Advise = adviseExport
		}
	}
	if initializer := Initializer(l.meta); initializer != "" {
		l.run(initializer, feeds)
	}
}

// assets maps each tensor that names an asset to the path of its file.
func (l loader) assets() map[string]string {
	assets := l.meta.AssetFileDef
	if len(assets) == 0 {
		for _, packed := range l.meta.CollectionDef["saved_model_assets"].GetAnyList().GetValue() {
			asset := &tfpb.AssetFileDef{}
			if err := proto.Unmarshal(packed.Value, asset); err != nil {
				status.Throw(status.Errorf(status.FailedPrecondition, "an entry of saved_model_assets is damaged: %v", err))
			}
			assets = append(assets, asset)
		}
	}
	paths := map[string]string{}
	for _, asset := range assets {
		paths[asset.GetTensorInfo().GetName()] = filepath.Join(l.Folder, "assets", asset.Filename)
	}
	return paths
}

// Initializer returns the node that fills the model's tables, where each version of TensorFlow has put it, or "".
// It throws if the model is damaged.
func Initializer(meta *tfpb.MetaGraphDef) string {
	const signature = "__saved_model_init_op"
	if def := meta.SignatureDef[signature]; def != nil {
		if def.Outputs[signature] == nil {
			status.Throw(status.Errorf(status.FailedPrecondition, "the signature %s has no output of that name", signature))
		}
		return def.Outputs[signature].GetName()
	}
	for _, key := range []string{"saved_model_main_op", "legacy_init_op"} {
		if collection := meta.CollectionDef[key]; collection != nil {
			nodes := collection.GetNodeList().GetValue()
			if len(nodes) != 1 {
				status.Throw(status.Errorf(status.FailedPrecondition, "the collection %s must name one node, but names %q",
					key, nodes))
			}
			return nodes[0]
		}
	}
	return ""
}

func (l loader) run(target string, feeds map[string]string) {
	run := session.Run{Request: graph.Request{Targets: []*graph.Node{l.node(target)}}, Options: l.Run, Once: true}
	defer func() { tensor.ReleaseAll(run.Values) }()
	for name, path := range feeds {
		feed := l.node(name).Out(graph.ParseTensorName(name).Index)
		run.Feeds, run.Values = append(run.Feeds, feed), append(run.Values, tensor.Scalar(path))
	}
	_, _, err := l.session.Run(run)
	status.Check(err)
}

func (l loader) node(name string) *graph.Node {
	g := l.session.Graph
	g.RLock()
	defer g.RUnlock()
	n := g.Node(graph.ParseTensorName(name).Node)
	if n == nil {
		status.Throw(status.Errorf(status.NotFound, "the model refers to %q, which its graph does not have", name))
	}
	return n
}
