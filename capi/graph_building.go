package capi

import (
	"cmp"
	"slices"
	"sync"

	"libtfgo/capi/handle"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// cDescription is a TF_OperationDescription.
type cDescription struct {
	graph token

	// mutex lets one thread finish the description while another still adds to it.
	mutex     sync.Mutex
	finished  bool
	spec      graph.Spec
	colocated []string
	// mistake is the first error of a function that has no status to report it in.
	mistake error
}

var descriptions = handle.NewTable[cDescription]("TF_OperationDescription")

func (d *cDescription) change(apply func()) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.finished {
		status.Throw(errDeletedMeanwhile)
	}
	apply()
}

// try keeps what step throws for TF_FinishOperation to report.
func (d *cDescription) try(step func()) {
	if err := status.Try(step); err != nil {
		d.change(func() { d.mistake = cmp.Or(d.mistake, err) })
	}
}

func (d *cDescription) tryChange(apply func()) { d.try(func() { d.change(apply) }) }

func (d *cDescription) set(name string, value any) {
	d.change(func() { d.spec.Attrs[name] = op.Value(value) })
}

func TF_NewOperation(g *cGraph, opType, name string) *cDescription {
	return &cDescription{graph: g.self, spec: graph.Spec{Op: opType, Name: name, Attrs: op.Values{}}}
}

func TF_FinishOperation(given token) token {
	d := object(descriptions, given, "desc")
	descriptions.Delete(given, "desc")
	d.change(func() { d.finished = true })
	if d.mistake != nil {
		status.Refusef("%s: %v", op.Label(d.spec.Op, d.spec.Name), d.mistake)
	}
	slices.Sort(d.colocated)
	if len(d.colocated) > 0 {
		d.spec.Attrs[graph.ColocationAttr] = op.Value(slices.Compact(d.colocated))
	}
	g, use := graphs.Get(d.graph, "the operation's graph")
	defer use.End()
	defer g.writing()()
	n, err := g.Add(d.spec)
	if status.CodeOf(err) == status.OutOfRange {
		err = status.Invalidf("%s: %v", op.Label(d.spec.Op, d.spec.Name), err)
	}
	status.Check(err)
	return g.tokenOf(n)
}

func TF_NewOperationLocked(g *cGraph, opType, name string) *cDescription {
	return TF_NewOperation(g, opType, name)
}
func TF_FinishOperationLocked(given token) token { return TF_FinishOperation(given) }

func TF_SetDevice(d *cDescription, device string) { d.change(func() { d.spec.Device = device }) }

func TF_ColocateWith(d *cDescription, other token) {
	d.tryChange(func() { d.colocated = append(d.colocated, graph.ColocationPrefix+object(operations, other, "op").Name) })
}

func TF_AddInput(d *cDescription, input cPort) {
	d.tryChange(func() { d.spec.Inputs = append(d.spec.Inputs, []graph.Output{input.output("an input")}) })
}

func TF_AddInputList(d *cDescription, inputs array[cPort], count int) {
	d.tryChange(func() { d.spec.Inputs = append(d.spec.Inputs, outputsOf(inputs.slice(count, "inputs"), "an input")) })
}

func TF_AddControlInput(d *cDescription, input token) {
	d.tryChange(func() { d.spec.Controls = append(d.spec.Controls, object(operations, input, "a control input").Node) })
}

func TF_SetAttrString(d *cDescription, name string, value []byte)     { d.set(name, string(value)) }
func TF_SetAttrInt(d *cDescription, name string, value int)           { d.set(name, value) }
func TF_SetAttrFloat(d *cDescription, name string, value float32)     { d.set(name, value) }
func TF_SetAttrBool(d *cDescription, name string, value bool)         { d.set(name, value) }
func TF_SetAttrType(d *cDescription, name string, value tensor.DType) { d.set(name, value) }
func TF_SetAttrTensor(d *cDescription, name string, value *cTensor) {
	d.set(name, value.proto())
}

func TF_SetAttrIntList(d *cDescription, name string, values []int) { d.set(name, slices.Clone(values)) }
func TF_SetAttrFloatList(d *cDescription, name string, values []float32) {
	d.set(name, slices.Clone(values))
}
func TF_SetAttrBoolList(d *cDescription, name string, values []byte) { d.set(name, boolList(values)) }
func TF_SetAttrTypeList(d *cDescription, name string, values []tensor.DType) {
	d.set(name, slices.Clone(values))
}

func TF_SetAttrFuncName(d *cDescription, name string, function []byte) {
	d.set(name, &tfpb.NameAttrList{Name: string(function)})
}

func TF_SetAttrPlaceholder(d *cDescription, name, placeholder string) {
	d.set(name, &tfpb.AttrValue{Value: &tfpb.AttrValue_Placeholder{Placeholder: placeholder}})
}

func TF_SetAttrStringList(d *cDescription, name string, values array[array[byte]], lengths []int) {
	d.try(func() { d.setColocationOr(name, op.Value(stringList(values, lengths))) })
}

func TF_SetAttrValueProto(d *cDescription, name string, serialized []byte) {
	d.setColocationOr(name, parse[tfpb.AttrValue](serialized))
}

// setColocationOr sets an attribute. The colocation attribute replaces what TF_ColocateWith has asked for so far.
func (d *cDescription) setColocationOr(name string, value *tfpb.AttrValue) {
	if name != graph.ColocationAttr {
		d.set(name, value)
		return
	}
	if kind, _ := op.KindOf(value); kind != "list(string)" && kind != emptyListKind {
		status.Refusef("the attribute %s must be of type list(string), got %s", name, kind)
	}
	groups := mapSlice(value.GetList().GetS(), func(entry []byte) string { return string(entry) })
	d.change(func() { d.colocated = groups })
}

func TF_SetAttrShape(d *cDescription, name string, dims array[int], rank int) {
	d.try(func() { d.set(name, partialShape(dims, rank)) })
}

func TF_SetAttrShapeList(d *cDescription, name string, dims array[array[int]], ranks []int32) {
	d.try(func() { d.set(name, shapeList(dims, ranks)) })
}

func parseShape(serialized []byte) tensor.Partial {
	return status.Must(tensor.PartialFromProto(parse[tfpb.TensorShapeProto](serialized)))
}

func TF_SetAttrTensorShapeProto(d *cDescription, name string, serialized []byte) {
	d.set(name, parseShape(serialized))
}

func TF_SetAttrTensorShapeProtoList(d *cDescription, name string, protos array[array[byte]], lengths []int) {
	d.set(name, mapSlice(stringList(protos, lengths), func(serialized string) tensor.Partial {
		return parseShape([]byte(serialized))
	}))
}

func TF_SetAttrTensorList(d *cDescription, name string, values []token) {
	d.set(name, mapSlice(values, func(given token) *tfpb.TensorProto {
		t, use := tensors.Get(given, "an element of values")
		defer use.End()
		return t.proto()
	}))
}
