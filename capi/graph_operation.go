package capi

import (
	"libtfgo/capi/handle"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// cOperation is a TF_Operation.
type cOperation struct {
	*graph.Node
	owner *cGraph
}

var operations = handle.NewTable[cOperation]("TF_Operation")

// cPort is a TF_Input or a TF_Output.
type cPort struct {
	operation token
	index     int32
}

// output returns the graph's output for p. It checks the operation, and not the index.
func (p cPort) output(argument string) graph.Output {
	return object(operations, p.operation, argument).Out(int(p.index))
}

func (p cPort) asOutput() (graph.Output, *cGraph) {
	o := object(operations, p.operation, "oper_out.oper")
	status.Check(o.Out(int(p.index)).Check())
	return o.Out(int(p.index)), o.owner
}

func (p cPort) asInput() *cOperation {
	o := object(operations, p.operation, "oper_in.oper")
	if p.index < 0 || int(p.index) >= len(o.InTypes) {
		status.Throw(status.Errorf(status.OutOfRange, "%v has %d inputs, so there is no input %d",
			o.Node, len(o.InTypes), p.index))
	}
	return o
}

func outputsOf(ports []cPort, argument string) []graph.Output {
	return mapSlice(ports, func(p cPort) graph.Output { return p.output(argument) })
}

func nodesOf(tokens []token, argument string) []*graph.Node {
	return mapSlice(tokens, func(t token) *graph.Node { return object(operations, t, argument).Node })
}

// fill writes as many items as there is room for, and returns how many there are.
func fill[From, To any](room []To, items []From, convert func(From) To) int {
	for i := range min(len(room), len(items)) {
		room[i] = convert(items[i])
	}
	return len(items)
}

func TF_OperationName(o *cOperation) cString   { return o.owner.strings.get(o.Name) }
func TF_OperationOpType(o *cOperation) cString { return o.owner.strings.get(o.Op()) }
func TF_OperationNumOutputs(o *cOperation) int { return len(o.Types) }
func TF_OperationNumInputs(o *cOperation) int  { return len(o.InTypes) }

func TF_OperationDevice(o *cOperation) cString {
	defer o.owner.reading()()
	return o.owner.strings.get(o.Device)
}

func TF_OperationOutputType(port cPort) tensor.DType {
	o, _ := port.asOutput()
	return o.DType()
}

func TF_OperationInputType(port cPort) tensor.DType { return port.asInput().InTypes[port.index] }

func TF_OperationOutputListLength(o *cOperation, name string) int {
	return o.listLength(o.Signature.OutputArg, name)
}

func TF_OperationInputListLength(o *cOperation, name string) int {
	return o.listLength(o.Signature.InputArg, name)
}

func (o *cOperation) listLength(args []*tfpb.OpDef_ArgDef, name string) int {
	defer o.owner.reading()()
	start, end, err := op.ArgRange(args, o.Attrs, name)
	status.Check(o.Explain(err))
	return end - start
}

func TF_OperationInput(port cPort) cPort {
	o := port.asInput()
	defer o.owner.reading()()
	return o.owner.portOf(o.Inputs[port.index])
}

func TF_OperationAllInputs(o *cOperation, room []cPort) {
	defer o.owner.reading()()
	fill(room, o.Inputs, o.owner.portOf)
}

func TF_OperationOutputNumConsumers(port cPort) int { return TF_OperationOutputConsumers(port, nil) }

func TF_OperationOutputConsumers(port cPort, room []cPort) int {
	o, g := port.asOutput()
	defer g.reading()()
	return fill(room, o.Consumers(), func(input graph.Input) cPort { return g.portOf(graph.Output(input)) })
}

func TF_OperationNumControlInputs(o *cOperation) int  { return TF_OperationGetControlInputs(o, nil) }
func TF_OperationNumControlOutputs(o *cOperation) int { return TF_OperationGetControlOutputs(o, nil) }

func TF_OperationGetControlInputs(o *cOperation, room []token) int {
	defer o.owner.reading()()
	return fill(room, o.Controls, o.owner.tokenOf)
}

func TF_OperationGetControlOutputs(o *cOperation, room []token) int {
	defer o.owner.reading()()
	return fill(room, o.Followers(), o.owner.tokenOf)
}

func TF_OperationToNodeDef(o *cOperation, out *cBuffer) {
	defer o.owner.reading()()
	out.fillWith(o.Def())
}
