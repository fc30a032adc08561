package graph_test

import (
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

func shaped(b *sessiontest.Builder, dims ...int) graph.Output {
	return b.Op("Placeholder", optest.Attrs{"dtype": tensor.Float32, "shape": tensor.Ranked(dims)})
}

func TestShapesFollowFromSizesThatArePartlyKnown(t *testing.T) {
	b := sessiontest.New(t)
	x := shaped(b, -1, 6, 4)
	size := func(axis int32) graph.Output {
		return b.Op("StridedSlice", b.Op("Shape", x), optest.Ints(axis), optest.Ints(axis+1),
			optest.Ints(1), optest.Attrs{"shrink_axis_mask": 1})
	}
	area := b.Op("Mul", size(1), size(2))
	for want, output := range map[string]graph.Output{
		tensor.Ranked(tensor.Shape{-1, 24}).String(): b.Op("Reshape", x, b.Op("Pack", []graph.Output{size(0), area})),
		tensor.Ranked(tensor.Shape{4, -1}).String(): b.Op("Fill",
			b.Op("Pack", []graph.Output{size(2), size(0)}), optest.Int(0)),
	} {
		if got := output.Static().Shape.String(); got != want {
			t.Errorf("%v has the shape %s, want %s", output, got, want)
		}
	}
	value, err := graph.Evaluate(b.Op("Sum", b.Op("Range", optest.Int(0), b.Op("Mul", area, area), optest.Int(1)),
		optest.Int(0)))
	b.Check(err)
	optest.Equal(t, value, optest.Int(576*575/2), 0)
	if value, err := graph.Evaluate(size(0)); value != nil || err != nil {
		t.Errorf("an unknown size evaluates to %v, %v", value, err)
	}
}

func TestABadNodeIsRefused(t *testing.T) {
	b := sessiontest.New(t)
	x, foreign := shaped(b, 2, 3), shaped(sessiontest.New(t))
	for says, args := range map[string][]any{
		"expected 2 inputs":  {x},
		"another graph":      {x, foreign},
		"must be float":      {x, b.Input(tensor.Int32)},
		"a list of 2":        {x, []graph.Output{x, x}},
		`MatMul (node "Mat`:  {x, x},
		"must be of type bo": {x, x, optest.Attrs{"transpose_a": 1}},
	} {
		count := len(b.Nodes())
		_, err := b.Try("MatMul", args...)
		b.Refuses(err, status.InvalidArgument, says)
		if len(b.Nodes()) != count || len(x.Consumers()) != 0 {
			t.Errorf("%q left a trace", says)
		}
	}
}

func TestASessionSeesEdits(t *testing.T) {
	b := sessiontest.New(t)
	first, second := b.Const(optest.Floats(-1)), b.Const(optest.Floats(-2))
	y := b.Op("LeakyRelu", first, optest.Attrs{"alpha": float32(0.5)})
	b.Gives(optest.Floats(-0.5), nil, y)
	b.Check(b.SetInput(graph.Input{Node: y.Node}, second))
	b.Gives(optest.Floats(-1), nil, y)
	b.Check(b.SetAttr(y.Node, "alpha", nil))
	b.Gives(optest.Floats(-0.4), nil, y)
	b.Refuses(b.SetAttr(y.Node, "T", op.Value(tensor.Float64)), status.InvalidArgument, "would turn its dtypes")
	b.Check(b.SetInput(graph.Input{Node: y.Node}, y))
	b.Fails(status.InvalidArgument, "depends on itself", nil, y)
}

func TestAFunctionTakesItsDtypeAndLengthFromAttributes(t *testing.T) {
	b := sessiontest.New(t)
	b.Check(b.Library.Add(parse(t, `library {function {
		signature {
			name: "Total" input_arg {name: "xs" type_attr: "T" number_attr: "N"} output_arg {name: "y" type_attr: "T"}
			attr {name: "T" type: "type"} attr {name: "N" type: "int"}
		}
		node_def {
			name: "sum" op: "AddN" input: "xs" attr {key: "T" value {placeholder: "T"}}
			attr {key: "N" value {placeholder: "N"}}
		}
		ret {key: "y" value: "sum:sum:0"}
	}}`).Library))
	i, f := b.Const(optest.Int(2)), b.Const(optest.Floats(1.5))
	b.Gives(optest.Int(6), nil, b.Op("Total", []graph.Output{i, i, i}))
	b.Gives(optest.Floats(3), nil, b.Op("Total", []graph.Output{f, f}))
}

func TestAFaultyFunctionIsNamed(t *testing.T) {
	for says, body := range map[string]string{
		"nothing is returned":    ``,
		"no argument or node":    `ret {key: "y" value: "z"}`,
		`no output named "oops"`: `node_def {name: "n" ` + one + `} ret {key: "y" value: "n:oops:0"}`,
		"there are 1 such":       `node_def {name: "n" ` + one + `} ret {key: "y" value: "n:output:4"}`,
		"depends on itself":      `node_def {name: "n" input: "n:y:0" ` + neg + `} ret {key: "y" value: "n:y:0"}`,
		"$U, which has no value": `node_def {name: "n" op: "Neg" attr {key: "T" value {placeholder: "U"}}}`,
	} {
		b := sessiontest.New(t)
		b.Check(b.Library.Add(parse(t,
			`library {function {signature {name: "F" output_arg {name: "y" type: DT_FLOAT}} `+body+`}}`).Library))
		y := b.Op("F")
		b.Fails(status.InvalidArgument, says, nil, y)
		b.Fails(status.InvalidArgument, `in the function "F"`, nil, y)
	}
}

func TestALoopThatIsRefusedLeavesNoTrace(t *testing.T) {
	b := sessiontest.New(t)
	start := []graph.Output{b.Const(optest.Int(0))}
	cond, body := status.Must(graph.NewSubgraph("cond", start)), status.Must(graph.NewSubgraph("body", start))
	cond.Outputs, body.Outputs = cond.Inputs, body.Inputs
	_, err := b.AddLoop("loop", start, cond, body)
	b.Refuses(err, status.InvalidArgument, "must be bool")
	if len(b.Nodes()) != 1 || len(start[0].Consumers()) != 0 {
		t.Errorf("the graph is now %v", b.Def())
	}
}
