package capi

import (
	"slices"

	"libtfgo/capi/handle"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/op"
	"libtfgo/runtime/run/eager"
)

// cOp is a TFE_Op.
type cOp struct {
	eager.Op
	context token
	// given holds the handles that the inputs came from, and lent those made for inputs whose own has been deleted.
	given, lent []token
	attrsView   token
	results     []eager.Value
	shared      *handle.Shared
}

var ops = handle.NewRecyclingTable("TFE_Op", func(o *cOp) {
	o.forgetHandles()
	if o.attrsView != 0 {
		opAttrs.TryDelete(o.attrsView)
		o.attrsView = 0
		o.shared.Word.Store(0)
	}
	o.Clear()
})

func (o *cOp) forgetHandles() {
	for _, h := range o.lent {
		tensorHandles.TryDelete(h)
	}
	o.given, o.lent = o.given[:0], o.lent[:0]
	o.shared.Quiet = o.attrsView == 0
}

// noteGiven records the handles of inputs that have just been added.
func (o *cOp) noteGiven(inputs ...token) { o.given, o.shared.Quiet = append(o.given, inputs...), false }

func TFE_NewOp(ctx token, name cString) token {
	context, _ := contexts.Get(ctx, "ctx")
	text := name.required("op_or_function_name")
	made, o := ops.New()
	o.shared = ops.Shared(made)
	if err := o.Reset(context, text); err != nil {
		ops.TryDelete(made)
		status.Throw(err)
	}
	o.context, o.shared.Quiet = ctx, true
	return made
}

func TFE_DeleteOp(o token) { ops.Delete(o, "op") }

func TFE_OpReset(o *cOp, name, deviceName cString) {
	status.Check(o.Reset(o.Context, name.required("op_or_function_name")))
	o.forgetHandles()
	status.Check(o.SetDevice(deviceName.view()))
}

func TFE_OpGetName(o *cOp) cString         { return lastingStrings.get(o.Signature().Name) }
func TFE_OpGetContext(o *cOp) token        { return o.context }
func TFE_OpSetDevice(o *cOp, name cString) { status.Check(o.SetDevice(name.view())) }
func TFE_OpGetDevice(o *cOp) cString       { return lastingStrings.get(o.DeviceName()) }

func retained(h token, argument string) eager.Value {
	value, use := tensorHandles.Get(h, argument)
	defer use.End()
	return value.Retain()
}

func TFE_OpAddInput(o *cOp, input token) {
	o.AddInput(retained(input, "input"))
	o.noteGiven(input)
}

func TFE_OpConsumeInput(given, input token) {
	defer tensorHandles.TryDelete(input)
	o, use := ops.Get(given, "op")
	defer use.End()
	TFE_OpAddInput(o, input)
}

func TFE_OpAddInputList(o *cOp, inputs []token) {
	var values []eager.Value
	err := status.Try(func() {
		for _, input := range inputs {
			values = append(values, retained(input, "an element of inputs"))
		}
	})
	if err != nil {
		for _, value := range values {
			value.Release()
		}
		status.Throw(err)
	}
	status.Check(o.AddInputList(values))
	o.noteGiven(inputs...)
}

func TFE_OpGetFlatInputCount(o *cOp) int { return len(o.Inputs()) }

func TFE_OpGetFlatInput(o *cOp, index int) token {
	if index < 0 || index >= len(o.given) {
		status.Refusef("index is %d, and %s has %d inputs", index, o.Signature().Name, len(o.given))
	}
	live, use := tensorHandles.Find(o.given[index])
	use.End()
	if live == nil {
		o.given[index] = newHandle(o.Inputs()[index].Retain())
		o.lent = append(o.lent, o.given[index])
	}
	return o.given[index]
}

func TFE_OpGetInputLength(o *cOp, name string) int {
	return o.argLength(o.Signature().InputArg, name)
}

func TFE_OpGetOutputLength(o *cOp, name string) int {
	return o.argLength(o.Signature().OutputArg, name)
}

func (o *cOp) argLength(args []*tfpb.OpDef_ArgDef, name string) int {
	values := status.Must(o.Values())
	for _, def := range o.Signature().Attr {
		if values[def.Name] == nil {
			values[def.Name] = def.DefaultValue
		}
	}
	at := slices.IndexFunc(args, func(arg *tfpb.OpDef_ArgDef) bool { return arg.Name == name })
	if at < 0 {
		status.Refusef("there is no argument %q among %q", name, mapSlice(args, (*tfpb.OpDef_ArgDef).GetName))
	}
	return status.Must(op.ArgLength(args[at], values))
}

func TFE_Execute(c *call, o *cOp, retvals array[token], count *int32) {
	c.giveWay()
	room := retvals.slice(int(*count), "retvals")
	o.forgetHandles()
	o.results = status.Must(o.Execute(c.eagerThread(), o.results[:0], len(room)))
	for i, result := range o.results {
		room[i] = newHandle(result)
	}
	clear(o.results)
	*count = int32(len(o.results))
}
