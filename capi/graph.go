package capi

import (
	"sync"
	"sync/atomic"

	"libtfgo/capi/handle"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
)

// cGraph is a TF_Graph. Its handle, and those of its operations, stay valid while a session uses it.
type cGraph struct {
	*graph.Graph
	self    token
	deleted atomic.Bool
	holders atomic.Int64 // The caller and the sessions.
	strings cStrings
	// handleData is what the caller has said of resource outputs. The graph's lock guards it.
	handleData map[graph.Output]*tfpb.HandleData
	// loop is set if this is the condition graph of a loop between TF_NewWhile and TF_FinishWhile.
	loop *cLoop

	tokensMutex sync.Mutex
	tokens      map[*graph.Node]token
}

var graphs = handle.NewOwningTable("TF_Graph", (*cGraph).free)

func newGraph(g *graph.Graph) *cGraph {
	wrapped := &cGraph{Graph: g, tokens: map[*graph.Node]token{}, handleData: map[graph.Output]*tfpb.HandleData{}}
	wrapped.holders.Store(1)
	wrapped.self = graphs.Add(wrapped)
	return wrapped
}

// retain adds a holder. It throws if the last one has gone.
func (g *cGraph) retain() {
	for {
		holders := g.holders.Load()
		if holders == 0 {
			status.Throw(errDeletedMeanwhile)
		}
		if g.holders.CompareAndSwap(holders, holders+1) {
			return
		}
	}
}

func (g *cGraph) release() {
	if g.holders.Add(-1) == 0 {
		graphs.TryDelete(g.self)
	}
}

func (g *cGraph) free() {
	g.Release()
	g.tokensMutex.Lock()
	defer g.tokensMutex.Unlock()
	for _, operation := range g.tokens {
		operations.TryDelete(operation)
	}
	g.tokens = nil
	g.strings.free()
}

// reading and writing lock the graph, and return what unlocks it.
func (g *cGraph) reading() (unlock func()) {
	g.RLock()
	return g.RUnlock
}

func (g *cGraph) writing() (unlock func()) {
	g.Lock()
	return g.Unlock
}

// tokenOf returns the TF_Operation of a node, the same on each call, or NULL for a nil node.
func (g *cGraph) tokenOf(n *graph.Node) token {
	g.tokensMutex.Lock()
	defer g.tokensMutex.Unlock()
	if g.tokens == nil {
		status.Throw(errDeletedMeanwhile)
	}
	if n != nil && g.tokens[n] == 0 {
		g.tokens[n] = operations.Add(&cOperation{n, g})
	}
	return g.tokens[n]
}

func (g *cGraph) portOf(o graph.Output) cPort { return cPort{g.tokenOf(o.Node), int32(o.Index)} }

// own returns an output of this graph, or throws.
func (g *cGraph) own(port cPort, argument string) graph.Output {
	o := port.output(argument)
	status.Check(g.CheckOutputs(o))
	return o
}

func TF_NewGraph() token { return newGraph(graph.New()).self }

func TF_DeleteGraph(given token) {
	if given == 0 {
		return
	}
	g, use := graphs.Get(given, "graph")
	defer use.End()
	if g.deleted.Swap(true) {
		status.Refusef("graph has been deleted already")
	}
	g.release()
}

// object returns what a handle stands for, in a table whose objects own nothing.
func object[T any](table *handle.Table[T], given token, argument string) *T {
	value, use := table.Get(given, argument)
	use.End()
	return value
}

func TF_GraphOperationByName(g *cGraph, name cString) token {
	defer g.reading()()
	return g.tokenOf(g.Node(name.required("oper_name")))
}

func TF_GraphNextOperation(g *cGraph, position *uint) token {
	defer g.reading()()
	if *position >= uint(len(g.Nodes())) {
		return 0
	}
	*position++
	return g.tokenOf(g.Nodes()[*position-1])
}

func TF_GraphToGraphDef(g *cGraph, out *cBuffer) {
	defer g.reading()()
	out.fillWith(g.Def())
}

func TF_GraphVersions(g *cGraph, out *cBuffer) {
	defer g.reading()()
	out.fillWith(g.Versions())
}

func TF_GraphGetOpDef(g *cGraph, name string, out *cBuffer) {
	out.fillWith(status.Must(g.Library.Signature(name)).OpDef)
}

func TF_GraphGetTensorNumDims(g *cGraph, output cPort) int {
	defer g.reading()()
	return rankOf(g.own(output, "output").Static().Shape)
}

func rankOf(shape tensor.Partial) int {
	if !shape.Ranked {
		return -1
	}
	return len(shape.Dims)
}

func TF_GraphGetTensorShape(g *cGraph, output cPort, dims array[int], rank int) {
	defer g.reading()()
	o := g.own(output, "output")
	shape := o.Static().Shape
	if rank != rankOf(shape) {
		status.Refusef("num_dims is %d, but %v has the shape %v", rank, o, shape)
	}
	copy(dims.slice(len(shape.Dims), "dims"), shape.Dims)
}

func TF_GraphSetTensorShape(g *cGraph, output cPort, dims array[int], rank int) {
	defer g.writing()()
	shape := status.Must(tensor.PartialFromProto(partialShape(dims, rank).Proto()))
	status.Check(g.RefineShape(g.own(output, "output"), shape))
}

func TF_TryEvaluateConstant(g *cGraph, output cPort, result *token) bool {
	defer g.reading()()
	*result = 0
	value, err := graph.Evaluate(g.own(output, "output"))
	if value == nil {
		status.Check(err)
		return false
	}
	defer value.Release()
	*result = newTensor(value)
	return true
}
