package model_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"libtfgo/internal/fuzztest"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/run/model"
)

var sampleTags = []string{"serve", "gpu"}

// inOldForm returns a meta graph as TensorFlow 1 wrote it, with its assets and initialiser in collections.
func inOldForm(meta *tfpb.MetaGraphDef) *tfpb.MetaGraphDef {
	old := proto.CloneOf(meta)
	nodes := &tfpb.CollectionDef_NodeList{Value: []string{meta.SignatureDef[initKey].Outputs[initKey].GetName()}}
	assets := &tfpb.CollectionDef_AnyList{Value: []*anypb.Any{status.Must(anypb.New(meta.AssetFileDef[0]))}}
	old.SignatureDef, old.AssetFileDef, old.CollectionDef = nil, nil, map[string]*tfpb.CollectionDef{
		"legacy_init_op":     {Kind: &tfpb.CollectionDef_NodeList_{NodeList: nodes}},
		"saved_model_assets": {Kind: &tfpb.CollectionDef_AnyList_{AnyList: assets}},
	}
	return old
}

// FuzzSavedModel edits all of a model but its graph, which is left to FuzzGraphDef. The model is confined to its
// folder.
func FuzzSavedModel(f *testing.F) {
	f.Setenv("TFGO_FILE_OPS", "1") // The fuzzer's workers inherit what is set below.
	folder, meta, _ := writeModel(f)
	f.Setenv("TFGO_FILE_OPS", "0")
	def, names := meta.GraphDef, &tfpb.CollectionDef_NodeList{}
	def.Node = slices.DeleteFunc(def.Node, func(n *tfpb.NodeDef) bool { return n.Op == "SaveV2" })
	donors := []proto.Message{names}
	for _, n := range def.Node {
		names.Value = append(names.Value, n.Name)
		donors = append(donors, named(n.Name), &tfpb.SaverDef{FilenameTensorName: n.Name, RestoreOpName: n.Name})
	}
	meta.GraphDef = nil
	samples := fuzztest.NewSamples(f, []*tfpb.SavedModel{savedModel(meta), savedModel(inOldForm(meta))}, donors...)
	f.Fuzz(func(t *testing.T, script []byte) {
		edited := samples.Edited(t, script)
		for _, meta := range edited.MetaGraphs {
			meta.GraphDef = def
		}
		data := status.Must(proto.Marshal(edited))
		status.Check(os.WriteFile(filepath.Join(folder, "saved_model.pb"), data, 0o600))
		fuzztest.Watch(t)
		g := graph.New()
		defer g.Release()
		s, _, err := model.Load(g, model.Options{Folder: folder, Tags: sampleTags})
		if !fuzztest.Refused(t, err) {
			s.Close()
		} else if _, edits := fuzztest.Script(script, 1); len(edits) == 0 || len(g.Nodes()) > 0 {
			t.Errorf("%v, and the graph has %d nodes", err, len(g.Nodes()))
		}
	})
}

// FuzzSavedModelText reads and imports a saved_model.pbtxt, and runs nothing. Windows' line ends must not matter.
func FuzzSavedModelText(f *testing.F) {
	f.Setenv("TF_CPP_MIN_LOG_LEVEL", "2")
	folder, meta, _ := writeModel(f)
	meta.GraphDef.Node = meta.GraphDef.Node[:3]
	f.Add(prototext.MarshalOptions{}.Format(savedModel(meta)))
	f.Add(prototext.Format(savedModel(inOldForm(meta))) + "# A comment {\nlater: [<x: '\\'}'>, {y: \"#\"}]")
	f.Fuzz(func(t *testing.T, text string) {
		read := func(text string) (*tfpb.MetaGraphDef, error) {
			status.Check(os.WriteFile(filepath.Join(folder, "saved_model.pbtxt"), []byte(text), 0o600))
			meta, _, err := model.Read(folder, sampleTags, false)
			return meta, err
		}
		fuzztest.Watch(t)
		got, err := read(text)
		if fuzztest.Refused(t, err) {
			return
		}
		if other, err := read(strings.ReplaceAll(text, "\n", "\r\n")); !proto.Equal(got, other) {
			t.Errorf("with CRLF it reads as %v, %v", other, err)
		}
		if got.GraphDef != nil {
			g := graph.New()
			defer g.Release()
			_, err = g.Import(got.GraphDef, graph.ImportOptions{})
			fuzztest.Refused(t, err)
		}
	})
}
