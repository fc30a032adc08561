package capi

import (
	"cmp"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
)

// editing locks the graph for a change to some of its operations, and returns what unlocks it.
func (g *cGraph) editing(changed ...*cOperation) (unlock func()) {
	for _, o := range changed {
		status.Check(g.CheckNode(o.Node))
	}
	return g.writing()
}

func TF_UpdateEdge(g *cGraph, source, destination cPort) {
	o := object(operations, destination.operation, "dst.oper")
	defer g.editing(o)()
	status.Check(g.SetInput(graph.Input{Node: o.Node, Index: int(destination.index)}, source.output("new_src.oper")))
}

func TF_AddOperationControlInput(g *cGraph, o, input *cOperation) {
	defer g.editing(o, input)()
	g.AddControl(o.Node, input.Node)
}

func TF_RemoveAllControlInputs(g *cGraph, o *cOperation) {
	defer g.editing(o)()
	g.ClearControls(o.Node)
}

func TF_SetRequestedDevice(g *cGraph, o *cOperation, device string) {
	defer g.editing(o)()
	g.SetDevice(o.Node, device)
}

func TF_SetAttr(g *cGraph, o *cOperation, name string, value *cBuffer) {
	defer g.editing(o)()
	status.Check(g.SetAttr(o.Node, name, parse[tfpb.AttrValue](value.bytes())))
}

func TF_ClearAttr(g *cGraph, o *cOperation, name string) {
	defer g.editing(o)()
	status.Check(g.SetAttr(o.Node, name, nil))
}

func TF_SetFullType(g *cGraph, o *cOperation, fullType *cBuffer) {
	defer g.editing(o)()
	g.SetFullType(o.Node, fullType.bytes())
}

func TF_SetRequireShapeInferenceFns(*cGraph, bool) {}

func TF_GetHandleShapeAndType(g *cGraph, output cPort) array[cBuffer] {
	defer g.reading()()
	o := g.own(output, "output")
	if data := g.handleData[o]; data != nil {
		return newBuffer(data)
	}
	dtype := cmp.Or(o.Node.Attrs["dtype"], o.Node.Attrs["element_dtype"]).GetType()
	if o.DType() != tensor.Resource && o.DType() != tensor.Variant || dtype == 0 || tensor.DType(dtype) == o.DType() {
		return 0
	}
	return newBuffer(&tfpb.HandleData{
		IsSet: true, ShapeAndType: []*tfpb.HandleData_ShapeAndType{{Shape: o.Static().Held.Proto(), Dtype: dtype}},
	})
}

func TF_SetHandleShapeAndType(g *cGraph, output cPort, serialized []byte) {
	defer g.writing()()
	o, data := g.own(output, "output"), parse[tfpb.HandleData](serialized)
	if len(data.ShapeAndType) > 0 {
		o.Node.Static[o.Index].Held = status.Must(tensor.PartialFromProto(data.ShapeAndType[0].Shape))
	}
	data.IsSet, g.handleData[o] = true, data
}
