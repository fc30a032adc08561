package grad

import (
	"fmt"
	"slices"
	"strings"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

// builder adds nodes to a graph, and throws on failure.
type builder struct {
	graph       *graph.Graph
	root, scope string
	counts      map[string]int
	// pivot, if set, becomes a control input of each node that has no inputs, which puts that node in the pivot's loop or
	// branch.
	pivot *graph.Node
	// tape, if set, brings the tensors of a forward loop into the backward loop that is being built.
	tape *tape
}

// attrs maps names to what op.Value takes.
type attrs map[string]any

// named returns a builder for the gradient of n.
func (b *builder) named(n *graph.Node) *builder {
	inner := *b
	inner.scope = b.root + "/" + strings.TrimPrefix(n.Name, b.root+"/") + "_grad"
	return &inner
}

func (b *builder) newName(opName string) string {
	base := b.scope + "/" + opName
	name := base
	for b.graph.Node(name) != nil {
		b.counts[base]++
		name = fmt.Sprintf("%s_%d", base, b.counts[base])
	}
	return name
}

// add adds a node whose inputs are all in the builder's loop.
func (b *builder) add(opName string, values op.Values, inputs ...[]value) *graph.Node {
	spec := graph.Spec{Op: opName, Name: b.newName(opName), Inputs: inputs, Attrs: values}
	if b.pivot != nil && len(inputs) == 0 {
		spec.Controls = []*graph.Node{b.pivot}
	}
	n := status.Must(b.graph.Add(spec))
	if b.tape != nil {
		b.tape.backward[n] = true
	}
	return n
}

// ops adds a node and returns its outputs. An argument is attrs, a value, a list of values or a constant:
// an int or []int is int32, and a float64 takes the dtype of the last argument that is a value.
func (b *builder) ops(name string, args ...any) []value {
	var inputs [][]value
	values, dtype := op.Values{}, tensor.Invalid
	for _, arg := range args {
		if v, ok := arg.(value); ok {
			dtype = typeOf(v)
		}
	}
	for _, arg := range args {
		switch arg := arg.(type) {
		case attrs:
			for key, v := range arg {
				values[key] = op.Value(v)
			}
		case []value:
			list := slices.Clone(arg)
			for i, v := range list {
				list[i] = b.local(v)
			}
			inputs = append(inputs, list)
		case float64:
			inputs = append(inputs, []value{b.scalar(dtype, arg)})
		default:
			inputs = append(inputs, []value{b.tensor(arg)})
		}
	}
	return outputsOf(b.add(name, values, inputs...))
}

// op is ops for the first output.
func (b *builder) op(name string, args ...any) value { return b.ops(name, args...)[0] }

// tensor turns a value, an int or an []int into a value that the builder can use.
func (b *builder) tensor(arg any) value {
	switch arg := arg.(type) {
	case value:
		return b.local(arg)
	case int:
		return b.constant(tensor.Scalar(int32(arg)))
	case []int:
		elements := make([]int32, len(arg))
		for i, element := range arg {
			elements[i] = int32(element)
		}
		return b.constant(tensor.Vector(elements...))
	}
	panic(fmt.Sprintf("a %T is not a tensor", arg))
}

func (b *builder) local(v value) value {
	if b.tape == nil {
		return v
	}
	return b.tape.replay(v)
}

// constant adds a Const node with the value t, and releases t.
func (b *builder) constant(t *tensor.Tensor) value {
	defer t.Release()
	return b.op("Const", attrs{"dtype": t.DType(), "value": status.Must(t.Proto())})
}

func (b *builder) scalar(dtype tensor.DType, x float64) value {
	if dtype == tensor.Float32 {
		return b.constant(tensor.Scalar(float32(x)))
	}
	return b.cast(b.constant(tensor.Scalar(x)), dtype)
}
