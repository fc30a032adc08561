package exec_test

import (
	"testing"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/exec"
	"libtfgo/runtime/op"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

func TestAClosedRuntimeKeepsNoProgram(t *testing.T) {
	b, weights := sessiontest.New(t), optest.Random(1, 100, 100)
	name := b.Function("constant", nil, func(b *builder, _ outputs) outputs { return outputs{b.Const(weights)} }).Name
	runtime := &exec.Runtime{Library: &b.Library, Devices: b.Session.Devices, SoftPlacement: &b.Session.SoftPlacement}
	before := buffer.InUse()
	for _, closed := range []bool{false, true} {
		program, err := runtime.Function(op.FuncRef{Name: name, Key: name})
		b.Check(err)
		program.Release()
		if (buffer.InUse() == before) != closed {
			t.Errorf("closed %v: it holds %d bytes", closed, buffer.InUse()-before)
		}
		runtime.Close()
	}
}

func TestADamagedFunctionIsNotShownToAKernel(t *testing.T) {
	def := &tfpb.FunctionDef{Signature: &tfpb.OpDef{Name: "broken"}}
	def.ProtoReflect().SetUnknown([]byte("\x1a\x7f")) // A node that is cut short.
	runtime := &exec.Runtime{Library: &graph.Library{}}
	status.Check(runtime.Library.Add(&tfpb.FunctionDefLibrary{Function: []*tfpb.FunctionDef{def}}))
	if err := status.Try(func() { runtime.Definition("broken") }); status.CodeOf(err) != status.OutOfRange {
		t.Errorf("got %v", err)
	}
}
