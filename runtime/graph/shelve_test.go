package graph_test

import (
	"bytes"
	"strconv"
	"testing"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

func graphWithFunctions() *tfpb.GraphDef {
	function := func(name, node string) *tfpb.FunctionDef {
		return &tfpb.FunctionDef{
			Signature: &tfpb.OpDef{Name: name}, NodeDef: []*tfpb.NodeDef{{Name: node, Op: "NoOp"}},
			ControlRet: map[string]string{"done": node},
		}
	}
	return &tfpb.GraphDef{
		Node: []*tfpb.NodeDef{{Name: "call", Op: "first"}}, Versions: &tfpb.VersionDef{Producer: graph.Version},
		Library: &tfpb.FunctionDefLibrary{
			Function: []*tfpb.FunctionDef{function("first", "one"), function("second", "two")},
			Gradient: []*tfpb.GradientDef{{FunctionName: "first", GradientFunc: "second"}},
		},
	}
}

func TestShelvedFunctionsLoseNothing(t *testing.T) {
	want, shelved, again := graphWithFunctions(), &tfpb.GraphDef{}, &tfpb.GraphDef{}
	status.Check(graph.ParseShelving(status.Must(proto.Marshal(want)), shelved))
	if nodes := shelved.Library.Function[0].NodeDef; nodes != nil {
		t.Errorf("the body was parsed: %v", nodes)
	}
	status.Check(proto.Unmarshal(status.Must(proto.Marshal(shelved)), again))
	if !proto.Equal(again, want) {
		t.Errorf("written again, the graph is %v", again)
	}
	var library graph.Library
	status.Check(library.Add(shelved.Library))
	status.Check(library.Add(want.Library)) // They count as the same functions.
	if got := library.Proto(); !proto.Equal(got, want.Library) {
		t.Errorf("the library is %v", got)
	}
}

func TestEqualAttributesAreParsedOnce(t *testing.T) {
	want, got := graphWithFunctions(), &tfpb.GraphDef{}
	for i := range 20 {
		attrs := op.Values{"T": op.Value(tensor.Float32), "N": op.Value(i % 3), "": {}, "long": op.Value(make([]int, 600))}
		node := &tfpb.NodeDef{Name: strconv.Itoa(i), Op: "NoOp", Input: []string{"^call"}, Attr: attrs, Device: "/cpu:0"}
		want.Node = append(want.Node, node)
		want.Library.Function[0].NodeDef = append(want.Library.Function[0].NodeDef, node)
	}
	status.Check(graph.ParseShelving(status.Must(proto.Marshal(want)), got))
	for i, function := range got.Library.Function {
		got.Library.Function[i] = status.Must(graph.Unshelved(function))
	}
	if !proto.Equal(got, want) {
		t.Fatalf("the graph is read as %v", got)
	}
	for _, nodes := range [][]*tfpb.NodeDef{got.Node, got.Library.Function[0].NodeDef} {
		if nodes[1].Attr["N"] != nodes[4].Attr["N"] {
			t.Error("equal attributes are held twice")
		}
	}
}

func TestADamagedFunctionIsReportedWhenItIsCalled(t *testing.T) {
	data := bytes.Replace(status.Must(proto.Marshal(graphWithFunctions())), []byte("\x03two"), []byte("\x7ftwo"), 1)
	def := &tfpb.GraphDef{}
	status.Check(graph.ParseShelving(data, def))
	var library graph.Library
	status.Check(library.Add(def.Library))
	for name, want := range map[string]status.Code{"first": status.OK, "second": status.OutOfRange} {
		if _, err := library.Instantiate(op.FuncRef{Name: name}); status.CodeOf(err) != want {
			t.Errorf("%s gives %v, want %v", name, err, want)
		}
	}
	for callee, want := range map[string]status.Code{"first": status.OK, "second": status.OutOfRange} {
		g := graph.New()
		def.Node[0].Op = callee
		if _, err := g.Import(def, graph.ImportOptions{}); status.CodeOf(err) != want {
			t.Errorf("importing a call of %s gives %v, want %v", callee, err, want)
		}
		g.Release()
	}
	if err := graph.ParseShelving(data[:len(data)/2], &tfpb.GraphDef{}); err == nil {
		t.Error("half a graph was parsed")
	}
}
