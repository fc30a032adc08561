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

// Options say what Load puts into a session, and how.
type Options struct {
	// Folder is a local path. Load also takes one with file:// in front.
	Folder  string
	Tags    []string
	Session session.Options
	// Run applies to the runs that restore and initialise.
	Run *tfpb.RunOptions
	// GivesMetaGraph has Load return the serialized meta graph.
	GivesMetaGraph bool
}

// Load fills an empty graph, and returns a session on it that is ready to serve. On error the graph stays empty.
func Load(g *graph.Graph, options Options) (_ *session.Session, metaGraph []byte, _ error) {
	folder, err := fileio.Path(options.Folder)
	if err != nil {
		return nil, nil, err
	}
	options.Folder = folder
	checkUnchanged := watch(options.Folder)
	meta, metaGraph, err := Read(options.Folder, options.Tags, options.GivesMetaGraph)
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
	return s, metaGraph, nil
}

// Start is Load for a meta graph that has been read already.
func Start(g *graph.Graph, meta *tfpb.MetaGraphDef, options Options) (*session.Session, error) {
	l, err := newLoader(g, meta, options)
	if err != nil {
		return nil, err
	}
	if err := importInto(g, meta); err != nil {
		l.session.Close()
		return nil, fmt.Errorf("loading %q: %w", options.Folder, err)
	}
	if err := status.Try(l.initialize); err != nil {
		abandon(l.session)
		return nil, fmt.Errorf("loading %q: %w", options.Folder, err)
	}
	return l.session, nil
}

// abandon closes a session, and empties its graph.
func abandon(s *session.Session) {
	s.Close()
	s.Graph.Lock()
	defer s.Graph.Unlock()
	s.Graph.Clear()
}

// loader restores a model's variables and runs its initialiser.
type loader struct {
	Options
	meta    *tfpb.MetaGraphDef
	session *session.Session
}

// newLoader makes the session, which must be closed.
func newLoader(g *graph.Graph, meta *tfpb.MetaGraphDef, options Options) (loader, error) {
	options.Session.Folder = options.Folder
	s, err := session.New(g, options.Session)
	if err == nil {
		s.SoftPlacement.Store(true) // A model that was saved on a GPU serves on a CPU.
	}
	return loader{options, meta, s}, err
}

func importInto(g *graph.Graph, meta *tfpb.MetaGraphDef) error {
	g.Lock()
	defer g.Unlock()
	if count := len(g.Nodes()); count > 0 {
		return status.Invalidf("the graph must be empty, but it has %d nodes", count)
	}
	if meta.GraphDef == nil {
		return status.Invalidf("the model holds no graph")
	}
	_, err := g.Import(meta.GraphDef, graph.ImportOptions{SkipColocationCheck: true})
	return err
}

// checkpointIn returns the prefix of the checkpoint in a SavedModel's folder.
func checkpointIn(folder string) string { return filepath.Join(folder, "variables", "variables") }

func (l loader) initialize() {
	feeds := l.assets()
	prefix := checkpointIn(l.Folder)
	if _, err := os.Stat(prefix + ".index"); status.CodeOf(err) != status.NotFound && l.meta.SaverDef != nil {
		feeds[l.meta.SaverDef.FilenameTensorName] = prefix
		l.run(l.meta.SaverDef.RestoreOpName, feeds, nil)
		delete(feeds, l.meta.SaverDef.FilenameTensorName)
		l.session.RestoredFrom(prefix)
		if savedKeras3Layers(l.meta) {
			l.session.Advise = adviseExport
		}
	}
	if initializer := Initializer(l.meta); initializer != "" {
		l.run(initializer, feeds, nil)
	}
	l.session.Forget()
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

// run runs a node once, with paths as its feeds. If files is set, the run may use those in place of the session's.
func (l loader) run(target string, feeds map[string]string, files *fileio.Access) {
	run := session.Run{
		Request: graph.Request{Targets: []*graph.Node{l.node(target)}}, Options: l.Run, Once: true, Files: files,
	}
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
