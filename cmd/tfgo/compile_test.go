package main

import (
	"path/filepath"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/xla/service"
)

func TestCompileWritesWhatTheServiceWould(t *testing.T) {
	module := contentsOf(filepath.Join(examples, "replicas/step.pb"))
	inFolder(t, files{
		"in/step.pb": module, "cut.pb": module[:100], "m.txt": "HloModule m", "m.mlir": "module @jit_f {",
		"m.h5": "\x89HDF\r\n\x1a\n",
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
