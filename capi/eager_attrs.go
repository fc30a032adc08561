package capi

import (
	"maps"
	"slices"

	"libtfgo/capi/handle"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/run/eager"
)

// attrsView is a TFE_OpAttrs. It has its op's token, so that reading it keeps the op from being recycled.
type attrsView struct{ op token }

var opAttrs = handle.NewTable[attrsView]("TFE_OpAttrs")

func (v *attrsView) read() *tfpb.NameAttrList {
	o, use := ops.Get(v.op, "the op of attrs")
	defer use.End()
	return asFunction(&o.Op)
}

// attrName returns the name in place; an op keeps a copy.
func attrName(name cString) string { return name.required("attr_name") }

func TFE_OpSetAttrString(o *cOp, name cString, value []byte)           { o.SetString(attrName(name), value) }
func TFE_OpSetAttrInt(o *cOp, name cString, value int64)               { o.SetInt(attrName(name), value) }
func TFE_OpSetAttrFloat(o *cOp, name cString, value float32)           { o.SetFloat(attrName(name), value) }
func TFE_OpSetAttrBool(o *cOp, name cString, value bool)               { o.SetBool(attrName(name), value) }
func TFE_OpSetAttrType(o *cOp, name cString, value tensor.DType)       { o.SetType(attrName(name), value) }
func TFE_OpSetAttrIntList(o *cOp, name cString, values []int64)        { o.SetInts(attrName(name), values) }
func TFE_OpSetAttrFloatList(o *cOp, name string, values []float32)     { o.Set(name, values) }
func TFE_OpSetAttrBoolList(o *cOp, name string, values []byte)         { o.Set(name, boolList(values)) }
func TFE_OpSetAttrTypeList(o *cOp, name string, values []tensor.DType) { o.Set(name, values) }
func TFE_OpSetAttrTensor(o *cOp, name string, value *cTensor) {
	o.Set(name, value.proto())
}

func TFE_OpSetAttrStringList(o *cOp, name string, values array[array[byte]], lengths []int) {
	o.Set(name, stringList(values, lengths))
}

func TFE_OpSetAttrShape(o *cOp, name string, dims array[int], rank int) {
	o.Set(name, partialShape(dims, rank))
}

func TFE_OpSetAttrShapeList(o *cOp, name string, dims array[array[int]], ranks []int32) {
	o.Set(name, shapeList(dims, ranks))
}

func TFE_OpSetAttrValueProto(o *cOp, name string, serialized []byte) {
	o.Set(name, parse[tfpb.AttrValue](serialized))
}

func TFE_OpGetAttrType(o *cOp, name string, isList *bool) attrType {
	return declaredAttrType(o.Signature(), name, isList)
}

func TFE_OpNameGetAttrType(ctx *eager.Context, opName, name string, isList *bool) attrType {
	return declaredAttrType(status.Must(ctx.Signature(opName)), name, isList)
}

func declaredAttrType(signature *op.Signature, name string, isList *bool) (element attrType) {
	def := signature.AttrDef(name)
	if def == nil {
		status.Refusef("%s has no attribute %q; the attributes are %q",
			signature.Name, name, mapSlice(signature.Attr, (*tfpb.OpDef_AttrDef).GetName))
	}
	element, *isList = parseAttrType(def.Type)
	return element
}

func TFE_OpGetAttrs(given token) token {
	o, use := ops.Get(given, "op")
	defer use.End()
	if o.attrsView == 0 {
		o.attrsView, o.shared.Quiet = opAttrs.Add(&attrsView{given}), false
		o.shared.Word.Store(takesNoNotes) // The view shows the attributes that follow from inputs as they are added.
	}
	return o.attrsView
}

func TFE_OpAddAttrs(o *cOp, attrs *attrsView) {
	values := attrs.read().Attr
	for _, name := range slices.Sorted(maps.Keys(values)) { // One order gives one key in the kernel cache.
		o.Set(name, values[name])
	}
}

// asFunction returns the name and attributes of an op, as an attribute of type func holds them.
func asFunction(o *eager.Op) *tfpb.NameAttrList {
	return &tfpb.NameAttrList{Name: o.Signature().Name, Attr: status.Must(o.Values())}
}

func TFE_OpAttrsSerialize(attrs *attrsView, buf *cBuffer) {
	buf.fillWith(attrs.read())
}
