package xla

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"libtfgo/internal/limits"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/messages"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	"libtfgo/runtime/xla/hlo"
)

// An op such as XlaReduceWindow names a TensorFlow function of scalars, which becomes a part of the module.

// definitionOf ends a shape rule, which has no environment.
func definitionOf(env *op.Env, function op.FuncRef) *tfpb.FunctionDef {
	if env == nil {
		status.Throw(op.ErrNotKnown)
	}
	var def *tfpb.FunctionDef
	if library, ok := env.Functions.(op.Definitions); ok {
		def = library.Definition(function.Name)
	}
	if def == nil {
		status.Throw(status.Errorf(status.NotFound, "there is no function named %q", function.Name))
	}
	return def
}

// functionBytes tells a function from a later one of the same name.
func functionBytes(env *op.Env, function op.FuncRef) []byte {
	return status.Must(messages.Marshal(definitionOf(env, function)))
}

// translator adds the nodes of a function to a computation as they are needed.
type translator struct {
	*hlo.Builder
	nodes map[string]*tfpb.NodeDef
	// values has those of the arguments and of the outputs, by the name that a node has for them.
	values map[string]value
	depth  int
}

func translate(b *hlo.Builder, env *op.Env, function op.FuncRef) *hlo.Computation {
	def := definitionOf(env, function)
	t := translator{Builder: b, nodes: map[string]*tfpb.NodeDef{}, values: map[string]value{}}
	for _, node := range def.NodeDef {
		t.nodes[node.Name] = node
	}
	var results []value
	err := status.Try(func() {
		for _, arg := range def.Signature.GetInputArg() {
			t.values[arg.Name] = b.Parameter(scalarOf(tensor.DType(arg.Type)))
		}
		for _, arg := range def.Signature.GetOutputArg() {
			results = append(results, t.valueOf(def.Ret[arg.Name]))
		}
	})
	if err != nil {
		status.Throw(fmt.Errorf("in the function %q: %w", function.Name, err))
	}
	return b.Finish(results...)
}

func scalarOf(dtype tensor.DType) hlo.Shape {
	if !dtype.Valid() || !dtype.Is(hlo.ElementTypes) {
		status.Throw(status.Unimplementedf("a value of the dtype %v cannot be compiled", dtype))
	}
	return hlo.Array(dtype)
}

// valueOf returns the value of an argument, or of an output such as "add:z:0".
func (t *translator) valueOf(name string) value {
	if known := t.values[name]; known != nil {
		return known
	}
	parts := strings.Split(name, ":")
	node := t.nodes[parts[0]]
	index, err := strconv.Atoi(parts[len(parts)-1])
	if node == nil || err != nil || index < 0 {
		status.Refusef("there is no argument or output %q", name)
	}
	if t.depth == limits.XLANesting {
		status.Refusef("the node %q depends on itself, or on a chain of more than %d nodes", node.Name, limits.XLANesting)
	}
	t.depth++
	t.values[name] = t.output(node, index)
	t.depth--
	return t.values[name]
}

// opcodes has the ops that are one instruction on all their inputs.
var opcodes = sync.OnceValue(func() map[string]string {
	return map[string]string{
		"Add": "add", "AddV2": "add", "Sub": "subtract", "Mul": "multiply", "RealDiv": "divide", "Maximum": "maximum",
		"Minimum": "minimum", "Neg": "negate", "Abs": "abs", "Exp": "exponential", "Log": "log", "Log1p": "log-plus-one",
		"Sqrt": "sqrt", "Pow": "power", "Real": "real", "Imag": "imag", "Complex": "complex", "IsFinite": "is-finite",
		"LogicalAnd": "and", "LogicalOr": "or", "LogicalNot": "not", "BitwiseAnd": "and", "BitwiseOr": "or",
		"BitwiseXor": "xor", "Invert": "not", "Select": "select", "SelectV2": "select",
	}
})

var directions = sync.OnceValue(func() map[string]string {
	return map[string]string{
		"Equal": "EQ", "NotEqual": "NE", "Less": "LT", "LessEqual": "LE", "Greater": "GT", "GreaterEqual": "GE",
	}
})

func (t *translator) output(node *tfpb.NodeDef, index int) value {
	input := func(i int) value {
		if i >= len(node.Input) {
			status.Refusef("the node %q has %d inputs, which is too few", node.Name, len(node.Input))
		}
		return t.valueOf(node.Input[i])
	}
	inputs := func() (all []value) {
		for i := 0; i < len(node.Input) && !strings.HasPrefix(node.Input[i], "^"); i++ {
			all = append(all, input(i))
		}
		return all
	}
	switch name := node.Op; {
	case op.TraitsOf(name)&op.Forwards != 0:
		return input(index)
	case opcodes()[name] != "":
		return t.Apply(opcodes()[name], inputs()...)
	case directions()[name] != "":
		return t.Compare(directions()[name], "", inputs()...)
	case name == "Const":
		return t.constant(node.Attr["value"].GetTensor())
	case name == "IsNan":
		return t.Compare("NE", "", input(0), input(0))
	case name == "Cast":
		return t.Convert(input(0), scalarOf(tensor.DType(node.Attr["DstT"].GetType())).DType)
	case name == "Bitcast":
		dtype := tensor.DType(node.Attr["type"].GetType())
		return t.Add(&hlo.Message{Opcode: "bitcast-convert"}, scalarOf(dtype), inputs())
	case (name == "Reshape" || name == "BroadcastTo") && input(1).Shape.Dims.Count() == 0:
		return t.Reshape(input(0))
	}
	status.Throw(status.Unimplementedf("the op %s, of the node %q, cannot be compiled", node.Op, node.Name))
	return nil
}

func (t *translator) constant(message *tfpb.TensorProto) value {
	elements := status.Must(tensor.FromProto(message))
	defer elements.Release()
	shape := hlo.Array(scalarOf(elements.DType()).DType, slices.Clone(elements.Shape())...)
	return t.Constant(hlo.Literal{Shape: shape, Data: bytes.Clone(elements.Bytes())})
}
