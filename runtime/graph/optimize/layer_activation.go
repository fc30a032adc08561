package optimize

import (
	"iter"
	"slices"

	"libtfgo/internal/slicex"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/loop"
	"libtfgo/runtime/graph"
)

// This file lets a layer take over the elementwise ops that read nothing but its result and fixed numbers.

// maxActivationNodes is above the longest spelling of an activation, which is GELU by tanh.
const maxActivationNodes = 12

// absorbClamps takes over the longest run of ops that keep the result between two numbers.
func (l *layerMatch) absorbClamps(f *fuser) {
	x, finish := l.last(), &l.finish
	for group := range f.closedRuns(x, f.dependingOnlyOn(x, isScalar)) {
		code, _ := (&chain{nodes: group}).compile()
		if least, greatest, ok := code.Bounds(); ok {
			finish.Clamp, finish.Min, finish.Max = true, least, greatest
			l.group = append(l.group, group...)
			return
		}
	}
}

// absorbActivation takes over the longest run that is left, in the fastest form that the finish has for it.
func (l *layerMatch) absorbActivation(f *fuser) {
	x := l.last()
	perChannel := func(o graph.Output) []float32 { return f.perChannel(o, x, l.channels) }
	following := f.dependingOnlyOn(x, func(o graph.Output) bool { return perChannel(o) != nil })
	for group := range f.closedRuns(x, following) {
		if group[len(group)-1].Types[0] != tensor.Float32 {
			continue
		}
		l.group = append(l.group, group...)
		code, ports := (&chain{nodes: group, source: x.Node}).compile()
		if activation, constant, ok := code.Activation(); ok {
			l.finish.Activation, l.finish.Constant = activation, constant
		} else if !l.useSlopes(x, group, perChannel) {
			l.finish.Formula = loop.Bind(code)
			l.finish.Operands = slicex.Map(ports, func(p port) []float32 { return perChannel(p.Output) })
		}
		return
	}
}

// closedRuns yields, longest first, the first few of the nodes after x, if nothing else reads x or any but their last.
func (f *fuser) closedRuns(x graph.Output, following []*graph.Node) iter.Seq[[]*graph.Node] {
	return func(yield func([]*graph.Node) bool) {
		for count := len(following); count > 0; count-- {
			group := following[:count]
			isUsedOutside := func(n *graph.Node) bool { return !f.usedOnlyBy(n, group) }
			if !isUsedOutside(x.Node) && !slices.ContainsFunc(group[:count-1], isUsedOutside) && !yield(group) {
				return
			}
		}
	}
}

// dependingOnlyOn returns, in order, the elementwise nodes that need nothing but x, some constants and each other.
func (f *fuser) dependingOnlyOn(x graph.Output, isAllowed func(graph.Output) bool) (nodes []*graph.Node) {
	isOutside := func(o graph.Output) bool { return o != x && !slices.Contains(nodes, o.Node) && !isAllowed(o) }
	for i, source := 0, x.Node; ; i, source = i+1, nodes[i] {
		for _, user := range f.users[source.ID] {
			if len(nodes) < maxActivationNodes && f.isChainable(user) && !folds(user) && !slices.Contains(nodes, user) &&
				!slices.ContainsFunc(user.Inputs, isOutside) {
				nodes = append(nodes, user)
			}
		}
		if i == len(nodes) {
			break
		}
	}
	slices.SortFunc(nodes, byPosition)
	return nodes
}
