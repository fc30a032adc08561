// Package grad adds to a graph the nodes that compute derivatives, in reverse mode.
//
// The gradient of a complex tensor is that of a real loss by its real part, plus i times that by its imaginary part.
// The gradient of a resource variable's handle is a dense tensor of the variable's shape.
package grad

import (
	"slices"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
)

// value is a tensor of the graph. As a gradient, none says that nothing flows.
type value = graph.Output

var none value

// Add returns the derivative of the sum of all ys by each of xs, or the zero Output for an x whose every path to ys
// stops gradients. Seeds is nil, or holds a weight for each element of each y. The new nodes are named under scope,
// which must be free. The caller holds the graph's lock. On error the graph is as it was.
func Add(g *graph.Graph, scope string, ys, xs, seeds []graph.Output) (gradients []graph.Output, err error) {
	defer status.Catch(&err)
	g.Atomically(func() { gradients = differentiate(g, scope, ys, xs, seeds) })
	return gradients, nil
}

func differentiate(g *graph.Graph, scope string, ys, xs, seeds []value) []value {
	if scope == "" {
		status.Refusef("the prefix is empty")
	}
	if g.HasScope(scope) {
		status.Refusef("the prefix %q conflicts with the name of a node in the graph", scope)
	}
	status.Check(g.CheckOutputs(slices.Concat(ys, xs, seeds)...))
	b := &builder{graph: g, root: scope, scope: scope, counts: map[string]int{}}
	p := newPass(ys, xs)
	for _, x := range xs {
		if !p.feedsY[x.Node] {
			status.Refusef("cannot differentiate by %v: it is unreachable from the outputs %v", x, ys)
		}
	}
	if seeds == nil {
		for _, y := range ys {
			seeds = append(seeds, b.op("OnesLike", y))
		}
	}
	for i, y := range ys {
		checkSeed(y, seeds[i])
	}
	return p.run(b, ys, seeds, xs)
}

func checkSeed(y, seed value) {
	if _, fits := y.Static().Shape.Merge(seed.Static().Shape); !fits || typeOf(seed) != typeOf(y) {
		status.Refusef("the initial gradient %v is %v%v, but it belongs to %v, which is %v%v",
			seed, typeOf(seed), seed.Static().Shape, y, typeOf(y), y.Static().Shape)
	}
}

func typeOf(v value) tensor.DType { return v.DType().Base() }

func isComplex(v value) bool { return typeOf(v).Is(tensor.Complexes) }

func outputsOf(n *graph.Node) []value {
	outputs := make([]value, len(n.Types))
	for i := range outputs {
		outputs[i] = n.Out(i)
	}
	return outputs
}
