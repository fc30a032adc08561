package main

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/graph/grad"
	"libtfgo/runtime/run/model"
	"libtfgo/runtime/run/session"
)

type workload struct {
	name, title string
	size        int
	run         func(m *meter, size int)
}

var workloads = []workload{
	{"wide", "A graph of 100,000 nodes", 100_000, graphOf(wide)},
	{"chain", "A chain 100,000 deep", 100_000, graphOf(chain)},
	{"function", "That chain in a function", 100_000, graphOf(calledChain)},
	{"updates", "A chain of 100,000 control edges", 100_000, graphOf(updates)},
	{"loop", "A `TF_NewWhile` loop of a million steps", 1_000_000, graphOf(frameLoop)},
	{"while", "A `While` op of a million steps", 1_000_000, graphOf(functionalLoop)},
	{"checkpoint", "A checkpoint of 10,000 tensors", 10_000, func(m *meter, size int) { savedModel(m, size, 4) }},
	{"model", "A model of 2.2 GB", 540_000, func(m *meter, size int) { savedModel(m, 1, size) }},
}

// formula is a scalar y of a float x, with its value at 1, and its slope there if it has a gradient.
type formula struct {
	y            output
	value, slope float64
}

// graphOf returns the steps in the life of a graph.
func graphOf(build func(b builder, x output, size int) formula) func(*meter, int) {
	return func(m *meter, size int) {
		var f formula
		b, imported := newBuilder(), graph.New()
		x := b.input(tensor.Float32)
		m.step("build", func() { f = build(b, x, size) })
		m.step("export and import", func() {
			def := &tfpb.GraphDef{}
			status.Check(proto.Unmarshal(status.Must(proto.Marshal(b.Def())), def))
			status.Must(imported.Import(def, graph.ImportOptions{}))
		})
		s := status.Must(session.New(imported, session.Options{}))
		m.step("first run", func() { expect(s, x, f.y, f.value) })
		m.step("next run", func() { expect(s, x, f.y, f.value) })
		s.Close()
		if f.slope != 0 {
			m.step("add and run the gradient", func() {
				slope := status.Must(grad.Add(b.Graph, "gradients", []output{f.y}, []output{x}, nil))[0]
				expect(status.Must(session.New(b.Graph, session.Options{})), x, slope, f.slope)
			})
		}
	}
}

// wide has a third as many branches as nodes, which all start at x and end in one sum.
func wide(b builder, x output, nodes int) formula {
	branches, total := make([]output, nodes/3), 0.0
	for i := range branches {
		branches[i] = b.op("Relu", b.op("Mul", x, tensor.Scalar(float32(i+1))))
		total += float64(i + 1)
	}
	return formula{b.op("AddN", branches), total, total}
}

// chain repeats five ops that together leave a positive x as it is.
func chain(b builder, x output, depth int) formula {
	one := b.constant(tensor.Scalar[float32](1))
	for range depth / 5 {
		x = b.op("Relu", b.op("Sub", b.op("Sqrt", b.op("Square", b.op("AddV2", x, one))), one))
	}
	return formula{x, 1, 1}
}

func calledChain(b builder, x output, depth int) formula {
	floats := []tensor.DType{tensor.Float32}
	f := b.function("chain", floats, func(b builder, in []output) []output { return []output{chain(b, in[0], depth).y} })
	return formula{b.op("PartitionedCall", []output{x}, attrs{"f": f, "Tout": floats}), 1, 1}
}

// updates adds x to a variable again and again, each time after the last.
func updates(b builder, x output, count int) formula {
	total := b.variable()
	last := b.op("AssignVariableOp", total, x)
	for range count - 1 {
		last = b.op("AssignAddVariableOp", total, x, last.Node)
	}
	return formula{y: b.read(total, last.Node), value: float64(count)}
}

// A loop's variables are a count, a sum and x. Each round adds x squared, so that the gradient needs every round's x.
func loopStart(b builder, x output) []output {
	return []output{b.constant(tensor.Scalar[int32](0)), b.constant(tensor.Scalar[float32](0)), x}
}

func loopGoesOn(b builder, v []output, steps int) []output {
	return []output{b.op("Less", v[0], tensor.Scalar(int32(steps)))}
}

func loopRound(b builder, v []output) []output {
	return []output{
		b.op("AddV2", v[0], tensor.Scalar[int32](1)), b.op("AddV2", v[1], b.op("Square", v[2])), b.op("Abs", v[2]),
	}
}

func frameLoop(b builder, x output, steps int) formula {
	start := loopStart(b, x)
	cond, body := status.Must(graph.NewSubgraph("cond", start)), status.Must(graph.NewSubgraph("body", start))
	cond.Outputs = loopGoesOn(builder{cond.Graph}, cond.Inputs, steps)
	body.Outputs = loopRound(builder{body.Graph}, body.Inputs)
	return formula{status.Must(b.AddLoop("loop", start, cond, body))[1], float64(steps), float64(2 * steps)}
}

func functionalLoop(b builder, x output, steps int) formula {
	types := []tensor.DType{tensor.Int32, tensor.Float32, tensor.Float32}
	cond := b.function("cond", types, func(b builder, v []output) []output { return loopGoesOn(b, v, steps) })
	loop := b.op("While", loopStart(b, x), attrs{"cond": cond, "body": b.function("body", types, loopRound)})
	return formula{y: loop.Node.Out(1), value: float64(steps)}
}

// savedModel saves, loads and runs a SavedModel that multiplies a row of x by each of count variables, and adds up the
// results.
func savedModel(m *meter, count, rows int) {
	const columns = 1024
	b := newBuilder()
	x, prefix := b.input(tensor.Float32), b.input(tensor.String)
	var y, save, restore output
	m.step("build", func() {
		shape, zero := b.constant(tensor.Vector(int32(rows), columns)), b.constant(tensor.Scalar[int32](0))
		row, keys := b.op("Fill", tensor.Vector(1, int32(rows)), x), make([]string, count)
		values, products := make([]output, count), make([]output, count)
		for i := range keys {
			keys[i] = "layer" + strconv.Itoa(i)
		}
		names, whole := b.constant(tensor.Vector(keys...)), b.constant(tensor.Vector(make([]string, count)...))
		stored := b.op("RestoreV2", prefix, names, whole, attrs{
			"dtypes": slices.Repeat([]tensor.DType{tensor.Float32}, count),
		})
		var assignments []any
		for i := range keys {
			weights := b.variable(rows, columns)
			values[i], products[i] = b.op("Fill", shape, tensor.Scalar(float32(i+1))), b.op("MatMul", row, b.read(weights))
			assignments = append(assignments, b.op("AssignVariableOp", weights, stored.Node.Out(i)).Node)
		}
		y = b.op("Sum", b.op("AddN", products), zero)
		save = b.op("SaveV2", prefix, names, whole, values)
		restore = b.op("NoOp", assignments...)
	})
	m.step("save", func() {
		s := status.Must(session.New(b.Graph, session.Options{}))
		defer s.Close()
		_, _, err := s.Run(session.Run{
			Request: graph.Request{Feeds: []output{prefix}, Targets: []*graph.Node{save.Node}},
			Values:  []*tensor.Tensor{tensor.Scalar(filepath.Join(m.folder, "variables", "variables"))}, Once: true,
		})
		status.Check(err)
		meta := &tfpb.MetaGraphDef{
			GraphDef: b.Def(), SaverDef: &tfpb.SaverDef{FilenameTensorName: prefix.String(), RestoreOpName: restore.Node.Name},
		}
		file := status.Must(proto.Marshal(&tfpb.SavedModel{MetaGraphs: []*tfpb.MetaGraphDef{meta}}))
		status.Check(os.WriteFile(filepath.Join(m.folder, "saved_model.pb"), file, 0o666))
	})
	var s *session.Session
	m.step("load", func() {
		var err error
		s, _, err = model.Load(graph.New(), model.Options{Folder: m.folder})
		status.Check(err)
	})
	want := float64(rows * count * (count + 1) / 2)
	m.step("first run", func() { expect(s, x, y, want) })
	m.step("next run", func() { expect(s, x, y, want) })
}
