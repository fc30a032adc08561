package graph_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"libtfgo/internal/fuzztest"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
	"libtfgo/runtime/run/session"
)

// sampleGraphs returns the graphs that tools/sample_graphs.py has written.
func sampleGraphs() (defs []*tfpb.GraphDef) {
	for _, path := range status.Must(filepath.Glob("testdata/samples/*.pb")) {
		def := &tfpb.GraphDef{}
		status.Check(proto.Unmarshal(status.Must(os.ReadFile(path)), def))
		defs = append(defs, def)
	}
	return defs
}

// isOutward reports whether a text may name an op that reaches a file, the terminal or another process.
func isOutward(text string) bool {
	parts := strings.Fields("File Save Restore Checkpoint Summary Event Print Debug " +
		"Immutable Reader Remap Collective Remote Rpc TPU")
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func mayReachOut(def *tfpb.GraphDef) bool { return isOutward(string(status.Must(proto.Marshal(def)))) }

// FuzzGraphDef imports a graph, and runs each of its last nodes with and without optimisation.
func FuzzGraphDef(f *testing.F) {
	f.Setenv("TF_CPP_MIN_LOG_LEVEL", "2")
	f.Setenv("TFGO_FILE_OPS", "0")
	otherOps := &tfpb.GraphDef{}
	for _, name := range slices.DeleteFunc(op.Registered(), isOutward) {
		otherOps.Node = append(otherOps.Node, &tfpb.NodeDef{Op: name})
	}
	samples := fuzztest.NewSamples(f, sampleGraphs(), otherOps)
	f.Fuzz(func(t *testing.T, script []byte) {
		def := samples.Edited(t, script)
		if mayReachOut(def) {
			t.Skip()
		}
		fuzztest.Watch(t)
		_ = importAndRun(t, def)
	})
}

func TestTheSampleGraphsRun(t *testing.T) {
	defs := sampleGraphs()
	if len(defs) == 0 {
		t.Fatal("there are no samples")
	}
	for i, def := range defs {
		if err := importAndRun(t, def); mayReachOut(def) || err != nil && status.CodeOf(err) != status.DeadlineExceeded {
			t.Errorf("sample %d would be skipped, or fails: %v", i, err)
		}
	}
}

// importAndRun returns the last error.
func importAndRun(t *testing.T, def *tfpb.GraphDef) (last error) {
	g, again := graph.New(), graph.New()
	defer g.Release()
	defer again.Release()
	if _, err := g.Import(def, graph.ImportOptions{}); fuzztest.Refused(t, err) {
		return err
	}
	if _, err := again.Import(g.Def(), graph.ImportOptions{Prefix: "again"}); err != nil {
		t.Errorf("what was imported and exported is refused: %v", err)
	}
	options := session.Options{
		Config: &tfpb.ConfigProto{OperationTimeoutInMs: fuzztest.Patience.Milliseconds(), IntraOpParallelismThreads: 1},
	}
	plain, optimised := status.Must(session.New(g, options)), status.Must(session.New(g, options))
	defer plain.Close()
	defer optimised.Close()
	feeds, values := feedsOf(g)
	defer tensor.ReleaseAll(values)
	for _, n := range lastNodes(g) {
		run := session.Run{Request: graph.Request{Feeds: feeds, Targets: []*graph.Node{n}}, Values: values}
		if len(n.Types) > 0 {
			run.Fetches = []graph.Output{n.Out(0)}
		}
		got, _, err := optimised.Run(run)
		if fuzztest.Refused(t, err) {
			last = err
		}
		if status.CodeOf(err) == status.DeadlineExceeded {
			return err
		}
		run.Once = true
		want, _, err := plain.Run(run)
		// Values may differ by rounding, of which an edited graph can make anything.
		fuzztest.Refused(t, err)
		if len(got) > 0 && len(want) > 0 && got[0].String() != want[0].String() {
			t.Errorf("%v gives %v, and %v when it is optimised", n, want[0], got[0])
		}
		tensor.ReleaseAll(append(got, want...))
	}
	return last
}

func feedsOf(g *graph.Graph) (feeds []graph.Output, values []*tensor.Tensor) {
	for _, n := range g.Nodes() {
		if n.Op() != "Placeholder" {
			continue
		}
		dims := slices.Clone(n.Static[0].Shape.Dims)
		for i, size := range dims {
			if size == tensor.Unknown {
				dims[i] = 2
			}
		}
		if count, err := dims.CheckedCount(); err != nil || count > 1<<12 {
			continue
		}
		message := &tfpb.TensorProto{
			Dtype: tfpb.DataType(n.Types[0]), TensorShape: tensor.Ranked(dims).Proto(),
			FloatVal: []float32{1, -2, 0.5}, IntVal: []int32{1, 0, 2}, StringVal: [][]byte{[]byte("a b c")},
		}
		if value, err := tensor.FromProto(message); err == nil {
			feeds, values = append(feeds, n.Out(0)), append(values, value)
		}
	}
	return feeds, values
}

// lastNodes returns a few of the nodes that nothing follows, with the initialiser first.
func lastNodes(g *graph.Graph) (nodes []*graph.Node) {
	const most = 6
	followed := map[*graph.Node]bool{}
	for _, n := range slices.Backward(g.Nodes()) {
		for _, input := range n.Inputs {
			followed[input.Node] = true
		}
		for _, control := range n.Controls {
			followed[control] = true
		}
		switch {
		case n.Name == "init":
			nodes = slices.Insert(nodes, 0, n)
		case !followed[n] && len(nodes) < most &&
			(n.Role == graph.Kernel || n.Role == graph.NoOp || n.Role == graph.Merge) && !isInterior(n):
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// isInterior reports whether a node is one of those that TensorFlow leaves unused in a loop or a branch.
func isInterior(n *graph.Node) bool { return n.Op() == "Identity" && strings.Contains(n.Name, "/") }
