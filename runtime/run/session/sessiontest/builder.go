// Package sessiontest builds and runs graphs in tests. Whatever it returns lasts until the test ends.
package sessiontest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	_ "libtfgo/runtime/kernels/all" // Graphs may use any op.
	"libtfgo/runtime/op"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session"
)

// Builder adds nodes to a graph, and runs them in a session.
type Builder struct {
	*graph.Graph
	Session *session.Session
	t       testing.TB
}

// After lists control inputs, among the arguments of Op.
type After []*graph.Node

// Device asks for a device, among the arguments of Op.
type Device string

// Feeds gives values to outputs.
type Feeds map[graph.Output]*tensor.Tensor

// New returns an empty graph, with a session that has two devices.
func New(t testing.TB) *Builder {
	t.Helper()
	b := &Builder{Graph: graph.New(), t: t}
	config := &tfpb.ConfigProto{DeviceCount: map[string]int32{"CPU": 2}}
	b.Session = status.Must(session.New(b.Graph, session.Options{Config: config}))
	t.Cleanup(b.Close)
	return b
}

// Close frees the session and the graph. It may be called again.
func (b *Builder) Close() {
	b.Session.Close()
	b.Release()
}

// Check ends the test on an error.
func (b *Builder) Check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// Refuses ends the test unless err has the code, and says the words.
func (b *Builder) Refuses(err error, code status.Code, says string) {
	b.t.Helper()
	if err == nil || status.CodeOf(err) != code || !strings.Contains(err.Error(), says) {
		b.t.Fatalf("want %v with %q, got %v: %.400v", code, says, status.CodeOf(err), err)
	}
}

// Try adds a node. Its arguments are outputs, lists of them, tensors for constants, optest.Attrs, After and Device.
func (b *Builder) Try(opName string, args ...any) (_ *graph.Node, err error) {
	defer status.Catch(&err)
	spec := graph.Spec{Op: opName, Attrs: op.Values{}}
	for _, arg := range args {
		switch arg := arg.(type) {
		case graph.Output:
			spec.Inputs = append(spec.Inputs, []graph.Output{arg})
		case []graph.Output:
			spec.Inputs = append(spec.Inputs, arg)
		case *tensor.Tensor:
			spec.Inputs = append(spec.Inputs, []graph.Output{b.Const(arg)})
		case optest.Attrs:
			for name, value := range arg {
				spec.Attrs[name] = op.Value(value)
			}
		case After:
			spec.Controls = arg
		case Device:
			spec.Device = string(arg)
		default:
			b.t.Fatalf("an argument of %s is a %T", opName, arg)
		}
	}
	spec.Name = fmt.Sprintf("%s_%d", opName, len(b.Nodes()))
	return b.Add(spec)
}

// Op is Try for a node that must be accepted. It returns the first output.
func (b *Builder) Op(opName string, args ...any) graph.Output {
	b.t.Helper()
	n, err := b.Try(opName, args...)
	b.Check(err)
	return n.Out(0)
}

// Const adds a constant.
func (b *Builder) Const(value *tensor.Tensor, more ...any) graph.Output {
	return b.Op("Const", append(more, optest.Attrs{"dtype": value.DType(), "value": status.Must(value.Proto())})...)
}

// Input adds a placeholder of unknown shape.
func (b *Builder) Input(dtype tensor.DType) graph.Output {
	return b.Op("Placeholder", optest.Attrs{"dtype": dtype})
}

// Variable adds a resource variable, and gives it a value.
func (b *Builder) Variable(value *tensor.Tensor) graph.Output {
	handle := b.Op("VarHandleOp", optest.Attrs{
		"dtype": value.DType(), "shape": tensor.Partial{}, "shared_name": fmt.Sprint("v", len(b.Nodes())),
	})
	b.Do(b.Op("AssignVariableOp", handle, value).Node)
	return handle
}

// Read adds a read of a float32 variable.
func (b *Builder) Read(handle graph.Output, more ...any) graph.Output {
	return b.Op("ReadVariableOp", append(more, handle, optest.Attrs{"dtype": tensor.Float32})...)
}

// Function adds a function, whose body is built in a graph of its own that has the functions so far.
func (b *Builder) Function(
	name string, inputs []tensor.DType, body func(*Builder, []graph.Output) []graph.Output,
) *tfpb.NameAttrList {
	b.t.Helper()
	inner, spec := New(b.t), graph.FunctionSpec{Name: name, AllNodes: true}
	defer inner.Close()
	b.Check(inner.Library.Add(b.Library.Proto()))
	for _, dtype := range inputs {
		spec.Inputs = append(spec.Inputs, inner.Input(dtype))
	}
	spec.Outputs = body(inner, spec.Inputs)
	def, err := inner.ToFunction(spec)
	b.Check(err)
	b.Check(b.Library.Add(&tfpb.FunctionDefLibrary{Function: []*tfpb.FunctionDef{def}}))
	return &tfpb.NameAttrList{Name: name}
}

// Request returns the run that fetches the outputs.
func Request(feeds Feeds, fetches ...graph.Output) session.Run {
	run := session.Run{Request: graph.Request{Fetches: fetches}}
	byName := func(a, b graph.Output) int { return strings.Compare(a.String(), b.String()) }
	for _, n := range slices.SortedFunc(maps.Keys(feeds), byName) {
		run.Feeds, run.Values = append(run.Feeds, n), append(run.Values, feeds[n])
	}
	return run
}

// Run returns the results of a run.
func (b *Builder) Run(run session.Run) ([]*tensor.Tensor, error) {
	results, _, err := b.Session.Run(run)
	b.t.Cleanup(func() { tensor.ReleaseAll(results) })
	return results, err
}

// Fetch returns one output.
func (b *Builder) Fetch(feeds Feeds, output graph.Output) *tensor.Tensor {
	b.t.Helper()
	results, err := b.Run(Request(feeds, output))
	b.Check(err)
	return results[0]
}

// Gives ends the test unless the output has the value.
func (b *Builder) Gives(want *tensor.Tensor, feeds Feeds, output graph.Output) {
	b.t.Helper()
	optest.Equal(b.t, b.Fetch(feeds, output), want, 1e-5)
}

// Fails ends the test unless fetching the output gives the error.
func (b *Builder) Fails(code status.Code, says string, feeds Feeds, output graph.Output) {
	b.t.Helper()
	_, err := b.Run(Request(feeds, output))
	b.Refuses(err, code, says)
}

// Do runs nodes.
func (b *Builder) Do(targets ...*graph.Node) {
	b.t.Helper()
	_, err := b.Run(session.Run{Request: graph.Request{Targets: targets}})
	b.Check(err)
}

// Steps returns the ops that a run consists of, constants and feeds aside.
func (b *Builder) Steps(run session.Run) string {
	b.t.Helper()
	run.Options = &tfpb.RunOptions{OutputPartitionGraphs: true}
	results, metadata, err := b.Session.Run(run)
	b.Check(err)
	tensor.ReleaseAll(results)
	var ops []string
	for _, n := range metadata.PartitionGraphs[0].Node {
		if n.Op != "Const" && n.Op != "_Arg" {
			ops = append(ops, n.Op)
		}
	}
	return strings.Join(ops, " ")
}
