package main

import (
	"fmt"
	"math"
	"strconv"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	_ "libtfgo/runtime/kernels/all"
	"libtfgo/runtime/op"
	"libtfgo/runtime/run/session"
)

type (
	output = graph.Output
	attrs  map[string]any
)

// builder adds nodes to a graph. It throws.
type builder struct{ *graph.Graph }

func newBuilder() builder { return builder{graph.New()} }

// op takes inputs, lists of them, constant tensors, attrs and control inputs.
func (b builder) op(name string, args ...any) output {
	spec := graph.Spec{Op: name, Attrs: op.Values{}}
	for _, arg := range args {
		switch arg := arg.(type) {
		case output:
			spec.Inputs = append(spec.Inputs, []output{arg})
		case []output:
			spec.Inputs = append(spec.Inputs, arg)
		case *tensor.Tensor:
			spec.Inputs = append(spec.Inputs, []output{b.constant(arg)})
		case *graph.Node:
			spec.Controls = append(spec.Controls, arg)
		case attrs:
			for name, value := range arg {
				spec.Attrs[name] = op.Value(value)
			}
		}
	}
	spec.Name = name + strconv.Itoa(len(b.Nodes()))
	return status.Must(b.Add(spec)).Out(0)
}

// constant takes over the value.
func (b builder) constant(value *tensor.Tensor) output {
	defer value.Release()
	return b.op("Const", attrs{"dtype": value.DType(), "value": status.Must(value.Proto())})
}

func (b builder) input(dtype tensor.DType) output {
	return b.op("Placeholder", attrs{"dtype": dtype, "shape": tensor.Ranked(nil)})
}

func (b builder) variable(shape ...int) output {
	return b.op("VarHandleOp", attrs{
		"dtype": tensor.Float32, "shape": tensor.Ranked(shape), "shared_name": strconv.Itoa(len(b.Nodes())),
	})
}

func (b builder) read(variable output, controls ...any) output {
	return b.op("ReadVariableOp", append(controls, variable, attrs{"dtype": tensor.Float32})...)
}

// function defines a function of scalars.
func (b builder) function(
	name string, inputs []tensor.DType, body func(builder, []output) []output,
) *tfpb.NameAttrList {
	inner, spec := newBuilder(), graph.FunctionSpec{Name: name, AllNodes: true}
	defer inner.Release()
	for _, dtype := range inputs {
		spec.Inputs = append(spec.Inputs, inner.input(dtype))
	}
	spec.Outputs = body(inner, spec.Inputs)
	def := status.Must(inner.ToFunction(spec))
	status.Check(b.Library.Add(&tfpb.FunctionDefLibrary{Function: []*tfpb.FunctionDef{def}}))
	return &tfpb.NameAttrList{Name: name}
}

// expect throws unless y is as wanted where x is 1. The two may be of a graph that the session's was imported from.
func expect(s *session.Session, x, y output, want float64) {
	own := func(o output) []output { return []output{s.Graph.Node(o.Node.Name).Out(o.Index)} }
	results, _, err := s.Run(session.Run{
		Request: graph.Request{Feeds: own(x), Fetches: own(y)}, Values: []*tensor.Tensor{tensor.Scalar[float32](1)},
	})
	status.Check(err)
	defer tensor.ReleaseAll(results)
	if got := float64(tensor.Data[float32](results[0])[0]); math.Abs(got-want) > 1e-2*math.Abs(want) {
		status.Throw(fmt.Errorf("%v is %v, and should be %v", y, got, want))
	}
}
