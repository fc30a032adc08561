package xla

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	_ "libtfgo/runtime/kernels/array" // Has the ops that only pass their inputs on.
	"libtfgo/runtime/kernels/xla/xlatest"
	"libtfgo/runtime/op"
	. "libtfgo/runtime/op/optest"
)

// library has the functions of the cases, which edit may change.
type library struct {
	op.Functions
	edit func(*tfpb.FunctionDef)
}

func (l library) Definition(name string) *tfpb.FunctionDef {
	def := proto.CloneOf(xlatest.Definition(name))
	if l.edit != nil {
		l.edit(def)
	}
	return def
}

// newEnv fails the test if memory has leaked by its end. Inputs must be made before it is called.
func newEnv(t *testing.T) *op.Env {
	env, before := NewEnv(), buffer.InUse()
	env.Functions = library{}
	t.Cleanup(func() {
		env.Resources.Close()
		if leaked := buffer.InUse() - before; leaked != 0 {
			t.Errorf("%d bytes leaked", leaked)
		}
	})
	return env
}

func expectError(t *testing.T, err error, code status.Code, says string) {
	t.Helper()
	if status.CodeOf(err) != code || !strings.Contains(err.Error(), says) {
		t.Errorf("got code %d (%v), want code %d saying %q", status.CodeOf(err), err, code, says)
	}
}

func TestOpsGiveTheAnswersOfJAXAndXLA(t *testing.T) {
	for _, c := range xlatest.Cases() {
		t.Run(c.Op+"/"+c.Name, func(t *testing.T) {
			args, want := c.Args(), c.Outputs()
			got, err := Try(t, newEnv(t), c.Op, c.Attrs(), args...)
			defer tensor.ReleaseAll(got)
			if (err != nil) != (c.Says() != "") || err != nil && !strings.Contains(err.Error(), c.Says()) {
				t.Fatalf("got the error %v, want %q", err, c.Says())
			}
			for o := range got {
				tolerance := 1e-4
				if want[o].DType() == tensor.Float64 || want[o].DType() == tensor.Complex128 {
					tolerance = 1e-11
				}
				Equal(t, got[o], want[o], tolerance)
			}
		})
	}
}

func TestInstructionsRefuseWhatDoesNotSuit(t *testing.T) {
	x, half, sum := Iota(2, 3), tensor.Scalar[float32](0.5), xlatest.Named("sum").Attrs()
	state := tensor.Vector[uint64](1, 2)
	cases := []Case{
		{Op: "XlaPad", In: []any{x, half, Ints(1), Ints(1), Ints(0)}, Says: "it pads 1 dimensions of f32[2,3]"},
		{Op: "XlaPad", In: []any{x, half, As(tensor.Int32, Iota(1<<17)), Ints(), Ints()}, Says: "padding_low has 131072"},
		{Op: "XlaDynamicSlice", In: []any{x, Ints(0, 0), Ints(3, 1)}, Says: "the sizes [3 1] does not fit into f32[2,3]"},
		{
			Op: "XlaDot", Attrs: Attrs{"dimension_numbers": "\xff", "precision_config": ""}, In: []any{x, x},
			Says: "not a serialized DotDimensionNumbers",
		},
		{Op: "XlaRngBitGenerator", In: []any{Int(4), state, Ints(2)}, Says: "the algorithm is 4"},
		{Op: "XlaSort", In: []any{half}, Says: "-1"},
		{Op: "ApproxTopK", Attrs: Attrs{"k": 4}, In: []any{x}, Says: "cannot take 4 elements"},
		{Op: "ApproxTopK", Attrs: Attrs{"k": 1, "recall_target": 0.0}, In: []any{x}, Says: "recall_target is 0"},
	}
	for i := range cases {
		cases[i].Code = status.InvalidArgument
	}
	Check(t, append(cases,
		Case{Op: "XlaReduce", Attrs: sum, In: []any{x, half}, Code: status.NotFound, Says: "there is no function"},
		Case{Op: "XlaDynamicSlice", In: []any{tensor.Vector("a"), Ints(0), Ints(1)}, Code: status.Unimplemented}))
}

// The sizes are those that TensorFlow's shape inference gives.
func TestCandidatesOfAnApproximateTopK(t *testing.T) {
	for _, c := range []struct {
		candidates
		length, rank, want int
	}{
		{candidates{2, -1, 0.95}, 100, 2, 100}, {candidates{1, -1, 0.95}, 5000, 2, 128},
		{candidates{1, -1, 1}, 5000, 2, 5000}, {candidates{10, -1, 0.95}, 5000, 2, 384},
		{candidates{10, -1, 0.95}, 9000, 1, 2048}, {candidates{50, -1, 0.95}, 1000, 2, 1000},
		{candidates{50, 200000, 0.95}, 5000, 2, 128},
	} {
		if got := c.count(c.length, c.rank); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestAFunctionIsCompiledAsItNowIs(t *testing.T) {
	attrs, x, zero := xlatest.Named("sum").Attrs(), Iota(2, 3), tensor.Scalar[float32](0)
	wants := map[string]*tensor.Tensor{"AddV2": Floats(3, 12), "Maximum": Floats(2, 5)}
	env := newEnv(t)
	run := func(edit func(*tfpb.NodeDef)) (List, error) {
		env.Functions = library{edit: func(def *tfpb.FunctionDef) { edit(def.NodeDef[0]) }}
		return Try(t, env, "XlaReduce", attrs, x, zero)
	}
	for name, want := range wants {
		got := status.Must(run(func(node *tfpb.NodeDef) { node.Op = name }))
		Equal(t, got[0], want, 0)
		tensor.ReleaseAll(got)
	}
	_, err := run(func(node *tfpb.NodeDef) { node.Op = "Zeta" })
	expectError(t, err, status.Unimplemented, `the op Zeta, of the node "add"`)
	_, err = run(func(node *tfpb.NodeDef) { node.Input[0] = "add:z:0" })
	expectError(t, err, status.InvalidArgument, "depends on itself")
	_, err = run(func(node *tfpb.NodeDef) { node.Input[0] = "gone" })
	expectError(t, err, status.InvalidArgument, `no argument or output "gone"`)
}
