package parse

import (
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		parser("ParseExample", exampleOp(version{rank: 1, namesInput: "names", listOfScalars: true})),
		parser("ParseExampleV2", exampleOp(version{rank: scalarOrVector, namesInput: "names"})),
		parser("ParseSingleExample", exampleOp(version{rank: 0})),
	)
}

// parser defines a parsing op. Its string outputs share memory with its input.
func parser(name string, newKernel func(*op.Attrs) op.Kernel) op.Def {
	return op.Def{Name: name, Traits: op.CutsStrings, New: newKernel}
}

const scalarOrVector = -1

// version is how one of the parsing ops takes its arguments.
type version struct {
	// rank is that of the serialized input.
	rank int
	// namesInput names the input that holds names for messages, if there is one.
	namesInput string
	// listOfScalars is set if each key is an input of its own.
	listOfScalars bool
}

// source is where an op finds its examples and their names.
type source struct{ rank, namesAt int }

func (v version) source(a *op.Attrs) source {
	src := source{rank: v.rank}
	if v.namesInput != "" {
		src.namesAt, _ = a.Inputs(v.namesInput)
	}
	return src
}

// shape returns the shape of the batch.
func (src source) shape(s *op.Shapes) tensor.Shape {
	var shape tensor.Shape
	if src.rank != scalarOrVector {
		shape = s.Ranked(0, src.rank)
	} else if shape = s.Shape(0); len(shape) > 1 {
		status.Refusef("serialized must be a scalar or a vector, got shape %v", shape)
	}
	names := s.Partial(src.namesAt)
	if names.Known() && (len(names.Dims) > 1 || names.Dims.Count() > 0 && !names.Dims.Compatible(shape)) {
		status.Refusef("%s must be empty or have the shape of serialized, %v, got %v", s.Name(src.namesAt), shape, names)
	}
	return shape
}

func (src source) batch(c *op.Call) *batch {
	if src.namesAt == 0 {
		return newBatch(c, nil)
	}
	return newBatch(c, op.In[string](c, src.namesAt))
}

func exampleOp(v version) func(*op.Attrs) op.Kernel {
	return func(a *op.Attrs) op.Kernel {
		src, wanted := v.source(a), readFeatures(a, "", v.listOfScalars)
		shape := func(s *op.Shapes) {
			wanted.setShapes(s, src.shape(s))
			wanted.checkDefaults(s)
		}
		return op.Kernel{Shape: shape, Run: func(c *op.Call) { wanted.parse(src.batch(c)) }}
	}
}
