// Package xlatest has runs of the XLA ops, with the answers of JAX and of TensorFlow. tools/xla_cases writes them.
package xlatest

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	"libtfgo/internal/slicex"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/op/optest"
)

//go:embed testdata/cases.pb
var stored []byte

var graph = sync.OnceValue(func() *tfpb.GraphDef {
	def := new(tfpb.GraphDef)
	status.Check(proto.Unmarshal(stored, def))
	return def
})

// Case is one run. Its message must not be changed.
type Case struct{ *tfpb.NodeDef }

// Cases returns them all.
func Cases() []Case {
	return slicex.Map(graph().Node, func(node *tfpb.NodeDef) Case { return Case{node} })
}

// Named returns the case of that name.
func Named(name string) Case {
	return Cases()[slices.IndexFunc(Cases(), func(c Case) bool { return c.Name == name })]
}

// Module returns the StableHLO of an XlaCallModule, and nil for any other op.
func (c Case) Module() []byte { return c.Attr["module"].GetS() }

// Says returns a part of the error's message, or "" if the run must succeed.
func (c Case) Says() string { return string(c.Attr["_says"].GetS()) }

// Attrs returns the attributes of the op.
func (c Case) Attrs() optest.Attrs {
	attrs := optest.Attrs{}
	for name, value := range c.Attr {
		if !strings.HasPrefix(name, "_") {
			attrs[name] = value
		}
	}
	return attrs
}

func (c Case) tensors(attr string) optest.List {
	return slicex.Map(c.Attr[attr].GetList().GetTensor(), func(p *tfpb.TensorProto) *tensor.Tensor {
		return status.Must(tensor.FromProto(p))
	})
}

// Inputs returns new tensors.
func (c Case) Inputs() optest.List { return c.tensors("_inputs") }

// Outputs returns new tensors.
func (c Case) Outputs() optest.List { return c.tensors("_outputs") }

// Args returns new tensors, as a list for each argument of the op.
func (c Case) Args() (args []any) {
	inputs := c.Inputs()
	for _, arg := range op.Lookup(c.Op).InputArg {
		length := status.Must(op.ArgLength(arg, c.Attr))
		args, inputs = append(args, inputs[:length]), inputs[length:]
	}
	return args
}

// Functions returns those that the cases name.
func Functions() *tfpb.FunctionDefLibrary { return graph().Library }

// Definition returns the function of that name, or nil.
func Definition(name string) *tfpb.FunctionDef {
	for _, function := range Functions().Function {
		if function.Signature.Name == name {
			return function
		}
	}
	return nil
}
