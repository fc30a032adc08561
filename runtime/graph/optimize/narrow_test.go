package optimize_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/compute/layer"
	"libtfgo/runtime/compute/simd"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session"
	"libtfgo/runtime/run/session/sessiontest"
)

// withTypes puts the names of this CPU's narrow types in place of 8 and 16.
func withTypes(steps string) string {
	nameOf := func(precision layer.Precision) string {
		if tiles := precision.Tiles(); len(tiles) > 0 {
			return tiles[0].Right.String()
		}
		return ""
	}
	return strings.NewReplacer("8", nameOf(layer.Int8), "16", nameOf(layer.BFloat16)).Replace(steps)
}

// errorOf returns the largest error of an optimised run, over the largest value of a plain one.
func errorOf(b *builder, run session.Run) float64 {
	got, want := status.Must(b.Run(run)), status.Must(runPlainly(b, run))
	var largestError, largest float64
	for i, value := range tensor.Data[float32](want[0]) {
		largestError = max(largestError, math.Abs(float64(tensor.Data[float32](got[0])[i]-value)))
		largest = max(largest, math.Abs(float64(value)))
	}
	return largestError / largest
}

func TestLayersAreNarrowedWhereItIsSafeAndPays(t *testing.T) {
	dense := func(b *builder, x output, depth, channels int) output {
		return b.Op("MatMul", x, b.Read(b.Variable(optest.Random(uint64(depth), depth, channels))))
	}
	conv := func(b *builder, x output, taps, stride, depth, channels int) output {
		return b.Op("Conv2D", x, optest.Random(1, taps, taps, depth, channels), window("SAME", stride))
	}
	for name, c := range map[string]struct {
		dims  []int
		build func(b *builder, x output) output
		steps string
	}{
		"features stay wide, and so does a small layer": {[]int{5, 64}, func(b *builder, x output) output {
			first := b.Op("Relu", dense(b, b.Op("Neg", x), 64, 96))
			return dense(b, b.Op("Relu", dense(b, first, 96, 1000)), 1000, 10)
		}, "Neg _Dense _Dense8 _Dense"},
		"many inputs keep 16 bits": {[]int{5, 300}, func(b *builder, x output) output {
			return dense(b, x, 300, 64)
		}, "_Dense16"},
		"transposed weights and parts": {[]int{5, 16}, func(b *builder, x output) output {
			joined := b.Op("ConcatV2", []output{dense(b, x, 16, 48), dense(b, x, 16, 64)}, optest.Int(1))
			return b.Op("MatMul", joined, optest.Random(2, 870, 112), attrs{"transpose_b": true})
		}, "_Dense _Dense _Dense8"},
		"weights with outliers keep 16 bits": {[]int{5, 16}, func(b *builder, x output) output {
			weights := optest.Random(2, 128, 768)
			for i := range 768 {
				tensor.Data[float32](weights)[i] = 100
			}
			return b.Op("MatMul", b.Op("Relu", dense(b, x, 16, 128)), weights)
		}, "_Dense _Dense16"},
		"convolutions with a residual": {[]int{2, 9, 8, 3}, func(b *builder, x output) output {
			y := conv(b, b.Op("Relu", conv(b, x, 3, 1, 3, 32)), 3, 2, 32, 64)
			return b.Op("AddV2", conv(b, y, 1, 1, 64, 64), y)
		}, "_Convolution _Convolution8 _Convolution8"},
		"patches of an image": {[]int{2, 25, 30, 3}, func(b *builder, x output) output {
			return conv(b, x, 10, 10, 3, 64)
		}, "_Convolution16"},
		"patches that do not fill the width": {[]int{2, 20, 33, 3}, func(b *builder, x output) output {
			return conv(b, x, 10, 10, 3, 64)
		}, "_Convolution16"},
		"long attention": {[]int{2, 300, 64}, func(b *builder, x output) output {
			scores := b.Op("Mul", b.Op("BatchMatMulV2", x, x, attrs{"adj_y": true}), scalar(0.1))
			return b.Op("BatchMatMulV2", b.Op("Softmax", scores), x)
		}, "_Attention"},
	} {
		for precision, allowed := range map[string]float64{"int8": 0.04, "bfloat16": 0.01} {
			t.Run(name+"/"+precision, func(t *testing.T) {
				t.Setenv("TFGO_PRECISION", precision)
				b := sessiontest.New(t)
				x := b.Input(tensor.Float32)
				run, want := sessiontest.Request(feeds{x: optest.Random(9, c.dims...)}, c.build(b, x)), c.steps
				if precision == "bfloat16" {
					want = strings.ReplaceAll(want, "8", "16")
				}
				if steps := b.Steps(run); steps != withTypes(want) {
					t.Errorf("the steps are %q, want %q", steps, withTypes(want))
				}
				if found := errorOf(b, run); !(found < allowed) {
					t.Errorf("the error is %v", found)
				}
			})
		}
	}
}

func TestASmallLayerKeeps16BitsWhere8WouldLoseOne(t *testing.T) {
	t.Setenv("TFGO_PRECISION", "int8")
	simd.ForEachLevel(func(level simd.Level) {
		b, want := sessiontest.New(t), "_Dense _Dense8"
		if tiles := layer.Int8.Tiles(); len(tiles) > 1 && tiles[0].PairsSaturate {
			want = "_Dense _Dense16"
		}
		x := b.Input(tensor.Float32)
		y := b.Op("MatMul", b.Op("Relu", b.Op("MatMul", x, optest.Random(1, 16, 96))), optest.Random(2, 96, 80))
		if steps := b.Steps(sessiontest.Request(feeds{x: optest.Random(3, 5, 16)}, y)); steps != withTypes(want) {
			t.Errorf("%v: the steps are %q, want %q", level, steps, withTypes(want))
		}
	})
}

func TestARunThatTrainsIsNotNarrowed(t *testing.T) {
	t.Setenv("TFGO_PRECISION", "int8")
	b := sessiontest.New(t)
	x := b.Input(tensor.Float32)
	layers := func(b *builder, x output) output { return b.Op("MatMul", x, optest.Random(1, 256, 256)) }
	y := repeatedly(b, layers(b, x), 2, layers)
	for name, c := range map[string]struct {
		written *tensor.Tensor
		op      string
	}{"weights": {optest.Floats(1, 2), "_Dense"}, "a counter": {optest.Int(1), withTypes("_Dense16")}} {
		run := sessiontest.Request(feeds{x: optest.Random(2, 3, 256)}, y)
		run.Targets = []*graph.Node{b.Op("AssignAddVariableOp", b.Variable(c.written), c.written).Node}
		if ops := opsRun(b, run); ops[c.op] != 3 {
			t.Errorf("a run that writes %s has the ops %v", name, ops)
		}
	}
}

func TestNarrowWeightsTakeThePlaceOfThoseInACheckpoint(t *testing.T) {
	t.Setenv("TFGO_PRECISION", "bfloat16")
	for name, c := range map[string]struct {
		disturb func(dataFile string) error
		code    status.Code
	}{
		"left alone": {func(string) error { return nil }, status.OK},
		"deleted":    {os.Remove, status.OK},
		"written over": {
			func(file string) error { return os.WriteFile(file, make([]byte, matrixBytes), 0o600) }, status.DataLoss,
		},
	} {
		simd.ForEachLevel(func(level simd.Level) {
			if len(layer.BFloat16.Tiles()) == 0 {
				return
			}
			t.Run(name+"/"+level.String(), func(t *testing.T) {
				original := optest.Random(1, side, side)
				m, prefix := newMeter(t), filepath.Join(t.TempDir(), "weights")
				x, handle := m.Input(tensor.Float32), m.Variable(scalar(0))
				location, names, whole := tensor.Scalar(prefix), tensor.Vector("w"), tensor.Vector("")
				save := sessiontest.Request(feeds{x: original})
				save.Targets = []*graph.Node{m.Op("SaveV2", location, names, whole, []output{x}).Node}
				m.Check(m.run(save))
				restored := m.Op("RestoreV2", location, names, whole, attrs{"dtypes": []tensor.DType{tensor.Float32}})
				m.Do(m.Op("AssignVariableOp", handle, restored).Node)
				m.Session.RestoredFrom(prefix)

				run := sessiontest.Request(feeds{x: optest.Random(2, 1, side)}, m.Op("MatMul", x, m.Read(handle)))
				m.Check(m.run(run))
				m.holdsAtMost(0.5)
				m.Check(c.disturb(prefix + ".data-00000-of-00001"))
				m.Check(m.run(run))

				before, read := buffer.InUse(), sessiontest.Request(nil, m.Read(handle))
				if c.code != status.OK {
					m.Refuses(m.run(read), c.code, "has changed since it was loaded")
					if leaked := buffer.InUse() - before; leaked >= matrixBytes {
						t.Errorf("the failed read keeps %d bytes", leaked)
					}
					return
				}
				optest.Equal(t, status.Must(m.Run(read))[0], original, 0)
			})
		})
	}
}

func TestProductsOfHalvesArePacked(t *testing.T) {
	for _, dtype := range []tensor.DType{tensor.BFloat16, tensor.Float16} {
		b := sessiontest.New(t)
		x := b.Input(dtype)
		halves := func(seed uint64, dims ...int) *tensor.Tensor { return optest.As(dtype, optest.Random(seed, dims...)) }
		y := b.Op("Relu", b.Op("Conv2D", x, halves(1, 3, 3, 16, 64), window("SAME", 2)))
		y = b.Op("Cast", b.Op("BatchMatMulV2", y, halves(2, 64, 96)), attrs{"DstT": tensor.Float32})
		run := sessiontest.Request(feeds{x: halves(3, 2, 5, 6, 16)}, y)
		if steps := b.Steps(run); !strings.Contains(steps, "_Convolution") || !strings.Contains(steps, "_Dense") {
			t.Errorf("%v: the steps are %q", dtype, steps)
		}
		if found := errorOf(b, run); !(found < 0.01) {
			t.Errorf("%v: the error is %v", dtype, found)
		}
		b.Fails(status.InvalidArgument, "Conv2D", feeds{x: halves(3, 2, 5, 6, 7)}, y)
	}
}
