package exec_test

import (
	"testing"

	"libtfgo/runtime/base/buffer"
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
