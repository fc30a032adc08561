package grad

import (
	"math"
	"testing"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op"
)

func TestBranches(t *testing.T) {
	for _, taken := range []bool{false, true} {
		b := newBench(t, tensor.Float64, false)
		condition := b.constant(tensor.Scalar(taken))
		x, w := b.ops("Switch", b.x(3), condition), b.ops("Switch", b.x(), condition)
		b.check(b.op("Merge", list(b.op("Sin", x[0]), b.times(b.square(x[1]), w[1]))))
	}
}

func builderOf(g *graph.Graph) *builder {
	return &builder{graph: g, root: "part", scope: "part", counts: map[string]int{}}
}

// repeat adds a loop of some rounds, as TF_NewWhile does.
func repeat(b *builder, rounds int, initial []value, round func(b *builder, variables []value) []value) []value {
	initial = append(list(b.tensor(0)), initial...)
	cond, body := status.Must(graph.NewSubgraph("cond", initial)), status.Must(graph.NewSubgraph("body", initial))
	defer cond.Graph.Release()
	defer body.Graph.Release()
	cond.Outputs = list(builderOf(cond.Graph).op("Less", cond.Inputs[0], rounds))
	inner := builderOf(body.Graph)
	body.Outputs = append(list(inner.plus(body.Inputs[0], 1)), round(inner, body.Inputs[1:])...)
	return status.Must(b.graph.AddLoop("loop", initial, cond, body))[1:]
}

func TestLoops(t *testing.T) {
	recur := func(b *builder, v []value) []value {
		return list(b.op("Tanh", b.op("MatMul", v[0], v[1])), v[1], b.plus(b.times(v[2], 0.5), b.total(v[0])))
	}
	for name, build := range map[string]func(b *bench) []value{
		"no rounds":  func(b *bench) []value { return repeat(b.builder, 0, list(b.x(1, 2), b.x(2, 2), b.x()), recur) },
		"recurrence": func(b *bench) []value { return repeat(b.builder, 3, list(b.x(1, 2), b.x(2, 2), b.x()), recur) },
		"one result": func(b *bench) []value { return repeat(b.builder, 3, list(b.x(1, 2), b.x(2, 2), b.x()), recur)[2:] },
		"swap and overwrite": func(b *bench) []value {
			return repeat(b.builder, 3, list(b.x(2), b.x(2), b.x(2)), func(b *builder, v []value) []value {
				return list(v[1], b.op("Sin", v[0]), b.square(v[0]))
			})
		},
		"growing": func(b *bench) []value {
			return repeat(b.builder, 2, list(b.x(2)), func(b *builder, v []value) []value {
				return list(b.join(v[0], b.square(v[0])))
			})
		},
		"nested": func(b *bench) []value {
			return repeat(b.builder, 2, list(b.x(1, 2), b.x(2, 2), b.x()), func(b *builder, v []value) []value {
				return repeat(b, 3, v, recur)
			})
		},
		"entering constant": func(b *bench) []value {
			scale := b.op("Enter", b.x(), attrs{"frame_name": "loop", "is_constant": true})
			results := repeat(b.builder, 3, list(b.x(2)), func(b *builder, v []value) []value {
				return list(b.op("Sin", b.times(v[0], v[0])))
			})
			status.Check(b.graph.SetInput(graph.Input{Node: b.graph.Node("loop/body/part/Mul"), Index: 1}, scale))
			return results
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, tensor.Float64, true)
			results := build(b)
			b.check(results...)
			b.check(results...) // The first gradient has added variables to the loop.
		})
	}
}

func TestALoopKeepsItsRandomValues(t *testing.T) {
	b := newBench(t, tensor.Float64, true)
	x := b.given(shape{}, 1)
	y := repeat(b.builder, 5, list(x), func(b *builder, v []value) []value {
		return list(b.times(v[0], b.op("RandomUniform", []int{}, attrs{"dtype": tensor.Float64})))
	})[0]
	got := b.fetch(b.session(), y, b.gradients(list(y), list(x), nil)[0])
	if product, gradient := got[0].elements[0], got[1].elements[0]; math.Abs(gradient-product) > 1e-12*product {
		t.Errorf("the product of the factors is %v, but the gradient is %v", product, gradient)
	}
}

func TestALoopOverAVariable(t *testing.T) {
	b := newBench(t, tensor.Float32, true)
	s := b.session()
	handle := b.variable(s, shape{2}, 2, 3)
	cube := repeat(b.builder, 3, list(b.scalar(b.dtype, 1), handle), func(b *builder, v []value) []value {
		return list(b.times(v[0], b.op("ReadVariableOp", v[1], attrs{"dtype": tensor.Float32})), v[1])
	})[0]
	b.expectIn(s, cube, handle, 12, 27)
}

func TestLoopsThatAreRefused(t *testing.T) {
	b := newBench(t, tensor.Float64, true)
	x := b.x()
	y := repeat(b.builder, 2, list(x), func(b *builder, v []value) []value { return list(b.op("Cos", b.op("Sin", v[0]))) })
	inside := b.graph.Node("loop/body/part/Sin").Out(0)
	b.refuses(status.InvalidArgument, "inside a loop", "g", y, list(inside), nil)
	b.refuses(status.InvalidArgument, "inside the loop", "g", list(inside), list(x), nil)
	y = repeat(b.builder, 2, list(x), func(b *builder, v []value) []value {
		return list(b.op("Merge", b.ops("Switch", v[0], b.op("Less", v[0], 0.0))))
	})
	b.refuses(status.Unimplemented, "branch inside a loop", "g", y, list(x), nil)
}

// function adds a function of float64 tensors, whose nodes are given as name, op and inputs. The last is its result.
func (b *bench) function(name string, args []string, nodes ...[]string) attrs {
	double := tfpb.DataType(tensor.Float64)
	def := &tfpb.FunctionDef{
		Signature: &tfpb.OpDef{Name: name, OutputArg: []*tfpb.OpDef_ArgDef{{Name: "y", Type: double}}},
	}
	for _, arg := range args {
		def.Signature.InputArg = append(def.Signature.InputArg, &tfpb.OpDef_ArgDef{Name: arg, Type: double})
	}
	for _, node := range nodes {
		values, output := op.Values{}, "y"
		if signature := op.Lookup(node[1]); signature != nil {
			values["T"], output = op.Value(tensor.Float64), signature.OutputArg[0].Name
		}
		def.NodeDef = append(def.NodeDef, &tfpb.NodeDef{Name: node[0], Op: node[1], Input: node[2:], Attr: values})
		def.Ret = map[string]string{"y": node[0] + ":" + output + ":0"}
	}
	status.Check(b.graph.Library.Add(&tfpb.FunctionDefLibrary{Function: []*tfpb.FunctionDef{def}}))
	return attrs{"f": &tfpb.NameAttrList{Name: name}, "Tout": []tensor.DType{tensor.Float64}}
}

func TestFunctions(t *testing.T) {
	b := newBench(t, tensor.Float64, true)
	b.function("Wave", []string{"x"}, []string{"sin", "Sin", "x"})
	scaled := b.function("Scaled", []string{"x", "k"}, []string{"wave", "Wave", "x"},
		[]string{"product", "Mul", "wave:y:0", "k"})
	x, k := b.x(3), b.x()
	b.check(b.op("Scaled", x, k), b.op("PartitionedCall", list(x, x), scaled),
		b.op("StatefulPartitionedCall", list(k, x), scaled))

	b.function("Endless", []string{"x"}, []string{"again", "Endless", "x"})
	b.refuses(status.InvalidArgument, "calls itself", "g", list(b.op("Endless", x)), list(x), nil)
	b.function("Shuffled", []string{"x"}, []string{"shuffle", "RandomShuffle", "x"})
	b.refuses(status.Unimplemented, "RandomShuffle", "g", list(b.op("Shuffled", x)), list(x), nil)
}

func TestAFunctionWithAGradientOfItsOwn(t *testing.T) {
	b := newBench(t, tensor.Float64, true)
	b.function("Stepped", []string{"x"}, []string{"floor", "Floor", "x"})
	b.function("Outer", []string{"x"}, []string{"inner", "Stepped", "x"})
	b.function("Slope", []string{"x", "dy"}, []string{"product", "Mul", "x", "dy"})
	status.Check(b.graph.Library.Add(&tfpb.FunctionDefLibrary{
		Gradient: []*tfpb.GradientDef{{FunctionName: "Stepped", GradientFunc: "Slope"}},
	}))
	x := b.given(shape{2}, 1.5, 4)
	b.expect(b.op("Stepped", x), x, 1.5, 4)
	b.expect(b.op("Outer", x), x, 1.5, 4)
}
