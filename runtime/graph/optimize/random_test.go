package optimize_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"libtfgo/internal/race"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session"
	"libtfgo/runtime/run/session/sessiontest"
)

// randomGraph returns tensors of the shape [batch, 4], each computed from earlier ones.
func randomGraph(b *builder, r *rand.Rand) (values, variables []output) {
	values = []output{b.Input(tensor.Float32)}
	recent := func() output { return values[max(0, len(values)-1-r.IntN(3)*r.IntN(3))] }
	weights := func(dims ...int) output {
		if r.IntN(2) == 0 {
			return b.Const(optest.Random(r.Uint64(), dims...))
		}
		variables = append(variables, b.Variable(optest.Random(r.Uint64(), dims...)))
		return b.Read(variables[len(variables)-1])
	}
	pick := func(names ...string) string { return names[r.IntN(len(names))] }
	for range 14 {
		values = append(values, []func() output{
			func() output { return b.Op("MatMul", recent(), weights(4, 4)) },
			func() output { return b.Op("BiasAdd", recent(), weights(4)) },
			func() output {
				return b.Op(pick("AddV2", "Sub", "Mul"), recent(), weights([][]int{{}, {4}, {1, 4}}[r.IntN(3)]...))
			},
			func() output { return b.Op(pick("AddV2", "Sub"), weights(4), recent()) },
			func() output { return b.Op(pick("AddV2", "Mul", "Maximum"), recent(), recent()) },
			func() output {
				return b.Op(pick("Relu", "Relu6", "Tanh", "Sigmoid", "Neg", "Identity", "Softmax"), recent())
			},
		}[r.IntN(6)]())
	}
	return values, variables
}

func TestRandomGraphsAgreeWithPlainRuns(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			b, r := sessiontest.New(t), rand.New(rand.NewPCG(seed, 0))
			values, variables := randomGraph(b, r)
			last, inner := values[len(values)-1], values[1+r.IntN(len(values)-2)]
			x, odd := optest.Random(seed, 3, 4), optest.Random(seed, 3, 4)
			tensor.Data[float32](odd)[1], tensor.Data[float32](odd)[6] = float32(math.NaN()), float32(math.Inf(1))
			for range 2 {
				agrees(t, b, sessiontest.Request(feeds{values[0]: x}, last))
				agrees(t, b, sessiontest.Request(feeds{values[0]: odd}, last))
				agrees(t, b, sessiontest.Request(feeds{values[0]: x}, last, inner))
				agrees(t, b, sessiontest.Request(feeds{values[0]: x, inner: optest.Random(seed, 1, 4)}, last))
				for _, v := range variables {
					b.Do(b.Op("AssignVariableOp", v, b.Op("Cos", b.Read(v))).Node)
				}
			}
		})
	}
}

func TestRunsSeeAssignmentsFromOtherThreads(t *testing.T) {
	b := sessiontest.New(t)
	v, x := b.Variable(optest.Shaped(optest.Floats(0), 1, 1)), b.Input(tensor.Float32)
	one := optest.Shaped(optest.Floats(1), 1, 1)
	read := sessiontest.Request(feeds{x: one}, b.Op("MatMul", x, b.Read(v)))
	add := session.Run{Request: graph.Request{Targets: []*graph.Node{b.Op("AssignAddVariableOp", v, one).Node}}}
	var threads sync.WaitGroup
	for range 4 {
		threads.Go(func() {
			var seen float32
			for i := range 200 {
				if i%20 == 0 {
					_, _, err := b.Session.Run(add)
					status.Check(err)
					seen++
				}
				results, _, err := b.Session.Run(read)
				status.Check(err)
				value := tensor.Data[float32](results[0])[0]
				tensor.ReleaseAll(results)
				if value < seen {
					t.Errorf("read %v after %v", value, seen)
				}
				seen = value
			}
		})
	}
	threads.Wait()
	b.Gives(optest.Shaped(optest.Floats(40), 1, 1), feeds{x: one}, read.Fetches[0])
}

func TestAVariableThatKeepsChangingIsReadEachTime(t *testing.T) {
	b := sessiontest.New(t)
	v, x := b.Variable(optest.Iota(2, 2)), b.Input(tensor.Float32)
	run := sessiontest.Request(feeds{x: optest.Iota(1, 2)}, b.Op("MatMul", x, b.Read(v)))
	change := b.Op("AssignAddVariableOp", v, optest.Iota(2, 2)).Node
	for _, want := range []string{"_Dense", "_Dense", "VarHandleOp ReadVariableOp MatMul"} {
		if steps := b.Steps(run); steps != want {
			t.Errorf("the steps are %q, want %q", steps, want)
		}
		b.Do(change)
	}
	for range 200 {
		b.Fetch(feeds{x: run.Values[0]}, run.Fetches[0])
	}
	if steps := b.Steps(run); steps != "_Dense" {
		t.Errorf("once the variable has settled, the steps are %q", steps)
	}
}

func TestWritingToAFoldedResultChangesNoLaterRun(t *testing.T) {
	b := sessiontest.New(t)
	y := b.Op("Neg", b.Read(b.Variable(optest.Floats(2))))
	clear(b.Fetch(nil, y).Bytes())
	b.Gives(optest.Floats(-2), nil, y)
}

func TestTheStepsOfAPlanDoNotAllocate(t *testing.T) {
	race.Skip(t)
	b := sessiontest.New(t)
	x := b.Input(tensor.Float32)
	allocations := func(layers int) float64 {
		y := x
		for range layers {
			y = b.Op("Softmax", b.Op("Exp", b.Op("Sin", b.Op("MatMul", y, optest.Random(1, 8, 8)))))
		}
		run := sessiontest.Request(feeds{x: optest.Random(2, 2, 8)}, y)
		return testing.AllocsPerRun(50, func() {
			results, _, err := b.Session.Run(run)
			b.Check(err)
			tensor.ReleaseAll(results)
		})
	}
	if few, many := allocations(1), allocations(101); many-few >= 100 {
		t.Errorf("1 layer makes %v allocations, and 101 make %v", few, many)
	}
}

func TestNewShapesShareWeightsAndClosingFreesThem(t *testing.T) {
	const size = 256
	weights, inputs := optest.Random(1, size, size), optest.Random(2, 100, size)
	atStart, b := buffer.InUse(), sessiontest.New(t)
	x := b.Input(tensor.Float32)
	y := b.Op("Relu", b.Op("BiasAdd", b.Op("MatMul", x, b.Read(b.Variable(weights))), b.Op("Sum", weights, optest.Int(0))))
	var afterFirst int64
	for rows := 1; rows <= 100; rows++ {
		batch := inputs.View(0, tensor.Shape{rows, size})
		results, _, err := b.Session.Run(sessiontest.Request(feeds{x: batch}, y))
		b.Check(err)
		tensor.ReleaseAll(append(results, batch))
		if rows == 1 {
			afterFirst = buffer.InUse()
		}
	}
	if grown := buffer.InUse() - afterFirst; grown > size*size {
		t.Errorf("99 more shapes took %d bytes", grown)
	}
	b.Close()
	if buffer.InUse()-atStart > 1024 {
		t.Errorf("%d bytes are left", buffer.InUse()-atStart)
	}
}
