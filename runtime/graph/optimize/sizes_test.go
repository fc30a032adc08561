package optimize_test

import (
	"strings"
	"testing"

	"libtfgo/proto/tfpb"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session"
	"libtfgo/runtime/run/session/sessiontest"
)

func sizeOf(b *builder, x output, axis int32) output {
	return b.Op("StridedSlice", b.Op("Shape", x), optest.Ints(axis), optest.Ints(axis+1), optest.Ints(1),
		attrs{"shrink_axis_mask": 1})
}

// Each case is built on x of the shape [?, ?, 4] and y of the shape [?, 4]. The general plan must give the shape of its
// result, or refuse it, as a plain run does.
func TestSizesAreReadFromEarlierTensors(t *testing.T) {
	ints, one := optest.Ints, optest.Int
	pack := func(b *builder, sizes ...output) output { return b.Op("Pack", sizes) }
	for name, c := range map[string]struct {
		// mayMeasure is set if the result has a size that no argument has.
		mayMeasure bool
		build      func(b *builder, x, y output) output
	}{
		"transpose": {false, func(b *builder, x, _ output) output { return b.Op("Transpose", x, ints(1, 2, 0)) }},
		"broadcast": {true, func(b *builder, x, y output) output { return b.Op("AddV2", x, y) }},
		"product": {false, func(b *builder, x, y output) output {
			return b.Op("BatchMatMulV2", x, y, attrs{"adj_y": true})
		}},
		"einsum": {false, func(b *builder, x, y output) output {
			return b.Op("Einsum", []output{x, y}, attrs{"equation": "abk,ck->cba"})
		}},
		"sum":    {false, func(b *builder, x, _ output) output { return b.Op("Sum", x, ints(-3)) }},
		"gather": {false, func(b *builder, x, _ output) output { return b.Op("GatherV2", x, ints(1, 0), one(-1)) }},
		"expand and squeeze": {false, func(b *builder, x, _ output) output {
			return b.Op("Squeeze", b.Op("ExpandDims", x, one(-2)), attrs{"squeeze_dims": []int{2}})
		}},
		"pack and unpack": {false, func(b *builder, x, _ output) output {
			return b.Op("Unpack", b.Op("Pack", []output{x, x}, attrs{"axis": 1}), attrs{"axis": -1, "num": 4}).Node.Out(2)
		}},
		"split": {false, func(b *builder, x, _ output) output {
			return b.Op("Split", one(2), x, attrs{"num_split": 2}).Node.Out(1)
		}},
		"one more row": {false, func(b *builder, _, y output) output {
			return b.Op("ConcatV2", []output{y, b.Const(optest.Random(1, 1, 4))}, one(0))
		}},
		"twice the rows": {true, func(b *builder, _, y output) output { return b.Op("ConcatV2", []output{y, y}, one(0)) }},
		"whole axes": {false, func(b *builder, x, _ output) output {
			masks := attrs{"begin_mask": 1, "end_mask": 1, "new_axis_mask": 2, "ellipsis_mask": 4, "shrink_axis_mask": 8}
			return b.Op("StridedSlice", x, ints(0, 0, 0, 1), ints(0, 0, 0, 2), ints(1, 1, 1, 1), masks)
		}},
		"all but a row": {true, func(b *builder, x, _ output) output {
			return b.Op("StridedSlice", x, ints(1), ints(0), ints(1), attrs{"end_mask": 1})
		}},
		"heads": {false, func(b *builder, _, y output) output { return b.Op("Reshape", y, ints(2, -1, 2)) }},
		"open size": {false, func(b *builder, x, _ output) output {
			return b.Op("Reshape", x, pack(b, sizeOf(b, x, 1), b.Const(one(-1)), sizeOf(b, x, 0), b.Const(one(2))))
		}},
		"open length": {true, func(b *builder, x, _ output) output {
			return b.Op("Reshape", x, pack(b, sizeOf(b, x, 0), b.Const(one(-1)), b.Const(one(4))))
		}},
		"padding": {false, func(b *builder, x, _ output) output {
			return b.Op("Pad", x, optest.Shaped(ints(0, 0, 1, 2, 0, 1), 3, 2))
		}},
		"all rows in one": {false, func(b *builder, x, _ output) output { return b.Op("Reshape", x, ints(-1, 2)) }},
		"heads in the batch": {true, func(b *builder, x, _ output) output {
			return b.Op("Reshape", x, pack(b, b.Op("Mul", sizeOf(b, x, 0), one(2)), b.Const(one(-1)), b.Const(one(2))))
		}},
		"a product that may be -1": {true, func(b *builder, x, y output) output {
			return b.Op("Reshape", x, pack(b, b.Op("Mul", sizeOf(b, y, 0), one(-1)), b.Const(one(4))))
		}},
		"a size that may be -1": {true, func(b *builder, x, y output) output {
			return b.Op("Reshape", x, pack(b, b.Op("Sub", sizeOf(b, y, 0), one(1)), b.Const(one(4))))
		}},
		"positions": {false, func(b *builder, _, y output) output {
			return b.Op("Range", sizeOf(b, y, 0), b.Op("AddV2", one(2), sizeOf(b, y, 0)), one(1))
		}},
		"all but the first position": {false, func(b *builder, _, y output) output {
			return b.Op("Range", one(1), sizeOf(b, y, 0), one(1))
		}},
		"fill and tile": {false, func(b *builder, x, y output) output {
			row := b.Op("Fill", pack(b, b.Const(one(1)), sizeOf(b, x, 1)), scalar(2))
			return b.Op("Tile", b.Op("Tile", row, ints(1, 1)), pack(b, sizeOf(b, y, 0), b.Const(one(1))))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			x, y := b.Input(tensor.Float32), b.Input(tensor.Float32)
			minusX, minusY := b.Op("Neg", x), b.Op("Neg", y)
			result := c.build(b, minusX, minusY)
			shape := b.Op("Shape", result)
			request := func(batch, length, rows int) session.Run {
				fed := feeds{x: optest.Random(1, batch, length, 4), y: optest.Random(2, rows, 4)}
				return sessiontest.Request(fed, result, shape, minusX, minusY)
			}
			for size := 4; size < 13; size++ {
				_ = agreesOrIsRefused(t, b, request(size, size, size)) // These lead to the general plan.
			}
			for i := range 3 * 3 * 3 { // That assumes that no input is empty, until one is.
				_ = agreesOrIsRefused(t, b, request(1+i%3, 1+i/3%3, 1+i/9))
			}
			for i := range 4 * 4 * 4 {
				_ = agreesOrIsRefused(t, b, request(i%4, i/4%4, i/16))
			}
			if c.mayMeasure {
				return
			}
			run := request(2, 3, 3)
			_, metadata, err := b.Session.Run(withPartitionGraphs(run))
			b.Check(err)
			opOf := map[string]string{}
			for _, n := range metadata.PartitionGraphs[0].Node {
				opOf[n.Name] = n.Op
				if n.Op == "Shape" && opOf[n.Input[0]] != "_Arg" && opOf[n.Input[0]] != "" {
					t.Errorf("a Shape reads %s", n.Input[0])
				}
			}
		})
	}
}

// BART and Whisper put the heads into the batch, and read the shape of the scores to check it.
func TestAttentionIsFusedThoughTheShapeOfItsScoresIsRead(t *testing.T) {
	const heads, depth = 2, 8
	b := sessiontest.New(t)
	x, memory := b.Input(tensor.Float32), b.Input(tensor.Float32)
	number := func(value int32) output { return b.Const(optest.Int(value)) }
	batch := sizeOf(b, x, 0)
	inHeads := func(x output) output {
		x = b.Op("Reshape", x, b.Op("Pack", []output{batch, number(-1), number(heads), number(depth)}))
		x = b.Op("Transpose", x, optest.Ints(0, 2, 1, 3))
		return b.Op("Reshape", x, b.Op("Pack", []output{b.Op("Mul", batch, number(heads)), number(-1), number(depth)}))
	}
	scores := b.Op("BatchMatMulV2", inHeads(x), inHeads(memory), timesTransposed)
	y, shape := b.Op("BatchMatMulV2", b.Op("Softmax", scores), inHeads(b.Op("Neg", memory))), b.Op("Shape", scores)
	request := func(batch, queries, keys int) session.Run {
		fed := feeds{x: optest.Random(1, batch, queries, heads*depth), memory: optest.Random(2, batch, keys, heads*depth)}
		return sessiontest.Request(fed, y, shape)
	}
	for size := 1; size < 12; size++ {
		run := request(size, size+1, size+2)
		agrees(t, b, run)
		if steps := b.Steps(run); !strings.Contains(steps, "_Attention") {
			t.Errorf("the steps for a batch of %d are %q", size, steps)
		}
	}
	for i := range 3 * 3 * 3 {
		_ = agreesOrIsRefused(t, b, request(i%3, i/3%3, i/9))
	}
}

func withPartitionGraphs(run session.Run) session.Run {
	run.Options = &tfpb.RunOptions{OutputPartitionGraphs: true}
	return run
}
