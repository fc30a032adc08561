package clustertest

import (
	"fmt"
	"testing"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
)

func TestAFunctionSpreadsFromAnyTask(t *testing.T) {
	bothWays(t, func(f *fixture) {
		f.define("add", "x v", "read:value:0",
			node("write", "AssignAddVariableOp", "v x", ""), node("read", "ReadVariableOp", "v ^write", ""))
		f.define("spread", "x v unused", "square:y:0 sum:z:0 back:y:0 x", constant("two", "", 2),
			node("square", "Square", "x", on(0)), node("back", "Neg", "square:y:0", here),
			node("call", "add", "two:output:0 v ^back", on(0)),
			node("read", "ReadVariableOp", "v ^call", on(0)),
			node("sum", "AddV2", "back:y:0 read:value:0", "/job:worker/task:1"))
		x := f.run(on(0), "Neg", f.floats(-3))
		v := f.all(on(1), "VarHandleOp", attrs{"dtype": tensor.Float32, "shape": tensor.Partial{}})[0]
		f.all("", "AssignVariableOp", nil, v, f.local(tensor.Scalar[float32](0)))
		for i, home := range []string{here, on(0), on(1), here} {
			results := f.all(home, "spread", nil, x, v, x)
			for j, want := range []struct {
				value float32
				where string
			}{{9, on(0)}, {float32(2*i + 2 - 9), on(1)}, {-9, here}, {3, on(0)}} {
				if got := results[j].Location().FullName; got != want.where && j < 3 {
					f.t.Errorf("from %s, result %d is on %s, want %s", home, j, got, want.where)
				}
				f.expect(f.run(on(1), "Identity", results[j]), want.value)
			}
		}
	})
}

func TestAFunctionPassesThroughEightTasks(t *testing.T) {
	f := newFixture(t, 8, usual)
	nodes := []*tfpb.NodeDef{node("n0", "AddV2", "x x", "")}
	for i := 1; i <= 16; i++ {
		nodes = append(nodes, node(fmt.Sprint("n", i), "AddV2", fmt.Sprintf("n%d:z:0 x", i-1), on(i%8)))
	}
	f.define("round", "x", "n16:z:0", nodes...)
	for home := range 8 {
		f.expect(f.run(on(home), "round", f.floats(float32(home))), 18*float32(home))
	}
}

func TestALoopUsesVariablesOfOtherTasks(t *testing.T) {
	f := newFixture(t, 2, usual)
	condition := function("more", "x v", "less:z:0", constant("limit", "", 4),
		node("less", "Less", "x limit:output:0", ""))
	condition.Signature.OutputArg[0].Type = tfpb.DataType_DT_BOOL
	f.must(f.AddFunction(condition))
	f.define("step", "x v", "next:z:0 v", constant("one", "", 1),
		node("write", "AssignAddVariableOp", "v x", ""), node("next", "AddV2", "x one:output:0", on(1)))
	f.define("loop", "x v", "read:value:0", node("while", "While", "x v", on(1), attrs{
		"T": []tensor.DType{tensor.Float32, tensor.Resource}, "cond": &tfpb.NameAttrList{Name: "more"},
		"body": &tfpb.NameAttrList{Name: "step"},
	}), node("read", "ReadVariableOp", "while:output:1", ""))
	zero := f.local(tensor.Scalar[float32](0))
	for _, owner := range []string{here, on(0), on(1)} {
		for _, home := range []string{here, on(0), on(1)} {
			v := f.variable(owner, anonymous)
			f.all("", "AssignVariableOp", nil, v, zero)
			f.expect(f.run(home, "loop", zero, v), 0+1+2+3)
		}
	}
}

func TestDeadTensorsCrossTasks(t *testing.T) {
	f := newFixture(t, 2, usual)
	f.define("branch", "x", "merge:output:0", constant("zero", "", 0), node("less", "Less", "x zero:output:0", ""),
		node("switch", "Switch", "x less:z:0", ""), node("taken", "Identity", "switch:output_true:0", ""),
		node("square", "Square", "switch:output_false:0", on(0)), node("negate", "Neg", "x ^taken", on(1)),
		node("merge", "Merge", "square:y:0 negate:y:0", "", attrs{"N": 2}))
	f.expect(f.run(here, "branch", f.local(tensor.Scalar[float32](3))), 9)
	f.expect(f.run(here, "branch", f.local(tensor.Scalar[float32](-3))), 3)
}

func TestAFailedPartEndsTheOthers(t *testing.T) {
	f := newFixture(t, 2, usual)
	f.define("fragile", "x y", "last:y:0 other:y:0",
		node("sum", "AddV2", "x y", on(0)), node("last", "Neg", "sum:z:0", on(1)), node("other", "Neg", "x", ""))
	f.define("lost", "x", "n:y:0", node("n", "Neg", "x", on(5)))
	for _, home := range []string{here, on(0), on(1)} {
		f.fails(f.outcome(home, "fragile", f.floats(1, 2), f.floats(1, 2, 3)), status.InvalidArgument, `"sum"`)
		f.expect(f.run(home, "fragile", f.floats(1), f.floats(2)), -3)
		f.fails(f.outcome(home, "lost", f.floats(1)), status.InvalidArgument, "task:5")
	}
}

func TestARemovedFunctionMayComeBackChanged(t *testing.T) {
	f := newFixture(t, 2, usual)
	for opName, want := range map[string]float32{"Neg": -3, "Square": 9} {
		f.define("inner", "x", "n:y:0", node("n", opName, "x", on(1)))
		for _, home := range []string{here, on(0), on(1)} {
			f.expect(f.run(home, "inner", f.floats(3)), want)
		}
		f.must(f.RemoveFunction("inner"))
	}
}

func TestLazyInputsStayWhereTheyAre(t *testing.T) {
	for _, home := range []string{here, on(1)} {
		for lazy, want := range map[bool][2]int64{true: {0, 0}, false: {1, 1}} {
			options := usual
			options.CopyRemoteInputs = !lazy
			t.Run(fmt.Sprint(home, lazy), func(t *testing.T) {
				f := newFixture(t, 2, options)
				f.define("negate", "x", "n:y:0", node("n", "Neg", "x", on(0)))
				far := f.run(on(0), "Neg", f.large())
				var atHome [2]int64
				out := f.megabytes(0, func() { atHome = f.megabytes(1, func() { f.run(home, "negate", far) }) })[1]
				if out != want[1] || home == on(1) && atHome[1] != want[0] {
					t.Errorf("%d megabytes left the input's task, and %d the function's; want %v", out, atHome[1], want)
				}
			})
		}
	}
}
