package graph_test

import (
	"fmt"
	"os"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

const (
	one = `op: "Const" attr {key: "dtype" value {type: DT_FLOAT}} ` +
		`attr {key: "value" value {tensor {dtype: DT_FLOAT float_val: 1}}}`
	neg = `op: "Neg" attr {key: "T" value {type: DT_FLOAT}}`
	in  = `op: "Placeholder" attr {key: "dtype" value {type: DT_FLOAT}}`
)

func parse(t *testing.T, text string) *tfpb.GraphDef {
	t.Helper()
	def := &tfpb.GraphDef{}
	if err := prototext.Unmarshal([]byte(text), def); err != nil {
		t.Fatal(err)
	}
	return def
}

func TestABadImportLeavesNoTrace(t *testing.T) {
	for name, c := range map[string]struct {
		nodes, says string
		code        status.Code
	}{
		"unknown ops":    {`node {name: "b" op: "Zap"} node {name: "c" op: "Pow3"}`, `["Pow3" "Zap"]`, status.NotFound},
		"repeated name":  {`node {name: "a" ` + one + `}`, `two nodes named "a"`, status.InvalidArgument},
		"bad name":       {`node {name: "a b" ` + one + `}`, `"a b" is not a valid`, status.InvalidArgument},
		"missing input":  {`node {name: "b" input: "z" ` + neg + `}`, `no node for "z"`, status.InvalidArgument},
		"missing output": {`node {name: "b" input: "a:3" ` + neg + `}`, `"a:3" does not exist`, status.InvalidArgument},
		"too many inputs": {
			`node {name: "b" input: ["a", "a"] ` + neg + `}`, "expected 1 inputs, got 2", status.InvalidArgument,
		},
		"control first": {
			`node {name: "b" input: ["^a", "a"] ` + neg + `}`, "after a control input", status.InvalidArgument,
		},
		"missing attr": {`node {name: "b" input: "a" op: "Neg"}`, `"T" is not set`, status.InvalidArgument},
		"wrong dtype":  {`node {name: "b" input: "a" op: "LogicalNot"}`, "must be bool", status.InvalidArgument},
		"cycle": {
			`node {name: "b" input: "c" ` + neg + `} node {name: "c" input: "b" ` + neg + `}`,
			"depends on itself", status.InvalidArgument,
		},
		"wrong shape": {
			`node {name: "b" input: ["a", "a"] op: "MatMul" attr {key: "T" value {type: DT_FLOAT}}}`,
			`MatMul (node "b")`, status.InvalidArgument,
		},
		"absent colocatee": {
			`node {name: "b" ` + one + ` attr {key: "_class" value {list {s: "loc:@z"}}}}`,
			`the node "z"`, status.InvalidArgument,
		},
		"later version": {`versions {min_consumer: 99999}`, "99999", status.InvalidArgument},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			_, err := b.Import(parse(t, `library {function {signature {name: "f"}}} node {name: "a" `+one+`} `+c.nodes),
				graph.ImportOptions{})
			b.Refuses(err, c.code, c.says)
			if len(b.Nodes()) != 0 || b.Library.Function("f") != nil {
				t.Errorf("the graph is now %v", b.Def())
			}
		})
	}
}

func TestImportOptions(t *testing.T) {
	def := parse(t,
		`node {name: "y" input: "x" `+neg+` attr {key: "_class" value {list {s: "loc:@x"}}}} node {name: "x" `+in+`}`)
	b := sessiontest.New(t)
	five := b.Const(optest.Floats(5))
	options := graph.ImportOptions{
		InputMap:      map[graph.TensorName]graph.Output{{Node: "x"}: five, {Node: "absent"}: five},
		ReturnOutputs: []graph.TensorName{{Node: "y"}}, Controls: []*graph.Node{five.Node},
	}
	for _, c := range []struct {
		prefix          string
		uniquify        bool
		want, colocated string
	}{{"", false, "y", "x"}, {"", true, "y_1", "x_1"}, {"p/", false, "p/y", "p/x"}, {"p", true, "p_1/y", "p_1/x"}} {
		options.Prefix, options.UniquifyNames, options.UniquifyPrefix = c.prefix, c.uniquify, c.uniquify
		results, err := b.Import(def, options)
		b.Check(err)
		y := results.Outputs[0]
		got := fmt.Sprintf("%s %s %v %v",
			y.Node.Name, y.Node.Attrs["_class"].GetList().GetS()[0], y.Node.Def().Input, results.UnusedMappings)
		if want := fmt.Sprintf("%s loc:@%s [Const_0 ^Const_0] [absent]", c.want, c.colocated); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		b.Gives(optest.Floats(-5), nil, y)
	}
	_, err := b.Import(def, graph.ImportOptions{})
	b.Refuses(err, status.InvalidArgument, "already has a node")
}

func TestAnEmptyPlaceholderShapeIsUnknownInOldGraphs(t *testing.T) {
	for producer, ranked := range map[int]bool{21: false, 22: true} {
		b := sessiontest.New(t)
		text := fmt.Sprintf(`node {name: "x" %s attr {key: "shape" value {shape {}}}} versions {producer: %d}`, in, producer)
		_, err := b.Import(parse(t, text), graph.ImportOptions{})
		b.Check(err)
		if shape := b.Node("x").Static[0].Shape; shape.Ranked != ranked {
			t.Errorf("producer %d gives %v", producer, shape)
		}
	}
}

// The file is never written again: each later release must open it.
func TestAStoredGraphOpensWhole(t *testing.T) {
	b, def := sessiontest.New(t), &tfpb.GraphDef{}
	stored, err := os.ReadFile("testdata/version_2129.pb")
	b.Check(err)
	b.Check(proto.Unmarshal(stored, def))
	_, err = b.Import(def, graph.ImportOptions{})
	b.Check(err)
	b.Gives(optest.Floats(8, 24), sessiontest.Feeds{b.Node("x").Out(0): optest.Floats(1, 3)}, b.Node("y").Out(0))
	if exported := b.Def(); len(exported.Node) != len(def.Node) || !proto.Equal(exported.Library, def.Library) {
		t.Errorf("exported %v", exported)
	}
}

func TestAnUnknownOpInAFunctionFailsTheImportIfItIsCalled(t *testing.T) {
	const library = `library {
		function {signature {name: "inner"} node_def {name: "n" op: "Zap"}}
		function {signature {name: "outer"} node_def {name: "n" op: "inner"} node_def {name: "m" op: "outer"}
			node_def {name: "o" op: "Pow3"}}}`
	const noTensors = `attr {key: "Tin" value {list {}}} attr {key: "Tout" value {list {}}}`
	for nodes, unknown := range map[string]string{
		`node {name: "a" op: "inner"}`: `["Zap"]`,
		`node {name: "a" op: "StatefulPartitionedCall" attr {key: "f" value {func {name: "outer"}}} ` +
			noTensors + `}`: `["Pow3" "Zap"]`,
		`node {name: "a" ` + one + `}`: "",
		`node {name: "a" ` + one + `} node {name: "b" op: "If" input: "a" attr {key: "Tcond" value {type: DT_FLOAT}}
			attr {key: "then_branch" value {func {name: "inner"}}}
			attr {key: "else_branch" value {func {name: "inner"}}} ` + noTensors + `}`: "",
	} {
		b := sessiontest.New(t)
		_, err := b.Import(parse(t, library+nodes), graph.ImportOptions{})
		if unknown == "" {
			b.Check(err)
		} else {
			b.Refuses(err, status.NotFound, unknown)
		}
	}
}
