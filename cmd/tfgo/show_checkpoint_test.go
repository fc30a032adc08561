package main

import "testing"

func TestShowListsACheckpoint(t *testing.T) {
	const stored = "../../runtime/state/checkpoint/testdata/tensorflow"
	checkpoint := files{
		"run/ckpt-7.index": contentsOf(stored + ".index"), "run/checkpoint": `model_checkpoint_path: "ckpt-7"`,
	}
	const listing = "Checkpoint run/ckpt-7 has 6 tensors…\n bias float32 [3]\n…parts float32 [9000, 3]\n step int64 []\n"
	checkAll(t, checkpoint, []trial{
		{line: "show run/ckpt-7", out: listing},
		{line: "show run/ckpt-7.index", out: listing},
		{line: "show run", out: listing},
		{line: "show run/checkpoint", out: listing},
		{line: "show run --json", out: `"format":"Checkpoint"…{"name":"step","dtype":"int64","shape":[]}`},
		{line: "show demo/variables", out: "Checkpoint demo/variables/variables has…_CHECKPOINTABLE_OBJECT_GRAPH string []"},
		{line: "show c", files: files{"c.index": "x"}, code: 1, err: "c.index"},
		{line: "run run/ckpt-7", code: 1, err: "a TensorFlow checkpoint"},
	})
}

// tests/hosts/command.sh has the command that make builds.
func TestOpsCannotBeLoadedWithoutTheCFunctions(t *testing.T) {
	checkAll(t, nil, []trial{{line: "show demo --load-ops ops.so", code: 1, err: "build it with make"}})
}
