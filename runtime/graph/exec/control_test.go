package exec_test

import (
	"slices"
	"testing"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

type (
	builder = sessiontest.Builder
	feeds   = sessiontest.Feeds
	outputs = []graph.Output
	attrs   = optest.Attrs
)

// frameLoop builds a loop as TensorFlow 1 does. Its step gets the variables, and a function that brings a tensor in.
func frameLoop(
	b *builder, name string, start outputs,
	step func(outputs, func(graph.Output) graph.Output) outputs, limit graph.Output,
) (final outputs) {
	bring := func(x graph.Output) graph.Output {
		return b.Op("Enter", x, attrs{"frame_name": name, "is_constant": true})
	}
	var merged, current outputs
	for _, value := range start {
		entered := b.Op("Enter", value, attrs{"frame_name": name})
		merged = append(merged, b.Op("Merge", outputs{entered, entered}))
	}
	goOn := b.Op("LoopCond", b.Op("Less", merged[0], bring(limit)))
	for _, value := range merged {
		branch := b.Op("Switch", value, goOn)
		final, current = append(final, b.Op("Exit", branch)), append(current, b.Op("Identity", branch.Node.Out(1)))
	}
	for i, value := range step(current, bring) {
		b.Check(b.SetInput(graph.Input{Node: merged[i].Node, Index: 1}, b.Op("NextIteration", value)))
	}
	return final
}

func next(b *builder, i graph.Output) graph.Output {
	return b.Op("AddV2", i, b.Const(optest.Int(1), sessiontest.After{i.Node}))
}

func TestLoopVariablesMaySwap(t *testing.T) {
	b := sessiontest.New(t)
	zero, n := b.Const(optest.Int(0)), b.Input(tensor.Int32)
	fibonacci := frameLoop(b, "f", outputs{zero, zero, b.Const(optest.Int(1))},
		func(v outputs, _ func(graph.Output) graph.Output) outputs {
			return outputs{next(b, v[0]), v[2], b.Op("AddV2", v[1], v[2])}
		}, n)[1]
	for rounds, want := range map[int32]int32{0: 0, 1: 1, 2: 1, 10: 55} {
		b.Gives(optest.Int(want), feeds{n: optest.Int(rounds)}, fibonacci)
	}
}

func TestLoopsNest(t *testing.T) {
	b := sessiontest.New(t)
	zero := b.Const(optest.Int(0))
	var inside graph.Output
	triangle := frameLoop(b, "outer", outputs{zero, zero}, func(v outputs, bring func(graph.Output) graph.Output) outputs {
		inside = b.Op("Mul", bring(zero), v[0])
		inner := frameLoop(b, "inner", outputs{inside, v[1]}, func(w outputs, _ func(graph.Output) graph.Output) outputs {
			return outputs{next(b, w[0]), next(b, w[1])}
		}, v[0])
		return outputs{next(b, v[0]), inner[1]}
	}, b.Const(optest.Int(5)))[1]
	b.Gives(optest.Int(10), nil, triangle)
	b.Fails(status.InvalidArgument, `inside the loop "outer"`, nil, inside)
	b.Fails(status.InvalidArgument, "different loops", nil, b.Op("AddV2", inside, zero))
	b.Fails(status.InvalidArgument, "not inside a loop", nil, b.Op("Exit", zero))
}

func TestOnlyTheTakenBranchRuns(t *testing.T) {
	b := sessiontest.New(t)
	v, choice := b.Variable(optest.Floats(0)), b.Input(tensor.Bool)
	branch := b.Op("Switch", optest.Floats(3), choice).Node
	pivot := b.Op("Identity", branch.Out(1))
	count := b.Op("AssignAddVariableOp", v, optest.Floats(1), sessiontest.After{pivot.Node})
	merged := b.Op("Merge", outputs{b.Op("Neg", branch.Out(0)), b.Op("Square", pivot, sessiontest.After{count.Node})})
	yes, no := feeds{choice: tensor.Scalar(true)}, feeds{choice: tensor.Scalar(false)}
	b.Gives(optest.Floats(-3), no, merged)
	b.Gives(optest.Int(0), no, merged.Node.Out(1))
	b.Gives(optest.Floats(0), nil, b.Read(v))
	b.Gives(optest.Floats(9), yes, merged)
	b.Gives(optest.Floats(1), nil, b.Read(v))
	b.Fails(status.InvalidArgument, "was not taken", no, pivot)
	b.Fails(status.InvalidArgument, "must be a scalar", feeds{choice: tensor.Vector(true, false)}, merged)
}

var oneInt = []tensor.DType{tensor.Int32}

func constantFunction(b *builder, name string, value *tensor.Tensor) *tfpb.NameAttrList {
	return b.Function(name, oneInt, func(b *builder, _ outputs) outputs { return outputs{b.Const(value)} })
}

func TestFunctionalControlFlow(t *testing.T) {
	b := sessiontest.New(t)
	x := b.Input(tensor.Int32)
	ten := constantFunction(b, "ten", optest.Int(10))
	twenty := constantFunction(b, "twenty", optest.Int(20))
	small := b.Function("small", oneInt, func(b *builder, in outputs) outputs {
		return outputs{b.Op("Less", in[0], optest.Int(100))}
	})
	double := b.Function("double", oneInt, func(b *builder, in outputs) outputs {
		return outputs{b.Op("AddV2", in[0], in[0])}
	})
	add := b.Function("add", slices.Repeat(oneInt, 2), func(b *builder, in outputs) outputs {
		return outputs{b.Op("AddV2", in[0], in[1])}
	})
	for output, want := range map[graph.Output][3]int32{
		b.Op("If", x, outputs{x}, attrs{
			"Tout": oneInt, "then_branch": ten, "else_branch": twenty,
		}): {20, 10, 10},
		b.Op("Case", x, outputs{x}, attrs{
			"Tout": oneInt, "branches": []*tfpb.NameAttrList{ten, double, twenty},
		}): {10, 2, 20},
		b.Op("While", outputs{next(b, x)}, attrs{"cond": small, "body": double}):     {128, 128, 192},
		b.Op("For", optest.Int(0), x, optest.Int(2), outputs{x}, attrs{"body": add}): {0, 1, 11},
		b.Op("PartitionedCall", outputs{x}, attrs{"Tout": oneInt, "f": double}):      {0, 2, 10},
	} {
		for i, value := range []int32{0, 1, 5} {
			b.Gives(optest.Int(want[i]), feeds{x: optest.Int(value)}, output)
		}
	}
}

func TestATimeoutEndsEndlessLoops(t *testing.T) {
	b := sessiontest.New(t)
	zero := b.Const(optest.Int(0))
	for _, endless := range (outputs{
		frameLoop(b, "f", outputs{zero}, func(v outputs, _ func(graph.Output) graph.Output) outputs { return v },
			b.Const(optest.Int(1)))[0],
		b.Op("While", outputs{zero}, attrs{
			"cond": constantFunction(b, "yes", tensor.Scalar(true)), "body": constantFunction(b, "same", optest.Int(0)),
		}),
	}) {
		run := sessiontest.Request(nil, endless)
		run.Options = &tfpb.RunOptions{TimeoutInMs: 5}
		_, err := b.Run(run)
		b.Refuses(err, status.DeadlineExceeded, "5 ms")
	}
	b.Gives(optest.Int(0), nil, zero)
}

func TestRecursionHasALimit(t *testing.T) {
	b := sessiontest.New(t)
	b.Function("again", oneInt, func(b *builder, in outputs) outputs {
		return outputs{b.Op("PartitionedCall", in, attrs{"Tout": oneInt, "f": &tfpb.NameAttrList{Name: "again"}})}
	})
	_, err := b.Run(sessiontest.Request(nil, b.Op("again", optest.Int(0))))
	b.Refuses(err, status.ResourceExhausted, "2000 calls deep")
	if len(err.Error()) > 10_000 {
		t.Errorf("the message has %d bytes", len(err.Error()))
	}
}

func TestAnInlinedCallKeepsTheOrderOfItsEffects(t *testing.T) {
	b := sessiontest.New(t)
	v := b.Variable(optest.Floats(1))
	b.Function("doubleIt", []tensor.DType{tensor.Resource}, func(b *builder, in outputs) outputs {
		old := b.Read(in[0])
		b.Op("AssignAddVariableOp", in[0], old)
		return outputs{old}
	})
	first := b.Op("doubleIt", v)
	second := b.Op("doubleIt", v, sessiontest.After{first.Node})
	all := b.Op("ConcatV2", outputs{b.Read(v, sessiontest.After{second.Node}), second, first}, optest.Int(0))
	b.Gives(optest.Floats(4, 2, 1), nil, all)
	b.Gives(optest.Floats(16, 8, 4), nil, all)
}

func TestOneRunMayWaitOnItself(t *testing.T) {
	b := sessiontest.New(t)
	newQueue := func() graph.Output { return b.Op("FIFOQueueV2", attrs{"component_types": oneInt, "capacity": 1}) }
	take := func(queue graph.Output) graph.Output {
		return b.Op("QueueDequeueV2", queue, attrs{"component_types": oneInt})
	}
	first, second := newQueue(), newQueue()
	run := sessiontest.Request(nil, b.Op("Neg", take(second)))
	run.Targets = []*graph.Node{
		b.Op("QueueEnqueueV2", second, outputs{next(b, take(first))}).Node,
		b.Op("QueueEnqueueV2", first, outputs{b.Const(optest.Int(6))}).Node,
	}
	run.Options = &tfpb.RunOptions{TimeoutInMs: 60_000}
	results, err := b.Run(run)
	b.Check(err)
	optest.Equal(t, results[0], optest.Int(-7), 0)
}

func TestAllMissingKernelsAreNamedAtOnce(t *testing.T) {
	b := sessiontest.New(t)
	b.Function("hidden", oneInt, func(b *builder, in outputs) outputs {
		b.Op("ShutdownDistributedTPU")
		return in
	})
	y := b.Op("hidden", b.Op("TPUOrdinalSelector"))
	b.Fails(status.Unimplemented, "ShutdownDistributedTPU, TPUOrdinalSelector", nil, y)
}

func TestAReferenceIsReadWhenItIsUsed(t *testing.T) {
	b := sessiontest.New(t)
	v := b.Op("VariableV2", attrs{"dtype": tensor.Float32, "shape": tensor.Partial{}})
	read := b.Op("Identity", v)
	b.Fails(status.FailedPrecondition, "uninitialized", nil, read)
	set := b.Op("Assign", v, optest.Floats(2))
	b.Gives(optest.Floats(-2), nil, b.Op("Neg", read, sessiontest.After{set.Node}))
	b.Gives(optest.Floats(7), feeds{v: optest.Floats(7)}, read)
	b.Fails(status.InvalidArgument, "cannot be fed", feeds{v: optest.Floats(7)}, set)
}
