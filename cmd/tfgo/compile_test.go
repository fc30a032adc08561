package main

import (
	"path/filepath"
	"testing"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/xla/xlatest"
	"libtfgo/runtime/op"
	"libtfgo/runtime/xla/service"
)

func TestCompileWritesWhatTheServiceWould(t *testing.T) {
	module := contentsOf(filepath.Join(examples, "replicas/step.pb"))
	inFolder(t, files{
		"in/step.pb": module, "cut.pb": module[:100], "m.txt": "HloModule m", "m.mlir": "module @jit_f {",
		"even.mlirbc": string(xlatest.Named("even size").Module()),
		"m.h5":        "\x89HDF\r\n\x1a\n",
	})
	for _, c := range []trial{
		{line: "compile in/step.pb --replicas 2", out: "Wrote step.aot…Replicas 2\nParameter 0 f32[…Result ("},
		{
			line: "compile - -o piped.aot --replicas 2 --json", stdin: module,
			out: `{"file":"piped.aot","bytes":…"replicas":2,"parameters":["f32[`,
		},
		{line: "compile in/step.pb --replicas 2 -o in/step.pb", code: 1, err: "is one of the inputs"},
		{line: "compile cut.pb -o step.aot", code: 1, err: "cut.pb: "},
		{line: "compile gone.pb", code: 1, err: "gone.pb: no such file"},
		{line: "compile m.txt", code: 1, err: "HLO as text…hlo_serialized"},
		{line: "compile m.mlir", code: 1, err: "StableHLO"},
		{line: "compile even.mlirbc --shape 0=6", out: "Wrote even.aot…Parameter 0 f32[6]\nResult f32[2,3]"},
		{line: "compile even.mlirbc", code: 2, err: "argument 0 is f32[?]; give its sizes with --shape 0="},
		{line: "compile even.mlirbc --shape 5", code: 1, err: "a shape assertion has failed"},
		{line: "compile in/step.pb --shape 5", code: 2, err: "--shape is for StableHLO"},
		{line: "show even.mlirbc", code: 1, err: "StableHLO…tfgo compile"},
		{line: "compile m.h5", code: 1, err: "a Keras model in HDF5 (.h5), not an XLA module"},
		{line: "compile demo", code: 1, err: "a TensorFlow model, not an XLA module"},
		{line: "compile step.aot", code: 1, err: "a compiled XLA program"},
		{line: "compile -", code: 2, err: "--out must name"},
	} {
		c.check(t)
	}
	options := service.DefaultOptions()
	options.Devices, options.Replicas = 2, 2
	compiler := status.Must(service.New(options))
	want := string(status.Must(compiler.CompileAot([]byte(module), nil, service.BuildOptions{Replicas: 2})))
	if contentsOf("step.aot") != want || contentsOf("piped.aot") != want {
		t.Error("the files differ from what the service compiles")
	}
}

func TestShowNamesWhatAModuleLacks(t *testing.T) {
	graphOf := func(name string) string {
		call := proto.CloneOf(xlatest.Named(name).NodeDef)
		call.Name, call.Input = "call", []string{"x"}
		x := &tfpb.NodeDef{Name: "x", Op: "Placeholder", Attr: op.Values{"dtype": op.Value(tensor.Float32)}}
		return string(status.Must(proto.Marshal(&tfpb.GraphDef{Node: []*tfpb.NodeDef{x, call}})))
	}
	inFolder(t, files{
		"whole.pb": graphOf("even size"), "lacks.pb": graphOf("unknown custom call"), "tpu.pb": graphOf("other platform"),
	})
	for _, c := range []trial{
		{line: "show whole.pb", out: "Missing ops none"},
		{line: "show lacks.pb", out: "Missing ops custom call my_kernel, type i4, vhlo.outfeed_v1"},
		{line: "show tpu.pb", out: `Problem XlaCallModule (node "call"): the module is for the platforms ["TPU"]`},
	} {
		c.check(t)
	}
}
