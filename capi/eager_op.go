package main

import (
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

func TFE_NewOp(ctx token, name cString) (token, error) {
	context, _ := contexts.Get(ctx, "ctx")
	text := name.required("op_or_function_name")
	made, o := ops.New()
	o.shared = ops.Shared(made)
	if err := o.Reset(context, text); err != nil {
		ops.TryDelete(made)
		return 0, err
	}
	o.context, o.shared.Quiet = ctx, true
	return made, nil
}

func TFE_DeleteOp(o token) { ops.Delete(o, "op") }

func TFE_OpReset(o *cOp, name, deviceName cString) error {
	if err := o.Reset(o.Context, name.required("op_or_function_name")); err != nil {
		return err
	}
	o.forgetHandles()
	return o.SetDevice(deviceName.view())
}

func TFE_OpGetName(o *cOp) cString               { return lastingStrings.get(o.Signature().Name) }
func TFE_OpGetContext(o *cOp) token              { return o.context }
func TFE_OpSetDevice(o *cOp, name cString) error { return o.SetDevice(name.view()) }
func TFE_OpGetDevice(o *cOp) cString             { return lastingStrings.get(o.DeviceName()) }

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

func TFE_OpAddInputList(o *cOp, inputs []token) error {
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
		return err
	}
	if err = o.AddInputList(values); err == nil {
		o.noteGiven(inputs...)
	}
	return err
}

func TFE_OpGetFlatInputCount(o *cOp) int { return len(o.Inputs()) }

func TFE_OpGetFlatInput(o *cOp, index int) (token, error) {
	if index < 0 || index >= len(o.given) {
		return 0, status.Invalidf("index is %d, and %s has %d inputs", index, o.Signature().Name, len(o.given))
	}
	live, use := tensorHandles.Find(o.given[index])
	use.End()
	if live == nil {
		o.given[index] = newHandle(o.Inputs()[index].Retain())
		o.lent = append(o.lent, o.given[index])
	}
	return o.given[index], nil
}

func TFE_OpGetInputLength(o *cOp, name string) (int, error) {
	return o.argLength(o.Signature().InputArg, name)
}

func TFE_OpGetOutputLength(o *cOp, name string) (int, error) {
	return o.argLength(o.Signature().OutputArg, name)
}

func (o *cOp) argLength(args []*tfpb.OpDef_ArgDef, name string) (int, error) {
	values := status.Must(o.Values())
	for _, def := range o.Signature().Attr {
		if values[def.Name] == nil {
			values[def.Name] = def.DefaultValue
		}
	}
	return argLength(args, values, name)
}

func argLength(args []*tfpb.OpDef_ArgDef, values op.Values, name string) (int, error) {
	for _, arg := range args {
		if arg.Name == name {
			return op.ArgLength(arg, values)
		}
	}
	return 0, status.Invalidf("there is no argument %q among %q", name, mapSlice(args, (*tfpb.OpDef_ArgDef).GetName))
}

func TFE_Execute(c *call, o *cOp, retvals array[token], count *int32) (err error) {
	c.giveWay()
	room := retvals.slice(int(*count), "retvals")
	o.forgetHandles()
	o.results, err = o.Execute(c.eagerThread(), o.results[:0], len(room))
	if err != nil {
		return err
	}
	for i, result := range o.results {
		room[i] = newHandle(result)
	}
	clear(o.results)
	*count = int32(len(o.results))
	return nil
}
