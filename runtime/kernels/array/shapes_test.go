package array

import (
	"math"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
	. "libtfgo/runtime/op/optest"
)

func TestOpsOnShapes(t *testing.T) {
	x := Iota(2, 1, 3)
	Check(t, []Case{
		{Op: "Shape", In: []any{x}, Want: List{Ints(2, 1, 3)}},
		{Op: "Shape", Name: "too wide", In: []any{Iota(0, 1<<40)}, Code: invalid, Says: "int32"},
		{Op: "ShapeN", In: []any{List{x, float(1)}}, Want: List{Ints(2, 1, 3), Ints()}},
		{Op: "Size", In: []any{x}, Want: List{Int(6)}},
		{Op: "Rank", In: []any{x}, Want: List{Int(3)}},
		{Op: "Reshape", In: []any{x, Ints(-1, 2)}, Want: List{Iota(3, 2)}},
		{Op: "Reshape", Name: "empty", In: []any{Iota(0, 6), Ints(2, -1, 0)}, Want: List{Iota(2, 3, 0)}},
		{Op: "Reshape", Name: "uneven", In: []any{x, Ints(-1, 4)}, Code: invalid, Says: "cannot reshape 6"},
		{Op: "Reshape", Name: "two open", In: []any{x, Ints(-1, -1)}, Code: invalid, Says: "only one"},
		{Op: "ExpandDims", In: []any{x, Int(-1)}, Want: List{Iota(2, 1, 3, 1)}},
		{Op: "Squeeze", In: []any{x}, Want: List{Iota(2, 3)}},
		{Op: "Squeeze", Name: "not one", Attrs: Attrs{"squeeze_dims": []int{0}}, In: []any{x},
			Code: invalid, Says: "size is 2"},
		{Op: "Bitcast", Attrs: Attrs{"type": tensor.Int32},
			In: []any{tensor.Vector[uint8](9, 1, 1, 0, 0).View(1, tensor.Shape{4})}, Want: List{Int(257)}},
		{Op: "BroadcastArgs", In: []any{Ints(2, 1), Ints(4, 1, 3)}, Want: List{Ints(4, 2, 3)}},
		{Op: "BroadcastGradientArgs", In: []any{Ints(2, 1), Ints(4, 1, 3)}, Want: List{Ints(0, 2), Ints(1)}},
		{Op: "ConcatOffset", In: []any{Int(1), List{Ints(2, 3), Ints(2, 5)}}, Want: List{Ints(0, 0), Ints(0, 3)}},
		{Op: "DataFormatDimMap", In: []any{Ints(3, -3)}, Want: List{Ints(1, 2)}},
		{Op: "DataFormatVecPermute", In: []any{Ints(1, 2, 3, 4)}, Want: List{Ints(1, 4, 2, 3)}},
	})
}

func TestOpsThatMakeTensors(t *testing.T) {
	long := make([]int32, 2500)
	for i := range long {
		long[i] = 9 - 3*int32(i)
	}
	Check(t, []Case{
		{Op: "Fill", In: []any{Ints(2), tensor.Scalar("a")}, Want: List{tensor.Vector("a", "a")}},
		{Op: "Fill", Name: "negative", In: []any{Ints(-2), float(1)}, Code: invalid, Says: "negative"},
		{Op: "Fill", Name: "huge", In: []any{Ints(1<<30, 1<<30), float(1)}, Code: status.ResourceExhausted},
		{Op: "Empty", Attrs: Attrs{"dtype": tensor.Float32, "init": true}, In: []any{Ints(2)}, Want: List{Floats(0, 0)}},
		{Op: "ZerosLike", In: []any{Iota(2)}, Want: List{Floats(0, 0)}},
		{Op: "OnesLike", In: []any{As(tensor.Float16, Iota(2))}, Want: List{As(tensor.Float16, Floats(1, 1))}},
		{Op: "OneHot", In: []any{Ints(2, -1, 0, 3), Int(3), float(5), float(1)},
			Want: List{grid(3, 1, 1, 5, 1, 1, 1, 5, 1, 1, 1, 1, 1)}},
		{Op: "OneHot", Name: "first axis", Attrs: Attrs{"axis": 0}, In: []any{Ints(1, 0, 1), Int(2), float(1), float(0)},
			Want: List{grid(3, 0, 1, 0, 1, 0, 1)}},
		{Op: "Range", In: []any{float(1), float(2), float(0.375)}, Want: List{Floats(1, 1.375, 1.75)}},
		{Op: "Range", Name: "several blocks", In: []any{Int(9), Int(long[len(long)-1] - 1), Int(-3)},
			Want: List{Ints(long...)}},
		{Op: "Range", Name: "away", In: []any{Int(3), Int(1), Int(1)}, Code: invalid, Says: "does not lead"},
		{Op: "Range", Name: "endless", In: []any{float(0), float(float32(math.Inf(1))), float(1)},
			Code: invalid, Says: "2^63"},
		{Op: "LinSpace", In: []any{float(1), float(2), Int(3)}, Want: List{Floats(1, 1.5, 2)}},
	})
}

// Check verifies that a rule claims nothing false. These are the sizes that graphs need it to claim.
func TestRulesKeepWhatIsKnown(t *testing.T) {
	shaped := func(dims ...int) op.Static { return op.Static{Shape: tensor.Ranked(dims)} }
	constant := func(value *tensor.Tensor) op.Static {
		return op.Static{Shape: tensor.Ranked(value.Shape()), Value: value}
	}
	sizes := func(known ...int) op.Static {
		return op.Static{Shape: tensor.Ranked(tensor.Shape{len(known)}), Sizes: tensor.Ranked(known)}
	}
	for _, c := range []struct {
		op    string
		attrs Attrs
		in    []op.Static
		want  string
	}{
		{"Reshape", nil, []op.Static{{}, sizes(-1, 7)}, "[?,7]"},
		{"Reshape", nil, []op.Static{shaped(4, 6), constant(Ints(-1, 8))}, "[3,8]"},
		{"Fill", nil, []op.Static{sizes(-1, 5), shaped()}, "[?,5]"},
		{"ConcatV2", Attrs{"N": 2}, []op.Static{shaped(-1, 2), shaped(4, 3), constant(Int(-1))}, "[4,5]"},
		{"ConcatV2", Attrs{"N": 2}, []op.Static{{}, shaped(4, 3), constant(Int(0))}, "[?,3]"},
		{"Pack", Attrs{"N": 2}, []op.Static{shaped(-1, 2), shaped(3, -1)}, "[2,3,2]"},
		{"Transpose", nil, []op.Static{shaped(-1, 2, 3), constant(Ints(2, 0, 1))}, "[3,?,2]"},
		{"Transpose", nil, []op.Static{{}, shaped(2)}, "[?,?]"},
		{"Pad", nil, []op.Static{shaped(-1, 2), constant(table(2, 0, 0, 1, 2))}, "[?,5]"},
		{"Slice", nil, []op.Static{shaped(-1, 9), shaped(2), constant(Ints(-1, 4))}, "[?,4]"},
		{"SpaceToBatchND", nil, []op.Static{shaped(1, -1, -1, 8), constant(Ints(2, 2)), shaped(2, 2)}, "[4,?,?,8]"},
		{"BatchToSpaceND", nil, []op.Static{shaped(4, 3, 3, 8), constant(Ints(2, 2)), shaped(2, 2)}, "[1,?,?,8]"},
		{"Tile", nil, []op.Static{shaped(2, 3), sizes(-1, 2)}, "[?,6]"},
		{"BroadcastTo", nil, []op.Static{shaped(3), sizes(-1, -1)}, "[?,3]"},
		{"StridedSlice", Attrs{"Index": tensor.Int32, "begin_mask": 1, "end_mask": 1, "shrink_axis_mask": 2},
			[]op.Static{shaped(5, -1, 3), shaped(2), shaped(2), constant(Ints(1, 1))}, "[5,3]"},
	} {
		signature, values := op.Lookup(c.op), op.Values{"T": op.Value(tensor.Float32)}
		for name, value := range c.attrs {
			values[name] = op.Value(value)
		}
		if c.op == "Slice" {
			values["Index"] = op.Value(tensor.Int32)
		}
		got, err := status.Must(op.Instantiate(signature, status.Must(signature.Complete(values)), "")).Infer(c.in)
		if err != nil || got[0].Shape.String() != c.want {
			t.Errorf("%s infers %v (%v), want %s", c.op, got[0].Shape, err, c.want)
		}
	}
}
