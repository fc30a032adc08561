package sparse

import (
	"encoding/binary"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/dchest/siphash"
	"github.com/dgryski/go-farm"

	"libtfgo/runtime/base/buffer"
	"libtfgo/runtime/base/parallel"
	"libtfgo/runtime/base/status"
	"libtfgo/runtime/base/tensor"
	"libtfgo/runtime/kernels/internal/emit"
	"libtfgo/runtime/kernels/internal/textual"
	"libtfgo/runtime/op"
)

func init() {
	op.Register(
		op.Def{Name: "SparseCross", New: newSparseCross},
		op.Def{Name: "SparseCrossV2", New: newSparseCrossV2},
		op.Def{Name: "SparseCrossHashed", New: newSparseCrossHashed},
		op.Def{Name: "RaggedCross", New: newRaggedCross},
	)
}

const defaultSeparator = "_X_"

// crosses is, for each row of a batch, every way to choose one feature from each column. The last column varies
// fastest.
type crosses struct {
	columns []column
	// splits holds where the crosses of each row start.
	splits []int
}

func crossesOf(c *op.Call, sources []columnSource) crosses {
	x := crosses{splits: c.ZeroedIndexes(1)}
	for i, source := range sources {
		next := source.read(c)
		if i == 0 {
			x.splits = c.ZeroedIndexes(len(next.splits))
		}
		if len(next.splits) != len(x.splits) {
			status.Refusef("%s has %d rows, and the first column has %d",
				c.Name(source.values), len(next.splits)-1, len(x.splits)-1)
		}
		x.columns = append(x.columns, next)
	}
	for row := range x.splits[1:] {
		count := 1
		for _, col := range x.columns {
			count = op.MultiplySizes(count, col.splits[row+1]-col.splits[row])
		}
		x.splits[row+1] = op.AddSizes(x.splits[row], count)
	}
	return x
}

func (x crosses) count() int { return x.splits[len(x.splits)-1] }

// each calls visit, from many threads, with the number of each cross and the feature that it has from each column.
func (x crosses) each(team parallel.Team, visit func(n int, features []int)) {
	const costPerFeature = 32
	team.For(x.count(), parallel.Grain(costPerFeature*len(x.columns)), func(start, end int) {
		features := make([]int, len(x.columns))
		row := sort.SearchInts(x.splits, start+1) - 1
		for n := start; n < end; n++ {
			for n >= x.splits[row+1] {
				row++
			}
			rest := n - x.splits[row]
			for i, col := range slices.Backward(x.columns) {
				choices := col.splits[row+1] - col.splits[row]
				features[i], rest = col.splits[row]+rest%choices, rest/choices
			}
			visit(n, features)
		}
	})
}

// emitTexts makes output o the features of each cross, joined.
func (x crosses) emitTexts(c *op.Call, o int, separator string) {
	out, texts, size := emit.Room[string](c, o, x.count()), make([][]string, len(x.columns)), 0
	for i, col := range x.columns {
		texts[i] = col.texts(c)
		for row := range x.splits[1:] {
			for _, text := range texts[i][col.splits[row]:col.splits[row+1]] {
				repeats := (x.splits[row+1] - x.splits[row]) / (col.splits[row+1] - col.splits[row])
				size = op.AddSizes(size, op.MultiplySizes(repeats, len(text)+len(separator)))
			}
		}
	}
	status.Check(buffer.Check(size, 1))
	x.each(c.Team(), func(n int, features []int) {
		var room [8]string
		chosen := room[:0]
		for i, feature := range features {
			chosen = append(chosen, texts[i][feature])
		}
		out[n] = strings.Join(chosen, separator)
	})
}

// emitHashes makes output o the bucket of each cross. The hashes of its features are mixed into key or, if that is
// nil, into the first of them.
func (x crosses) emitHashes(c *op.Call, o int, hashesOf func(column) []uint64, key *uint64, buckets int) {
	out, hashes := emit.Room[uint64](c, o, x.count()), make([][]uint64, len(x.columns))
	for i, col := range x.columns {
		hashes[i] = hashesOf(col)
	}
	if buckets <= 0 {
		buckets = math.MaxInt64
	}
	x.each(c.Team(), func(n int, features []int) {
		hash := hashes[0][features[0]]
		if key != nil {
			hash = mixHashes(*key, hash)
		}
		for i := 1; i < len(features); i++ {
			hash = mixHashes(hash, hashes[i][features[i]])
		}
		out[n] = hash % uint64(buckets)
	})
}

// mixHashes is TensorFlow's FingerprintCat64, which trained models depend on.
func mixHashes(first, second uint64) uint64 {
	const factor = 0xc6a4a7935bd1e995
	fold := func(x uint64) uint64 { return x ^ x>>47 }
	return fold(fold((first^factor^fold(second*factor)*factor)*factor) * factor)
}

// emitLayout makes outputs 0 and 2 the indices and shape of a sparse matrix with the crosses of each row at its start.
func (x crosses) emitLayout(c *op.Call) {
	out, longest := outputPoints(c, 0, x.count(), 2).coordinates[:0], 0
	for row := range x.splits[1:] {
		count := x.splits[row+1] - x.splits[row]
		for place := range count {
			out = append(out, row, place)
		}
		longest = max(longest, count)
	}
	emit.Ints(c, 2, len(x.splits)-1, longest)
}

// texts returns the features as text.
func (col column) texts(c *op.Call) []string {
	if col.features.DType() == tensor.String {
		return tensor.Data[string](col.features)
	}
	texts := tensor.Data[string](c.Temp(tensor.String, col.features.Count()))
	for i, number := range tensor.Data[int](col.features) {
		texts[i] = strconv.Itoa(number)
	}
	return texts
}

// hashes returns the hash of each feature. A number is its own hash unless hashesNumbers is set; then only its low
// four bytes count, as in TensorFlow.
func (col column) hashes(c *op.Call, hash func([]byte) uint64, hashesNumbers bool) []uint64 {
	isText := col.features.DType() == tensor.String
	if !isText && !hashesNumbers {
		return tensor.Data[uint64](col.features)
	}
	hashes, low := tensor.Data[uint64](c.Temp(tensor.Uint64, col.features.Count())), make([]byte, 4)
	for i := range hashes {
		if isText {
			hashes[i] = hash(textual.Bytes(tensor.Data[string](col.features)[i]))
		} else {
			binary.LittleEndian.PutUint32(low, uint32(tensor.Data[uint64](col.features)[i]))
			hashes[i] = hash(low)
		}
	}
	return hashes
}

// valuesByDType returns how an op fills its output of values: with hashes if that is int64, and with text if not.
func valuesByDType(a *op.Attrs, dtype tensor.DType, o int) func(*op.Call, crosses) {
	a.Ignore("hashed_output") // The dtype decides, as in TensorFlow.
	key, buckets := uint64(a.Int("hash_key")), a.Int("num_buckets")
	if dtype == tensor.String {
		return func(c *op.Call, x crosses) { x.emitTexts(c, o, defaultSeparator) }
	}
	return func(c *op.Call, x crosses) {
		x.emitHashes(c, o, func(col column) []uint64 { return col.hashes(c, farm.Fingerprint64, false) }, &key, buckets)
	}
}

// sparseCross returns the kernel of an op with a sparse result. Any inputs after the columns have the shapes in more.
func sparseCross(a *op.Attrs, emitValues func(*op.Call, crosses), more ...tensor.Shape) op.Kernel {
	sources := append(sparseSources(a, "indices", "values", "shapes"), denseSources(a)...)
	rule := func(s *op.Shapes) {
		for _, source := range sources {
			source.check(s)
		}
		for i, shape := range more {
			s.Want(s.NumInputs()-len(more)+i, shape...)
		}
		setSparse(s, unknown, 2)
	}
	run := func(c *op.Call) {
		x := crossesOf(c, sources)
		emitValues(c, x)
		x.emitLayout(c)
	}
	return op.Kernel{Shape: rule, Run: run}
}

func newSparseCross(a *op.Attrs) op.Kernel {
	a.Ignore("internal_type") // Features are read in their own dtypes.
	return sparseCross(a, valuesByDType(a, a.Type("out_type"), 1))
}

func newSparseCrossV2(a *op.Attrs) op.Kernel {
	return sparseCross(a, func(c *op.Call, x crosses) { x.emitTexts(c, 1, op.In[string](c, c.NumInputs()-1)[0]) }, nil)
}

func newSparseCrossHashed(a *op.Attrs) op.Kernel {
	bucketsInput, _ := a.Inputs("num_buckets")
	emitValues := func(c *op.Call, x crosses) {
		strong, salt, hash := op.In[bool](c, bucketsInput+1)[0], op.In[uint64](c, bucketsInput+2), farm.Fingerprint64
		if strong {
			hash = func(data []byte) uint64 { return siphash.Hash(salt[0], salt[1], data) }
		}
		hashesOf := func(col column) []uint64 { return col.hashes(c, hash, strong || col.form != denseForm) }
		x.emitHashes(c, 1, hashesOf, nil, c.Int(bucketsInput))
	}
	return sparseCross(a, emitValues, nil, nil, tensor.Shape{2})
}

func newRaggedCross(a *op.Attrs) op.Kernel {
	sources, emitValues := orderedSources(a), valuesByDType(a, a.Type("out_values_type"), 0)
	rule := func(s *op.Shapes) {
		for _, source := range sources {
			source.check(s)
		}
		s.Set(0, unknown)
		s.Set(1, unknown)
	}
	run := func(c *op.Call) {
		x := crossesOf(c, sources)
		emitValues(c, x)
		emit.Ints(c, 1, x.splits...)
	}
	return op.Kernel{Shape: rule, Run: run}
}
