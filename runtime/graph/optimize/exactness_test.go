package optimize_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

func drawn(dims []int, draw func(i int) float32) *tensor.Tensor {
	values := make([]float32, tensor.Shape(dims).Count())
	for i := range values {
		values[i] = draw(i)
	}
	return tensor.Of(dims, values...)
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// exactInputs are whole numbers, so a sum of a few of them is the same in any order.
var exactInputs = map[string]func(r *rand.Rand) float32{
	"zeros":         func(*rand.Rand) float32 { return 0 },
	"mostly zeros":  func(r *rand.Rand) float32 { return float32(r.IntN(200) / 199) },
	"whole numbers": func(r *rand.Rand) float32 { return float32(r.IntN(19) - 9) },
	"large offsets": func(r *rand.Rand) float32 { return float32(10_000 + r.IntN(3)) },
	"outliers":      func(r *rand.Rand) float32 { return float32(r.IntN(3) - r.IntN(500)/499*1_000_000) },
}

// sameNumbers ends the test unless the tensors are equal element by element.
func sameNumbers(t *testing.T, got, want *tensor.Tensor) {
	t.Helper()
	if !got.Shape().Equal(want.Shape()) {
		t.Fatalf("got %v, want %v", got, want)
	}
	wanted := tensor.Data[float32](want)
	for i, value := range tensor.Data[float32](got) {
		if value != wanted[i] && (value == value || wanted[i] == wanted[i]) {
			t.Fatalf("element %d is %v, want %v", i, value, wanted[i])
		}
	}
}

// randomTail appends a few ops that a layer or a loop may take over.
func randomTail(b *builder, r *rand.Rand, y, residual output, channels int) output {
	for range 1 + r.IntN(5) {
		number := oneOf[float32](r, 0.1, 3, 0.25, 100.3, -10_000, 20_000, 1e6)
		operand := drawn(oneOf(r, nil, []int{channels}), func(i int) float32 { return number * float32(1+i%2) })
		switch name := oneOf(r, "AddV2", "Sub", "Mul", "RealDiv", "residual", "Relu"); name {
		case "residual":
			y = b.Op("AddV2", y, residual)
		case "Relu":
			y = b.Op(name, y)
		default:
			y = b.Op(name, y, operand)
		}
	}
	return y
}

// TestFusedFormsRoundAsTheirOpsDo uses sums that are exact, so any difference comes from what follows them.
func TestFusedFormsRoundAsTheirOpsDo(t *testing.T) {
	const channels = 16
	image := []int{1, 16, 16, channels}
	for name, c := range map[string]struct {
		dims, weights []int
		build         func(b *builder, x, w output) output
	}{
		"loop": {image, []int{channels}, func(b *builder, x, w output) output { return b.Op("Mul", x, w) }},
		"dense": {[]int{7, 40}, []int{40, channels}, func(b *builder, x, w output) output {
			return b.Op("MatMul", x, w)
		}},
		"deep dense": {[]int{7, 1100}, []int{1100, channels}, func(b *builder, x, w output) output {
			return b.Op("MatMul", x, w)
		}},
		"convolution": {image, []int{3, 3, channels, channels}, func(b *builder, x, w output) output {
			return b.Op("Conv2D", x, w, window("SAME", 1))
		}},
		"depthwise": {image, []int{3, 3, channels, 1}, func(b *builder, x, w output) output {
			return b.Op("DepthwiseConv2dNative", x, w, window("SAME", 1))
		}},
	} {
		for kind, draw := range exactInputs {
			t.Run(name+"/"+kind, func(t *testing.T) {
				for seed := range uint64(12) {
					b, r := sessiontest.New(t), rand.New(rand.NewPCG(seed, 1))
					x, w := b.Input(tensor.Float32), b.Const(drawn(c.weights, func(int) float32 { return float32(r.IntN(3) - 1) }))
					residual := b.Op("Softsign", c.build(b, b.Op("Neg", x), w))
					y := randomTail(b, r, c.build(b, x, w), residual, channels)
					if r.IntN(2) == 0 { // The layer is then a hidden one. Its result is copied exactly.
						copies := drawn([]int{channels, channels}, func(i int) float32 { return float32(1 - min(i%(channels+1), 1)) })
						y = b.Op("BatchMatMulV2", y, copies)
					}
					run := sessiontest.Request(feeds{x: drawn(c.dims, func(int) float32 { return draw(r) })}, y)
					sameNumbers(t, status.Must(b.Run(run))[0], status.Must(runPlainly(b, run))[0])
				}
			})
		}
	}
}

func TestSmallCasesAreExact(t *testing.T) {
	values := optest.Floats(0.1, 0.3, 123.456, 321.7)
	identity := drawn([]int{4, 4}, func(i int) float32 { return float32(1 - min(i%5, 1)) })
	near := optest.Shaped(optest.Floats(1e6, 1e6+1, 1e6+0.0625, 1e6-2), 1, 4)
	every := func(value float32) *tensor.Tensor { return optest.Floats(value, value, value, value) }
	for name, c := range map[string]struct {
		in, want *tensor.Tensor
		build    func(b *builder, x output) output
	}{
		"a product is rounded before the sum": {values, every(0), func(b *builder, x output) output {
			return b.Op("AddV2", b.Op("Mul", x, values), b.Op("Neg", b.Op("Square", x)))
		}},
		"a mean is taken off before the scale": {near, optest.Floats(0, 100.3, 100.3/16, -200.6),
			func(b *builder, x output) output {
				return b.Op("Mul", b.Op("Sub", b.Op("MatMul", x, identity), every(1e6)), every(100.3))
			}},
		"so is that of a batch norm": {near, optest.Floats(0, 100.3, 100.3/16, -200.6), func(b *builder, x output) output {
			y := b.Op("Conv2D", b.Op("Reshape", x, optest.Ints(1, 1, 1, 4)), optest.Shaped(identity, 1, 1, 4, 4),
				window("SAME", 1))
			return b.Op("FusedBatchNormV3", y, every(100.3), every(0), every(1e6), every(0),
				attrs{"is_training": false, "epsilon": float32(1)})
		}},
		"a large bias does not swallow a mean": {near, optest.Floats(-0.1, 0.9, 0.0625-float32(0.1), -2.1),
			func(b *builder, x output) output {
				y := b.Op("Conv2D", b.Op("Reshape", x, optest.Ints(1, 1, 1, 4)), optest.Shaped(identity, 1, 1, 4, 4),
					window("SAME", 1))
				y = b.Op("BiasAdd", y, every(-1e6))
				return b.Op("FusedBatchNormV3", y, every(1), every(0), every(0.1), every(0),
					attrs{"is_training": false, "epsilon": float32(1)})
			}},
		"the norm of a constant row is its offset": {optest.Shaped(every(1e6), 1, 4), values,
			func(b *builder, x output) output {
				mean, inverse := moments(b, x, -1)
				return b.Op("AddV2", b.Op("Mul", b.Op("Mul", b.Op("Sub", x, mean), inverse), values), values)
			}},
		"attention to one key is its value": {optest.Shaped(values, 1, 4, 1), every(321.7),
			func(b *builder, x output) output {
				scores := b.Op("AddV2", b.Op("BatchMatMulV2", x, x, attrs{"adj_y": true}), optest.Floats(-1e9, -1e9, -1e9, 0))
				return b.Op("BatchMatMulV2", b.Op("Softmax", scores), x)
			}},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			x := b.Input(tensor.Float32)
			sameNumbers(t, b.Fetch(feeds{x: c.in}, b.Op("Reshape", c.build(b, x), optest.Ints(4))), c.want)
		})
	}
}

// hiddenConvolution returns a convolution of a size for which Winograd's algorithm pays, and a layer that copies it.
func hiddenConvolution(b *builder, x output) (convolved, copied output) {
	const channels = 32
	convolved = b.Op("Conv2D", x, optest.Random(1, 3, 3, channels, channels), window("VALID", 1))
	copies := drawn([]int{1, 1, channels, channels}, func(i int) float32 { return float32(1 - min(i%(channels+1), 1)) })
	return convolved, b.Op("Conv2D", convolved, copies, window("VALID", 1))
}

func TestOnlyAHiddenLayerOnAnEvenImageDiffersFromThePlainProduct(t *testing.T) {
	const side, channels = 32, 32
	b := sessiontest.New(t)
	x := b.Input(tensor.Float32)
	convolved, copied := hiddenConvolution(b, x)
	even := tensor.Data[float32](optest.Random(2, 1, side, side, channels))
	for name, c := range map[string]struct {
		change   func(i int) float32
		fetches  []output
		winograd bool
	}{
		"hidden":   {func(i int) float32 { return even[i] }, []output{copied}, true},
		"fetched":  {func(i int) float32 { return even[i] }, []output{copied, b.Op("Relu", convolved)}, false},
		"compared": {func(i int) float32 { return even[i] }, []output{copied, b.Op("Greater", convolved, scalar(0))}, false},
		"with a hole": {func(i int) float32 {
			return even[i] * float32(min(max(i/channels%side-14, 0), 1))
		}, []output{copied}, false},
		"with a marker": {func(i int) float32 {
			if i == (12*side+12)*channels {
				return -1e9
			}
			return even[i]
		}, []output{copied}, false},
	} {
		t.Run(name, func(t *testing.T) {
			run := sessiontest.Request(feeds{x: drawn([]int{1, side, side, channels}, c.change)}, c.fetches...)
			got, want := status.Must(b.Run(run))[0], status.Must(runPlainly(b, run))[0]
			if differs := !slices.Equal(got.Bytes(), want.Bytes()); differs != c.winograd {
				t.Errorf("differing from the plain product is %v", differs)
			}
			for i, value := range tensor.Data[float32](got) {
				if plain := tensor.Data[float32](want)[i]; !(math.Abs(float64(value-plain)) < 1e-3) {
					t.Fatalf("element %d is %v, want %v", i, value, plain)
				}
			}
		})
	}
}

func TestAStepOfTrainingHidesItsConvolutions(t *testing.T) {
	const side, channels = 32, 32
	b := sessiontest.New(t)
	x, filter := b.Input(tensor.Float32), b.Input(tensor.Float32)
	dims, filterDims := []int{parallel.Team{}.Size(), side, side, channels}, []int{3, 3, channels, channels}
	forward := b.Op("Conv2D", x, filter, window("SAME", 1))
	backward := b.Op("Conv2DBackpropInput", b.Op("Shape", x), filter, x, window("SAME", 1))
	for name, y := range map[string]output{"forward": forward, "backward": backward} {
		gradient := b.Op("Conv2DBackpropFilter", x, b.Op("Shape", filter), y, window("SAME", 1))
		for _, fetches := range [][]output{{gradient}, {gradient, y}} {
			run := sessiontest.Request(feeds{x: optest.Random(1, dims...), filter: optest.Random(2, filterDims...)}, fetches...)
			got, want := status.Must(b.Run(run))[0], status.Must(runPlainly(b, run))[0]
			if differs := !slices.Equal(got.Bytes(), want.Bytes()); differs != (len(fetches) == 1) {
				t.Errorf("%s with %d fetches: differing from the plain product is %v", name, len(fetches), differs)
			}
			if found := errorOf(b, run); !(found < 1e-5) {
				t.Errorf("%s: the error is %v", name, found)
			}
		}
	}
}

func TestFusedOpsRefuseWhatTheirOpsDo(t *testing.T) {
	for name, c := range map[string]struct {
		inputs, rank int
		bad          []int
	}{
		"ReluGrad": {2, 2, []int{1, 3}}, "EluGrad": {2, 2, []int{3}}, "TanhGrad": {2, 2, []int{1, 3}},
		"BiasAddV1": {2, 1, []int{1}}, "BiasAdd": {2, 1, []int{1}}, "ClipByValue": {3, 2, []int{1, 3}},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			x, other := b.Input(tensor.Float32), b.Input(tensor.Float32)
			y := b.Op("Neg", b.Op(name, []any{x, other, other}[:c.inputs]...))
			for size := 1; size <= 20; size++ {
				square := []int{size, size}
				fed := feeds{x: optest.Random(1, square...), other: optest.Random(2, square[:c.rank]...)}
				agrees(t, b, sessiontest.Request(fed, y))
				b.Fails(status.InvalidArgument, name, feeds{x: optest.Random(1, size+1, 3), other: optest.Random(2, c.bad...)}, y)
			}
		})
	}
}

func TestAGradientPairsElementsAndDoesNotBroadcast(t *testing.T) {
	b := sessiontest.New(t)
	y, dy := b.Input(tensor.Float32), b.Input(tensor.Float32)
	got := b.Op("Neg", b.Op("TanhGrad", y, dy))
	b.Gives(optest.Shaped(optest.Floats(0, 0, 6), 3, 1), feeds{y: optest.Iota(3, 1), dy: optest.Iota(1, 3)}, got)
}

// TestTheOptimiserCanBeTurnedOff runs itself again, since the setting is read once.
func TestTheOptimiserCanBeTurnedOff(t *testing.T) {
	if os.Getenv("TFGO_OPTIMIZE") == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
		child.Env = append(os.Environ(), "TFGO_OPTIMIZE=0")
		printed, err := child.CombinedOutput()
		if err != nil || !strings.Contains(string(printed), fmt.Sprint("--- PASS: ", t.Name())) {
			t.Fatalf("%v: %s", err, printed)
		}
		return
	}
	b := sessiontest.New(t)
	x := b.Input(tensor.Float32)
	y := b.Op("Relu", b.Op("Neg", b.Op("MatMul", x, b.Read(b.Variable(optest.Iota(2, 1))))))
	fed := feeds{x: optest.Shaped(optest.Floats(5, -3), 1, 2)}
	if steps := b.Steps(sessiontest.Request(fed, y)); steps != "VarHandleOp ReadVariableOp MatMul Neg Relu" {
		t.Errorf("the steps are %q", steps)
	}
	b.Gives(optest.Shaped(optest.Floats(3), 1, 1), fed, y)
}
