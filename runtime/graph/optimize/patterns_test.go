package optimize_test

import (
	"math"
	"slices"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/graph"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session"
	"libtfgo/runtime/run/session/sessiontest"
)

type (
	builder = sessiontest.Builder
	feeds   = sessiontest.Feeds
	attrs   = optest.Attrs
	output  = graph.Output
)

func scalar(v float32) *tensor.Tensor { return tensor.Scalar(v) }

// runPlainly runs each op by itself.
func runPlainly(b *builder, run session.Run) ([]*tensor.Tensor, error) {
	run.Once = true
	return b.Run(run)
}

// agrees checks that a run succeeds, with the results of the same run without the optimiser.
func agrees(t *testing.T, b *builder, run session.Run) {
	t.Helper()
	if err := agreesOrIsRefused(t, b, run); err != nil {
		t.Fatal(err)
	}
}

// agreesOrIsRefused also accepts that both runs refuse their inputs, and then returns the error.
func agreesOrIsRefused(t *testing.T, b *builder, run session.Run) error {
	t.Helper()
	got, gotErr := b.Run(run)
	want, wantErr := runPlainly(b, run)
	if gotErr != nil || wantErr != nil {
		if status.CodeOf(gotErr) != status.InvalidArgument || status.CodeOf(wantErr) != status.InvalidArgument {
			t.Fatalf("optimised: %v; plain: %v", gotErr, wantErr)
		}
		return gotErr
	}
	for i := range want {
		optest.Equal(t, got[i], want[i], 2e-4)
	}
	return nil
}

// hasStepsForAnyBatch checks the results and the steps for so many batch sizes that the last plan serves them all.
func hasStepsForAnyBatch(t *testing.T, b *builder, x, y output, example []int, want string) {
	t.Helper()
	for batch := range 10 {
		run := sessiontest.Request(feeds{x: optest.Random(6, append([]int{batch}, example...)...)}, y)
		agrees(t, b, run)
		if steps := b.Steps(run); batch > 0 && steps != want {
			t.Errorf("the steps for a batch of %d are %q, want %q", batch, steps, want)
		}
	}
}

func window(padding string, stride int) attrs {
	return attrs{"padding": padding, "strides": []int{1, stride, stride, 1}}
}

func moments(b *builder, x output, axes ...int32) (mean, inverse output) {
	keep := attrs{"keep_dims": true}
	mean = b.Op("Mean", x, optest.Ints(axes...), keep)
	variance := b.Op("Mean", b.Op("SquaredDifference", x, b.Op("StopGradient", mean)), optest.Ints(axes...), keep)
	return mean, b.Op("Rsqrt", b.Op("AddV2", variance, scalar(1e-3)))
}

func TestHingesKeepTheirValuesAtTheInfinities(t *testing.T) {
	slopes := optest.Floats(0.25, 0, -0.5, 1)
	for name, build := range map[string]func(b *builder, y output) output{
		"by ReLUs": func(b *builder, y output) output {
			return b.Op("Sub", b.Op("Relu", y), b.Op("Mul", slopes, b.Op("Relu", b.Op("Neg", y))))
		},
		"by sizes": func(b *builder, y output) output {
			return b.Op("AddV2", b.Op("Relu", y), b.Op("Mul", slopes, b.Op("Sub", y, b.Op("Abs", y))))
		},
		"as a correction": func(b *builder, y output) output {
			return b.Op("Sub", y, b.Op("Mul", slopes, b.Op("Minimum", y, scalar(0))))
		},
		"by a select": func(b *builder, y output) output {
			return b.Op("SelectV2", b.Op("Less", y, scalar(0)), b.Op("Mul", slopes, y), y)
		},
		"flat without a product": func(b *builder, y output) output {
			return b.Op("Neg", b.Op("Minimum", b.Op("Neg", y), scalar(0)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			x := b.Input(tensor.Float32)
			y := build(b, b.Op("MatMul", x, optest.Shaped(optest.Floats(1, 2, -3, 4), 1, 4)))
			ends := optest.Floats(float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.NaN()), 2, -2)
			agrees(t, b, sessiontest.Request(feeds{x: optest.Shaped(ends, 5, 1)}, y))
		})
	}
}

func TestPatterns(t *testing.T) {
	row := func(seed uint64) *tensor.Tensor { return optest.Random(seed, 4) }
	image := []int{2, 5, 6, 4}
	for name, c := range map[string]struct {
		dims  []int
		build func(b *builder, x output) output
		steps string
	}{
		"constants and shapes fold": {image, func(b *builder, x output) output {
			return b.Op("Fill", b.Op("Shape", x), b.Op("Neg", scalar(2)))
		}, ""},
		"a large fill does not fold": {image, func(b *builder, _ output) output {
			return b.Op("Fill", optest.Ints(1<<19), scalar(2))
		}, "Fill"},
		"idle ops go": {image, func(b *builder, x output) output {
			swapped := b.Op("Transpose", b.Op("Mul", scalar(1), x), optest.Ints(0, 3, 1, 2))
			flat := b.Op("Reshape", b.Op("Transpose", swapped, optest.Ints(0, 2, 3, 1)), optest.Ints(-1))
			return b.Op("Reshape", flat, optest.Ints(60, 4))
		}, "Reshape"},
		"repeats are shared": {image, func(b *builder, x output) output {
			sum := func(keep bool) output { return b.Op("Sum", x, optest.Ints(0), attrs{"keep_dims": keep}) }
			return b.Op("Sub", b.Op("AddN", []output{sum(true), sum(true)}), sum(false))
		}, "Sum Sum _Chain"},
		"equal texts are shared, and no others": {[]int{4}, func(b *builder, x output) output {
			joined := func(text string) output {
				return b.Op("StringJoin", []output{b.Op("AsString", x), b.Const(tensor.Scalar(text))})
			}
			return b.Op("Pack", []output{joined("a"), joined("a"), joined("a\x00")})
		}, "AsString StringJoin StringJoin Pack"},
		"a select of elements": {image, func(b *builder, x output) output {
			return b.Op("Select", b.Op("Greater", x, scalar(0)), x, b.Op("Mul", x, row(1)))
		}, "_Chain"},
		"a select of rows": {[]int{4, 4}, func(b *builder, x output) output {
			return b.Op("Select", b.Op("Greater", row(2), scalar(0)), x, b.Op("Mul", x, row(1)))
		}, "Mul Select"},
		"dense with variables": {[]int{3, 4}, func(b *builder, x output) output {
			product := b.Op("MatMul", x, b.Read(b.Variable(optest.Random(1, 4, 4))), attrs{"transpose_b": true})
			return b.Op("Relu", b.Op("AddV2", b.Op("BiasAdd", product, b.Read(b.Variable(row(2)))), x))
		}, "_Dense"},
		"dense with heads": {[]int{2, 3, 4}, func(b *builder, x output) output {
			heads := b.Op("Reshape", b.Op("BatchMatMulV2", x, optest.Random(1, 4, 6)), optest.Ints(2, 3, 2, 3))
			return b.Op("AddV2", heads, optest.Random(2, 2, 3))
		}, "_Dense"},
		"a convolution along one axis": {[]int{2, 7, 4}, func(b *builder, x output) output {
			y := b.Op("Conv2D", b.Op("ExpandDims", x, optest.Int(1)), optest.Random(1, 1, 3, 4, 4), window("SAME", 1))
			return b.Op("Relu", b.Op("BiasAdd", b.Op("Squeeze", y, attrs{"squeeze_dims": []int{1}}), row(2)))
		}, "ExpandDims _Convolution"},
		"dense by way of a matrix": {[]int{2, 3, 4}, func(b *builder, x output) output {
			product := b.Op("MatMul", b.Op("Reshape", x, optest.Ints(-1, 4)), optest.Random(1, 4, 4))
			return b.Op("AddV2", b.Op("BiasAdd", b.Op("Reshape", product, b.Op("Shape", x)), row(2)), x)
		}, "Reshape _Dense"},
		"dense on a concatenation": {[]int{3, 16}, func(b *builder, x output) output {
			wide := b.Op("MatMul", x, optest.Random(1, 16, 32))
			joined := b.Op("ConcatV2", []output{x, wide, x}, optest.Int(1))
			return b.Op("Relu", b.Op("AddV2", b.Op("MatMul", joined, optest.Random(2, 64, 32)), wide))
		}, "_Dense _Dense"},
		"a pointwise convolution on a concatenation": {[]int{2, 3, 4, 16}, func(b *builder, x output) output {
			wide := b.Op("Conv2D", x, optest.Random(1, 1, 1, 16, 48), window("SAME", 1))
			joined := b.Op("ConcatV2", []output{b.Op("Tanh", wide), x}, optest.Int(-1))
			return b.Op("Conv2D", joined, optest.Random(2, 1, 1, 64, 5), window("VALID", 1))
		}, "_Convolution _Convolution"},
		"einsum": {image, func(b *builder, x output) output {
			return b.Op("Einsum", []output{x, b.Const(optest.Random(1, 6, 4, 2, 3))}, attrs{"equation": "...cd,cdef->...ef"})
		}, "_Dense"},
		"gelu": {[]int{3, 4}, func(b *builder, x output) output {
			y := b.Op("MatMul", x, optest.Random(1, 4, 4))
			return b.Op("Mul", b.Op("Mul", scalar(0.5), y), b.Op("Erfc", b.Op("Mul", b.Op("Neg", y), scalar(math.Sqrt2/2))))
		}, "_Dense"},
		"Keras's PReLU": {image, func(b *builder, x output) output {
			y := b.Op("Conv2D", x, optest.Random(1, 3, 3, 4, 4), window("SAME", 1))
			return b.Op("AddV2", b.Op("Relu", y), b.Op("Mul", b.Op("Neg", row(2)), b.Op("Relu", b.Op("Neg", y))))
		}, "_Convolution"},
		"a PReLU by sizes, on long rows": {[]int{700, 4}, func(b *builder, x output) output {
			y := b.Op("MatMul", x, optest.Random(1, 4, 7))
			below := b.Op("Mul", b.Op("Mul", optest.Random(2, 7), b.Op("Sub", y, b.Op("Abs", y))), scalar(0.5))
			return b.Op("Add", b.Op("Maximum", scalar(0), y), below)
		}, "_Dense"},
		"a PReLU by a select": {[]int{3, 4}, func(b *builder, x output) output {
			y := b.Op("MatMul", x, optest.Random(1, 4, 4))
			return b.Op("Select", b.Op("Greater", y, scalar(0)), y, b.Op("Mul", y, row(2)))
		}, "_Dense"},
		"a select by another threshold": {[]int{3, 4}, func(b *builder, x output) output {
			y := b.Op("MatMul", x, optest.Random(1, 4, 4))
			return b.Op("Select", b.Op("Greater", y, scalar(0.5)), y, b.Op("Mul", y, row(2)))
		}, "_Dense"},
		"a leaky ReLU by a maximum": {[]int{3, 4}, func(b *builder, x output) output {
			y := b.Op("MatMul", x, optest.Random(1, 4, 4))
			return b.Op("Maximum", b.Op("Mul", y, scalar(0.2)), y)
		}, "_Dense"},
		"a hinge that is not at zero": {[]int{3, 4}, func(b *builder, x output) output {
			y := b.Op("MatMul", x, optest.Random(1, 4, 4))
			return b.Op("AddV2", b.Op("Relu", y), b.Op("Mul", row(2), b.Op("Minimum", y, scalar(0.1))))
		}, "_Dense"},
		"a product with two users": {[]int{3, 4}, func(b *builder, x output) output {
			y := b.Op("MatMul", x, optest.Random(1, 4, 4))
			return b.Op("Pack", []output{b.Op("Relu", y), y})
		}, "_Dense Relu Pack"},
		"a scale after a residual": {[]int{3, 4}, func(b *builder, x output) output {
			return b.Op("Mul", b.Op("AddV2", b.Op("MatMul", x, optest.Random(1, 4, 4)), x), row(2))
		}, "_Dense"},
		"a scale after a bias and a residual": {[]int{3, 4}, func(b *builder, x output) output {
			return b.Op("Mul", b.Op("AddV2", b.Op("BiasAdd", b.Op("MatMul", x, optest.Random(1, 4, 4)), row(3)), x), row(2))
		}, "_Dense"},
		"two products and a bias": {[]int{3, 4}, func(b *builder, x output) output {
			sum := b.Op("AddV2", b.Op("MatMul", x, optest.Random(1, 4, 4)), b.Op("MatMul", x, optest.Random(2, 4, 4)))
			return b.Op("Tanh", b.Op("BiasAdd", sum, row(3)))
		}, "_Dense _Dense"},
		"an infinite scale": {[]int{3, 4}, func(b *builder, x output) output {
			return b.Op("Mul", b.Op("MatMul", x, optest.Random(1, 4, 4)), scalar(float32(math.Inf(1))))
		}, "_Dense"},
		"a division that is no product": {[]int{3, 4}, func(b *builder, x output) output {
			return b.Op("RealDiv", b.Op("MatMul", x, optest.Random(1, 4, 4)), scalar(3))
		}, "_Dense"},
		"padded convolution with batch norm": {image, func(b *builder, x output) output {
			padded := b.Op("Pad", x, optest.Shaped(optest.Ints(0, 0, 0, 1, 2, 1, 0, 0), 4, 2))
			y := b.Op("Conv2D", padded, optest.Random(1, 3, 3, 4, 4), window("SAME", 2))
			return b.Op("Relu6", b.Op("FusedBatchNormV3", y, row(2), row(3), row(4), b.Op("Square", row(5)),
				attrs{"is_training": false}))
		}, "_Convolution"},
		"convolutions with the first batch norm": {image, func(b *builder, x output) output {
			for _, scales := range []bool{true, false} {
				y := b.Op("Conv2D", x, optest.Random(1, 3, 3, 4, 4), window("SAME", 1))
				x = b.Op("Relu", b.Op("BatchNormWithGlobalNormalization", y, row(2), b.Op("Square", row(3)), row(4), row(5),
					attrs{"variance_epsilon": float32(0.5), "scale_after_normalization": scales}))
			}
			return x
		}, "_Convolution _Convolution"},
		"grouped convolution": {image, func(b *builder, x output) output {
			return b.Op("Sub", b.Op("RealDiv", b.Op("Conv2D", x, optest.Random(1, 2, 2, 2, 4), window("VALID", 1)), scalar(4)),
				row(2))
		}, "_Convolution"},
		"depthwise with swish": {image, func(b *builder, x output) output {
			y := b.Op("Mul", b.Op("DepthwiseConv2dNative", x, optest.Random(1, 3, 3, 4, 2), window("SAME", 1)),
				optest.Random(2, 1, 1, 1, 8))
			return b.Op("Mul", y, b.Op("Sigmoid", y))
		}, "_Depthwise"},
		"chain": {image, func(b *builder, x output) output {
			return b.Op("Maximum", b.Op("Tanh", b.Op("BiasAdd", x, row(1))),
				b.Op("LeakyRelu", b.Op("Mul", x, optest.Random(2, 6, 1))))
		}, "_Chain"},
		"attention by einsum": {image, func(b *builder, x output) output {
			scores := b.Op("Einsum", []output{b.Op("Cos", x), x}, attrs{"equation": "aecd,abcd->acbe"})
			mask := b.Op("Greater", optest.Random(1, 5, 5), scalar(-1))
			weights := b.Op("Softmax", b.Op("SelectV2", mask, b.Op("Mul", scores, scalar(0.5)), scalar(-1e9)))
			return b.Op("Einsum", []output{weights, x}, attrs{"equation": "acbe,aecd->abcd"})
		}, "Cos _Attention"},
		"attention by batched products": {[]int{2, 70, 3}, func(b *builder, x output) output {
			scores := b.Op("RealDiv", b.Op("BatchMatMulV2", x, x, attrs{"adj_y": true}), scalar(3))
			return b.Op("BatchMatMulV2", b.Op("Softmax", b.Op("AddV2", optest.Random(1, 2, 1, 70), scores)), x)
		}, "_Attention"},
		"RMS norm": {image, func(b *builder, x output) output {
			meanSquare := b.Op("Mean", b.Op("Square", x), optest.Ints(-1), attrs{"keep_dims": true})
			return b.Op("Mul", b.Op("Mul", x, b.Op("Rsqrt", b.Op("AddV2", meanSquare, scalar(1e-6)))), row(1))
		}, "_Chain"},
		"group norm": {[]int{2, 5, 3, 8}, func(b *builder, x output) output {
			mean, inverse := moments(b, x, 1, 3)
			return b.Op("Mul", b.Op("Mul", b.Op("Sub", x, mean), inverse), optest.Random(1, 3, 8))
		}, "_Chain"},
		"softmax with a mask": {image, func(b *builder, x output) output {
			kept := b.Op("Cast", b.Op("Greater", x, row(1)), attrs{"DstT": tensor.Float32})
			return b.Op("Softmax", b.Op("AddV2", x, b.Op("Mul", b.Op("Sub", scalar(1), kept), scalar(-1e4))))
		}, "_Chain"},
		"softmax spelt out": {image, func(b *builder, x output) output {
			keep := attrs{"keep_dims": true}
			powers := b.Op("Exp", b.Op("Sub", x, b.Op("Max", x, optest.Ints(-1), keep)))
			return b.Op("RealDiv", powers, b.Op("Sum", powers, optest.Ints(-1), keep))
		}, "_Chain"},
		"the gradient of a mean": {image, func(b *builder, x output) output {
			spread := b.Op("BroadcastTo", b.Op("Neg", b.Op("Mean", x, optest.Ints(-1), attrs{"keep_dims": true})),
				b.Op("Shape", x))
			return b.Op("AddN", []output{b.Op("RealDiv", spread, scalar(3)), x, b.Op("Mul", x, x)})
		}, "_Chain _Chain"},
		"a chain that ends in a sum": {image, func(b *builder, x output) output {
			return b.Op("Sum", b.Op("Square", x), optest.Ints(2, 3))
		}, "_Chain"},
		"layer norm, distributed": {image, func(b *builder, x output) output {
			mean, inverse := moments(b, x, -1)
			k := b.Op("Mul", inverse, row(1))
			return b.Op("AddV2", b.Op("Mul", x, k), b.Op("Sub", row(2), b.Op("Mul", mean, k)))
		}, "_Chain"},
		"layer norm, negated": {image, func(b *builder, x output) output {
			mean, k := moments(b, x, -1)
			return b.Op("AddV2", b.Op("Mul", x, k), b.Op("AddV2", b.Op("Mul", b.Op("Neg", mean), k), row(2)))
		}, "_Chain"},
		"layer norm, centred": {image, func(b *builder, x output) output {
			mean, inverse := moments(b, x, -1)
			return b.Op("AddV2", b.Op("Mul", b.Op("Mul", b.Op("Sub", x, mean), inverse), row(1)), row(2))
		}, "_Chain"},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			x := b.Input(tensor.Float32)
			y := c.build(b, x)
			run := sessiontest.Request(feeds{x: optest.Random(9, c.dims...)}, y)
			if steps := b.Steps(run); steps != c.steps {
				t.Errorf("the steps are %q, want %q", steps, c.steps)
			}
			agrees(t, b, run)
			// So many shapes that the last plan serves them all, with empty and wrong ones among them.
			for size := range 12 {
				for axis := range c.dims {
					dims := slices.Clone(c.dims)
					dims[axis] = size
					err := agreesOrIsRefused(t, b, sessiontest.Request(feeds{x: optest.Random(9, dims...)}, y))
					if err != nil && size == c.dims[axis] {
						t.Fatal(err)
					}
				}
			}
		})
	}
}

func TestALayerTakesOverAnyFormulaOfItsResult(t *testing.T) {
	for name, build := range map[string]func(b *builder, y output) output{
		"two bounds": func(b *builder, y output) output {
			return b.Op("Maximum", b.Op("Minimum", y, scalar(0.5)), scalar(-0.25))
		},
		"a clip":        func(b *builder, y output) output { return b.Op("ClipByValue", y, scalar(-1), scalar(0.5)) },
		"a capped ReLU": func(b *builder, y output) output { return b.Op("Minimum", b.Op("Relu", y), scalar(1)) },
		"crossed bounds": func(b *builder, y output) output {
			return b.Op("Maximum", b.Op("Minimum", y, scalar(-1)), scalar(1))
		},
		"a bound that is no number": func(b *builder, y output) output {
			return b.Op("Maximum", y, scalar(float32(math.NaN())))
		},
		"mish": func(b *builder, y output) output { return b.Op("Mul", y, b.Op("Tanh", b.Op("Softplus", y))) },
		"a threshold": func(b *builder, y output) output {
			return b.Op("Mul", y, b.Op("Cast", b.Op("Greater", y, scalar(0.5)), attrs{"DstT": tensor.Float32}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			x, rows := b.Input(tensor.Float32), optest.Random(1, 300, 5)
			tensor.Data[float32](rows)[0], tensor.Data[float32](rows)[5] = float32(math.NaN()), float32(math.Inf(1))
			run := sessiontest.Request(feeds{x: rows}, build(b, b.Op("MatMul", x, optest.Random(2, 5, 21))))
			agrees(t, b, run)
			if steps := b.Steps(run); steps != "_Dense" {
				t.Errorf("the steps are %q", steps)
			}
		})
	}
}
