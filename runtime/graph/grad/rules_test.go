package grad

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op"
)

type shape = tensor.Shape

// trial gives the arguments for one node of each of some ops.
type trial struct {
	ops   string
	dtype tensor.DType
	args  func(b *bench) []any
}

var trials []trial

func try(ops string, args func(b *bench) []any) {
	trials = append(trials, trial{ops, tensor.Float64, args})
}

// try32 is for ops that compute in float32.
func try32(ops string, args func(b *bench) []any) {
	trials = append(trials, trial{ops, tensor.Float32, args})
}

func of(args ...any) []any { return args }

// z is a complex input.
func (b *bench) z(shape ...int) value { return b.complex(b.x(shape...), b.x(shape...)) }

// tryBoth runs a trial on real and on complex inputs.
func tryBoth(ops string, args func(b *bench, x func(...int) value) []any) {
	try(ops, func(b *bench) []any { return args(b, b.x) })
	try(ops, func(b *bench) []any { return args(b, b.z) })
}

// differentiable returns the outputs of a node that gradients flow back from.
func differentiable(name string, outputs []value) []value {
	if strings.HasPrefix(name, "FusedBatchNorm") || name == "CTCLoss" {
		return outputs[:1]
	}
	return slices.DeleteFunc(outputs, func(v value) bool { return !typeOf(v).Is(tensor.Floats | tensor.Complexes) })
}

func TestRulesAgreeWithFiniteDifferences(t *testing.T) {
	for _, trial := range trials {
		for name := range strings.FieldsSeq(trial.ops) {
			for _, shaped := range []bool{true, false} {
				t.Run(name, func(t *testing.T) {
					b := newBench(t, trial.dtype, shaped)
					if err := status.Try(func() { b.check(differentiable(name, b.ops(name, trial.args(b)...))...) }); err != nil {
						t.Fatal(err)
					}
				})
			}
		}
	}
}

// testedElsewhere have tests of their own, because they are stateful, route values, or are not true derivatives.
const testedElsewhere = `ReadVariableOp ResourceGather ResourceGatherNd RefIdentity Switch RefSwitch Merge RefMerge
	PartitionedCall StatefulPartitionedCall PreventGradient ` + straightThrough

func TestEveryRuleIsTried(t *testing.T) {
	tried := strings.Fields(testedElsewhere)
	for _, trial := range trials {
		tried = append(tried, strings.Fields(trial.ops)...)
	}
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		if !slices.Contains(tried, name) {
			t.Errorf("no test checks the gradient of %s", name)
		}
	}
	for name := range stopsGradient {
		if op.Lookup(name) == nil || rules[name] != nil {
			t.Errorf("%s stops gradients, but is no op or has a rule", name)
		}
	}
}

// Elementwise ops.
func init() {
	tryBoth(`Neg Square Exp Expm1 Sin Cos Sinh Cosh Tanh Sigmoid Inv Reciprocal Identity Snapshot`,
		func(_ *bench, x func(...int) value) []any { return of(x(2, 3)) })
	try(`Abs Sign Tan Atan Asinh Erf Erfc Relu Elu Selu Softplus Softsign L2Loss Softmax LogSoftmax`,
		func(b *bench) []any { return of(b.x(2, 3)) })
	try("Log Log1p Sqrt Rsqrt Asin Acos Atanh Erfinv Ndtri Lgamma Digamma", func(b *bench) []any {
		return of(b.between(0.1, 0.9, 5))
	})
	try("Log Log1p Sqrt Rsqrt Tan Asin Acos Atan Asinh Acosh Atanh Conj", func(b *bench) []any { return of(b.z(5)) })
	try("Acosh", func(b *bench) []any { return of(b.between(1.2, 3, 5)) })
	try("Relu6", func(b *bench) []any { return of(b.between(-3, 9, 8)) })
	try("LeakyRelu", func(b *bench) []any { return of(b.x(6), attrs{"alpha": float32(-0.25)}) })
	try("ReluGrad Relu6Grad LeakyReluGrad", func(b *bench) []any { return of(b.x(6), b.x(6)) })
	tryBoth("TanhGrad SigmoidGrad", func(_ *bench, x func(...int) value) []any { return of(x(4), x(4)) })
	try("Real Imag Angle ComplexAbs", func(b *bench) []any { return of(b.z(4), attrs{"Tout": tensor.Float64}) })
	try("Complex", func(b *bench) []any { return of(b.x(2, 1), b.x(3), attrs{"Tout": tensor.Complex128}) })
	try32("Cast", func(b *bench) []any { return of(b.x(3), attrs{"DstT": tensor.Float64}) })
	try("Cast", func(b *bench) []any { return of(b.z(3), attrs{"DstT": tensor.Float64}) })
	try("CheckNumerics CheckNumericsV2", func(b *bench) []any { return of(b.x(3), attrs{"message": "x"}) })
	try("EnsureShape PlaceholderWithDefault", func(b *bench) []any {
		return of(b.x(3), attrs{"shape": tensor.Ranked(shape{3})})
	})

	for _, shapes := range [][2]shape{{{2, 3}, {2, 3}}, {{2, 1, 3}, {4, 1}}, {{}, {3}}, {{0, 2}, {2}}} {
		tryBoth("Add AddV2 Sub Mul MulNoNan Div RealDiv DivNoNan SquaredDifference Xdivy",
			func(_ *bench, x func(...int) value) []any { return of(x(shapes[0]...), x(shapes[1]...)) })
		try("Maximum Minimum Atan2 FloorMod", func(b *bench) []any { return of(b.x(shapes[0]...), b.x(shapes[1]...)) })
		try("Pow Xlogy Xlog1py", func(b *bench) []any {
			return of(b.between(0.5, 2, shapes[0]...), b.between(0.5, 2, shapes[1]...))
		})
	}
	try("Pow Xlogy Xlog1py", func(b *bench) []any { return of(b.z(3), b.z(3)) })
	try("Pow", func(b *bench) []any { return of(b.x(4), 3.0) })
	try("AddN IdentityN Pack", func(b *bench) []any { x := b.x(2); return of([]value{x, b.x(2), x}) })
	try("ClipByValue", func(b *bench) []any { return of(b.x(2, 4), b.between(-1, -0.5), b.between(0.5, 1)) })
	try("Select", func(b *bench) []any { return of(b.constant(tensor.Vector(true, false)), b.x(2, 3), b.x(2, 3)) })
	try("SelectV2", func(b *bench) []any { return of(b.constant(tensor.Vector(true, false, true)), b.x(2, 1), b.x()) })
}

// Reductions.
func init() {
	for _, axes := range []any{1, []int{-1, 0}, []int{}, []int{0, 1, 2}} {
		for _, keep := range []attrs{{"keep_dims": false}, {"keep_dims": true}} {
			try("Sum Mean Max Min Prod EuclideanNorm", func(b *bench) []any { return of(b.x(2, 3, 2), axes, keep) })
		}
	}
	try("Sum Mean Prod", func(b *bench) []any { return of(b.z(2, 3), b.longs(shape{1}, 1)) })
	try("Sum Mean Max Prod", func(b *bench) []any { return of(b.x(), []int{}) })
	try("Sum Mean Prod", func(b *bench) []any { return of(b.x(0, 3), 1) })
	withZeros := func(b *bench) value { return b.given(shape{2, 4}, 2, 0, 3, 4, 0.5, 0, 3, 0) }
	try("Prod", func(b *bench) []any { return of(withZeros(b), 1) })
	for _, scan := range []attrs{{}, {"reverse": true}, {"exclusive": true}, {"reverse": true, "exclusive": true}} {
		tryBoth("Cumsum Cumprod", func(_ *bench, x func(...int) value) []any { return of(x(3, 2), 0, scan) })
		try("Cumprod", func(b *bench) []any { return of(withZeros(b), -1, scan) })
	}
	try("SegmentSum SegmentMean SegmentMax SegmentMin", func(b *bench) []any { return of(b.x(4, 2), []int{0, 0, 2, 2}) })
	try("UnsortedSegmentSum UnsortedSegmentMax UnsortedSegmentMin",
		func(b *bench) []any { return of(b.x(2, 2, 3), b.longs(shape{2, 2}, 1, -1, 0, 1), 2) })
	for _, name := range []string{"SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN"} {
		try(name, func(b *bench) []any { return of(b.x(4, 2), []int{3, 0, 3}, []int{0, 0, 2}) })
		try(name+"WithNumSegments", func(b *bench) []any { return of(b.x(4, 2), []int{3, 0, 3}, []int{0, 0, 2}, 4) })
	}
	try("TopKV2", func(b *bench) []any { return of(b.x(2, 2, 4), 2) })
	try("TopK", func(b *bench) []any { return of(b.x(5), attrs{"k": 3}) })
}

// Ops that move elements.
func init() {
	try("Reshape", func(b *bench) []any { return of(b.x(2, 3), []int{-1, 2}) })
	try("ExpandDims", func(b *bench) []any { return of(b.x(2, 3), 1) })
	try("Squeeze", func(b *bench) []any { return of(b.x(2, 1)) })
	try("Fill", func(b *bench) []any { return of([]int{2, 3}, b.x()) })
	try("BroadcastTo", func(b *bench) []any { return of(b.x(3, 1), []int{2, 3, 2}) })
	try("Tile", func(b *bench) []any { return of(b.x(2, 3), b.longs(shape{2}, 3, 2)) })
	try("Pack", func(b *bench) []any { return of([]value{b.x(2, 3), b.x(2, 3)}, attrs{"axis": -2}) })
	try("Unpack", func(b *bench) []any { return of(b.x(2, 3), attrs{"axis": 1, "num": 3}) })
	try("ConcatV2", func(b *bench) []any { return of([]value{b.x(2, 1), b.x(2, 0), b.x(2, 3)}, b.longs(shape{}, -1)) })
	try("Concat", func(b *bench) []any { return of(0, []value{b.x(1, 2), b.x(3, 2)}) })
	for _, parts := range []int{1, 2} {
		try("Split", func(b *bench) []any { return of(-1, b.x(2, 4), attrs{"num_split": parts}) })
	}
	try("SplitV", func(b *bench) []any { return of(b.x(4, 2), []int{1, -1}, 0, attrs{"num_split": 2}) })
	try("Slice", func(b *bench) []any { return of(b.x(3, 4), b.longs(shape{2}, 1, 1), b.longs(shape{2}, -1, 2)) })
	masks := attrs{"shrink_axis_mask": 1, "end_mask": 2}
	try("StridedSlice", func(b *bench) []any { return of(b.x(3, 5), []int{1, -1}, []int{2, 0}, []int{1, -2}, masks) })
	try("StridedSlice", func(b *bench) []any {
		return of(b.x(5), b.longs(shape{1}, 1), b.longs(shape{1}, 4), b.longs(shape{1}, 2))
	})
	try("StridedSliceGrad", func(b *bench) []any {
		return of([]int{3, 5}, []int{1, -1}, []int{2, 0}, []int{1, -2}, b.x(3), masks)
	})
	try("TensorStridedSliceUpdate", func(b *bench) []any {
		return of(b.x(3, 5), []int{1, -1}, []int{2, 0}, []int{1, -2}, b.x(3), masks)
	})
	margins := func(b *bench) value { return b.ints(shape{2, 2}, 1, 0, 2, 1) }
	try("Pad", func(b *bench) []any { return of(b.x(2, 3), margins(b)) })
	try("PadV2", func(b *bench) []any { return of(b.x(2, 3), margins(b), b.x()) })
	for _, mode := range []string{"REFLECT", "SYMMETRIC"} {
		try("MirrorPad MirrorPadGrad", func(b *bench) []any { return of(b.x(3, 6), margins(b), attrs{"mode": mode}) })
	}
	tryBoth("Transpose ConjugateTranspose", func(_ *bench, x func(...int) value) []any {
		return of(x(2, 3, 2), []int{1, 2, 0})
	})
	try("ReverseV2", func(b *bench) []any { return of(b.x(2, 3), []int{-1}) })
	try("ReverseSequence", func(b *bench) []any { return of(b.x(3, 2), []int{2, 3}, attrs{"seq_dim": 0, "batch_dim": 1}) })
	try("Roll", func(b *bench) []any { return of(b.x(3, 4), []int{1, -5}, []int{0, 1}) })
	try("SpaceToDepth DepthToSpace", func(b *bench) []any { return of(b.x(1, 2, 2, 4), attrs{"block_size": 2}) })
	try("SpaceToBatch BatchToSpace", func(b *bench) []any {
		return of(b.x(4, 3, 3, 1), margins(b), attrs{"block_size": 2})
	})
	try("SpaceToBatchND BatchToSpaceND", func(b *bench) []any { return of(b.x(4, 3, 3), []int{2, 2}, margins(b)) })
	try("Diag DiagPart", func(b *bench) []any { return of(b.x(3, 3)) })
	try("MatrixDiag MatrixDiagPart", func(b *bench) []any { return of(b.x(2, 2, 3)) })
	try("MatrixSetDiag", func(b *bench) []any { return of(b.x(2, 3), b.x(2)) })
	try("MatrixBandPart", func(b *bench) []any { return of(b.x(3, 3), 1, 0) })
	band, align := []int{-1, 0}, attrs{"align": "LEFT_RIGHT"}
	try("MatrixDiagV3", func(b *bench) []any { return of(b.x(2, 3), band, -1, -1, 5.0, align) })
	try("MatrixDiagPartV3", func(b *bench) []any { return of(b.x(3, 3), band, 5.0, align) })
	try("MatrixSetDiagV3", func(b *bench) []any { return of(b.x(3, 3), b.x(2, 3), band, align) })
}

// Gathers and scatters.
func init() {
	picks := func(b *bench) value { return b.longs(shape{2, 2}, 2, 0, 2, 2) }
	try("Gather", func(b *bench) []any { return of(b.x(3, 2), picks(b)) })
	for _, axis := range []int{0, 1, -1} {
		try("GatherV2", func(b *bench) []any { return of(b.x(3, 3, 3), picks(b), axis) })
		try("GatherV2", func(b *bench) []any { return of(b.x(3, 3, 3), 1, axis) })
	}
	for _, where := range [][2]int{{1, 1}, {2, 1}, {2, 2}, {-2, -1}} {
		try("GatherV2", func(b *bench) []any {
			return of(b.x(2, 2+where[0]&1, 3, 2), picks(b), where[0], attrs{"batch_dims": where[1]})
		})
	}
	try("GatherV2", func(b *bench) []any { return of(b.x(2, 3), []int{}, 1) })
	try("GatherNd", func(b *bench) []any { return of(b.x(3, 3, 2), picks(b)) })
	try("ScatterNd", func(b *bench) []any { return of(b.ints(shape{3, 1}, 1, 0, 1), b.x(3, 2), []int{3, 2}) })
	try("TensorScatterAdd TensorScatterSub TensorScatterUpdate ScatterNdNonAliasingAdd",
		func(b *bench) []any { return of(b.x(3, 3), picks(b), b.x(2)) })
	try("DynamicPartition", func(b *bench) []any {
		return of(b.x(2, 2, 3), b.ints(shape{2, 2}, 2, 0, 2, 0), attrs{"num_partitions": 3})
	})
	try("DynamicStitch ParallelDynamicStitch", func(b *bench) []any {
		return of([]value{b.tensor(1), b.tensor([]int{2, 0})}, []value{b.x(2), b.x(2, 2)})
	})
}

// Matrices.
func init() {
	flipped := func(flip bool, rows, columns int) []int {
		if flip {
			return []int{columns, rows}
		}
		return []int{rows, columns}
	}
	for _, flips := range [][2]bool{{false, false}, {false, true}, {true, false}, {true, true}} {
		left, right := flipped(flips[0], 2, 3), flipped(flips[1], 3, 4)
		tryBoth("MatMul", func(_ *bench, x func(...int) value) []any {
			return of(x(left...), x(right...), attrs{"transpose_a": flips[0], "transpose_b": flips[1]})
		})
		for names, batches := range map[string][2][]int{
			"BatchMatMul": {{2}, {2}}, "BatchMatMulV2": {{2}, {}}, "BatchMatMulV3": {{2, 1}, {2}},
		} {
			tryBoth(names, func(_ *bench, x func(...int) value) []any {
				a, b := x(slices.Concat(batches[0], left)...), x(slices.Concat(batches[1], right)...)
				settings := attrs{"adj_x": flips[0], "adj_y": flips[1]}
				if names == "BatchMatMulV3" {
					settings["Tout"] = typeOf(a)
				}
				return of(a, b, settings)
			})
		}
		tryBoth("SparseTensorDenseMatMul", func(b *bench, x func(...int) value) []any {
			return of(b.longs(shape{3, 2}, 0, 0, 0, 1, 1, 1), x(3), b.cast(b.tensor(left), tensor.Int64), x(right...),
				attrs{"adjoint_a": flips[0], "adjoint_b": flips[1]})
		})
		tryBoth("MatrixTriangularSolve", func(b *bench, x func(...int) value) []any {
			return of(b.wellConditioned(x(3, 3)), x(2, 3, 2), attrs{"adjoint": flips[0], "lower": flips[1]})
		})
	}
	for _, adjoint := range []attrs{{"adjoint": false}, {"adjoint": true}} {
		tryBoth("MatrixInverse", func(b *bench, x func(...int) value) []any {
			return of(b.wellConditioned(x(2, 3, 3)), adjoint)
		})
		tryBoth("MatrixSolve", func(b *bench, x func(...int) value) []any {
			return of(b.wellConditioned(x(3, 3)), x(3, 2), adjoint)
		})
	}
	tryBoth("MatrixDeterminant", func(_ *bench, x func(...int) value) []any { return of(x(2, 3, 3)) })
	for equation, shapes := range map[string][]shape{
		"ab,bc->ac": {{2, 3}, {3, 2}}, "abc,acd->dab": {{2, 1, 3}, {2, 3, 2}}, "ab,cb->c": {{2, 3}, {2, 3}},
		"aa,a->":        {{2, 2}, {2}},
		"...b,bc->...c": {{2, 2, 3}, {3, 2}}, "ab,b...->a...": {{2, 3}, {3, 2}},
		"a...b,...bc->c...a": {{2, 2, 1, 3}, {2, 3, 2}},
		"...a,a->":           {{3}, {3}}, "ab->ba": {{2, 3}}, "aab->a": {{2, 2, 3}}, "a...->...": {{2, 3}},
		"a->aa": {{3}}, ",a->a": {{}, {2}},
	} {
		tryBoth("Einsum", func(_ *bench, x func(...int) value) []any {
			var operands []value
			for _, shape := range shapes {
				operands = append(operands, x(shape...))
			}
			return of(operands, attrs{"equation": equation})
		})
	}
}

func (b *bench) wellConditioned(matrix value) value {
	return b.plus(matrix, b.op("Diag", b.op("Fill", []int{3}, b.scalar(typeOf(matrix), 7))))
}
