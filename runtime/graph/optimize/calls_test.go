package optimize_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"libtfgo/internal/slicex"
	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session"
	"libtfgo/runtime/run/session/sessiontest"
)

// opsRun counts the ops of a run by type, those in functions included.
func opsRun(b *builder, run session.Run) map[string]int {
	run.Options = &tfpb.RunOptions{TraceLevel: tfpb.RunOptions_FULL_TRACE}
	results, metadata, err := b.Session.Run(run)
	b.Check(err)
	tensor.ReleaseAll(results)
	counts := map[string]int{}
	for _, node := range metadata.StepStats.DevStats[0].NodeStats {
		_, call, _ := strings.Cut(node.TimelineLabel, " = ")
		name, _, _ := strings.Cut(call, "(")
		counts[name]++
	}
	return counts
}

// countingLoop adds a While whose first variable counts up to its second. Round gives the next values of the others.
func countingLoop(b *builder, variables []output, round func(b *builder, in []output) []output) *graph.Node {
	types, name := slicex.Map(variables, output.DType), fmt.Sprint("loop", len(b.Nodes()), len(variables))
	body := b.Function(name, types, func(b *builder, in []output) []output {
		return append([]output{b.Op("AddV2", in[0], optest.Int(1)), b.Op("Identity", in[1])}, round(b, in)...)
	})
	cond := b.Function(name+"_cond", types, func(b *builder, in []output) []output {
		return []output{b.Op("Less", in[0], in[1])}
	})
	return b.Op("While", variables, attrs{"cond": cond, "body": body}).Node
}

// recurrent is a layer that reads the rows of x from first up to limit. Its weights are tensors or handles.
type recurrent struct {
	x, first, limit, y output
	handles            []output
}

func newRecurrent(b *builder, width int, passHandles bool) recurrent {
	r := recurrent{x: b.Input(tensor.Float32), first: b.Input(tensor.Int32), limit: b.Input(tensor.Int32)}
	r.handles = []output{
		soleVariable(b, optest.Random(1, 12, width), false), soleVariable(b, optest.Random(2, width), false),
		soleVariable(b, optest.Random(3, width, width), false),
	}
	variables := []output{
		r.first, r.limit, b.Const(optest.Random(4, 1, width)), b.Op("TensorListFromTensor", r.x, optest.Ints(-1, -1)),
	}
	for _, weights := range r.handles {
		if !passHandles {
			weights = b.Read(weights)
		}
		variables = append(variables, weights)
	}
	r.y = countingLoop(b, variables, func(b *builder, in []output) []output {
		weights := in[4:]
		if passHandles {
			weights = slicex.Map(weights, func(handle output) output { return b.Read(handle) })
		}
		item := b.Op("TensorListGetItem", in[3], in[0], optest.Ints(-1, -1), attrs{"element_dtype": tensor.Float32})
		input := b.Op("BiasAdd", b.Op("MatMul", item, weights[0]), weights[1])
		state := b.Op("Mul", b.Op("MatMul", in[2], weights[2]), scalar(0.02))
		return append([]output{b.Op("Tanh", b.Op("AddV2", input, state))}, in[3:]...)
	}).Out(2)
	return r
}

func (r recurrent) request(x *tensor.Tensor, first, limit int32) session.Run {
	return sessiontest.Request(feeds{r.x: x, r.first: optest.Int(first), r.limit: optest.Int(limit)}, r.y)
}

func TestARecurrentLayerIsPackedAndMultipliesItsInputAhead(t *testing.T) {
	for _, passHandles := range []bool{false, true} {
		b := sessiontest.New(t)
		r := newRecurrent(b, 20, passHandles)
		for rows, products := range map[int]int{1: 70 + 2, 3: 70 + 4, 40: 2 * 70} {
			x := optest.Random(5, 70, rows, 12)
			if ops := opsRun(b, r.request(x, 0, 70)); ops["_Dense"] != products || ops["MatMul"] > 0 {
				t.Errorf("%d rows run %v", rows, ops)
			}
			for _, bounds := range [][2]int32{{0, 70}, {5, 69}, {0, 1}, {3, 3}} {
				agrees(t, b, r.request(x, bounds[0], bounds[1]))
			}
			_, err := b.Run(r.request(x, 60, 71))
			b.Refuses(err, status.InvalidArgument, "index 70 is out of range")
			_, err = b.Run(r.request(x, -1, 3))
			b.Refuses(err, status.InvalidArgument, "index -1 is out of range")
		}
		for length := range int32(10) {
			agrees(t, b, r.request(optest.Random(6, int(length), 2, 12), 0, length))
		}
		agrees(t, b, r.request(optest.Random(6, 4, 0, 12), 0, 4))
		_, err := b.Run(r.request(optest.Random(6, 4, 2, 11), 0, 4))
		b.Refuses(err, status.InvalidArgument, "MatMul")
	}
}

func TestALoopSeesAssignmentsAndKeepsItsWeightsOnce(t *testing.T) {
	const width = 256
	x, other := optest.Random(5, 6, 2, 12), optest.Random(7, width, width)
	for _, passHandles := range []bool{false, true} {
		b := sessiontest.New(t)
		r, fed := newRecurrent(b, width, passHandles), b.Input(tensor.Float32)
		serve, add := r.request(x, 0, 6), sessiontest.Request(feeds{fed: other})
		add.Targets = []*graph.Node{b.Op("AssignAddVariableOp", r.handles[2], fed).Node}
		repeat := func(run session.Run, times int) {
			for range times {
				results, _, err := b.Session.Run(run)
				tensor.ReleaseAll(results)
				if err != nil {
					t.Error(err)
				}
			}
		}
		atStart := buffer.InUse()
		for range 3 {
			var threads sync.WaitGroup
			threads.Go(func() { repeat(serve, 10) })
			threads.Go(func() { repeat(serve, 10) })
			threads.Wait()
			repeat(add, 1)
		}
		repeat(serve, 1)
		if grown := buffer.InUse() - atStart; grown > int64(len(other.Bytes()))/2 {
			t.Errorf("the session has grown by %d bytes", grown)
		}
		agrees(t, b, serve)
	}
}

func TestALoopThatAssignsItsWeightsReadsThemInEachRound(t *testing.T) {
	b := sessiontest.New(t)
	x, v := b.Input(tensor.Float32), b.Variable(optest.Floats(1).View(0, tensor.Shape{1, 1}))
	rows := b.Op("TensorListFromTensor", x, optest.Ints(1, 1))
	variables := []output{b.Const(optest.Int(0)), b.Const(optest.Int(4)), b.Const(scalar(0)), rows, v}
	sum := countingLoop(b, variables, func(b *builder, in []output) []output {
		item := b.Op("TensorListGetItem", in[3], in[0], optest.Ints(1, 1), attrs{"element_dtype": tensor.Float32})
		weights := b.Read(in[4])
		b.Op("AssignAddVariableOp", in[4], weights)
		return []output{b.Op("AddV2", in[2], b.Op("Sum", b.Op("MatMul", item, weights), optest.Ints(0, 1))), in[3], in[4]}
	}).Out(2)
	b.Gives(scalar(15), feeds{x: optest.Floats(1, 1, 1, 1).View(0, tensor.Shape{4, 1, 1})}, sum)
}

func TestALoopRunsEvenIfOnlyItsInvariantsAreRead(t *testing.T) {
	b := sessiontest.New(t)
	x := b.Input(tensor.Float32)
	variables := []output{b.Const(optest.Int(0)), b.Const(optest.Int(2)), x, b.Const(optest.Floats(1, 2))}
	loop := countingLoop(b, variables, func(b *builder, in []output) []output {
		return []output{b.Op("AddV2", in[2], in[3]), in[3]}
	})
	b.Gives(optest.Floats(1, 2), feeds{x: scalar(1)}, loop.Out(3))
	b.Fails(status.InvalidArgument, "AddV2", feeds{x: optest.Floats(1, 2, 3)}, loop.Out(3))
}

func TestTheBodyOfALoopKnowsTheSizesOfSlicesOfItsInvariants(t *testing.T) {
	b := sessiontest.New(t)
	x, limit := b.Input(tensor.Float32), b.Input(tensor.Int32)
	variables := []output{b.Const(optest.Int(0)), limit, b.Const(scalar(0)), x}
	sum := countingLoop(b, variables, func(b *builder, in []output) []output {
		begin := b.Op("Pack", in[:1])
		pair := b.Op("StridedSlice", in[3], begin, b.Op("AddV2", begin, optest.Int(2)), optest.Ints(1))
		count := b.Op("Cast", b.Op("Size", pair), attrs{"DstT": tensor.Float32})
		return []output{b.Op("AddV2", in[2], b.Op("Mul", count, b.Op("Sum", pair, optest.Ints(0)))), in[3]}
	}).Out(2)
	fed := feeds{x: optest.Floats(1, 2, 3), limit: optest.Int(5)}
	b.Gives(scalar(2*3+2*5+3), fed, sum)
	fed[limit] = optest.Int(3) // The slices have two sizes, and each gets a plan.
	if ops := opsRun(b, sessiontest.Request(fed, sum)); ops["Size"] > 0 || ops["StridedSlice"] != 3 {
		t.Errorf("the run has %v", ops)
	}
}

func TestABranchThatIsAlwaysTakenIsInlined(t *testing.T) {
	b := sessiontest.New(t)
	types := []tensor.DType{tensor.Float32, tensor.Resource, tensor.Resource, tensor.Resource}
	floats := []tensor.DType{tensor.Float32}
	layers := b.Function("layers", types, func(b *builder, in []output) []output {
		b.Op("Assert", b.Op("Less", b.Op("Max", in[0], optest.Ints(0, 1)), scalar(100)), in[:1])
		return []output{twoLayers(b, in[0], in[1:])}
	})
	same := b.Function("same", types, func(_ *builder, in []output) []output { return in[:1] })
	nested := b.Function("nested", types, func(b *builder, in []output) []output {
		branches := []*tfpb.NameAttrList{same, layers}
		return []output{b.Op("Case", optest.Int(7), in, attrs{"Tout": floats, "branches": branches})}
	})
	x := b.Input(tensor.Float32)
	arguments := slices.Concat([]output{x}, twoLayerWeights(b))
	isLarge := b.Op("Greater", b.Op("Size", x), optest.Int(40))
	y := b.Op("If", isLarge, arguments, attrs{"Tout": floats, "then_branch": nested, "else_branch": same})
	small, large := optest.Random(9, 1, 40), sessiontest.Request(feeds{x: optest.Random(9, 3, 40)}, y)
	b.Gives(small, feeds{x: small}, y)
	agrees(t, b, large)
	hasTwoPackedLayers(t, b.Steps(large))
	tooHigh := optest.Random(9, 3, 40)
	tensor.Data[float32](tooHigh)[5] = 200
	b.Fails(status.InvalidArgument, "Assert", feeds{x: tooHigh}, y)
}

func TestABatchOfOneMatrixIsPacked(t *testing.T) {
	b := sessiontest.New(t)
	x, table := b.Input(tensor.Float32), b.Read(b.Variable(optest.Random(1, 30, 20)))
	batched := b.Op("Reshape", table, optest.Ints(1, 30, 20))
	for _, weights := range []output{batched, b.Const(optest.Random(2, 1, 30, 20))} {
		y := b.Op("BatchMatMulV2", x, weights, attrs{"adj_y": true})
		run := sessiontest.Request(feeds{x: optest.Random(3, 2, 3, 20)}, y)
		if steps := b.Steps(run); steps != "_Dense" {
			t.Errorf("the steps are %q", steps)
		}
		agrees(t, b, run)
		agrees(t, b, sessiontest.Request(feeds{x: optest.Random(3, 3, 20)}, y))
	}
}

func TestRowsThatEveryRunLooksUpAreFolded(t *testing.T) {
	b := sessiontest.New(t)
	table, floats := b.Variable(optest.Floats(1, 2, 3)), attrs{"dtype": tensor.Float32}
	rows := b.Op("ResourceGather", table, optest.Ints(2, 0), floats)
	if steps := b.Steps(sessiontest.Request(nil, rows)); steps != "" {
		t.Errorf("the steps are %q", steps)
	}
	for i := range 5 {
		b.Gives(optest.Floats(3, float32(1+i)), nil, rows)
		b.Do(b.Op("ResourceScatterAdd", table, optest.Ints(0), optest.Floats(1)).Node)
	}
	b.Fails(status.InvalidArgument, "is not in", nil, b.Op("ResourceGather", table, optest.Ints(3), floats))
}

func TestALoopMayChangeTheShapeOfAVariable(t *testing.T) {
	b := sessiontest.New(t)
	declared := attrs{"dtype": tensor.Float32, "shape": tensor.Ranked(tensor.Shape{2}), "shared_name": "grown"}
	v := b.Op("VarHandleOp", declared)
	b.Do(b.Op("AssignVariableOp", v, optest.Floats(1, 2)).Node)
	variables := []output{b.Const(optest.Int(0)), b.Const(optest.Int(1)), v}
	loop := countingLoop(b, variables, func(b *builder, in []output) []output {
		b.Op("AssignVariableOp", in[2], optest.Floats(1, 2, 3))
		return in[2:]
	})
	b.Gives(optest.Int(3), nil, b.Op("Size", b.Read(v, after{loop})))
}

// A plan for one size has folded the Size op away, so its runs count the rounds on the plan for any size.
func TestALoopWhoseSizesKeepChangingStopsPlanningForEach(t *testing.T) {
	const rounds = 12
	for name, c := range map[string]struct {
		next         func(b *builder, x output) output
		unplannedFor int
	}{
		"one change": {func(b *builder, _ output) output { return b.Const(optest.Random(1, 5)) }, 0},
		"growing": {func(b *builder, x output) output {
			return b.Op("ConcatV2", []output{x, b.Const(optest.Random(1, 1))}, optest.Int(0))
		}, rounds - 2},
	} {
		b := sessiontest.New(t)
		x, limit := b.Input(tensor.Float32), b.Input(tensor.Int32)
		loop := countingLoop(b, []output{b.Const(optest.Int(0)), limit, x, limit}, func(b *builder, in []output) []output {
			return []output{c.next(b, in[2]), b.Op("AddV2", in[3], b.Op("Size", in[2]))}
		})
		run := sessiontest.Request(feeds{x: optest.Random(2, 3), limit: optest.Int(rounds)}, loop.Out(2), loop.Out(3))
		if ops := opsRun(b, run); ops["Size"] != c.unplannedFor {
			t.Errorf("%s: the loop runs %v", name, ops)
		}
		agrees(t, b, run)
	}
}
