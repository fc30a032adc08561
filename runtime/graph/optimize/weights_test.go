package optimize_test

import (
	"bytes"
	"slices"
	"sync"
	"testing"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session"
	"libtfgo/runtime/run/session/sessiontest"
)

// soleVariable returns a variable whose tensor nothing else holds, as after a load. Twin, if set, gets the same tensor.
func soleVariable(b *builder, value *tensor.Tensor, twin bool) output {
	fed, zero := b.Input(tensor.Float32), scalar(0)
	defer zero.Release()
	handle := b.Variable(zero)
	fresh := b.Op("Neg", b.Op("Neg", fed))
	run := sessiontest.Request(feeds{fed: value})
	run.Once, run.Targets = true, []*graph.Node{b.Op("AssignVariableOp", handle, fresh).Node}
	if twin {
		run.Targets = append(run.Targets, b.Op("AssignVariableOp", b.Variable(zero), fresh).Node)
	}
	_, err := b.Run(run)
	b.Check(err)
	return handle
}

func TestLargeWeightsAreKeptOnce(t *testing.T) {
	scale := optest.Random(3, 128)
	for name, c := range map[string]struct {
		in, weights []int
		twin, twice bool
		build       func(b *builder, x, w output) output
	}{
		"dense": {[]int{520}, []int{520, 128}, false, false, func(b *builder, x, w output) output {
			return b.Op("MatMul", x, w)
		}},
		"twins": {[]int{520}, []int{520, 128}, true, false, func(b *builder, x, w output) output {
			return b.Op("MatMul", x, b.Op("Identity", w))
		}},
		"transposed": {[]int{520}, []int{128, 520}, false, false, func(b *builder, x, w output) output {
			return b.Op("MatMul", x, w, attrs{"transpose_b": true})
		}},
		"transposed by an op": {[]int{520}, []int{128, 520}, false, false, func(b *builder, x, w output) output {
			return b.Op("MatMul", x, b.Op("Transpose", w, optest.Ints(1, 0)))
		}},
		"transposed twice": {[]int{520}, []int{520, 128}, false, false, func(b *builder, x, w output) output {
			return b.Op("MatMul", x, b.Op("Transpose", w, optest.Ints(1, 0)), attrs{"transpose_b": true})
		}},
		"in a list of one": {[]int{520}, []int{128, 520}, false, false, func(b *builder, x, w output) output {
			return b.Op("BatchMatMulV2", b.Op("ExpandDims", x, optest.Int(0)), b.Op("Pack", []output{w}), attrs{"adj_y": true})
		}},
		"reshaped around a Transpose": {[]int{520}, []int{128, 5, 104}, false, false, func(b *builder, x, w output) output {
			w = b.Op("Transpose", b.Op("Reshape", w, optest.Ints(128, 520)), optest.Ints(1, 0))
			return b.Op("MatMul", x, b.Op("Squeeze", b.Op("ExpandDims", w, optest.Int(0))))
		}},
		"reshaped to another matrix": {[]int{520}, []int{520, 128}, false, true, func(b *builder, x, w output) output {
			return b.Op("MatMul", x, b.Op("Reshape", b.Op("Transpose", w, optest.Ints(1, 0)), optest.Ints(520, 128)))
		}},
		"1-D convolution": {[]int{1, 3, 260}, []int{2, 260, 128}, false, false, func(b *builder, x, w output) output {
			return b.Op("Conv2D", x, b.Op("ExpandDims", w, optest.Int(0)), window("SAME", 1))
		}},
		"two layers": {[]int{520}, []int{520, 128}, false, false, func(b *builder, x, w output) output {
			return b.Op("Maximum", b.Op("MatMul", x, w), b.Op("MatMul", b.Op("Cos", x), w))
		}},
		"grouped convolution": {[]int{2, 3, 260}, []int{2, 2, 130, 128}, false, false, func(b *builder, x, w output) output {
			return b.Op("Conv2D", x, w, window("SAME", 1))
		}},
		"tied to an embedding": {[]int{520}, []int{520, 128}, false, true, func(b *builder, x, w output) output {
			return b.Op("AddV2", b.Op("MatMul", x, w), b.Op("GatherV2", w, b.Op("ArgMax", x, optest.Int(1)), optest.Int(0)))
		}},
		"in both directions": {[]int{520}, []int{520, 128}, false, true, func(b *builder, x, w output) output {
			return b.Op("MatMul", b.Op("Tanh", b.Op("MatMul", b.Op("MatMul", x, w), w, attrs{"transpose_b": true})), w)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			weights, inputs := optest.Random(1, c.weights...), optest.Random(2, append([]int{12}, c.in...)...)
			size, atStart := int64(len(weights.Bytes())), buffer.InUse()
			b := sessiontest.New(t)
			v, x := soleVariable(b, weights, c.twin), b.Input(tensor.Float32)
			y := b.Op("Mul", c.build(b, x, b.Read(v)), scale)
			request := func(rows int) session.Run {
				return sessiontest.Request(feeds{x: inputs.View(0, append(tensor.Shape{rows}, c.in...))}, y)
			}
			for rows := 1; rows <= 12; rows++ {
				results, _, err := b.Session.Run(request(rows))
				b.Check(err)
				tensor.ReleaseAll(results)
			}
			if held := buffer.InUse() - atStart; !c.twice && held > size*3/2 {
				t.Errorf("weights of %d bytes take %d", size, held)
			}
			agrees(t, b, request(0))
			agrees(t, b, request(2))
			if !bytes.Equal(b.Fetch(nil, b.Read(v)).Bytes(), weights.Bytes()) {
				t.Error("the variable reads differently")
			}
		})
	}
}

func TestTiedEmbeddingsAreKeptOnce(t *testing.T) {
	const words, width = 1003, 72
	for name, embed := range map[string]func(b *builder, v, ids output) output{
		"gathered from the variable": func(b *builder, v, ids output) output {
			return b.Op("ResourceGather", v, ids, attrs{"dtype": tensor.Float32})
		},
		"gathered from its value": func(b *builder, v, ids output) output {
			return b.Op("GatherV2", b.Read(v), ids, optest.Int(0))
		},
	} {
		t.Run(name, func(t *testing.T) {
			table := optest.Random(1, words, width)
			size, atStart := int64(len(table.Bytes())), buffer.InUse()
			b := sessiontest.New(t)
			v, ids := soleVariable(b, table, false), b.Input(tensor.Int32)
			rows := embed(b, v, ids)
			logits := b.Op("MatMul", rows, b.Read(v), attrs{"transpose_b": true})
			check := func(picked ...int32) {
				results, _, err := b.Session.Run(sessiontest.Request(feeds{ids: optest.Ints(picked...)}, rows, logits))
				b.Check(err)
				defer tensor.ReleaseAll(results)
				for i, row := range picked {
					got, want := results[0].View(i*width, []int{width}), table.View(int(row)*width, []int{width})
					if !bytes.Equal(got.Bytes(), want.Bytes()) {
						t.Errorf("row %d reads differently", row)
					}
					got.Release()
					want.Release()
				}
			}
			check(0, 17, words-1, 17, 992)
			check()
			if held := buffer.InUse() - atStart; held > size*3/2 {
				t.Errorf("a table of %d bytes takes %d", size, held)
			}
			for _, stray := range []int32{-1, words} {
				b.Fails(status.InvalidArgument, "is not in", feeds{ids: optest.Ints(3, stray)}, logits)
			}
			check(slices.Repeat([]int32{5, 700, 64}, 100)...)
		})
	}
}

func TestStowedWeightsCanChangeAndAreFreed(t *testing.T) {
	weights, in := optest.Random(1, 256, 256), optest.Random(2, 1, 256)
	for name, change := range map[string]func(b *builder, v, value output) output{
		"assign": func(b *builder, v, value output) output {
			return b.Op("AssignVariableOp", v, b.Op("AddV2", b.Read(v), value))
		},
		"add": func(b *builder, v, value output) output { return b.Op("AssignAddVariableOp", v, value) },
		"descend": func(b *builder, v, value output) output {
			return b.Op("ResourceApplyGradientDescent", v, scalar(-1), value)
		},
	} {
		t.Run(name, func(t *testing.T) {
			atStart, b := buffer.InUse(), sessiontest.New(t)
			v, x, value := soleVariable(b, weights, true), b.Input(tensor.Float32), b.Input(tensor.Float32)
			serve := sessiontest.Request(feeds{x: in}, b.Op("MatMul", x, b.Read(v)))
			add := sessiontest.Request(feeds{value: weights})
			add.Targets = []*graph.Node{change(b, v, value).Node}
			repeat := func(run session.Run, times int) {
				for range times {
					results, _, err := b.Session.Run(run)
					tensor.ReleaseAll(results)
					if err != nil {
						t.Error(err)
					}
				}
			}
			repeat(serve, 10)
			var threads sync.WaitGroup
			threads.Go(func() { repeat(serve, 100) })
			threads.Go(func() { repeat(add, 3) })
			threads.Wait()
			want := b.Fetch(feeds{x: in, value: weights}, b.Op("MatMul", x, b.Op("Mul", value, scalar(4))))
			optest.Equal(t, b.Fetch(feeds{x: in}, serve.Fetches[0]), want, 1e-3)
			b.Close()
			if buffer.InUse()-atStart > 8<<10 {
				t.Errorf("%d bytes are left", buffer.InUse()-atStart)
			}
		})
	}
}

func TestATransposedConvolutionKeepsItsPackedPhases(t *testing.T) {
	for _, taps := range []int{1, 2, 3, 4} {
		b := sessiontest.New(t)
		x, sizes, handle := b.Input(tensor.Float32), b.Input(tensor.Int32), b.Variable(optest.Random(1, taps, taps, 20, 8))
		y := b.Op("Conv2DBackpropInput", sizes, b.Read(handle), x, window("SAME", 2))
		for round := range 2 {
			for _, side := range []int32{1, 2, 5, 8, 9} {
				half := int(side+1) / 2
				given := feeds{x: optest.Random(2, 2, half, half, 8), sizes: optest.Ints(2, side, side, 20)}
				agrees(t, b, sessiontest.Request(given, y))
			}
			b.Do(b.Op("AssignVariableOp", handle, optest.Random(uint64(3+round), taps, taps, 20, 8)).Node)
		}
	}
}
