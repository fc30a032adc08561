package model_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/protobuf/proto"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/model"
	"libtfgo/runtime/run/session"
	"libtfgo/runtime/run/session/sessiontest"
)

// fileOps has each way for a graph to use files. Each works in a folder that furnish has filled.
var fileOps = map[string]func(b *sessiontest.Builder, in func(name string) *tensor.Tensor) graph.Output{
	"read": func(b *sessiontest.Builder, in func(string) *tensor.Tensor) graph.Output {
		return b.Op("ReadFile", in("words"))
	},
	"overwrite": func(b *sessiontest.Builder, in func(string) *tensor.Tensor) graph.Output {
		return b.Op("WriteFile", in("words"), tensor.Scalar("a\n"))
	},
	"write in a new folder": func(b *sessiontest.Builder, in func(string) *tensor.Tensor) graph.Output {
		return b.Op("WriteFile", in("new/file"), tensor.Scalar("x"))
	},
	"list": func(b *sessiontest.Builder, in func(string) *tensor.Tensor) graph.Output {
		return b.Op("MatchingFiles", in("w*"))
	},
	"probe": func(b *sessiontest.Builder, in func(string) *tensor.Tensor) graph.Output {
		return b.Op("MatchingFiles", in("words"))
	},
	"save": func(b *sessiontest.Builder, in func(string) *tensor.Tensor) graph.Output { return save(b, in("saved")) },
	"restore": func(b *sessiontest.Builder, in func(string) *tensor.Tensor) graph.Output {
		return b.Op("RestoreV2", in("saved"), tensor.Vector("x"), tensor.Vector(""), optest.Attrs{
			"dtypes": []tensor.DType{tensor.Float32},
		})
	},
	"restore one": func(b *sessiontest.Builder, in func(string) *tensor.Tensor) graph.Output {
		return b.Op("Restore", in("saved"), tensor.Scalar("x"), optest.Attrs{"dt": tensor.Float32})
	},
	"merge": func(b *sessiontest.Builder, in func(string) *tensor.Tensor) graph.Output {
		return b.Op("MergeV2Checkpoints", tensor.Vector(tensor.Data[string](in("parts/0"))[0]), in("saved"))
	},
	"vocabulary": func(b *sessiontest.Builder, in func(string) *tensor.Tensor) graph.Output {
		table := b.Op("HashTableV2", optest.Attrs{"key_dtype": tensor.String, "value_dtype": tensor.Int64})
		return b.Op("InitializeTableFromTextFileV2", table, in("words"), optest.Attrs{"key_index": -2, "value_index": -1})
	},
	"summary": func(b *sessiontest.Builder, in func(string) *tensor.Tensor) graph.Output {
		writer := b.Op("SummaryWriter")
		return b.Op("CreateSummaryFileWriter", writer, in("logs"), tensor.Scalar[int32](1),
			tensor.Scalar[int32](1), tensor.Scalar(""))
	},
	"print": func(b *sessiontest.Builder, in func(string) *tensor.Tensor) graph.Output {
		return b.Op("PrintV2", tensor.Scalar("x"), optest.Attrs{
			"output_stream": "file://" + tensor.Data[string](in("printed"))[0],
		})
	},
}

func save(b *sessiontest.Builder, prefix *tensor.Tensor) graph.Output {
	return b.Op("SaveV2", prefix, tensor.Vector("x"), tensor.Vector(""), []graph.Output{b.Const(optest.Floats(1))})
}

func furnish(t *testing.T, folder string) {
	b := sessiontest.New(t)
	b.Do(b.Op("WriteFile", tensor.Scalar(folder+"/words"), tensor.Scalar("a\nb\n")).Node)
	b.Do(save(b, tensor.Scalar(folder+"/saved")).Node, save(b, tensor.Scalar(folder+"/parts/0")).Node)
}

// contents returns each name under a folder, with the bytes of those that are files.
func contents(folder string) map[string]string {
	found := map[string]string{}
	status.Check(filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		found[path] = string(data)
		return err
	}))
	return found
}

func TestFileOpsOffKeepsAModelInItsFolder(t *testing.T) {
	folder, meta, sum := writeModel(t)
	parent, outside := filepath.Dir(folder), folder+" and more" // The one name starts with the other.
	furnish(t, outside)
	furnish(t, folder+"/own")
	status.Check(os.WriteFile(folder+"/saved_model.pb", status.Must(proto.Marshal(savedModel(meta))), 0o600))
	links := map[string]string{
		folder + "/absolute": outside, folder + "/relative": "../" + filepath.Base(outside), folder + "/alias": "own",
		parent + "/latest": folder,
	}
	status.Check(os.Mkdir(folder+"/linked", 0o750))
	for _, name := range []string{"words", "new", "saved.index", "parts", "logs", "printed"} {
		links[folder+"/linked/"+name] = filepath.Join("../..", filepath.Base(outside), name)
	}
	for link, target := range links {
		status.Check(os.Symlink(target, link))
	}
	before := contents(outside)
	t.Chdir(parent)
	t.Setenv("TFGO_FILE_OPS", "0")

	b, bare := sessiontest.New(t), sessiontest.New(t)
	b.Session.Close()
	var err error
	b.Session, _, err = model.Load(b.Graph, model.Options{Folder: "latest/", Tags: []string{"gpu", "serve"}})
	b.Check(err)
	b.Gives(optest.Floats(42), nil, b.Node(sum).Out(0))

	for name, build := range fileOps {
		try := func(b *sessiontest.Builder, place string) error {
			target := build(b, func(name string) *tensor.Tensor { return tensor.Scalar(place + "/" + name) })
			_, err := b.Run(session.Run{Request: graph.Request{Targets: []*graph.Node{target.Node}}})
			return err
		}
		places := []string{
			outside, filepath.Base(outside), folder + "/../" + filepath.Base(outside), folder + "/absolute", "latest/relative",
		}
		if name != "list" && name != "save" { // These see or replace the links themselves.
			places = append(places, folder+"/linked")
		}
		for _, place := range places {
			if err := try(b, place); status.CodeOf(err) != status.PermissionDenied {
				t.Errorf("%s in %s gave %v", name, place, err)
			}
		}
		if err := try(bare, folder+"/own"); status.CodeOf(err) != status.PermissionDenied {
			t.Errorf("%s in a graph that has no folder gave %v", name, err)
		}
		for _, place := range []string{folder + "/own", "latest/own", folder + "/assets/../alias"} {
			b.Do(save(b, tensor.Scalar(folder+"/own/parts/0")).Node)
			if err := try(b, place); err != nil {
				t.Errorf("%s in %s gave %v", name, place, err)
			}
		}
	}
	if after := contents(outside); !maps.Equal(before, after) {
		t.Errorf("the files outside were %q, and are %q", before, after)
	}
}

func TestABadFileOpsSettingIsRefused(t *testing.T) {
	b := sessiontest.New(t)
	t.Setenv("TFGO_FILE_OPS", "off")
	_, err := session.New(b.Graph, session.Options{})
	b.Refuses(err, status.InvalidArgument, `TFGO_FILE_OPS is "off"`)
}
