package optimize_test

import (
	"math"
	"strings"
	"testing"

	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/op/optest"
	"libtfgo/runtime/run/session/sessiontest"
)

const heads, headDepth = 4, 6

// attentionInputs are the inputs of each spelling: queries and a memory, as batch, length and channels, and a mask of
// keys.
type attentionInputs struct {
	*builder
	queries, memory, kept output
}

func (in attentionInputs) batch() output {
	return in.Op("GatherV2", in.Op("Shape", in.queries), optest.Int(0), optest.Int(0))
}

// reshaped gives x the size of the batch times a number, and then the other sizes.
func (in attentionInputs) reshaped(x output, times int32, others ...int32) output {
	sizes := []output{in.Op("Mul", in.batch(), optest.Int(times))}
	for _, size := range others {
		sizes = append(sizes, in.Const(optest.Int(size)))
	}
	return in.Op("Reshape", x, in.Op("Pack", sizes))
}

func (in attentionInputs) byHead(x output) output { return in.reshaped(x, 1, -1, heads, headDepth) }

func (in attentionInputs) swapped(x output) output {
	return in.Op("Transpose", x, optest.Ints(0, 2, 1, 3))
}

// operands returns the queries, keys and values as batch, head, length and depth.
func (in attentionInputs) operands() (q, k, v output) {
	split := func(x output) output { return in.swapped(in.byHead(x)) }
	return split(in.queries), split(in.memory), split(in.Op("Sin", in.memory))
}

func (in attentionInputs) additiveMask() output {
	hidden := in.Op("Sub", scalar(1), in.Op("Cast", in.kept, attrs{"DstT": tensor.Float32}))
	return in.Op("Mul", hidden, scalar(-1e4))
}

var timesTransposed = attrs{"adj_y": true}

var attentionSpellings = map[string]func(in attentionInputs) output{
	"scaled after, with a mask added": func(in attentionInputs) output {
		q, k, v := in.operands()
		scores := in.Op("RealDiv", in.Op("BatchMatMulV2", q, k, timesTransposed), scalar(3))
		return in.swapped(in.Op("BatchMatMulV2", in.Op("Softmax", in.Op("AddV2", scores, in.additiveMask())), v))
	},
	"scaled before, with a bias and a boolean mask": func(in attentionInputs) output {
		q, k, v := in.operands()
		scores := in.Op("BatchMatMulV2", in.Op("Mul", q, scalar(0.3)), in.Op("Transpose", k, optest.Ints(0, 1, 3, 2)))
		biased := in.Op("SelectV2", in.kept, in.Op("AddV2", optest.Random(1, heads, 1, 1), scores), scalar(-1e9))
		return in.swapped(in.Op("BatchMatMulV2", in.Op("Softmax", biased), v))
	},
	"heads in the batch": func(in attentionInputs) output {
		q, k, v := in.operands()
		flat := func(x output) output { return in.reshaped(x, heads, -1, headDepth) }
		length := func(x output) output { return in.Op("Slice", in.Op("Shape", x), optest.Ints(1), optest.Ints(1)) }
		sizes := func(first int32) output {
			return in.Op("ConcatV2", []output{in.Const(optest.Ints(first)), length(in.queries), length(in.memory)},
				optest.Int(0))
		}
		scores := in.Op("BatchMatMulV2", flat(q), flat(k), timesTransposed)
		byBatch := in.Op("Reshape", scores, in.Op("ConcatV2", []output{in.Const(optest.Ints(-1)), sizes(heads)},
			optest.Int(0)))
		masked := in.Op("Reshape", in.Op("AddV2", byBatch, in.additiveMask()), sizes(-1))
		return in.swapped(in.reshaped(in.Op("BatchMatMulV2", in.Op("Softmax", masked), flat(v)), 1, heads, -1, headDepth))
	},
	"einsum, with the softmax spelt out": func(in attentionInputs) output {
		q, k := in.byHead(in.queries), in.byHead(in.memory)
		keep := attrs{"keep_dims": true}
		scores := in.Op("Tanh", in.Op("Einsum", []output{k, q}, attrs{"equation": "...khd,...qhd->...qhk"}))
		powers := in.Op("Exp", in.Op("Sub", scores, in.Op("Max", scores, optest.Ints(-1), keep)))
		weights := in.Op("RealDiv", powers, in.Op("AddV2", in.Op("Sum", powers, optest.Ints(3), keep), scalar(1)))
		return in.Op("Einsum", []output{in.Op("Cos", k), weights}, attrs{"equation": "bkhd,bqhk->bhqd"})
	},
	"keys and values shared by groups of heads": func(in attentionInputs) output {
		shared := func(x output) output {
			byGroup := in.Op("ExpandDims", in.swapped(in.reshaped(x, 1, -1, heads/2, headDepth)), optest.Int(2))
			return in.reshaped(in.Op("Tile", byGroup, optest.Ints(1, 1, 2, 1, 1)), 1, heads, -1, headDepth)
		}
		scores := in.Op("BatchMatMulV2", in.swapped(in.byHead(in.queries)), shared(in.memory), timesTransposed)
		return in.Op("BatchMatMulV2", in.Op("Softmax", scores), shared(in.Op("Sin", in.memory)))
	},
	"one memory for the whole batch": func(in attentionInputs) output {
		memory := in.Op("Max", in.memory, optest.Ints(0))
		scores := in.Op("BatchMatMulV2", in.queries, memory, timesTransposed)
		return in.Op("BatchMatMulV2", in.Op("Softmax", scores), in.Op("Sin", memory))
	},
}

func TestAttentionIsFusedHoweverSpeltAndForAnySizes(t *testing.T) {
	for name, build := range attentionSpellings {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			in := attentionInputs{b, b.Input(tensor.Float32), b.Input(tensor.Float32), b.Input(tensor.Bool)}
			y := build(in)
			// So many sizes that the last plan serves them all.
			for i, sizes := range [][3]int{
				{2, 5, 7}, {1, 1, 9}, {3, 4, 1}, {1, 130, 140}, {2, 7, 7}, {1, 2, 3}, {2, 3, 2}, {1, 6, 5}, {3, 1, 1},
				{2, 101, 70}, {1, 1, 300}, {4, 4, 4}, {37, 9, 11}, {5, 40, 33}, {2, 0, 3}, {2, 3, 0},
			} {
				batch, queries, keys := sizes[0], sizes[1], sizes[2]
				kept := b.Fetch(nil, b.Op("Greater", optest.Random(3, batch, 1, 1, keys), scalar(-0.5)))
				run := sessiontest.Request(feeds{
					in.queries: optest.Random(1, batch, queries, heads*headDepth),
					in.memory:  optest.Random(2, batch, keys, heads*headDepth), in.kept: kept,
				}, y)
				if queries*keys == 0 {
					_ = agreesOrIsRefused(t, b, run)
					continue
				}
				agrees(t, b, run)
				steps := b.Steps(run)
				if strings.Count(steps, "_Attention") != 1 || strings.Contains(steps, "Transpose") {
					t.Fatalf("the steps of plan %d are %q", i, steps)
				}
			}
		})
	}
}

func TestProductsThatSeeOtherRowsInTheScoresKeepTheirAnswer(t *testing.T) {
	for name, between := range map[string]func(b *builder, scores output) output{
		"rows cut up": func(b *builder, s output) output { return b.Op("Softmax", b.Op("Reshape", s, optest.Ints(2, 8, 2))) },
		"rows joined": func(b *builder, s output) output { return b.Op("Softmax", b.Op("Reshape", s, optest.Ints(2, 16))) },
		"a wider mask": func(b *builder, s output) output {
			return b.Op("Softmax", b.Op("AddV2", s, optest.Random(1, 2, 1, 1, 4)))
		},
		"sums as a row": func(b *builder, s output) output {
			return b.Op("Mul", s, b.Op("Sum", b.Op("Reshape", s, optest.Ints(2, 1, 4, 4)), optest.Ints(-1)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := sessiontest.New(t)
			x := b.Input(tensor.Float32)
			weights := b.Op("Reshape", between(b, b.Op("BatchMatMulV2", x, x, timesTransposed)), optest.Ints(-1, 2, 4, 4))
			fed := feeds{x: optest.Random(2, 2, 4, 4)}
			agrees(t, b, sessiontest.Request(fed, b.Op("BatchMatMulV2", weights, x)))
			agrees(t, b, sessiontest.Request(fed, b.Op("BatchMatMulV2", weights, x, attrs{"adj_x": true})))
		})
	}
}

func TestSkippingMaskedKeysKeepsTheAnswer(t *testing.T) {
	const batch, length = 2, 150
	masks := map[string]func(example, query, key int) bool{
		"causal":            func(_, query, key int) bool { return key <= query },
		"padded at the end": func(example, _, key int) bool { return key < 20+70*example },
		"padded in front":   func(example, _, key int) bool { return key > 100*example },
		"a window":          func(_, query, key int) bool { return key <= query && key > query-30 },
		"some blind rows":   func(_, query, key int) bool { return key <= query && query != 60 },
	}
	maskings := map[string]func(in attentionInputs, scores output) output{
		"added": func(in attentionInputs, scores output) output {
			return in.Op("Softmax", in.Op("AddV2", scores, in.additiveMask()))
		},
		"selected": func(in attentionInputs, scores output) output {
			return in.Op("Softmax", in.Op("SelectV2", in.kept, scores, scalar(float32(math.Inf(-1)))))
		},
		"negated, and applied again": func(in attentionInputs, scores output) output {
			weights := in.Op("Softmax", in.Op("Sub", in.additiveMask(), scores))
			return in.Op("Mul", weights, in.Op("Cast", in.kept, attrs{"DstT": tensor.Float32}))
		},
		"with no softmax that hides": func(in attentionInputs, scores output) output {
			return in.Op("Softmax", in.Op("Cos", in.Op("Mul", scores, in.Op("Cast", in.kept, attrs{"DstT": tensor.Float32}))))
		},
	}
	// The last key is hidden from most queries, but these values of it reach them all the same.
	lastKeys := []float32{1, 1e5, float32(math.NaN())}
	for maskName, isKept := range masks {
		for maskingName, masking := range maskings {
			t.Run(maskName+"/"+maskingName, func(t *testing.T) {
				b := sessiontest.New(t)
				in := attentionInputs{b, b.Input(tensor.Float32), b.Input(tensor.Float32), b.Input(tensor.Bool)}
				q, k, v := in.operands()
				y := b.Op("BatchMatMulV2", masking(in, b.Op("BatchMatMulV2", q, k, timesTransposed)), v)
				kept := make([]bool, batch*length*length)
				for i := range kept {
					kept[i] = isKept(i/length/length, i/length%length, i%length)
				}
				for _, lastKey := range lastKeys {
					memory := optest.Random(2, batch, length, heads*headDepth)
					tensor.Data[float32](memory)[memory.Count()-1] = lastKey
					agrees(t, b, sessiontest.Request(feeds{
						in.queries: optest.Random(1, batch, length, heads*headDepth), in.memory: memory,
						in.kept: optest.Shaped(tensor.Vector(kept...), batch, 1, length, length),
					}, y))
				}
			})
		}
	}
}
