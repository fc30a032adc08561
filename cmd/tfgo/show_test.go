package main

import (
	"archive/zip"
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
)

func binaryGraph(text string) string {
	def := &tfpb.GraphDef{}
	status.Check(prototext.Unmarshal([]byte(text), def))
	return string(status.Must(proto.Marshal(def)))
}

func zipOf(members files) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, contents := range members {
		status.Must(status.Must(archive.Create(name)).Write([]byte(contents)))
	}
	status.Check(archive.Close())
	return out.String()
}

// several has two graphs. One signature of the first calls a function with an op that has no kernel.
var several = files{"m/saved_model.pbtxt": metaGraph(`"serve"`,
	placeholder("x", "float", "*")+node("neg", "Neg", typed("T", "float"), "x")+node("call", "f", "", "x")+
		`library {function {signature {name: "f" input_arg {name: "a" type: DT_FLOAT} output_arg {name: "r" type: DT_FLOAT}}
			node_def {name: "c" op: "PyFuncStateless" input: "a" attr {key: "token" value {s: "t"}}
				attr {key: "Tin" value {list {type: DT_FLOAT}}} attr {key: "Tout" value {list {type: DT_FLOAT}}}}
			ret {key: "r" value: "c:output:0"}}}`,
	signature("negate", port("inputs", "x", "x:0", "float", "*")+port("outputs", "y", "neg:0", "float", "*"))+
		signature("python", port("inputs", "x", "x:0", "float", "*")+port("outputs", "y", "call:0", "float", "*"))) +
	metaGraph(`"serve", "gpu"`, strings.TrimSuffix(frozen, currentVersion), ""),
}

func TestShowDescribesAModel(t *testing.T) {
	variable := node("v", "VariableV2", typed("dtype", "float")+
		`attr {key: "shape" value {shape {dim {size: 1500}}}}`) + node("y", "Neg", typed("T", "float"), "v")
	unsaved := metaGraph(`"serve"`, variable, signature("s", port("outputs", "y", "y:0", "float", "1500")))
	checkAll(t, nil, []trial{
		{line: "show demo/", out: "(SavedModel)\nTags serve\nSaved by TensorFlow 2.19.1\n" +
			"Parameters 61,210 in 19 variables (239.1 KiB)\nMissing ops none\n\n" +
			"Signature serving_default\n input file string [] serving_default_file:0\n" +
			" output label string []…output probability float32 []"},
		{line: "show demo/saved_model.pb", out: "Model demo (SavedModel)"},
		{line: "show demo --json", out: `"format":"SavedModel"…"tags":["serve"]…"parameters":61210,…` +
			`"missing_ops":[],"problems":[]…` +
			`"inputs":[{"name":"file","tensor":"serving_default_file:0","dtype":"string","shape":[]}]`},
		{line: "show g.pb", files: files{"g.pb": binaryGraph(frozen)},
			out: "(GraphDef)\nParameters 2 in 1 constant (8 bytes)…" +
				"input x float32 [?, 2] x:0\n input b float32 [] b:0 optional\n output y float32 [?, 2] y:0\n"},
		{
			line: "show f", files: files{"f/g.pbtxt": "\ufeff" + strings.ReplaceAll(frozen, "\n", "\r\n"), "f/README": "x"},
			out: "f/g.pbtxt (GraphDef)",
		},
		{line: "show m", files: several,
			out: "Tags serve\n…Missing ops PyFuncStateless\n…Signature negate\n…any shape…" +
				"Signature python (cannot run without PyFuncStateless)…Tags gpu, serve…No signature"},
		{
			line: "show m -s negate --json", files: several,
			out: `"missing_ops":[],"problems":[],"signatures":[{"name":"negate"…"shape":null`,
		},
		{line: "show m --tags gpu,serve", files: several, out: "(SavedModel)\nTags gpu, serve"},
		{line: "show m --tags train", files: several, code: 2, err: `its tags are [["serve"] ["gpu" "serve"]]…--tags`},
		{line: "show g.pb", files: files{
			"g.pb": binaryGraph(placeholder("x", "string", "-1") + node("y", "SentencepieceOp", "", "x")),
		},
			out: "Missing ops SentencepieceOp…input x string [?]"},
		{
			line: "show g.pbtxt", files: files{"g.pbtxt": node("y", "Neg", typed("T", "float"), "gone")},
			out: `Problem the graph cannot be loaded…"gone`,
		},
		{
			line: "show g.pbtxt", files: files{"g.pbtxt": variable},
			out: "Parameters 1,500 in 1 variable…Problem the graph is not frozen",
		},
		{
			line: "show m", files: files{"m/saved_model.pbtxt": unsaved},
			out: `Problem…"m/variables/variables.index" is missing`,
		},
		{
			line: "run m", files: files{"m/saved_model.pbtxt": unsaved}, code: 1,
			err: `"m/variables/variables.index" is missing`,
		},
		{line: "show m", files: files{"m/saved_model.pbtxt": unsaved, "m/variables/variables.index": "x",
			"m/variables/variables.data-00000-of-00001": "version https://git-lfs.github.com/spec/v1\n"}, out: "git lfs pull"},
		{line: "show m", files: echo("a\x1b[2J\u009b\u202e\tb float"), out: `input a\x1b[2J\u009b\u202e\tb float32`},
		{line: "show m --json", files: echo("a\x1b[2J\u009b float"), out: `"name":"a\u001b[2J\u009b"`},
	})
}

func TestEveryCommandSaysWhatIsNoModel(t *testing.T) {
	saved, graph := echo("x float")["m/saved_model.pbtxt"], binaryGraph(frozen)
	for _, c := range []struct {
		path  string
		files files
		want  string
	}{
		{"m", nil, `there is no model at "m"`},
		{"gs://bucket/m", nil, "download the model first"},
		{"m", files{"m": zipOf(files{"config.json": "", "model.weights.h5": ""})}, `a Keras model…load_model("m").export`},
		{"m", files{"m/config.json": "{}", "m/model.weights.h5": ""}, "a Keras model"},
		{"m.keras", files{"m.keras": "PK\x03\x04 cut"}, "damaged or cut off"},
		{"m.pb", files{"m.pb": "\x89HDF\r\n\x1a\n"}, "a Keras model in HDF5"},
		{"m.weights.h5", files{"m.weights.h5": "\x89HDF\r\n\x1a\n"}, "Keras weights"},
		{"m", files{"m": "\x1c\x00\x00\x00TFL3"}, "TensorFlow Lite"},
		{"m.TFLITE", files{"m.TFLITE": "damaged"}, "TensorFlow Lite"},
		{"it's", files{"it's": "\x08\x08\x12\x07pytorch\x3a\x80\x80\x01"}, `an ONNX model…onnx2tf -i 'it'\''s'`},
		{"m", files{"m": "\x08\x08\x3a\x00"}, "an ONNX model"},
		{"m.onnx", files{"m.onnx": "damaged"}, "an ONNX model"},
		{"m", files{"m/a.onnx": "\x08\x08\x3a\x00"}, "without saved_model.pb.\nm/a.onnx is an ONNX model"},
		{"m", files{"m": zipOf(files{"a/data.pkl": ""})}, "PyTorch"},
		{"m", files{"m": "\x10\x00\x00\x00\x00\x00\x00\x00{\"w\":"}, "safetensors"},
		{"m", files{"m": `{"format": "graph-model", "modelTopology": {}}`}, "TensorFlow.js"},
		{"m", files{"m": zipOf(files{"a/saved_model.pb": ""})}, "a zip archive…unzip m"},
		{"m", files{"m": "\x1f\x8b\x08"}, "tar -xf m"},
		{"m", files{"m": strings.Repeat("a", 257) + "ustar"}, "a tar archive"},
		{"m", files{"m/checkpoint": "model_checkpoint_path: 'c'"}, "a TensorFlow checkpoint"},
		{"c", files{"c.index": "x"}, "a TensorFlow checkpoint"},
		{"c.meta", files{"c.meta": "\x0a\x00"}, "a TensorFlow checkpoint"},
		{"m", files{"m/saved_model.pb": "version https://git-lfs.github.com/spec/v1\n"}, "git lfs pull"},
		{"m.pb", files{"m.pb": "<!DOCTYPE html>"}, "a web page"},
		{"m.pb", files{"m.pb": ""}, "is empty"},
		{"m.pb", files{"m.pb": graph[:len(graph)-20]}, "damaged or cut off"},
		{"m", files{"m/saved_model.pb": "\x08\x01\x12\x7f"}, "damaged or cut off"},
		{
			"copy.pb", files{"copy.pb": contentsOf(filepath.Join(examples, "classify/model/saved_model.pb"))},
			"Name it saved_model.pb",
		},
		{"m.pb", files{"m.pb": contentsOf(filepath.Join(examples, "replicas/step.pb"))}, "tfgo compile m.pb"},
		{"samples/bag.png", nil, "the model comes first"},
		{"demo/variables/", nil, "inside a SavedModel…\n demo\n"},
		{"demo/variables/variables.index", nil, "a part of a SavedModel…\n demo\n"},
		{"demo/variables/variables", nil, "the checkpoint of a SavedModel…\n demo\n"},
		{"a", files{"a/b/c/saved_model.pbtxt": saved}, "1 SavedModel below it…\n a/b/c\n"},
		{
			"a/", files{"a/9/saved_model.pbtxt": saved, "a/10/saved_model.pbtxt": saved},
			"TensorFlow Serving, of which the latest is 10…\n a/10\n a/9\n",
		},
		{"m", files{"m/variables/variables.index": "x"}, "has lost its saved_model.pb"},
		{"m", files{"m/a.pb": graph, "m/b.pb": graph}, "several graphs…m/a.pb, m/b.pb"},
		{"m", files{"m/notes.txt": "x"}, "a folder without saved_model.pb"},
	} {
		t.Run(c.want, func(t *testing.T) {
			inFolder(t, c.files)
			for _, command := range []string{"show", "run", "bench", "profile"} {
				trial{line: command + " " + c.path, code: 1, err: c.want}.check(t)
			}
		})
	}
}
