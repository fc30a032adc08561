package grad

import (
	"slices"
	"strings"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/run/session"
)

func list(values ...value) []value { return values }

// refuses checks that Add fails and leaves the graph alone.
func (b *bench) refuses(code status.Code, says, scope string, ys, xs, seeds []value) {
	b.t.Helper()
	before := len(b.graph.Nodes())
	_, err := Add(b.graph, scope, ys, xs, seeds)
	if status.CodeOf(err) != code || !strings.Contains(err.Error(), says) {
		b.t.Errorf("got %v, want %v with %q", err, code, says)
	}
	if after := len(b.graph.Nodes()); after != before {
		b.t.Errorf("the graph went from %d nodes to %d", before, after)
	}
}

func TestBadRequests(t *testing.T) {
	b := newBench(t, tensor.Float32, true)
	x, aside, longer := b.x(2), b.x(2), b.x(3)
	y, foreign := b.square(x), newBench(t, tensor.Float32, true).x(2)
	for _, scope := range []string{"forward", x.Node.Name} {
		b.refuses(status.InvalidArgument, "conflicts", scope, list(y), list(x), nil)
	}
	b.refuses(status.InvalidArgument, "empty", "", list(y), list(x), nil)
	b.refuses(status.InvalidArgument, "not a valid node name", "a b", list(y), list(x), nil)
	b.refuses(status.InvalidArgument, "unreachable", "g", list(y), list(x, aside), nil)
	b.refuses(status.InvalidArgument, "unreachable", "g", nil, list(x), nil)
	b.refuses(status.InvalidArgument, "another graph", "g", list(y), list(x), list(foreign))
	b.refuses(status.OutOfRange, "no output 3", "g", list(y), list(x.Node.Out(3)), nil)
	b.refuses(status.InvalidArgument, "initial gradient", "g", list(y), list(x), list(longer))
	b.refuses(status.InvalidArgument, "initial gradient", "g", list(y), list(x), list(b.cast(x, tensor.Float64)))
	b.refuses(status.NotFound, "Zeta", "g", list(b.square(b.op("Zeta", x, x))), list(x), nil)
	b.refuses(status.NotFound, "frozen", "g", list(b.op("PreventGradient", x, attrs{"message": "frozen"})), list(x), nil)

	sum := b.plus(x, y)
	status.Check(b.graph.SetInput(graph.Input{Node: y.Node}, sum))
	b.refuses(status.InvalidArgument, "cycle", "g", list(sum), list(x), nil)
}

func TestWhereNothingFlows(t *testing.T) {
	b := newBench(t, tensor.Float32, true)
	x, other := b.given(shape{2}, 1.5, 3), b.given(shape{2}, 2, 2)
	for _, y := range list(b.op("StopGradient", x), b.op("Floor", x), b.cast(b.int32(x), b.dtype),
		b.op("Less", x, x), b.shape(x)) {
		if got := b.gradients(list(y), list(x), nil); got[0] != none {
			t.Errorf("%v has the gradient %v", y.Node, got[0])
		}
	}
	// An op without a gradient matters only on a path that a gradient takes.
	zeta := b.op("Zeta", x, x)
	b.expect(b.times(b.op("Minimum", b.op("Zeta", other, other), 0.5), x), x, 0.5, 0.5)
	b.expect(b.plus(b.op("StopGradient", zeta), x), x, 1, 1)
	b.expect(b.times(zeta, other), zeta, 2, 2)
	b.expect(b.ops("Unpack", x, attrs{"num": 2})[1], x, 0, 1)
}

func TestRepeatsAndChains(t *testing.T) {
	b := newBench(t, tensor.Float32, true)
	x := b.given(shape{2}, 1, 2)
	inner := b.times(x, 3.0)
	y := b.times(inner, x)
	var got []float64
	for _, gradient := range b.fetch(b.session(), b.gradients(list(y, y, inner), list(x, inner, x, y), nil)...) {
		got = append(got, gradient.elements...)
	}
	if want := []float64{15, 27, 3, 5, 15, 27, 2, 2}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTies(t *testing.T) {
	b := newBench(t, tensor.Float32, true)
	x := b.given(shape{3}, 2, 1, 2)
	b.expect(b.op("Max", x, 0), x, 0.5, 0, 0.5)
	b.expect(b.op("Maximum", x, 2.0), x, 1, 0, 1)
	b.expect(b.op("Maximum", 2.0, x), x, 0, 0, 0)
}

// variable returns the handle of a variable that s has set.
func (b *bench) variable(s *session.Session, dims shape, elements ...float32) value {
	handle := b.op("VarHandleOp", attrs{"dtype": tensor.Float32, "shape": tensor.Ranked(dims)})
	b.runs(s, b.add("AssignVariableOp", nil, list(handle), list(b.constant(tensor.Of(dims, elements...)))))
	return handle
}

func (b *bench) runs(s *session.Session, target *graph.Node) {
	b.t.Helper()
	if _, _, err := s.Run(session.Run{Request: graph.Request{Targets: []*graph.Node{target}}}); err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) expectIn(s *session.Session, y, x value, want ...float64) {
	b.t.Helper()
	if got := b.fetch(s, b.gradients(list(y), list(x), nil)...)[0].elements; !slices.Equal(got, want) {
		b.t.Errorf("the gradient of %v is %v, want %v", y.Node, got, want)
	}
}

func TestVariables(t *testing.T) {
	b := newBench(t, tensor.Float32, true)
	s, float := b.session(), attrs{"dtype": tensor.Float32}
	handle := b.variable(s, shape{2, 2}, 1, 2, 3, 4)
	b.expectIn(s,
		b.times(b.op("ReadVariableOp", handle, float), b.op("ReadVariableOp", handle, float)), handle, 2, 4, 6, 8)
	b.expectIn(s, b.op("ResourceGather", handle, []int{1, 1}, float), handle, 0, 0, 2, 2)
	b.expectIn(s,
		b.op("ResourceGather", handle, b.ints(shape{2, 1}, 1, 0), float, attrs{"batch_dims": 1}), handle, 0, 1, 1, 0)
	b.expectIn(s, b.op("ResourceGatherNd", handle, []int{1, 0}, float), handle, 0, 0, 1, 0)

	reference := b.op("VariableV2", float, attrs{"shape": tensor.Ranked(shape{2})})
	b.runs(s, b.op("Assign", reference, b.constant(tensor.Vector[float32](3, 4))).Node)
	b.expectIn(s, b.square(b.op("RefIdentity", reference)), reference, 6, 8)
	sides := b.ops("RefSwitch", reference, b.constant(tensor.Scalar(true)))
	b.expectIn(s, b.square(b.op("RefMerge", sides)), reference, 6, 8)
}
