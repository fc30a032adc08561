package capi

import (
	"maps"

	"libtfgo/capi/handle"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/run/eager"
)

// cFunction is a TF_Function. Graphs and contexts share its def, which is therefore replaced and never changed.
type cFunction struct {
	def     *tfpb.FunctionDef
	strings cStrings
}

var functions = handle.NewTable[cFunction]("TF_Function")

// optionalNames returns nil for NULL.
func optionalNames(names array[cString], count int, argument string) []string {
	if names == 0 {
		return nil
	}
	return mapSlice(names.slice(count, argument), func(name cString) string {
		return name.copy("an element of " + argument)
	})
}

func TF_GraphToFunction(
	g *cGraph, name string, appendHash bool, nodeCount int, nodes array[token], inputCount int, inputs array[cPort],
	outputCount int, outputs array[cPort], outputNames array[cString], options uintptr, description cString,
) *cFunction {
	return TF_GraphToFunctionWithControlOutputs(
		g, name, appendHash, nodeCount, nodes, inputCount, inputs,
		outputCount, outputs, outputNames, 0, 0, 0, options, description)
}

func TF_GraphToFunctionWithControlOutputs(
	g *cGraph, name string, appendHash bool, nodeCount int, nodes array[token], inputCount int, inputs array[cPort],
	outputCount int, outputs array[cPort], outputNames array[cString],
	controlCount int, controls array[token], controlNames array[cString], _ uintptr, description cString,
) *cFunction {
	spec := graph.FunctionSpec{
		Name: name, AppendHash: appendHash, AllNodes: nodeCount == -1,
		Inputs:         outputsOf(inputs.slice(inputCount, "inputs"), "an element of inputs"),
		Outputs:        outputsOf(outputs.slice(outputCount, "outputs"), "an element of outputs"),
		OutputNames:    optionalNames(outputNames, outputCount, "output_names"),
		ControlOutputs: nodesOf(controls.slice(controlCount, "control_outputs"), "an element of control_outputs"),
		ControlNames:   optionalNames(controlNames, controlCount, "control_output_names"),
	}
	if !spec.AllNodes {
		spec.Nodes = nodesOf(nodes.slice(nodeCount, "opers"), "an element of opers")
	}
	if description != 0 {
		spec.Description = description.copy("description")
	}
	defer g.reading()()
	return &cFunction{def: status.Must(g.ToFunction(spec))}
}

func TF_DeleteFunction(function token) {
	if f := functions.Delete(function, "func"); f != nil {
		f.strings.free()
	}
}

func TF_FunctionName(f *cFunction) cString                { return f.strings.get(f.def.GetSignature().GetName()) }
func TF_FunctionToFunctionDef(f *cFunction, out *cBuffer) { out.fillWith(f.def) }

func TF_FunctionImportFunctionDef(serialized []byte) *cFunction {
	return &cFunction{def: parse[tfpb.FunctionDef](serialized)}
}

func TF_FunctionSetAttrValueProto(f *cFunction, name string, serialized []byte) {
	attrs := map[string]*tfpb.AttrValue{}
	maps.Copy(attrs, f.def.Attr)
	attrs[name] = parse[tfpb.AttrValue](serialized)
	changed := &tfpb.FunctionDef{
		Signature: f.def.Signature, NodeDef: f.def.NodeDef, Ret: f.def.Ret, ControlRet: f.def.ControlRet, Attr: attrs,
	}
	changed.ProtoReflect().SetUnknown(f.def.ProtoReflect().GetUnknown())
	f.def = changed
}

func TF_FunctionGetAttrValueProto(f *cFunction, name string, out *cBuffer) {
	if f.def.Attr[name] == nil {
		status.Refusef("the function %q has no attribute %q", f.def.GetSignature().GetName(), name)
	}
	out.fillWith(f.def.Attr[name])
}

func TF_GraphCopyFunction(g *cGraph, f *cFunction, gradient token) {
	library := &tfpb.FunctionDefLibrary{Function: []*tfpb.FunctionDef{f.def}}
	if gradient != 0 {
		def := object(functions, gradient, "grad").def
		library.Function = append(library.Function, def)
		library.Gradient = []*tfpb.GradientDef{
			{FunctionName: f.def.GetSignature().GetName(), GradientFunc: def.GetSignature().GetName()},
		}
	}
	status.Check(g.Library.Add(library))
}

func TF_GraphRemoveFunction(g *cGraph, name string) { status.Check(g.RemoveFunction(name)) }
func TF_GraphNumFunctions(g *cGraph) int            { return len(g.Library.Names()) }

func TF_GraphGetFunctions(g *cGraph, room []token) int {
	wrap := func(def *tfpb.FunctionDef) token { return functions.Add(&cFunction{def: def}) }
	return min(len(room), fill(room, g.Library.Proto().Function, wrap))
}

func TFE_ContextAddFunction(ctx *eager.Context, f *cFunction) { status.Check(ctx.AddFunction(f.def)) }
func TFE_ContextRemoveFunction(ctx *eager.Context, name string) {
	status.Check(ctx.RemoveFunction(name))
}

func TFE_ContextAddFunctionDef(ctx *eager.Context, serialized []byte) {
	status.Check(ctx.AddFunction(parse[tfpb.FunctionDef](serialized)))
}

func TFE_ContextHasFunction(ctx *eager.Context, name string) bool {
	_, err := ctx.Function(name)
	return err == nil
}

func TFE_ContextGetFunction(ctx *eager.Context, name string) *cFunction {
	return &cFunction{def: status.Must(ctx.Function(name))}
}

func TFE_ContextGetFunctionDef(ctx *eager.Context, name string, out *cBuffer) {
	out.fillWith(status.Must(ctx.Function(name)))
}

func TFE_OpSetAttrFunction(o *cOp, name string, value *cOp) { o.Set(name, asFunction(&value.Op)) }

func TFE_OpSetAttrFunctionName(o *cOp, name string, function []byte) {
	o.Set(name, &tfpb.NameAttrList{Name: string(function)})
}

func TFE_OpSetAttrFunctionList(o *cOp, name string, values []token) {
	o.Set(name, mapSlice(values, func(given token) *tfpb.NameAttrList {
		value, use := ops.Get(given, "an element of value")
		defer use.End()
		return asFunction(&value.Op)
	}))
}
