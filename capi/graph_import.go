package capi

import (
	"libtfgo/capi/handle"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/graph"
)

// cImportResults is a TF_ImportGraphDefResults. It owns the arrays that it hands out.
type cImportResults struct {
	*graph.ImportResults
	outputs       array[cPort]
	nodes         array[token]
	unusedNames   array[cString]
	unusedIndexes array[int32]
	strings       cStrings
}

var (
	importOptions = handle.NewTable[graph.ImportOptions]("TF_ImportGraphDefOptions")
	importResults = handle.NewTable[cImportResults]("TF_ImportGraphDefResults")
)

func TF_NewImportGraphDefOptions() *graph.ImportOptions {
	return &graph.ImportOptions{InputMap: map[graph.TensorName]graph.Output{}}
}

func TF_DeleteImportGraphDefOptions(options token) { importOptions.Delete(options, "opts") }

func TF_ImportGraphDefOptionsSetPrefix(o *graph.ImportOptions, prefix string) { o.Prefix = prefix }
func TF_ImportGraphDefOptionsSetDefaultDevice(o *graph.ImportOptions, device string) {
	o.DefaultDevice = device
}
func TF_ImportGraphDefOptionsSetUniquifyNames(o *graph.ImportOptions, on bool) { o.UniquifyNames = on }
func TF_ImportGraphDefOptionsSetUniquifyPrefix(o *graph.ImportOptions, on bool) {
	o.UniquifyPrefix = on
}
func TF_ImportGraphDefOptionsNumReturnOutputs(o *graph.ImportOptions) int {
	return len(o.ReturnOutputs)
}
func TF_ImportGraphDefOptionsNumReturnOperations(o *graph.ImportOptions) int {
	return len(o.ReturnNodes)
}

func TF_ImportGraphDefOptionsSetValidateColocationConstraints(o *graph.ImportOptions, on bool) {
	o.SkipColocationCheck = !on
}

func TF_ImportGraphDefOptionsAddInputMapping(o *graph.ImportOptions, name string, index int, replacement cPort) {
	o.InputMap[graph.TensorName{Node: name, Index: index}] = replacement.output("dst.oper")
}

func TF_ImportGraphDefOptionsRemapControlDependency(o *graph.ImportOptions, name string, replacement *cOperation) {
	o.InputMap[graph.TensorName{Node: name, Index: graph.ControlIndex}] = replacement.Out(graph.ControlIndex)
}

func TF_ImportGraphDefOptionsAddControlDependency(o *graph.ImportOptions, control *cOperation) {
	o.Controls = append(o.Controls, control.Node)
}

func TF_ImportGraphDefOptionsAddReturnOutput(o *graph.ImportOptions, name string, index int) {
	o.ReturnOutputs = append(o.ReturnOutputs, graph.TensorName{Node: name, Index: index})
}

func TF_ImportGraphDefOptionsAddReturnOperation(o *graph.ImportOptions, name string) {
	o.ReturnNodes = append(o.ReturnNodes, name)
}

func (g *cGraph) importDef(serialized *cBuffer, options *graph.ImportOptions) *graph.ImportResults {
	def := parse[tfpb.GraphDef](serialized.bytes())
	defer g.writing()()
	return status.Must(g.Import(def, *options))
}

func TF_GraphImportGraphDef(g *cGraph, def *cBuffer, options *graph.ImportOptions) {
	g.importDef(def, options)
}

func TF_GraphImportGraphDefWithReturnOutputs(g *cGraph, def *cBuffer, options *graph.ImportOptions, outputs []cPort) {
	if len(outputs) != len(options.ReturnOutputs) {
		status.Refusef("num_return_outputs is %d, and the options ask for %d", len(outputs), len(options.ReturnOutputs))
	}
	fill(outputs, g.importDef(def, options).Outputs, g.portOf)
}

func TF_GraphImportGraphDefWithResults(g *cGraph, def *cBuffer, options *graph.ImportOptions) *cImportResults {
	r := &cImportResults{ImportResults: g.importDef(def, options)}
	r.outputs, r.nodes = newArray(mapSlice(r.Outputs, g.portOf)), newArray(mapSlice(r.Nodes, g.tokenOf))
	r.unusedNames = newArray(mapSlice(r.UnusedMappings, func(name graph.TensorName) cString {
		return r.strings.get(name.Node)
	}))
	r.unusedIndexes = newArray(mapSlice(r.UnusedMappings, func(name graph.TensorName) int32 { return int32(name.Index) }))
	return r
}

func TF_ImportGraphDefResultsReturnOutputs(r *cImportResults, count *int32, outputs *array[cPort]) {
	*count, *outputs = int32(len(r.Outputs)), r.outputs
}

func TF_ImportGraphDefResultsReturnOperations(r *cImportResults, count *int32, nodes *array[token]) {
	*count, *nodes = int32(len(r.Nodes)), r.nodes
}

func TF_ImportGraphDefResultsMissingUnusedInputMappings(
	r *cImportResults, count *int32, names *array[cString], indexes *array[int32],
) {
	*count, *names, *indexes = int32(len(r.UnusedMappings)), r.unusedNames, r.unusedIndexes
}

func TF_DeleteImportGraphDefResults(results token) {
	if r := importResults.Delete(results, "results"); r != nil {
		free(uintptr(r.outputs))
		free(uintptr(r.nodes))
		free(uintptr(r.unusedNames))
		free(uintptr(r.unusedIndexes))
		r.strings.free()
	}
}
