package restjson

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"libtfgo/cmd/tfgo/internal/jsonarray"
	"libtfgo/cmd/tfgo/internal/serve/servable"
	"libtfgo/internal/text"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/run/model"
)

// Predict answers a body in row form, which has "instances", or in column form, which has "inputs".
func Predict(ctx context.Context, version *servable.Version, body string) (_ []byte, err error) {
	defer status.Catch(&err)
	request := parse(body, `"`, `"`)
	s := status.Must(version.Signature(request.signature, status.InvalidArgument))
	_, inRows := request.members["instances"]
	given, inColumns := request.members["inputs"]
	if inRows == inColumns {
		status.Refusef(`the body must have either "instances" or "inputs"; the model takes %s`, model.List(s.Inputs))
	}
	if inRows {
		given = columnsOf(request.list("instances"))
	}
	values := model.Values{}
	defer values.Release()
	readInputs(values, given, s)
	outputs := status.Must(s.Run(ctx, values))
	defer tensor.ReleaseAll(outputs)
	if inRows {
		return append(appendRows([]byte(`{"predictions": `), outputs, s.Outputs), "}\n"...), nil
	}
	return append(appendColumns([]byte(`{"outputs": `), outputs, s.Outputs), "}\n"...), nil
}

// columnsOf turns instances that name their inputs into the column form. Other instances are a column already.
func columnsOf(instances []any) any {
	first, isNamed := jsonarray.Named(instances[0])
	if !isNamed {
		return instances
	}
	for i, instance := range instances {
		members, _ := instance.(map[string]any)
		if !maps.EqualFunc(members, first, func(_, _ any) bool { return true }) {
			status.Refusef("all instances must name the same inputs; instances[0] has: %s, and instances[%d] has: %s",
				text.List(slices.Sorted(maps.Keys(first))), i, text.List(slices.Sorted(maps.Keys(members))))
		}
	}
	columns := map[string]any{}
	for name := range first {
		column := make([]any, len(instances))
		for i, instance := range instances {
			column[i] = instance.(map[string]any)[name]
		}
		columns[name] = column
	}
	return columns
}

// readInputs fills values from an object of inputs by name, or from the value of the only input.
func readInputs(values model.Values, given any, s *servable.Signature) {
	columns, isNamed := jsonarray.Named(given)
	if !isNamed {
		needed := model.Required(s.Inputs)
		if len(needed) != 1 {
			status.Refusef("give the inputs by name, in an object; the model takes %s", model.List(s.Inputs))
		}
		columns = map[string]any{needed[0].Name: given}
	}
	for name, column := range columns {
		spec := status.Must(s.Input(name))
		value, err := jsonarray.AsGiven(column, spec)
		if status.CodeOf(err) == status.Unknown {
			err = status.Invalidf("%v", err)
			if described := spec.String(); !strings.Contains(err.Error(), described) {
				err = fmt.Errorf("%w; the input is %s", err, described)
			}
		}
		values[name] = status.Must(value, err)
	}
}

// appendColumns adds the only output, or an object of all by name.
func appendColumns(out []byte, outputs []*tensor.Tensor, specs []model.Spec) []byte {
	if len(outputs) == 1 {
		return appendOutput(out, outputs[0], specs[0])
	}
	out = appendItems(append(out, '{'), len(outputs), func(out []byte, i int) []byte {
		out = append(jsonarray.AppendString(out, specs[i].Name), ": "...)
		return appendOutput(out, outputs[i], specs[i])
	})
	return append(out, '}')
}

// appendRows adds a list, each item of which has one row of the outputs.
func appendRows(out []byte, outputs []*tensor.Tensor, specs []model.Spec) []byte {
	if len(outputs) == 0 {
		return append(out, "[]"...)
	}
	for i, t := range outputs {
		if t.Rank() == 0 || t.Dim(0) != outputs[0].Dim(0) {
			status.Refusef(`"instances" needs outputs that share a first dimension, and %q is %s; send "inputs" instead`,
				specs[i].Name, model.Describe(t))
		}
	}
	if len(outputs) == 1 {
		return appendColumns(out, outputs, specs)
	}
	row := make([]*tensor.Tensor, len(outputs))
	return appendList(out, outputs[0].Dim(0), func(out []byte, at int) []byte {
		defer tensor.ReleaseAll(row)
		for i, t := range outputs {
			shape := t.Shape()[1:]
			row[i] = t.View(at*shape.Count(), shape)
		}
		return appendColumns(out, row, specs)
	})
}

func appendOutput(out []byte, t *tensor.Tensor, spec model.Spec) []byte {
	if t.DType().Is(tensor.Objects) {
		status.Refusef("JSON cannot hold the output %v", spec)
	}
	return status.Must(jsonarray.AppendServed(out, t, strings.HasSuffix(spec.Name, "_bytes")))
}
