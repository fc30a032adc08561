package model_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/model"
	"libtfgo/runtime/run/session/sessiontest"
)

// writeModel returns a model that adds a restored variable to one that its initialiser reads from an asset.
func writeModel(t testing.TB) (folder string, meta *tfpb.MetaGraphDef, sum string) {
	t.Helper()
	b, folder := sessiontest.New(t), filepath.Join(t.TempDir(), "modèle 1")
	b.Check(os.MkdirAll(filepath.Join(folder, "assets"), 0o750))
	b.Check(os.WriteFile(filepath.Join(folder, "assets", "number.txt"), []byte("40"), 0o600))
	stored := b.Variable(optest.Floats(2))
	loaded := b.Variable(optest.Floats(0))
	path := b.Input(tensor.String)
	asset := b.Input(tensor.String)
	names, whole := tensor.Vector("stored"), tensor.Vector("")
	checkpoint := tensor.Scalar(filepath.Join(folder, "variables", "variables"))
	b.Do(b.Op("SaveV2", checkpoint, names, whole, []graph.Output{b.Read(stored)}).Node)
	restore := b.Op("AssignVariableOp", stored, b.Op("RestoreV2", path, names, whole, optest.Attrs{
		"dtypes": []tensor.DType{tensor.Float32},
	}))
	initialize := b.Op("AssignVariableOp", loaded, b.Op("StringToNumber", b.Op("ReadFile", asset)))
	sum = b.Op("AddV2", b.Read(stored), b.Read(loaded), sessiontest.Device("/device:GPU:0")).Node.Name
	return folder, &tfpb.MetaGraphDef{
		MetaInfoDef: &tfpb.MetaGraphDef_MetaInfoDef{Tags: []string{"serve", "gpu"}}, GraphDef: b.Def(),
		SaverDef:     &tfpb.SaverDef{FilenameTensorName: path.String(), RestoreOpName: restore.Node.Name},
		AssetFileDef: []*tfpb.AssetFileDef{{Filename: "number.txt", TensorInfo: named(asset.String())}},
		SignatureDef: map[string]*tfpb.SignatureDef{
			initKey: {Outputs: map[string]*tfpb.TensorInfo{initKey: named(initialize.Node.Name)}},
		},
	}, sum
}

const initKey = "__saved_model_init_op"

func named(name string) *tfpb.TensorInfo {
	return &tfpb.TensorInfo{Encoding: &tfpb.TensorInfo_Name{Name: name}}
}

func savedModel(meta *tfpb.MetaGraphDef) *tfpb.SavedModel {
	return &tfpb.SavedModel{MetaGraphs: []*tfpb.MetaGraphDef{{}, meta}}
}

func TestEachFormLoads(t *testing.T) {
	binary := func(meta *tfpb.MetaGraphDef) (string, []byte) {
		return "saved_model.pb", status.Must(proto.Marshal(savedModel(meta)))
	}
	for name, encode := range map[string]func(*tfpb.MetaGraphDef) (string, []byte){
		"binary": binary,
		"initialiser in a collection": func(meta *tfpb.MetaGraphDef) (string, []byte) {
			nodes := &tfpb.CollectionDef_NodeList{Value: []string{meta.SignatureDef[initKey].Outputs[initKey].GetName()}}
			meta.SignatureDef = nil
			meta.CollectionDef = map[string]*tfpb.CollectionDef{
				"legacy_init_op": {Kind: &tfpb.CollectionDef_NodeList_{NodeList: nodes}},
			}
			return binary(meta)
		},
		"text from Windows, with a later field": func(meta *tfpb.MetaGraphDef) (string, []byte) {
			text := strings.ReplaceAll(prototext.Format(savedModel(meta)), "\n", "\r\n")
			return "saved_model.pbtxt", []byte("\ufeff" + text + "later {x: 1}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			folder, meta, sum := writeModel(t)
			b := sessiontest.New(t)
			file, contents := encode(meta)
			b.Check(os.WriteFile(filepath.Join(folder, file), contents, 0o600))
			b.Session.Close()
			options := model.Options{Folder: folder + "/", Tags: []string{"gpu", "serve"}, GivesMetaGraph: true}
			loaded, serialized, err := model.Load(b.Graph, options)
			b.Check(err)
			b.Session = loaded
			given := new(tfpb.MetaGraphDef)
			b.Check(proto.Unmarshal(serialized, given))
			if !proto.Equal(given, meta) {
				t.Errorf("the meta graph is %v, want %v", given, meta)
			}
			b.Check(os.RemoveAll(folder))
			b.Gives(optest.Floats(42), nil, b.Node(sum).Out(0))
		})
	}
}

func TestAFolderMayHaveAScheme(t *testing.T) {
	folder, meta, sum := writeModel(t)
	status.Check(os.WriteFile(folder+"/saved_model.pb", status.Must(proto.Marshal(savedModel(meta))), 0o600))
	for _, fileOps := range []string{"1", "0"} {
		t.Setenv("TFGO_FILE_OPS", fileOps)
		b := sessiontest.New(t)
		options := model.Options{Folder: "gs://bucket/model", Tags: []string{"gpu", "serve"}}
		_, _, err := model.Load(b.Graph, options)
		b.Refuses(err, status.Unimplemented, "gs://bucket/model")
		b.Session.Close()
		options.Folder = "file://" + folder
		b.Session, _, err = model.Load(b.Graph, options)
		b.Check(err)
		b.Gives(optest.Floats(42), nil, b.Node(sum).Out(0))
	}
}

func TestABadModelLeavesTheGraphEmpty(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*model.Options) error
		code  status.Code
		says  string
	}{
		"no folder": {func(o *model.Options) error { return os.RemoveAll(o.Folder) }, status.NotFound, "no such folder"},
		"a file": {
			func(o *model.Options) error { o.Folder += "/saved_model.pb"; return nil }, status.NotFound, "it is a file",
		},
		"too few tags": {
			func(o *model.Options) error { o.Tags = o.Tags[:1]; return nil }, status.NotFound, `["gpu" "serve"]`,
		},
		"cut off": {
			func(o *model.Options) error { return os.Truncate(o.Folder+"/saved_model.pb", 50) }, status.OutOfRange, "50 bytes",
		},
		"empty": {
			func(o *model.Options) error { return os.Truncate(o.Folder+"/saved_model.pb", 0) }, status.NotFound,
			"holds no graph",
		},
		"no asset": {
			func(o *model.Options) error { return os.RemoveAll(o.Folder + "/assets") }, status.NotFound, "number.txt",
		},
		"no weights": {func(o *model.Options) error {
			return os.Remove(o.Folder + "/variables/variables.data-00000-of-00001")
		}, status.NotFound, "variables.data"},
	} {
		t.Run(name, func(t *testing.T) {
			folder, meta, _ := writeModel(t)
			b, options := sessiontest.New(t), model.Options{Folder: folder, Tags: []string{"serve", "gpu"}}
			b.Check(os.WriteFile(folder+"/saved_model.pb", status.Must(proto.Marshal(savedModel(meta))), 0o600))
			b.Check(c.spoil(&options))
			_, _, err := model.Load(b.Graph, options)
			b.Refuses(err, c.code, c.says)
			if len(b.Nodes()) != 0 {
				t.Errorf("the graph has %d nodes", len(b.Nodes()))
			}
		})
	}
}

// The model's initialiser stands for another process, which puts a new version in the folder.
func TestAModelThatIsReplacedWhileItLoadsIsRefused(t *testing.T) {
	b, folder := sessiontest.New(t), t.TempDir()
	path := filepath.Join(folder, "saved_model.pb")
	replace := b.Op("WriteFile", tensor.Scalar(path), tensor.Scalar("the next version")).Node.Name
	meta := &tfpb.MetaGraphDef{
		MetaInfoDef: &tfpb.MetaGraphDef_MetaInfoDef{Tags: sampleTags}, GraphDef: b.Def(),
		SignatureDef: map[string]*tfpb.SignatureDef{initKey: {Outputs: map[string]*tfpb.TensorInfo{initKey: named(replace)}}},
	}
	b.Check(os.WriteFile(path, status.Must(proto.Marshal(savedModel(meta))), 0o600))
	_, _, err := model.Load(graph.New(), model.Options{Folder: folder, Tags: sampleTags})
	b.Refuses(err, status.Aborted, "was replaced")
}
