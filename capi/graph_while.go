package capi

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/graph"
)

// cWhileParams is a TF_WhileParams.
type cWhileParams struct {
	count       int32
	condGraph   token
	condInputs  array[cPort]
	condOutput  cPort
	bodyGraph   token
	bodyInputs  array[cPort]
	bodyOutputs array[cPort]
	name        cString
}

// cLoop is a loop between TF_NewWhile and its end. It keeps its own copy of what the caller must not change.
type cLoop struct {
	parent     token
	initial    []graph.Output
	cond, body graph.Subgraph
	params     cWhileParams
}

func TF_NewWhile(g *cGraph, inputs []cPort) cWhileParams {
	if len(inputs) == 0 {
		status.Refusef("a loop needs at least one input")
	}
	loop := &cLoop{parent: g.self, initial: mapSlice(inputs, func(p cPort) graph.Output { return g.own(p, "an input") })}
	loop.cond = status.Must(graph.NewSubgraph("cond", loop.initial))
	loop.body = status.Must(graph.NewSubgraph("body", loop.initial))
	cond, body := newGraph(loop.cond.Graph), newGraph(loop.body.Graph)
	cond.loop = loop
	loop.params = cWhileParams{
		count:     int32(len(inputs)),
		condGraph: cond.self, condInputs: newArray(mapSlice(loop.cond.Inputs, cond.portOf)), condOutput: cPort{index: -1},
		bodyGraph: body.self, bodyInputs: newArray(mapSlice(loop.body.Inputs, body.portOf)),
		bodyOutputs: newArray(mapSlice(inputs, func(cPort) cPort { return cPort{index: -1} })),
	}
	return loop.params
}

// takeLoop returns the loop that params describe, which the caller must free.
func takeLoop(params *cWhileParams) *cLoop {
	cond, use := graphs.Get(params.condGraph, "params->cond_graph")
	defer use.End()
	defer cond.writing()()
	loop := cond.loop
	cond.loop = nil
	if loop == nil {
		status.Refusef("params did not come from TF_NewWhile")
	}
	return loop
}

func (l *cLoop) free() {
	for _, ports := range []array[cPort]{l.params.condInputs, l.params.bodyInputs, l.params.bodyOutputs} {
		free(uintptr(ports))
	}
	for _, g := range []token{l.params.condGraph, l.params.bodyGraph} {
		_ = status.Try(func() { TF_DeleteGraph(g) }) // The caller may have deleted it.
	}
}

func TF_AbortWhile(params *cWhileParams) { takeLoop(params).free() }

func TF_FinishWhile(params *cWhileParams, outputs array[cPort]) {
	loop := takeLoop(params)
	defer loop.free()
	g, use := graphs.Get(loop.parent, "the loop's graph")
	defer use.End()
	name, room := params.name.copy("params->name"), outputs.slice(len(loop.initial), "outputs")
	loop.cond.Outputs = []graph.Output{params.condOutput.output("params->cond_output")}
	loop.body.Outputs = outputsOf(loop.params.bodyOutputs.slice(len(room), ""), "an element of params->body_outputs")
	defer g.writing()()
	for _, part := range []*graph.Graph{loop.cond.Graph, loop.body.Graph} {
		part.RLock()
		defer part.RUnlock()
	}
	fill(room, status.Must(g.AddLoop(name, loop.initial, loop.cond, loop.body)), g.portOf)
}
