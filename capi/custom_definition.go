package capi

import (
	"libtfgo/capi/handle"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
	"libtfgo/runtime/op/custom"
)

// opBuilder is a TF_OpDefinitionBuilder.
type opBuilder struct {
	custom.Definition
	shapeFunction uintptr
}

var opBuilders = handle.NewTable[opBuilder]("TF_OpDefinitionBuilder")

// consume deletes a handle, which must not be NULL, and returns its object.
func consume[T any](table *handle.Table[T], given token, argument string) *T {
	object(table, given, argument)
	return table.Delete(given, argument)
}

func TF_NewOpDefinitionBuilder(name string) *opBuilder {
	b := &opBuilder{}
	b.Head.Name = name
	return b
}

func TF_DeleteOpDefinitionBuilder(b token) { opBuilders.Delete(b, "builder") }

func TF_RegisterOpDefinition(c *call, builder token) {
	c.register(func() *tfpb.OpDef {
		b := consume(opBuilders, builder, "builder")
		def := status.Must(b.Parse())
		status.Check(op.Define(def, shapeRule(b.shapeFunction)))
		return def
	})
}

func TF_OpDefinitionBuilderAddAttr(b *opBuilder, spec string)   { b.Attrs = append(b.Attrs, spec) }
func TF_OpDefinitionBuilderAddInput(b *opBuilder, spec string)  { b.Inputs = append(b.Inputs, spec) }
func TF_OpDefinitionBuilderAddOutput(b *opBuilder, spec string) { b.Outputs = append(b.Outputs, spec) }

func TF_OpDefinitionBuilderSetIsStateful(b *opBuilder, value bool)    { b.Head.IsStateful = value }
func TF_OpDefinitionBuilderSetIsCommutative(b *opBuilder, value bool) { b.Head.IsCommutative = value }
func TF_OpDefinitionBuilderSetIsAggregate(b *opBuilder, value bool)   { b.Head.IsAggregate = value }

func TF_OpDefinitionBuilderSetAllowsUninitializedInput(b *opBuilder, value bool) {
	b.Head.AllowsUninitializedInput = value
}

func TF_OpDefinitionBuilderDeprecated(b *opBuilder, version int32, explanation string) {
	b.Head.Deprecation = &tfpb.OpDeprecation{Version: version, Explanation: explanation}
}

func TF_OpDefinitionBuilderSetShapeInferenceFunction(b *opBuilder, function uintptr) {
	b.shapeFunction = function
}
