package capi

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/grad"
)

func TF_AddGradients(g *cGraph, y, x []cPort, dx, dy array[cPort]) {
	TF_AddGradientsWithPrefix(g, 0, y, x, dx, dy)
}

func TF_AddGradientsWithPrefix(g *cGraph, prefix cString, y, x []cPort, dx, dy array[cPort]) {
	ys, xs, room := outputsOf(y, "an element of y"), outputsOf(x, "an element of x"), dy.slice(len(x), "dy")
	var seeds []graph.Output
	if dx != 0 {
		seeds = outputsOf(dx.slice(len(y), "dx"), "an element of dx")
	}
	defer g.writing()()
	var scope string
	if prefix != 0 {
		scope = prefix.copy("prefix")
	} else {
		scope = g.UniqueScope("gradients")
	}
	gradients := status.Must(grad.Add(g.Graph, scope, ys, xs, seeds))
	fill(room, gradients, func(gradient graph.Output) cPort {
		if gradient.Node == nil {
			return cPort{index: -1}
		}
		return g.portOf(gradient)
	})
}
