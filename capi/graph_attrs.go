package capi

import (
	"maps"
	"slices"
	"strings"
	"unsafe"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

// cAttrMetadata is a TF_AttrMetadata.
type cAttrMetadata struct {
	isList    bool
	listSize  int
	element   attrType
	totalSize int
}

func (o *cOperation) attrs() op.Values {
	if o.owner == nil { // The node that a kernel is made for.
		return o.Attrs
	}
	defer o.owner.reading()()
	return o.Attrs
}

func (o *cOperation) anyAttr(name string) *tfpb.AttrValue {
	attrs := o.attrs()
	if attrs[name] == nil {
		status.Refusef("%v has no attribute %q; its attributes are %q", o.Node, name, slices.Sorted(maps.Keys(attrs)))
	}
	return attrs[name]
}

const emptyListKind = "list()"

// attr returns an attribute of the given type, or throws.
func (o *cOperation) attr(name, want string) *tfpb.AttrValue {
	value := o.anyAttr(name)
	if kind, _ := op.KindOf(value); kind != want && (kind != emptyListKind || !strings.HasPrefix(want, "list(")) {
		status.Refusef("the attribute %q of %v is of type %s, not %s", name, o.Node, kind, want)
	}
	return value
}

func (o *cOperation) list(name, element string) *tfpb.AttrValue_ListValue {
	return o.attr(name, "list("+element+")").GetList()
}

func protoRank(shape *tfpb.TensorShapeProto) int {
	if shape.GetUnknownRank() {
		return -1
	}
	return len(shape.GetDim())
}

func TF_OperationGetAttrMetadata(o *cOperation, name string) cAttrMetadata {
	value := o.anyAttr(name)
	kind, length := op.KindOf(value)
	if def := o.Signature.AttrDef(name); kind == emptyListKind && def != nil {
		kind = def.Type
	}
	metadata := cAttrMetadata{listSize: -1, totalSize: -1}
	metadata.element, metadata.isList = parseAttrType(kind)
	if metadata.isList {
		metadata.listSize = length
	}
	switch kind {
	case "string":
		metadata.totalSize = len(value.GetS())
	case "shape":
		metadata.totalSize = protoRank(value.GetShape())
	case "list(string)", "list(shape)", emptyListKind:
		metadata.element, metadata.totalSize = max(metadata.element, 0), 0
		for _, text := range value.GetList().GetS() {
			metadata.totalSize += len(text)
		}
		for _, shape := range value.GetList().GetShape() {
			metadata.totalSize += len(shape.GetDim())
		}
	}
	return metadata
}

func TF_OperationGetNumAttrs(o *cOperation) int { return len(o.attrs()) }

func (o *cOperation) attrName(index int) string {
	names := slices.Sorted(maps.Keys(o.attrs()))
	if index < 0 || index >= len(names) {
		status.Throw(status.Errorf(status.OutOfRange,
			"%v has %d attributes, so there is no attribute %d", o.Node, len(names), index))
	}
	return names[index]
}

func TF_OperationGetAttrNameLength(o *cOperation, index int) int { return len(o.attrName(index)) }

func TF_OperationGetAttrName(o *cOperation, index int, out array[byte]) {
	name := o.attrName(index)
	copy(out.slice(len(name), "output"), name)
}

func TF_OperationGetAttrString(o *cOperation, name string, out []byte) {
	copy(out, o.attr(name, "string").GetS())
}

func TF_OperationGetAttrInt(o *cOperation, name string, out *int64) {
	*out = o.attr(name, "int").GetI()
}
func TF_OperationGetAttrBool(o *cOperation, name string, out *bool) {
	*out = o.attr(name, "bool").GetB()
}

func TF_OperationGetAttrFloat(o *cOperation, name string, out *float32) {
	*out = o.attr(name, "float").GetF()
}

func TF_OperationGetAttrType(o *cOperation, name string, out *tensor.DType) {
	*out = tensor.DType(o.attr(name, "type").GetType())
}

func TF_OperationGetAttrIntList(o *cOperation, name string, out []int64) {
	copy(out, o.list(name, "int").I)
}

func TF_OperationGetAttrFloatList(o *cOperation, name string, out []float32) {
	copy(out, o.list(name, "float").F)
}

func TF_OperationGetAttrBoolList(o *cOperation, name string, out []bool) {
	copy(out, o.list(name, "bool").B)
}

func TF_OperationGetAttrTypeList(o *cOperation, name string, out []tensor.DType) {
	fill(out, o.list(name, "type").Type, func(dtype tfpb.DataType) tensor.DType { return tensor.DType(dtype) })
}

// pack copies items to the front of storage, and returns where they are and what is left.
func pack[E any](storage, items []E) (array[E], []E) {
	if len(items) > len(storage) {
		status.Refusef("storage_size is too small: %d are left, and the next item needs %d", len(storage), len(items))
	}
	copy(storage, items)
	return array[E](uintptr(unsafe.Pointer(unsafe.SliceData(storage)))), storage[len(items):]
}

func TF_OperationGetAttrStringList(
	o *cOperation, name string, values array[array[byte]], lengths []int, storage []byte,
) {
	texts := o.list(name, "string").S
	pointers := values.slice(min(len(texts), len(lengths)), "values")
	for i := range pointers {
		pointers[i], storage = pack(storage, texts[i])
		lengths[i] = len(texts[i])
	}
}

func dimsOf(shape *tfpb.TensorShapeProto) []int64 {
	return mapSlice(shape.GetDim(), (*tfpb.TensorShapeProto_Dim).GetSize)
}

func TF_OperationGetAttrShape(o *cOperation, name string, out array[int64], room int) {
	dims := dimsOf(o.attr(name, "shape").GetShape())
	copy(out.slice(max(min(room, len(dims)), 0), "value"), dims)
}

func TF_OperationGetAttrShapeList(
	o *cOperation, name string, dims array[array[int64]], ranks []int32, storage []int64,
) {
	shapes := o.list(name, "shape").Shape
	pointers := dims.slice(min(len(shapes), len(ranks)), "dims")
	for i := range pointers {
		pointers[i], storage = pack(storage, dimsOf(shapes[i]))
		ranks[i] = int32(protoRank(shapes[i]))
	}
}

func TF_OperationGetAttrTensorShapeProto(o *cOperation, name string, out *cBuffer) {
	out.fillWith(o.attr(name, "shape").GetShape())
}

func TF_OperationGetAttrTensorShapeProtoList(o *cOperation, name string, out []array[cBuffer]) {
	fill(out, o.list(name, "shape").Shape, func(shape *tfpb.TensorShapeProto) array[cBuffer] { return newBuffer(shape) })
}

func TF_OperationGetAttrValueProto(o *cOperation, name string, out *cBuffer) {
	out.fillWith(o.anyAttr(name))
}

func TF_OperationGetAttrTensor(o *cOperation, name string, out *token) {
	*out = 0
	decodeTensors(unsafe.Slice(out, 1), []*tfpb.TensorProto{o.attr(name, "tensor").GetTensor()})
}

func TF_OperationGetAttrTensorList(o *cOperation, name string, out []token) {
	decodeTensors(out, o.list(name, "tensor").Tensor)
}

func decodeTensors(out []token, protos []*tfpb.TensorProto) {
	values := make([]*tensor.Tensor, min(len(out), len(protos)))
	defer tensor.ReleaseAll(values)
	for i := range values {
		values[i] = status.Must(tensor.FromProto(protos[i]))
	}
	handOut(alone, out, values)
}
