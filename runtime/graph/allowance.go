package graph

import (
	"libtfgo/internal/limits"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
)

// bytesPerTensor is roughly what a node, its kernel and a plan keep for one input or output.
const bytesPerTensor = 512

// allowance limits how many inputs and outputs the nodes of a GraphDef or a function may have, in proportion to the
// size of the definition. Without it, one small attribute could ask for a million of them.
type allowance struct{ total, taken int }

func allowanceFor(defs []*tfpb.NodeDef, function *tfpb.OpDef) *allowance {
	const tensorsPerItem = 16
	items := len(defs) + len(function.GetInputArg())
	for _, def := range defs {
		items += len(def.Input)
		for _, value := range def.Attr {
			items += len(value.GetList().GetType())
		}
	}
	return &allowance{total: limits.ImpliedTensors + tensorsPerItem*items}
}

// take counts the tensors that args stand for, and throws if they exceed the allowance. A nil allowance only requires
// that they fit in memory.
func (a *allowance) take(args []*tfpb.OpDef_ArgDef, attrs op.Values) {
	count := status.Must(op.ArgCount(args, attrs))
	if a != nil {
		a.taken += count
		if a.taken > a.total {
			status.Refusef("with its %d tensors the nodes have %d inputs and outputs, "+
				"and a graph or function of this size may have %d", count, a.taken, a.total)
		}
	}
	status.Check(buffer.CheckProcess(count, bytesPerTensor))
}
