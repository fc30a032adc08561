package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"libtfgo/runtime/base/status"
)

// examples is found before any test changes the working directory.
var examples = status.Must(filepath.Abs("../../examples"))

// files maps paths to contents.
type files map[string]string

// inFolder moves the test into a new folder that has the files, and links to the demo's model and samples.
func inFolder(t *testing.T, sets ...files) {
	t.Helper()
	t.Chdir(t.TempDir())
	status.Check(os.Symlink(filepath.Join(examples, "classify/model"), "demo"))
	status.Check(os.Symlink(filepath.Join(examples, "classify/samples"), "samples"))
	for _, set := range sets {
		for path, contents := range set {
			status.Check(os.MkdirAll(filepath.Dir(path), 0o777))
			status.Check(os.WriteFile(path, []byte(contents), 0o666))
		}
	}
}

func contentsOf(path string) string { return string(status.Must(os.ReadFile(path))) }

type outcome struct {
	code     int
	out, err string
}

// tfgo runs a command line, whose words are between spaces.
func tfgo(t *testing.T, line, stdin string) outcome {
	t.Helper()
	var out, err bytes.Buffer
	code := execute(t.Context(), strings.Fields(line), strings.NewReader(stdin), &out, &err)
	return outcome{code, out.String(), err.String()}
}

// trial is a command line and what it must give. Out and err are parts of the two streams, with runs of spaces as one
// and "…" for any text. An empty one means an empty stream.
type trial struct {
	line, stdin string
	files       files
	code        int
	out, err    string
}

func (c trial) check(t *testing.T) {
	t.Helper()
	if got := tfgo(t, c.line, c.stdin); got.code != c.code || !says(got.out, c.out) || !says(got.err, c.err) {
		t.Errorf("tfgo %s, with %.300q\ngave %d, %.1000q and %.1000q\nwant %d, %q and %q",
			c.line, c.files, got.code, got.out, got.err, c.code, c.out, c.err)
	}
}

func says(stream, want string) bool {
	if want == "" {
		return stream == ""
	}
	for strings.Contains(stream, "  ") {
		stream = strings.ReplaceAll(stream, "  ", " ")
	}
	for part := range strings.SplitSeq(want, "…") {
		var found bool
		if _, stream, found = strings.Cut(stream, part); !found {
			return false
		}
	}
	return true
}

// checkAll runs each trial in a folder of its own, which has the common files too.
func checkAll(t *testing.T, common files, trials []trial) {
	t.Helper()
	for i, c := range trials {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			inFolder(t, common, c.files)
			c.check(t)
		})
	}
}

// node returns a NodeDef as text.
func node(name, opName, rest string, inputs ...string) string {
	for _, input := range inputs {
		rest += fmt.Sprintf(" input: %q", input)
	}
	return fmt.Sprintf("node {name: %q op: %q %s}\n", name, opName, rest)
}

func typed(attr, dtype string) string {
	return fmt.Sprintf(`attr {key: %q value {type: DT_%s}} `, attr, strings.ToUpper(dtype))
}

// shapeProto reads sizes such as "-1,3". A star is any shape.
func shapeProto(sizes string) string {
	if sizes == "*" {
		return "{unknown_rank: true}"
	}
	var dims strings.Builder
	for _, size := range strings.FieldsFunc(sizes, func(r rune) bool { return r == ',' }) {
		dims.WriteString("dim {size: " + size + "} ")
	}
	return "{" + dims.String() + "}"
}

func placeholder(name, dtype, sizes string) string {
	return node(name, "Placeholder", typed("dtype", dtype)+`attr {key: "shape" value {shape `+shapeProto(sizes)+`}}`)
}

func signature(name, fields string) string {
	return fmt.Sprintf("signature_def {key: %q value {%s}}\n", name, fields)
}

func port(side, name, tensor, dtype, sizes string) string {
	return fmt.Sprintf("%s {key: %q value {name: %q dtype: DT_%s tensor_shape %s}} ",
		side, name, tensor, strings.ToUpper(dtype), shapeProto(sizes))
}

const currentVersion = "versions {producer: 2129}"

func metaGraph(tags, nodes, signatures string) string {
	return fmt.Sprintf("meta_graphs {meta_info_def {tags: [%s]} graph_def {%s %s} %s}\n",
		tags, nodes, currentVersion, signatures)
}

// echo returns a SavedModel in the folder m that gives back its inputs, each of which is "NAME DTYPE SIZES".
func echo(inputs ...string) files {
	var nodes, fields string
	for i, input := range inputs {
		words := append(strings.Split(input, " "), "")
		name, dtype, sizes, in, out := words[0], words[1], words[2], fmt.Sprint("in", i), fmt.Sprint("out", i)
		nodes += placeholder(in, dtype, sizes) + node(out, "Identity", typed("T", dtype), in)
		fields += port("inputs", name, in+":0", dtype, sizes) + port("outputs", name, out+":0", dtype, sizes)
	}
	return files{"m/saved_model.pbtxt": metaGraph(`"serve"`, nodes, signature("serving_default", fields))}
}

// with returns the files and one more.
func (f files) with(path, contents string) files {
	f[path] = contents
	return f
}

// frozen is y = x * w + b, where b has a default.
var frozen = placeholder("x", "float", "-1,2") +
	node("w", "Const", typed("dtype", "float")+
		`attr {key: "value" value {tensor {dtype: DT_FLOAT tensor_shape {dim {size: 2}} float_val: [2, 3]}}}`) +
	node("zero", "Const", typed("dtype", "float")+`attr {key: "value" value {tensor {dtype: DT_FLOAT tensor_shape {}}}}`) +
	node("b", "PlaceholderWithDefault", typed("dtype", "float")+`attr {key: "shape" value {shape {}}}`, "zero") +
	node("product", "Mul", typed("T", "float"), "x", "w") +
	node("y", "AddV2", typed("T", "float"), "product", "b") + currentVersion
