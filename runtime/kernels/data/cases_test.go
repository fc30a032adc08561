package data_test

import (
	"os"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"libtfgo/internal/slicex"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	. "libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session"
	_ "libtfgo/runtime/run/session/sessiontest" // It brings all the ops.
)

// loadCases returns the graph that tools/data_cases has written, and moves to a folder that has its files.
func loadCases(t *testing.T) *graph.Graph {
	t.Helper()
	def, g := new(tfpb.GraphDef), graph.New()
	status.Check(proto.Unmarshal(status.Must(os.ReadFile("testdata/cases.pb")), def))
	status.Must(g.Import(def, graph.ImportOptions{}))
	t.Cleanup(g.Release)
	t.Chdir(t.TempDir())
	for name, contents := range g.Node("files").Attrs {
		status.Check(os.WriteFile(name[1:], contents.GetS(), 0o600))
	}
	return g
}

// opsBehind adds the ops that the node needs.
func opsBehind(node *graph.Node, ops []string) []string {
	for _, input := range node.Inputs {
		ops = opsBehind(input.Node, ops)
	}
	for _, control := range node.Controls {
		ops = opsBehind(control, ops)
	}
	return append(ops, node.Op())
}

func checkCase(t *testing.T, g *graph.Graph, c *graph.Node) {
	t.Helper()
	s := status.Must(session.New(g, session.Options{}))
	defer s.Close()
	if _, _, err := s.Run(session.Run{Request: graph.Request{Targets: []*graph.Node{c}}}); err != nil {
		t.Fatal(err)
	}
	fetches := slicex.Map(c.Attrs["_fetches"].GetList().GetS(), func(text []byte) graph.Output {
		name := graph.ParseTensorName(string(text))
		return g.Node(name.Node).Out(name.Index)
	})
	wanted := c.Attrs["_outputs"].GetList().GetTensor()
	for step, code := range c.Attrs["_codes"].GetList().GetI() {
		results, _, err := s.Run(session.Run{Request: graph.Request{Fetches: fetches}})
		if status.CodeOf(err) != status.Code(code) {
			t.Fatalf("step %d gave %v, and should give the code %d", step, err, code)
		}
		for i, result := range results {
			want := status.Must(tensor.FromProto(wanted[i]))
			Equal(t, FromGraph(result, opsBehind(fetches[i].Node, opsBehind(c, nil))), want, 0)
			want.Release()
		}
		wanted = wanted[len(results):]
		tensor.ReleaseAll(results)
	}
}

func TestPipelinesGiveTensorFlowsElementsAndErrors(t *testing.T) {
	g := loadCases(t)
	for _, node := range g.Nodes() {
		if name, isCase := strings.CutSuffix(node.Name, "/case"); isCase {
			t.Run(name, func(t *testing.T) {
				before := buffer.InUse()
				checkCase(t, g, node)
				if leaked := buffer.InUse() - before; leaked != 0 {
					t.Errorf("%d bytes leaked", leaked)
				}
			})
		}
	}
}
